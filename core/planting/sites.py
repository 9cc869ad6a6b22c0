"""Where the trees that a street needs can stand: its vacant sites, then the gaps in its rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ..geometry.polygons import containing
from ..geometry.shapes import Shapes, ranges
from ..geometry.spatial_index import batches, z_order
from ..progress import SILENT, Progress
from .budget import place_in_group
from .clearance import KERB_M, Ground, Places, Ways, first_broken, near_points, rules, spaced
from .network import Network
from .rows import FURTHEST_M, Rows

SOURCES = VACANT, GAP, NEW_ROW = ("vacant site", "gap in a row", "new row")
NO_STREET, NOT_NEEDED, NEAR_SITE = "not by a surveyed street", "not needed", "near another site"
OUTSIDE = "outside the zones"
STEPS = 4  # places tried along a row, for each least distance between trees
AT_ONCE = 250_000  # places, to bound the memory
ROUNDS = 3  # sites that clash round a bend or between pools are dropped, and sought again
LANE_M = 2.0  # a street runs through an area that covers this much on both sides of its centre


@dataclass(frozen=True)
class Sites:
    xy: np.ndarray
    line: np.ndarray  # the feature that each is beside
    station: np.ndarray  # in order along each roadside; neighbouring places differ by 1
    source: np.ndarray  # index into `SOURCES`
    gap_m: np.ndarray  # between it and the next trees, once it is planted
    vacant: np.ndarray  # its row among the vacant sites, or -1

    def __len__(self) -> int:
        return len(self.line)

    def take(self, rows: np.ndarray) -> Sites:
        return Sites(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def joined(parts: Sequence[Sites]) -> Sites:
        names = (field.name for field in fields(Sites))
        return Sites(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def find_sites(
    network: Network,
    ground: Ground,
    needed: np.ndarray,
    zones: Shapes | None = None,
    progress: Progress = SILENT,
) -> tuple[Sites, np.ndarray]:
    """Sites for as many as fit of the trees that each pool has `needed`, within any `zones`.

    Also gives, for each vacant site, the reason why it is not among them, or None.
    """
    search = _Search(network, ground, zones)
    quota = np.bincount(network.pool, np.nan_to_num(needed)).round().astype(int)
    progress(0.15)
    found, reasons = search.vacant_sites(quota)

    def lacking() -> np.ndarray:
        return quota - np.bincount(network.pool[found.line], minlength=len(quota))

    wanting = (lacking()[network.pool] > 0) & ~network.is_bridge
    free = Sites.joined([found.take(np.arange(0)), *search.free(wanting, progress.part(0.2, 0.9))])
    free = free.take(np.argsort(free.station, kind="stable"))
    newest, spacing = found, ground.distances.spacing
    for _ in progress.part(0.9, 1).each(range(ROUNDS)):
        free = free.take(np.flatnonzero(lacking()[network.pool[free.line]] > 0))
        free = free.take(np.flatnonzero(~near_points(free.xy, newest.xy, spacing)))
        newest = _spread(free, network.pool[free.line], lacking(), search.step)
        newest = newest.take(np.flatnonzero(spaced(newest.xy, spacing)))
        found = Sites.joined([found, newest])
    return found, reasons


class _Search:
    def __init__(self, network: Network, ground: Ground, zones: Shapes | None) -> None:
        self.network, self.ground, self.zones = network, ground, zones
        self.strokes, self.lines = network.strokes, network.strokes.lines
        self.rows = Rows(self.lines, ground.pits)
        self.ways = Ways(
            self.lines,
            self.strokes.street,
            self.rows.typical - KERB_M,
            network.forks(),
            paths=network.lines(network.is_path)[0],
            bridges=network.lines(network.is_bridge)[0],
        )
        self.step = ground.distances.spacing / STEPS * 1.002  # so that rounding breaks no rule
        counts = np.ceil(self.lines.length / self.step).astype(np.int64) + 2
        self._first_station, self._per_side = np.cumsum(2 * counts) - 2 * counts, counts
        middles = self.lines.at(*self.lines.stations(100.0))
        # A layer that covers most streets is their surface, and tells nothing of their sides.
        self._crossed = [
            area
            for area in ground.excluded
            if 2 * np.count_nonzero(containing(area, middles) >= 0) < len(middles)
        ]

    def vacant_sites(self, quota: np.ndarray) -> tuple[Sites, np.ndarray]:
        network, xy = self.network, self.ground.vacant
        at = self.lines.locate(xy, FURTHEST_M)
        line = network.feature[self.strokes.piece_at(at.line, at.along)]
        station = self._station(at.line, (at.along / self.step).astype(int), at.left)
        zeros = np.zeros(len(line), int)
        sites = Sites(xy[at.point], line, station, zeros, zeros * 0.0, at.point)
        checks = rules(self.ground, self.ways, surveyed=True)
        broken = first_broken(Places(sites.xy, at.line, at.heading, at.distance), checks)
        reasons = np.full(len(xy), NO_STREET, object)
        reasons[at.point] = np.array([*(reason for reason, _ in checks), None], object)[broken]
        sites = sites.take(np.lexsort([station, broken >= 0])[: np.count_nonzero(broken < 0)])

        def keep(sites: Sites, passes: np.ndarray, reason: str) -> Sites:
            reasons[sites.vacant[~passes]] = reason
            return sites.take(np.flatnonzero(passes))

        sites = keep(sites, network.roadside_m[sites.line] > 0, NO_STREET)
        sites = keep(sites, self._in_zones(sites.xy), OUTSIDE)
        sites = keep(sites, quota[network.pool[sites.line]] > 0, NOT_NEEDED)
        sites = keep(sites, spaced(sites.xy, self.ground.distances.spacing), NEAR_SITE)
        # Where a pool has more than it needs, those that are taken are spread evenly over it.
        pool = network.pool[sites.line]
        share, place = (quota[pool] / np.bincount(pool)[pool]).clip(max=1), place_in_group(pool)
        taken = np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)
        return keep(sites, taken, NOT_NEEDED), reasons

    def free(self, wanting: np.ndarray, progress: Progress) -> Iterator[Sites]:
        """The places that break no rule, beside the features that are `wanting` trees."""
        strokes, checks = self.strokes, rules(self.ground, self.ways)
        entries = np.flatnonzero(wanting[self.network.feature[strokes.piece]])
        if len(entries):  # in compact batches, each of which meets few of the trees
            starts = self.lines.at(strokes.stroke[entries], strokes.along[entries])
            entries = entries[np.argsort(z_order(starts, starts))]
        first, stop = (
            np.ceil(along[entries] / self.step - 0.5).astype(int)
            for along in (strokes.along, strokes.along + strokes.length)
        )
        for batch in progress.each(list(batches(stop - first, AT_ONCE // 2))):
            counts = (stop - first)[batch]
            entry, number = np.repeat(entries[batch], counts), ranges(first[batch], counts)
            for sites, places in self._roadsides(entry, number):
                free = np.flatnonzero(first_broken(places, checks) < 0)
                free = free[self._in_zones(places.xy[free])]
                yield sites.take(free[~self._runs_through_excluded(places.take(free))])

    def _roadsides(self, entry: np.ndarray, number: np.ndarray) -> Iterator[tuple[Sites, Places]]:
        """The places on each side at these steps along the strokes, where it was surveyed.

        Their headings have the roadside on the left.
        """
        stroke, along = self.strokes.stroke[entry], (number + 0.5) * self.step
        line = self.network.feature[self.strokes.piece[entry]]
        centre, heading = self.lines.at(stroke, along), self.lines.heading(stroke, along, 4.0)
        saw_left, saw_right = ((self.network.seen != side)[line] for side in ("right", "left"))
        # A carriageway has one roadside, and only its trees tell which.
        one_of_two = saw_left & saw_right & (self.network.sides[line] == 1)
        for left in (True, False):
            offset, in_row = self.rows.offsets(stroke, along, left)
            seen = np.where(self.strokes.backwards[entry] == left, saw_right, saw_left)
            on = np.flatnonzero(seen & (in_row | ~one_of_two))
            forwards = heading[on] if left else -heading[on]
            xy = centre[on] + _to_the_left(forwards) * offset[on, None]
            source = np.where(in_row[on], SOURCES.index(GAP), SOURCES.index(NEW_ROW))
            station = self._station(stroke[on], number[on], left)
            yield (
                Sites(xy, line[on], station, source, np.zeros(len(on)), np.full(len(on), -1)),
                Places(xy, stroke[on], forwards, offset[on]),
            )

    def _station(self, stroke: np.ndarray, step: np.ndarray, left: np.ndarray | bool) -> np.ndarray:
        """Up the left side of each stroke, and back down its right, as a crew would walk it."""
        back = 2 * self._per_side[stroke] - 2 - step
        return self._first_station[stroke] + np.where(left, step, back)

    def _in_zones(self, xy: np.ndarray) -> np.ndarray:
        return np.ones(len(xy), bool) if self.zones is None else containing(self.zones, xy) >= 0

    def _runs_through_excluded(self, places: Places) -> np.ndarray:
        """Beside a bridge that is mapped as an area, a place may miss the deck, in mid-air."""
        inwards = -_to_the_left(places.heading)
        through = np.zeros(len(places.xy), bool)
        for area in self._crossed:
            lanes = (places.xy + inwards * (places.offset + m)[:, None] for m in (-LANE_M, LANE_M))
            through |= np.logical_and(*(containing(area, lane) >= 0 for lane in lanes))
        return through


def _to_the_left(heading: np.ndarray) -> np.ndarray:
    return np.column_stack([-heading.imag, heading.real])


def _spread(free: Sites, pool: np.ndarray, quota: np.ndarray, step: float) -> Sites:
    """Each pool's quota of the free places, evenly spaced, and the widest gaps first.

    A gap is a run of free places with the clearance at its ends. Gaps share a quota as parties
    share seats under D'Hondt's rule: the next tree goes where it leaves the widest spacing.
    """
    begins = (np.diff(free.station, prepend=-2) != 1) | (np.diff(pool, prepend=-1) != 0)
    first = np.flatnonzero(begins)
    steps = np.diff(first, append=len(free)) - 1
    width = steps + 2 * STEPS
    room = np.minimum(steps // STEPS + 1, quota[pool[first]])
    gap, nth = np.repeat(np.arange(len(first)), room), ranges(np.ones_like(room), room)
    widest = gap[np.argsort(-width[gap] / (nth + 1), kind="stable")]
    owner = pool[first[widest]]
    count = np.bincount(widest[place_in_group(owner) < quota[owner]], minlength=len(first))
    gap, nth = np.repeat(np.arange(len(first)), count), ranges(np.ones_like(count), count)
    pitch = width[gap] / (count[gap] + 1)
    sites = free.take(first[gap] - STEPS + (nth * pitch + 1e-9).astype(int))
    sites = replace(sites, gap_m=pitch * step)
    return sites.take(np.argsort(-pitch, kind="stable"))
