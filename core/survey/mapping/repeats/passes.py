"""Recognise a tree on another pass, whose GPS has shifted it: by minimum-cost matching."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from ..fragments import pairs_within
from ..parameters import Merging
from .years import YEARS_APART

NEW_TREE = 1000  # the cost of leaving a tree unmatched, to which other costs are scaled
TURNED_M = 15.0  # the least driving between two passes, as in a U-turn


def match_passes(found: np.ndarray, p: Merging) -> np.ndarray:
    """For candidates in the order passed, the index of each one's first sighting.

    The GPS shifts a whole row between passes, so each pass is matched one to one as a whole.
    """
    earlier, later, cost = _possible_repeats(found, p)
    cost = 1 + np.round(np.interp(cost, [cost.min(initial=0), 1], [0, NEW_TREE]))  # 0 is no edge

    first = np.arange(len(found))
    for start, end in _legs(earlier, later, len(found)):
        usable = (later >= start) & (later < end) & (first[earlier] == earlier)
        leg = np.arange(start, end)  # matching a tree with itself makes it a new one
        rows, columns = np.r_[later[usable], leg] - start, np.r_[earlier[usable], leg]
        graph = coo_array((np.r_[cost[usable], np.full(len(leg), NEW_TREE)], (rows, columns)))
        rows, columns = min_weight_full_bipartite_matching(graph.tocsr())
        first[start + rows] = columns
    return first


def _possible_repeats(found: np.ndarray, p: Merging) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs that may be one tree, at a cost below 1: less if neighbours are shifted alike."""
    place, outward, passed = found["place"], found["outward"], found["passed"]
    earlier, later = pairs_within(place, p.row_shift_m)
    turned = passed[later] - passed[earlier] > TURNED_M
    earlier, later = earlier[turned], later[turned]
    same_view = (outward[earlier] / outward[later]).real > p.same_view_cosine
    shift = place[later] - place[earlier]
    votes = np.c_[shift.real / p.alike_m, shift.imag / p.alike_m, passed[later] / p.steady_m]
    # From facing views, an avenue's two rows would pass for one that is shifted.
    alike = np.where(same_view, KDTree(votes).query_ball_point(votes, 1, return_length=True), 1)
    cost = np.abs(shift / np.where(same_view, p.same_view_m, p.other_view_m)) ** 2 - np.log(alike)
    return earlier[cost < 1], later[cost < 1], cost[cost < 1]


def refuted(found: np.ndarray, first: np.ndarray, p: Merging) -> np.ndarray:
    """The doubtful candidates that another pass missed, although it saw their neighbours again."""
    again = np.bincount(first)[first] > 1
    usual = np.median(found["confidence"][again]) if again.any() else 0
    lonely = ~again & (found["confidence"] < p.doubtful_ratio * usual)
    # Old imagery cannot refute a tree that may have been planted since.
    earliest = np.full(len(found), np.inf)
    np.fmin.at(earliest, first, found["day"])
    again &= ~(found["day"] - earliest[first] > YEARS_APART)
    passed, left = found["passed"][again], found["left"][again]
    lonely[lonely] = [
        np.any((np.abs(passed - tree["passed"]) < p.neighbours_m) & (left == tree["left"]))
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
