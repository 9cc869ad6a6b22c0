"""The line that a street's trees stand on, as an offset from its centre line."""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import Lines
from ..schema import STREET_DISTANCE_M

NEAREST_M, FURTHEST_M = 2.0, 25.0  # closer trees stand in a central strip, further ones in gardens
NEIGHBOURS = 3  # a tree's offset is smoothed over so many trees before and after it
REACH_M = 150.0  # a row's offset holds for this far beyond its last tree
GAP_M = 40.0  # places this near a tree of their row, or between two within its reach, are gaps
IN_LINE_M = 1.5  # trees whose offsets differ by less stand in one row
USUAL_OFFSET_M = 6.0  # where no tree stands by any street: two lanes, parked cars and a kerb


class Rows:
    """The rows on both sides of some strokes, from the places of trees and tree pits."""

    def __init__(self, strokes: Lines, pits: np.ndarray) -> None:
        self._strokes = strokes
        at = strokes.locate(pits, FURTHEST_M)
        beside = at.abeam & (at.distance >= NEAREST_M)
        self._sides = {}
        for left in (True, False):
            on = np.flatnonzero(beside & (at.left == left))
            on = on[np.lexsort([at.along[on], at.line[on]])]
            chainage = self._chainage(at.line[on], at.along[on])
            offset, in_row = _smoothed(chainage, at.distance[on])
            self._sides[left] = (chainage[in_row], offset[in_row], at.line[on][in_row])
        _, offsets, lines = map(np.concatenate, zip(*self._sides.values()))
        usual = float(np.median(offsets)) if len(offsets) else USUAL_OFFSET_M
        self.typical = _medians(lines, offsets, len(strokes), usual)  # of each stroke

    def offsets(
        self, stroke: np.ndarray, along: np.ndarray, left: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far out a tree would stand at each place, and whether that is a gap in a row.

        Without a row, the one across the street is mirrored, or else the stroke's typical offset
        is taken, which on a treeless street is the town's.
        """
        offset, is_gap = self._nearest(stroke, along, left)
        bare = np.isnan(offset)
        mirrored, _ = self._nearest(stroke[bare], along[bare], not left)
        offset[bare] = np.where(np.isnan(mirrored), self.typical[stroke[bare]], mirrored)
        return offset, is_gap

    def _chainage(self, stroke: np.ndarray, along: np.ndarray) -> np.ndarray:
        """One measure through all strokes, with gaps between them that no row reaches across."""
        return self._strokes.start[stroke] + along + 2 * REACH_M * stroke

    def _nearest(
        self, stroke: np.ndarray, along: np.ndarray, left: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The offset of the nearest tree within reach on one side, or NaN, and which are gaps."""
        trees, offsets, _ = self._sides[left]
        trees, offsets = np.pad(trees, 1, constant_values=(-np.inf, np.inf)), np.pad(offsets, 1)
        chainage = self._chainage(stroke, along)
        after = np.searchsorted(trees, chainage)
        behind, ahead = chainage - trees[after - 1], trees[after] - chainage
        nearest, offset = (
            np.minimum(behind, ahead),
            offsets[np.where(behind < ahead, after - 1, after)],
        )
        is_gap = (nearest <= GAP_M) | (behind + ahead <= REACH_M)
        return np.where(nearest <= REACH_M, offset, np.nan), is_gap


def _smoothed(chainage: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The running median of the offsets, and which trees stand in a row at it.

    Of two middle values it takes the lower, so the result is always where some tree stands.
    """
    window = np.arange(len(offset))[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    near = (window >= 0) & (window < len(offset))
    near &= np.abs(chainage.take(window, mode="clip") - chainage[:, None]) <= REACH_M
    offsets = np.sort(np.where(near, offset.take(window, mode="clip"), np.inf), axis=1)
    median = offsets[np.arange(len(offset)), (near.sum(axis=1) - 1) // 2]
    in_line = (np.abs(offsets - median[:, None]) < IN_LINE_M).sum(axis=1)
    return median, (median <= STREET_DISTANCE_M) | (in_line > NEIGHBOURS)


def _medians(group: np.ndarray, values: np.ndarray, count: int, default: float) -> np.ndarray:
    sizes = np.bincount(group, minlength=count)
    ordered = np.append(values[np.lexsort([values, group])], default)
    return ordered[np.where(sizes > 0, np.cumsum(sizes) - sizes + (sizes - 1) // 2, -1)]
