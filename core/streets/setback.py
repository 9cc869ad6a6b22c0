"""Rows of trees that line a road too wide for the usual distance from its centre line."""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions
from ..geometry.spatial_index import distinct, pairs_within

ROW_DISTANCE_M = 25.0  # the kerbs of a boulevard of eight lanes and a median, and its verges
LOOK_M = 50.0  # along the road, each way
IN_LINE_M = 2.0  # trees of one row differ by at most this in their distance from the road
BEHIND_M = 20.0
LEAST_NEIGHBOURS = 3


def in_first_row(trees: np.ndarray, located: LinePositions) -> np.ndarray:
    """Which of the located trees stand in a row along their road, with next to none before it.

    The edge of a wood or an orchard, which has more trees behind it than in it, is no such row.
    """
    xy = trees[located.point]
    outwards = located.heading * np.where(located.left, 1j, -1j)
    counts = np.zeros((3, len(xy)))
    if not len(xy):
        return np.zeros(0, bool)
    others = distinct(
        trees.compress(np.isfinite(trees[:, 0]), axis=0)
    )  # trees geocoded to one address are no row
    for tree, other, apart in pairs_within(xy, others, LOOK_M):
        east, north = (others.take(other, axis=0) - xy.take(tree, axis=0)).T
        further = east * outwards[tree].real + north * outwards[tree].imag
        in_line = (np.abs(further) <= IN_LINE_M) & (apart > IN_LINE_M)
        before = (further < -IN_LINE_M) & (further > IN_LINE_M - located.distance[tree])
        behind = (further > IN_LINE_M) & (further < BEHIND_M)
        for count, where in zip(counts, (in_line, before, behind)):
            count += np.bincount(tree[where], minlength=len(xy))
    in_line, before, behind = counts
    is_row = (in_line >= LEAST_NEIGHBOURS) & (before <= in_line / 3) & (behind <= 1.5 * in_line)
    return is_row & located.abeam
