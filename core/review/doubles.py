"""Pairs of counted trees that may be one tree, for a reviewer to look at."""

from __future__ import annotations

import numpy as np

from ..frames.store import Frames
from ..geometry.spatial_index import nearest

SAME_PASS_M = (2.5, 5.0)  # half the usual spacing of the trees, kept between these limits
OTHER_PASS_M = 8.0  # the GPS shifts a tree this far between two passes
ONE_BASE_M = 1.5  # stems and stakes this close are boxed side by side, yet are one tree
PASS_FRAMES = 12  # trees boxed within so many frames of each other were seen on one pass
NEIGHBOURS = 3


def likely_doubles(xy: np.ndarray, tree_id: np.ndarray, frames: Frames | None) -> dict[int, int]:
    """For each tree that has one, the row of its likeliest double.

    >>> xy = np.array([(0, 0), (10, 0), (12, 0), (22, 0), (32, 0)], float)
    >>> likely_doubles(xy, np.full(5, ""), None)
    {1: 2, 2: 1}
    """
    if len(xy) < 2:
        return {}
    neighbour, apart = nearest(xy, xy, NEIGHBOURS + 1)
    spacing = apart[np.isfinite(apart[:, 1]), 1]
    limit = np.clip(np.median(spacing) / 2 if len(spacing) else 0, *SAME_PASS_M)
    doubles: dict[int, int] = {}
    for tree, rank in np.argwhere(apart <= OTHER_PASS_M).tolist():
        other, metres = int(neighbour[tree, rank]), apart[tree, rank]
        if other != tree and tree not in doubles:
            gaps = _frame_gaps(frames, tree_id[tree], tree_id[other])
            side_by_side = np.count_nonzero(gaps == 0) > 1 and metres > ONE_BASE_M
            other_pass = gaps.size and gaps.min() > PASS_FRAMES
            if other_pass or (metres <= limit and not side_by_side):
                doubles[tree] = other
    return doubles


def _frame_gaps(frames: Frames | None, tree_id: str, other_id: str) -> np.ndarray:
    """How many frames lie between each box of one tree and each of the other."""
    if frames is None:
        return np.empty(0)
    own, other = (frames.boxes.frame[frames.boxes_of.get(name, [])] for name in (tree_id, other_id))
    return np.abs(own[:, None] - other).ravel()
