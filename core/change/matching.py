"""Which tree of one survey is which of another: optimal assignment on position and size."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from ..geometry.spatial_index import pairs_within
from ..progress import SILENT, Progress
from .assignment import assign

GATE_M = (3.0, 6.0)  # partners lie within twice their joint error, kept between these limits
NEAR_MISS = 1.5  # a tree without a partner this many gates away may be that tree, badly placed
SLIP, ENOUGH_PAIRS = 5.0, 5  # unless that is over so many times the partners' median distance
DOUBLE = 0.5  # and one this near a matched tree may be that tree, counted twice
UNLIKE_RATIO = 2.5  # diameters so far apart weigh as much against a pair as a whole gate
SIZE_SLACK_CM = 5.0  # added to both before their ratio is taken: saplings double in a few years
REPLACED_SHARE, REPLACED_CM = 0.4, 20.0  # a trunk that shrank to this, and by this, is another tree
UNMATCHED_COST = 2.001  # just over the worst pair's, so that no row is shifted to gain one match
MAX_CANDIDATES = 12  # for one tree; more within a gate are a stack of points, not trees


class Points(NamedTuple):
    """One survey's trees. An unknown diameter is NaN."""

    xy: np.ndarray
    error_m: np.ndarray
    dbh_cm: np.ndarray


class Matches(NamedTuple):
    """Each is a pair of arrays: rows of the earlier trees, and of the later."""

    partners: tuple[np.ndarray, np.ndarray]
    near_misses: tuple[np.ndarray, np.ndarray]  # neither has a partner, and they may be one tree
    doubles: tuple[np.ndarray, np.ndarray]  # each may be a matched tree, counted again


def match(old: Points, new: Points, progress: Progress = SILENT) -> Matches:
    """Pair the trees one to one, at the least sum of squared distances and size differences."""
    same_old, same_new = _same_records(old, new)
    other_old = np.delete(np.arange(len(old.xy)), same_old)
    other_new = np.delete(np.arange(len(new.xy)), same_new)
    a, b, gates, cost = _candidates(old, new, other_old, other_new, progress.part(0, 0.5))
    gated = gates <= 1
    was, now = assign(a[gated], b[gated], cost[gated], UNMATCHED_COST, progress.part(0.5, 1))
    apart = np.hypot(*(old.xy[a] - new.xy[b]).T)
    free = ~np.isin(a, was) & ~np.isin(b, now) & (apart <= _furthest_slip(old.xy[was], new.xy[now]))
    was, now = np.append(same_old, was), np.append(same_new, now)
    doubles = _doubles(old, was, new, now), _doubles(new, now, old, was)
    return Matches((was, now), (a[free], b[free]), doubles)


def _furthest_slip(xy: np.ndarray, partners_xy: np.ndarray) -> float:
    """Stated errors include the GPS's offset, which was removed; the partners show what is left."""
    if len(xy) < ENOUGH_PAIRS:
        return np.inf
    return max(NEAR_MISS * GATE_M[0], SLIP * np.median(np.hypot(*(xy - partners_xy).T)))


def _doubles(own: Points, matched: np.ndarray, other: Points, partners: np.ndarray) -> np.ndarray:
    """The trees without a partner that stand close to another tree's."""
    single = np.delete(np.arange(len(own.xy)), matched)
    doubles = [single[:0]]
    for query, point, apart in pairs_within(own.xy[single], other.xy[partners], DOUBLE * GATE_M[1]):
        gate = _gate_m(own.error_m[single[query]], other.error_m[partners[point]])
        doubles.append(np.unique(single[query[apart <= DOUBLE * gate]]))
    return np.concatenate(doubles)


def _same_records(old: Points, new: Points) -> tuple[np.ndarray, np.ndarray]:
    """Trees that did not change from one edition of an inventory to the next, however stacked.

    They agree to the centimetre, and in size unless more share the spot than can be compared.
    """
    spot = _spots(np.vstack([old.xy, new.xy]))
    shared = np.flatnonzero(np.bincount(spot)[spot] > 1)
    spot, is_later = spot[shared], shared >= len(old.xy)
    size_mm = np.nan_to_num(10 * np.append(old.dbh_cm, new.dbh_cm)[shared]).astype(np.int64)
    was, now = _pair_off(_numbered(spot * (size_mm.max(initial=0) + 1) + size_mm), is_later)
    left = np.delete(np.arange(len(spot)), np.append(was, now))
    stacked = left[np.bincount(spot[left])[spot[left]] > 2 * MAX_CANDIDATES]
    stacked = stacked[np.argsort(-size_mm[stacked], kind="stable")]
    also_was, also_now = _pair_off(spot[stacked], is_later[stacked])
    was, now = np.append(was, stacked[also_was]), np.append(now, stacked[also_now])
    return shared[was], shared[now] - len(old.xy)


def _spots(xy: np.ndarray) -> np.ndarray:
    """One number for the points that agree to the centimetre."""
    x, y = np.round(100 * (xy - xy[:1])).astype(np.int64).T
    return _numbered(x * 2**32 + y)


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1].astype(np.int64)


def _pair_off(group: np.ndarray, is_later: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each group, the first earlier row with the first later one, and so on."""
    earlier, later = np.flatnonzero(~is_later), np.flatnonzero(is_later)
    keys = [group[rows] * len(group) + _rank_within(group[rows]) for rows in (earlier, later)]
    _, was, now = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    return earlier[was], later[now]


def _rank_within(group: np.ndarray) -> np.ndarray:
    """How many earlier rows are of the same group.

    >>> _rank_within(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(group, kind="stable")
    place = np.arange(len(group))
    begins = np.diff(group[order], prepend=-1) != 0
    rank = np.empty(len(group), int)
    rank[order] = place - np.maximum.accumulate(np.where(begins, place, 0))
    return rank


def _candidates(
    old: Points, new: Points, old_rows: np.ndarray, new_rows: np.ndarray, progress: Progress
) -> list[np.ndarray]:
    """The pairs that may be one tree: their rows, their distance in gates, and their cost."""
    if not len(old_rows) or not len(new_rows):
        return [old_rows[:0], new_rows[:0], np.empty(0), np.empty(0)]
    reach = NEAR_MISS * _gate_m(old.error_m[old_rows], new.error_m.max())
    heights = cache(lambda: [_rank_within(_spots(points.xy)) for points in (old, new)])
    chunks = [(old_rows[:0], new_rows[:0], np.empty(0), np.empty(0))]
    for query, point, apart in pairs_within(old.xy[old_rows], new.xy[new_rows], reach, progress):
        a, b = old_rows[query], new_rows[point]
        gates = apart / _gate_m(old.error_m[a], new.error_m[b])
        was_cm, now_cm = old.dbh_cm[a], new.dbh_cm[b]
        replaced = (now_cm < REPLACED_SHARE * was_cm) & (was_cm - now_cm > REPLACED_CM)
        cost = gates**2 + _size_cost(was_cm, now_cm)
        kept = np.flatnonzero((gates <= NEAR_MISS) & ~replaced)
        if np.bincount(query[kept]).max(initial=0) > MAX_CANDIDATES:
            # Of two stacks, each tree considers those at its own height in the other.
            height_gap = np.abs(heights()[0][a[kept]] - heights()[1][b[kept]])
            kept = kept[np.lexsort([cost[kept], height_gap])]
            kept = kept[_rank_within(a[kept]) < MAX_CANDIDATES]
        chunks.append((a[kept], b[kept], gates[kept], cost[kept]))
    return [np.concatenate(column) for column in zip(*chunks)]


def _gate_m(error_m: np.ndarray, other_error_m: np.ndarray) -> np.ndarray:
    return np.clip(2 * np.hypot(error_m, other_error_m), *GATE_M)


def _size_cost(was_cm: np.ndarray, now_cm: np.ndarray) -> np.ndarray:
    """From 0 for equal diameters to 1 for unlike ones. An unknown one is a slight mismatch."""
    ratio = np.log((now_cm + SIZE_SLACK_CM) / (was_cm + SIZE_SLACK_CM)) / np.log(UNLIKE_RATIO)
    return np.nan_to_num(np.minimum(ratio**2, 1), nan=0.1)
