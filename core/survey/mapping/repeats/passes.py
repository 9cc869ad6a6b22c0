"""Recognise a tree on another pass, whose GPS has shifted it: by minimum-cost matching."""

from __future__ import annotations

import numpy as np

from ....change.assignment import assign
from ..fragments import pairs_within
from ..parameters import Merging
from .registration import ANY_GPS, GOOD_GPS, register
from .years import YEARS_APART

TURNED_M = 15.0  # the least driving between two passes, as in a U-turn


def match_passes(found: np.ndarray, p: Merging) -> np.ndarray:
    """For candidates in the order passed, the index of each one's first sighting.

    The GPS shifts a whole row between passes, so each pass is first moved onto those before it,
    and then matched one to one as a whole.
    """
    earlier, later = _on_two_passes(found, p)
    found, first = found.copy(), np.arange(len(found))
    for start, end in _legs(earlier, later, len(found)):
        usable = (later >= start) & (later < end) & (first[earlier] == earlier)
        leg, tree, other = found[start:end], later[usable] - start, earlier[usable]
        view = (leg["outward"][tree] / found["outward"][other]).real
        facing = view < -p.same_view_cosine
        shift, _ = register(leg, tree, found[other], facing, ANY_GPS)
        # Facing views show a median from both carriageways only if they agree closely.
        _, median = register(leg, tree[facing], found[other[facing]], facing[facing], GOOD_GPS)
        leg["place"] += shift

        gate_m = np.where(view > p.same_view_cosine, p.same_view_m, p.other_view_m)
        cost = np.abs((leg["place"][tree] - found["place"][other]) / gate_m) ** 2
        near = (cost < 1) & (~facing | median[tree])
        rows, columns = assign(tree[near], other[near], cost[near], 1)
        first[start + rows] = columns
    return first


def _on_two_passes(found: np.ndarray, p: Merging) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that may be one tree, as the vehicle came back in between."""
    place, foot = found["place"], found["place"] - found["outward"] * found["offset_m"]
    earlier, later = pairs_within(place, ANY_GPS.reach_m)
    driven = found["passed"][later] - found["passed"][earlier]
    came_back = driven > 2 * np.abs(foot[later] - foot[earlier])
    round_a_corner = np.abs(place[later] - place[earlier]) < p.other_view_m
    kept = (driven > TURNED_M) & (came_back | round_a_corner)
    return earlier[kept], later[kept]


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
