"""Recognise one tree in several tracks: broken by something passing, or seen on another pass."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from .triangulation import Meetings, Rays

ONE_TREE_M = 1.2  # stems, forks and stakes closer than this are one tree
SIGMAS = 2.8  # standard errors, within which two tracks lead to one place
RELAY_SIGMAS = 4.0  # and two that never share a frame, as neighbouring trees would
SAME_PASS_M = 80.0  # of driving, within which the GPS's error stays the same
NEIGHBOURS_M = 150.0  # a tree seen twice shows that this much of its roadside was
DOUBTFUL = 0.8  # of the usual confidence: below it, a second pass must confirm the tree
NEW_TREE = 1000  # the cost of leaving a tree unmatched
TURNED_M = 15.0  # the least driving between two passes, as in a U-turn
# How far two passes may disagree. Opposite roadsides are close, so facing views must agree better.
SAME_VIEW_M, OTHER_VIEW_M = 9.0, 4.5
ROW_SHIFT_M = 12.0  # how far a whole row may, from the same side
ALIKE_M, STEADY_M = 2.0, 120.0  # shifts agree if they differ by so little, within so much driving


def _pairs(place: np.ndarray, reach: float) -> np.ndarray:
    """Two rows of indices, the smaller first."""
    return KDTree(np.c_[place.real, place.imag]).query_pairs(reach, output_type="ndarray").T


def join_fragments(
    rays: Rays, track: np.ndarray, met: Meetings, distance: np.ndarray
) -> np.ndarray:
    """The track of each box after joining tracks that lead to one place on one pass.

    `distance` is how far the vehicle had driven in each frame.
    """
    passed = np.bincount(track, distance[rays.frame]) / np.bincount(track)
    placed = np.flatnonzero(met.depth_m < 6)
    a, b = placed[_pairs(met.place[placed], 12)]
    vague, sharp = np.where(met.depth_m[a] > met.depth_m[b], [a, b], [b, a])
    # The gap is judged from the vaguer track's side: along its sight line it may be far out.
    gap = (met.place[vague] - met.place[sharp]) / met.sight[vague]
    slack = np.hypot(met.error_m()[sharp] / 2, ONE_TREE_M / SIGMAS)
    along, across = (np.hypot(error[vague], slack) for error in (met.depth_m, met.across_m))
    apart = np.hypot(gap.real / along, gap.imag / across)
    close = np.flatnonzero((apart < RELAY_SIGMAS) & (np.abs(passed[a] - passed[b]) < SAME_PASS_M))

    frames: list[set[int]] = [set() for _ in passed]
    for own, frame in zip(track.tolist(), rays.frame.tolist()):
        frames[own].add(frame)
    # Sharpest first, each track joins one that stands alone, so that no vague one links two trees.
    root = np.arange(len(passed))
    for pair in close[np.lexsort([apart[close], met.depth_m[vague[close]]])]:
        joiner, host = vague[pair], sharp[pair]
        # Boxes side by side in several frames are two trees, unless they all but touch.
        shared = len(frames[joiner] & frames[host])
        side_by_side = shared > 1 and abs(gap[pair]) >= ONE_TREE_M
        single = not shared or (apart[pair] < SIGMAS and not side_by_side)
        if single and root[joiner] == joiner and root[host] == host:
            root[joiner] = host
            frames[host] |= frames[joiner]
    return np.unique(root, return_inverse=True)[1][track]


def match_passes(place: np.ndarray, outward: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """For trees in the order passed, the index of each one's first sighting.

    `outward` is the direction from the route to the tree and `passed` the distance driven by then.
    The GPS shifts a whole row between passes, so each pass is matched one to one as a whole.
    """
    earlier, later, cost = _possible_repeats(place, outward, passed)
    cost = 1 + np.round(np.interp(cost, [cost.min(initial=0), 1], [0, NEW_TREE]))  # 0 is no edge

    first = np.arange(len(place))
    for start, end in _legs(earlier, later, len(place)):
        usable = (later >= start) & (later < end) & (first[earlier] == earlier)
        leg = np.arange(start, end)  # matching a tree with itself makes it a new one
        rows, columns = np.r_[later[usable], leg] - start, np.r_[earlier[usable], leg]
        graph = coo_array((np.r_[cost[usable], np.full(len(leg), NEW_TREE)], (rows, columns)))
        rows, columns = min_weight_full_bipartite_matching(graph.tocsr())
        first[start + rows] = columns
    return first


def _possible_repeats(
    place: np.ndarray, outward: np.ndarray, passed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs that may be one tree, at a cost below 1: less if neighbours are shifted alike."""
    pairs = _pairs(place, ROW_SHIFT_M)
    earlier, later = pairs[:, passed[pairs[1]] - passed[pairs[0]] > TURNED_M]
    same_view = (outward[earlier] / outward[later]).real > 0.7
    shift = place[later] - place[earlier]
    votes = np.c_[shift.real / ALIKE_M, shift.imag / ALIKE_M, passed[later] / STEADY_M]
    # From facing views, an avenue's two rows would pass for one that is shifted.
    alike = np.where(same_view, KDTree(votes).query_ball_point(votes, 1, return_length=True), 1)
    cost = np.abs(shift / np.where(same_view, SAME_VIEW_M, OTHER_VIEW_M)) ** 2 - np.log(alike)
    return earlier[cost < 1], later[cost < 1], cost[cost < 1]


def refuted(found: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The doubtful candidates that another pass missed, although it saw their neighbours again."""
    again = np.bincount(first)[first] > 1
    usual = np.median(found["confidence"][again]) if again.any() else 0
    lonely = ~again & (found["confidence"] < DOUBTFUL * usual)
    passed, left = found["passed"][again], found["left"][again]
    lonely[lonely] = [
        np.any((np.abs(passed - tree["passed"]) < NEIGHBOURS_M) & (left == tree["left"]))
        for tree in found[lonely]
    ]
    return lonely


def _legs(earlier: np.ndarray, later: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Consecutive ranges of trees within which none can be a repeat of another."""
    latest_twin = np.full(count, -1)
    np.maximum.at(latest_twin, later, earlier)
    starts = [0]
    for tree in np.flatnonzero(latest_twin >= 0).tolist():
        if latest_twin[tree] >= starts[-1]:
            starts.append(tree)
    return list(zip(starts[1:], [*starts[2:], count]))
