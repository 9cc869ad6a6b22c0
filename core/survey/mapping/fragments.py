"""Join the tracks that one tree leaves on one pass, when something hides it for a while."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from .parameters import Merging
from .rays import Rays, wrapped
from .triangulation import Triangulation

ONE_TREE_M = 1.2  # stems, forks and stakes closer than this are one tree
STEMS_M = 0.9  # and so much of that shows across the line of sight, on average


def pairs_within(place: np.ndarray, reach: float) -> np.ndarray:
    """Two rows of indices, the smaller first."""
    return KDTree(np.c_[place.real, place.imag]).query_pairs(reach, output_type="ndarray").T


def join_fragments(
    rays: Rays, track: np.ndarray, fit: Triangulation, distance: np.ndarray, p: Merging
) -> np.ndarray:
    """The track of each box after joining tracks that lead to one place on one pass.

    `distance` is how far the vehicle had driven in each frame.
    """
    passed = np.bincount(track, distance[rays.frame]) / np.bincount(track)
    placed = np.flatnonzero(fit.depth_m < p.placed_m)
    a, b = placed[pairs_within(fit.place[placed], p.search_m)]
    vague, sharp = np.where(fit.depth_m[a] > fit.depth_m[b], [a, b], [b, a])
    # The gap is judged from the vaguer track's side: along its sight line it may be far out.
    gap = (fit.place[vague] - fit.place[sharp]) / fit.sight[vague]
    slack = np.hypot(p.host_error_ratio * fit.error_m()[sharp], ONE_TREE_M / p.sigmas)
    along, across = (np.hypot(error[vague], slack) for error in (fit.depth_m, fit.across_m))
    mahalanobis = np.hypot(gap.real / along, gap.imag / across)
    same_pass = np.abs(passed[a] - passed[b]) < p.same_pass_m
    close = np.flatnonzero((mahalanobis < p.relay_sigmas) & same_pass)

    box_in: list[dict[int, int]] = [{} for _ in passed]  # for each track, by frame
    for box, (own, frame) in enumerate(zip(track.tolist(), rays.frame.tolist())):
        box_in[own][frame] = box
    # Sharpest first, each track joins one that stands alone, so that no vague one links two trees.
    root = np.arange(len(passed))
    for pair in close[np.lexsort([mahalanobis[close], fit.depth_m[vague[close]]])]:
        joiner, host = vague[pair], sharp[pair]
        # Boxes well apart in several frames are two trees.
        shared = [
            (box_in[joiner][n], box_in[host][n]) for n in box_in[joiner].keys() & box_in[host]
        ]
        apart = sum(_aside_m(rays, *boxes, fit.place[host]) >= STEMS_M for boxes in shared)
        side_by_side = apart > 1 and abs(gap[pair]) >= ONE_TREE_M
        single = not shared or (mahalanobis[pair] < p.sigmas and not side_by_side)
        if single and root[joiner] == joiner and root[host] == host:
            root[joiner] = host
            box_in[host] = {**box_in[joiner], **box_in[host]}
    return np.unique(root, return_inverse=True)[1][track]


def _aside_m(rays: Rays, box: int, other: int, place: complex) -> float:
    """How far apart two boxes of one frame are, at the range of a place."""
    return abs(wrapped(rays.bearing[box] - rays.bearing[other]) * (place - rays.origin[box]))
