"""Trees and street lines to the tree-count density index."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.linear_referencing import HAIR_M, LinePositions, Lines, divide
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from ..schema import SEGMENT_LENGTH_M, STREET_DISTANCE_M
from . import network
from .categories import categorise, trees_per_km
from .coverage import BOTH, LEFT, SIDE_NAMES, Coverage, Surveyed, side_of

LONG = 3  # a line of this many segment lengths is cut; a shorter one stays the user's own row
SLIVER_M = 5.0


@dataclass(frozen=True)
class Streets:
    """Street lines, with each feature's name and number of roadsides where they are known."""

    lines: Shapes
    names: np.ndarray | None = None
    sides: np.ndarray | None = None  # NaN: two, or one on a carriageway of a divided road


@dataclass(frozen=True)
class StreetIndex:
    """The streets in their own order, cut where they are long or the survey begins or ends."""

    lines: Shapes
    street: np.ndarray  # the feature that each line comes from
    fields: dict[str, np.ndarray]
    tree_line: np.ndarray  # -1 for a tree that counts for no line

    @property
    def tree_category(self) -> np.ndarray:
        """The category of each tree's line, or None."""
        return np.append(self.fields["category"], [None])[self.tree_line]


def street_index(
    trees: np.ndarray,
    streets: Streets,
    route: Surveyed | None = None,
    *,
    from_drive: bool = False,
    max_distance: float = STREET_DISTANCE_M,
    segment_length: float = SEGMENT_LENGTH_M,
    pool_length: float = 300.0,
    progress: Progress = SILENT,
) -> StreetIndex:
    """Count each tree for one street, and class the streets by trees per km of roadside seen.

    Without a `route` every roadside was seen. With one, the trees of an inventory count only on
    the roadsides that it saw, whereas trees `from_drive` were seen wherever its GPS put them.
    """
    whole = Lines(_welded(streets.lines))
    part, lines, seen = _segments(whole, route, segment_length, progress.part(0, 0.2))
    street = whole.shapes.owner[part]
    name = np.zeros(len(lines), int)
    if streets.names is not None:
        name = network.name_numbers(streets.names)[street]
    sides = np.full(len(lines), np.nan) if streets.sides is None else streets.sides[street]
    usual = _usual_sides(lines, name, progress.part(0.2, 0.4))
    sides = np.where(np.isnan(sides) | (usual == 0), usual, sides)
    sides = np.where(seen == BOTH, sides, np.minimum(sides, np.where(seen > 0, 1, 0)))
    seen = np.where(sides > 0, seen, 0)

    def penalty(located: LinePositions) -> np.ndarray:
        """A drive's tree prefers a roadside that was seen, unless it is across a divided road."""
        view, kind = seen[located.line], usual[located.line]
        if not from_drive:
            return np.where(kind == 0, np.inf, 0)
        unseen_street = (view == 0) & (kind != 1)
        unseen_side = (view > 0) & (view & side_of(located.left) == 0)
        return np.select(
            [kind == 0, unseen_street, unseen_side], [np.inf, 2 * max_distance, max_distance]
        )

    located = lines.locate(trees, max_distance, penalty, progress.part(0.4, 0.8))
    view, side = seen[located.line], side_of(located.left)
    side = np.where(view == BOTH, side, view) if from_drive else view & side
    tree_line = np.full(len(trees), -1)
    tree_line[located.point] = np.where(side > 0, located.line, -1)

    pool = np.full(len(lines), -1)
    surveyed = np.flatnonzero(seen)
    pooling = progress.part(0.8, 1)
    pool[surveyed] = network.pools(lines.take(surveyed), name[surveyed], pool_length, pooling)
    count, left = (
        np.bincount(located.line[s], minlength=len(lines)) for s in (side > 0, side == LEFT)
    )
    fields = _fields(count, left, lines.length.round(2), sides, seen, pool + 1)
    return StreetIndex(lines.shapes, street, fields, tree_line)


def _welded(lines: Shapes) -> Shapes:
    """A part that starts where its feature's last part ended carries that part on."""
    first = lines.starts[1:-1]
    joined = (np.diff(lines.owner) == 0) & (lines.xy[first] == lines.xy[first - 1]).all(axis=1)
    part = np.flatnonzero(joined) + 1
    return replace(lines, starts=np.delete(lines.starts, part), owner=np.delete(lines.owner, part))


def _segments(
    streets: Lines, route: Surveyed | None, segment_length: float, progress: Progress
) -> tuple[np.ndarray, Lines, np.ndarray]:
    """The street that each segment is cut from, the segments, and the roadsides seen on each."""
    coverage = None if route is None else Coverage(streets, route, progress)
    line, start, end = _split(streets, np.empty(0) if coverage is None else coverage.limits())
    seen = np.full(len(line), BOTH) if coverage is None else coverage.sides(line, (start + end) / 2)
    steps = (end - start) / (segment_length or np.inf)
    long = (steps > LONG * (1 - network.SCALE_ERROR)) & (seen > 0)
    piece, first, last = divide(end - start, np.where(long, np.floor(steps + 0.49), 1))
    line, start = line[piece], start[piece]
    return line, streets.cut(line, start + first, start + last), seen[piece]


def _split(lines: Lines, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The line, start and end of the pieces between these marks of chainage."""
    marks = np.sort(marks)
    line = np.searchsorted(lines.start, marks + HAIR_M) - 1
    along = marks - lines.start[line]
    inner = (along > HAIR_M) & (along < lines.length[line] - HAIR_M)
    inner &= np.diff(marks, prepend=-np.inf) > SLIVER_M
    real = np.flatnonzero(lines.length > HAIR_M)
    line, start = np.append(real, line[inner]), np.append(np.zeros(len(real)), along[inner])
    order = np.argsort(line, kind="stable")
    line, start = line[order], start[order]
    following = np.roll(start, -1)
    return line, start, np.where(following > 0, following, lines.length[line])


def _usual_sides(lines: Lines, name: np.ndarray, progress: Progress) -> np.ndarray:
    """Two roadsides for a street, one for a carriageway, and none for the repeat of a line."""
    divided = network.carriageways(lines, name, progress)
    return np.where(network.repeats(lines), 0, np.where(divided, 1, 2))


def _fields(
    trees: np.ndarray,
    left: np.ndarray,
    length: np.ndarray,
    sides: np.ndarray,
    seen: np.ndarray,
    pool: np.ndarray,
) -> dict[str, np.ndarray]:
    """The index fields. Pool 0 holds the lines that were not surveyed."""

    def pooled(values: np.ndarray) -> np.ndarray:
        return np.bincount(pool, values)[pool]

    density = trees_per_km(pooled(trees), pooled(length * sides), 1).round(6)
    return {
        "trees": trees,
        "trees_left": left,
        "trees_right": trees - left,
        "length_m": length,
        "sides": sides.astype(int),
        "seen": np.array(SIDE_NAMES, object)[seen],
        "trees_per_km": density,
        "category": categorise(density),
        "pool": pool,
        "pool_m": np.where(pool > 0, pooled(length).round(2), np.nan),
    }
