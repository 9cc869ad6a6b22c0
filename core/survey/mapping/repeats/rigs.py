"""Several cameras on one vehicle. They share its GPS's error, so their trunks must agree well."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..fragments import ONE_TREE_M, pairs_within
from ..parameters import Merging
from ..tree_filter import COUNTED


def fuse_cameras(cameras: Sequence[np.ndarray], p: Merging) -> tuple[np.ndarray, list[np.ndarray]]:
    """The cameras' candidates, each once and in the order passed; and their new rows by camera."""
    found = np.concatenate(cameras)
    camera = np.repeat(np.arange(len(cameras)), [len(own) for own in cameras])
    a, b = pairs_within(found["place"], p.search_m)
    sigma = np.hypot(np.hypot(found["error_m"][a], found["error_m"][b]), ONE_TREE_M)
    gap = np.abs(found["place"][a] - found["place"][b])
    same_pass = np.abs(found["passed"][a] - found["passed"][b]) < p.same_pass_m
    same_pass &= found["left"][a] == found["left"][b]  # no error of the clock crosses the road
    close = np.flatnonzero(same_pass & (gap < p.rig_sigmas * sigma) & (camera[a] != camera[b]))

    # The closest first, with at most one candidate of each camera in a group.
    counted = found["verdict"] == COUNTED
    groups = [[row] for row in range(len(found))]
    for pair in close[np.lexsort([gap[close], ~(counted[a] & counted[b])[close]])]:
        one, other = groups[a[pair]], groups[b[pair]]
        if not set(camera[one]) & set(camera[other]):
            for row in other:
                groups[row] = one
            one += other

    firsts, row = np.unique(np.array([min(group) for group in groups], int), return_inverse=True)
    fused = found[firsts]
    for number, first in enumerate(firsts):
        if len(groups[first]) > 1:
            fused[number] = _fused(found[groups[first]])
    order = np.argsort(fused["passed"], kind="stable")
    row = np.argsort(order)[row]
    return fused[order], [row[camera == number] for number in range(len(cameras))]


def _fused(views: np.ndarray) -> np.void:
    """One camera that counts a tree is enough: from another it may be hidden."""
    if (counted := views["verdict"] == COUNTED).any():
        views = views[counted]
    best, weight = views[np.argmin(views["error_m"])].copy(), views["error_m"] ** -2
    for name in "place", "offset_m":
        best[name] = np.average(views[name], weights=weight)
    best["confidence"] = views["confidence"].max()
    return best
