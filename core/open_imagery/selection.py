"""The fewest pictures that show each roadside once: a greedy set cover, best imagery first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..geometry.linear_referencing import Lines
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from .picture import Picture

LONGEST_GAP_M = 20.0  # between two pictures of a run: the most that can be counted
SHORTEST_RUN_M = 10.0
SPACING_M = 5.0  # pictures are thinned to at most this far apart
SPARSE_M = 10.0  # counts get worse beyond this spacing
LEAD_M = 20.0  # taken before and after what is needed, to see its trees from several places
SHORTEST_NEED_M = 15.0  # less is the GPS's noise, or a corner cut differently
OWN_TRACK_M = 60.0  # only from this far back does a run cover its own later pictures
CELL_M = 7.0  # with its neighbours, a cell reaches 7 to 14 m
SECTORS = 12
# What is worth as much as being so many years newer.
YEARS_FOR_LEAVES, YEARS_FOR_PANORAMA, YEARS_FOR_DENSITY = 1.5, 1.5, 3.0
YEAR_S = 365.25 * 86400
TROPICS = 23.5
SUMMER_IN_THE_NORTH = range(5, 11)  # months
LEFT, RIGHT = 1, -1
SIDES_SEEN = {"panorama": (LEFT, RIGHT), "left": (LEFT,), "right": (RIGHT,)}


@dataclass
class Run:
    """An unbroken part of a sequence."""

    pictures: list[Picture]
    xy: np.ndarray  # ground metres

    @cached_property
    def along(self) -> np.ndarray:
        return np.append(0, np.cumsum(np.hypot(*np.diff(self.xy, axis=0).T)))

    @property
    def length_m(self) -> float:
        return float(self.along[-1])

    def at(self, along: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(along, self.along, axis) for axis in self.xy.T])

    def course(self, along: np.ndarray) -> np.ndarray:
        """The direction of travel, in radians anticlockwise from east."""
        east, north = (self.at(along + CELL_M) - self.at(along - CELL_M)).T
        return np.arctan2(north, east)

    @cached_property
    def camera(self) -> str:
        """One of "panorama", "left", "right", and "flat" for one that looks along the street."""
        if self.pictures[0].is_panorama:
            return "panorama"
        headings = np.array([picture.heading for picture in self.pictures], float)
        leftward = np.sin(np.radians(90 - headings) - self.course(self.along))
        is_steady = np.ptp(headings) > 0 or headings[0] != 0  # cameras without a compass write 0
        leaning = np.nan_to_num(leftward).mean() if is_steady else 0
        return "left" if leaning > 0.8 else "right" if leaning < -0.8 else "flat"

    @property
    def merit(self) -> float:
        """Its year, plus what else speaks for it."""
        first = self.pictures[0]
        is_summer = (first.moment.month in SUMMER_IN_THE_NORTH) == (first.lat > 0)
        bonuses = [
            (YEARS_FOR_LEAVES, is_summer or abs(first.lat) < TROPICS),
            (YEARS_FOR_PANORAMA, first.is_panorama),
            (YEARS_FOR_DENSITY, self.length_m / (len(self.xy) - 1) <= SPARSE_M),
        ]
        return first.time / YEAR_S + sum(years for years, applies in bonuses if applies)


class Roadsides:
    """What has been seen, as cells of position and of the direction to the side of the road."""

    def __init__(self) -> None:
        self._seen: set[tuple[int, int, int]] = set()
        self._added: set[tuple[int, int, int]] = set()

    @staticmethod
    def cells(xy: np.ndarray, course: np.ndarray, side: int) -> list[tuple[int, int, int]]:
        sector = np.floor((course + side * np.pi / 2) / (2 * np.pi) * SECTORS) % SECTORS
        columns = np.column_stack([np.floor(xy / CELL_M), sector]).astype(np.int64)
        return list(map(tuple, columns.tolist()))

    def __contains__(self, cell: tuple[int, int, int]) -> bool:
        return cell in self._seen

    def add(self, cell: tuple[int, int, int]) -> None:
        if cell not in self._added:
            self._added.add(cell)
            column, row, sector = cell
            sectors = [(sector + turn) % SECTORS for turn in (-1, 0, 1)]
            self._seen.update(
                product(range(column - 1, column + 2), range(row - 1, row + 2), sectors)
            )

    def share_of(self, xy: np.ndarray, course: np.ndarray) -> np.ndarray:
        """For each place on a street: 0, ½ or 1, by how many of its sides have been seen."""
        sides = [[c in self for c in self.cells(xy, course, side)] for side in (LEFT, RIGHT)]
        return np.mean(sides, axis=0)


def split_into_runs(pictures: Sequence[Picture], xy: np.ndarray) -> list[Run]:
    """`pictures` are in order of sequence and time. Lone ones, and stops, belong to no run."""
    kinds = [(picture.sequence, picture.is_panorama) for picture in pictures]
    changes = np.array([one != other for one, other in zip(kinds, kinds[1:])], bool)
    is_break = changes | (np.hypot(*np.diff(xy, axis=0).T) > LONGEST_GAP_M)
    parts = np.split(np.arange(len(pictures)), np.flatnonzero(is_break) + 1)
    runs = (Run([pictures[row] for row in rows], xy[rows]) for rows in parts if len(rows) > 2)
    return [run for run in runs if np.hypot(*np.ptp(run.xy, axis=0)) >= SHORTEST_RUN_M]


def choose(runs: Sequence[Run], progress: Progress = SILENT) -> tuple[list[np.ndarray], Roadsides]:
    """For each run the rows of its pictures to fetch, and the roadsides that all those show."""
    roadsides, chosen = Roadsides(), [np.empty(0, int)] * len(runs)
    best_first = sorted(range(len(runs)), key=lambda n: (-runs[n].merit, -runs[n].length_m))
    for number in progress.each(best_first):
        run = runs[number]
        needed = _cover_with(run, roadsides)
        stretches = [
            (start - LEAD_M, end + LEAD_M)
            for start, end in needed
            if end - start >= min(SHORTEST_NEED_M, 0.8 * run.length_m)
        ]
        is_wanted = np.zeros(len(run.xy), bool)
        for start, end in stretches:
            is_wanted[slice(*np.searchsorted(run.along, (start, end)))] = True
        chosen[number] = _thinned(np.flatnonzero(is_wanted), run.along)
    return chosen, roadsides


def _cover_with(run: Run, roadsides: Roadsides) -> list[list[float]]:
    """Add the run's roadsides, and return the stretches in which it shows one that is new."""
    along = np.linspace(0, run.length_m, int(run.length_m / SPACING_M) + 2)
    sides = SIDES_SEEN.get(run.camera, (LEFT, RIGHT))
    xy, course = run.at(along), run.course(along)
    stations = list(zip(*(roadsides.cells(xy, course, side) for side in sides)))
    lag = round(OWN_TRACK_M / SPACING_M)
    is_new = []
    for number in range(len(stations) + lag):
        if number < len(stations):
            is_new.append(any(cell not in roadsides for cell in stations[number]))
        if number >= lag and is_new[number - lag]:
            for cell in stations[number - lag]:
                roadsides.add(cell)
    edges = np.flatnonzero(np.diff(np.r_[0, is_new, 0])).reshape(-1, 2)
    return along[edges - (0, 1)].tolist()


def _thinned(rows: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Without the pictures that can go and leave no gap over `SPACING_M`."""
    kept = rows[:1].tolist()
    for row, following in zip(rows[1:], rows[2:]):
        if along[following] - along[kept[-1]] > SPACING_M:
            kept.append(row)
    return np.unique(np.array([*kept, *rows[-1:]], int))


def stations_of(streets: Shapes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places along streets: where, in which direction, and the metres that each stands for."""
    lines = Lines(streets)
    line, along = lines.stations(SPACING_M)
    east, north = (lines.at(line, along + 1) - lines.at(line, along - 1)).T
    metres = lines.length[line] / np.bincount(line)[line]
    return lines.at(line, along), np.arctan2(north, east), metres
