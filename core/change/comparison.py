"""Two surveys of the same streets: which trees were kept, which lost and which are new."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.spatial_index import nearest
from ..inventory.stature import UNKNOWN, by_diameter
from ..progress import SILENT, Progress
from ..schema import STREET_DISTANCE_M
from ..streets.coverage import Surveyed
from . import drift, views
from .absences import Presence, beyond_chance
from .matching import Points, match
from .statuses import IN_PLAIN_VIEW, KEPT, LOST, NEW, NOT_PASSED, UNCERTAIN

FRINGE_M = 2.0  # this near the limit of a drive's view, a tree may have fallen outside it
SURE = 0.9  # the least chance of an offset by which single trees are called lost or new
FEWEST_PARTNERED = 2 / 3  # of trees with a wide error, to show that they are in place after all
UNSTATED_ERROR_M = 1.0  # of the positions in an inventory

# What a drive's frames show at the places of trees of these statures.
Look = Callable[[np.ndarray, np.ndarray, Progress], np.ndarray]


@dataclass(frozen=True)
class Survey:
    """Trees, and the route that saw them. Without a route they are a complete inventory.

    Unknown numbers are NaN.
    """

    xy: np.ndarray
    error_m: np.ndarray
    confidence: np.ndarray
    route: Surveyed | None = None
    dbh_cm: np.ndarray | None = None
    stature: np.ndarray | None = None  # by the rest of the record, for trees without a diameter
    confirmed: np.ndarray | None = None  # a reviewer has seen that it is a tree
    sites: np.ndarray | None = None  # all of an inventory's rows, which mark out its area
    look: Look | None = None
    counter: str = ""  # the method's version and the detector that counted a drive


@dataclass(frozen=True)
class Comparison:
    """The trees where both surveys looked, at their later position if they have one."""

    xy: np.ndarray
    status: np.ndarray
    before: np.ndarray  # the tree's row in that survey, or -1
    after: np.ndarray
    shift_m: np.ndarray  # the offset between the surveys there
    view: np.ndarray  # of its place from the drive that lacks it; None without pictures
    other_xy: np.ndarray  # of a tree that one survey lacks: where that survey would have it
    misplaced: bool  # some trees are uncertain because a drive may be far from its true place


@dataclass(frozen=True)
class _Trees:
    """One survey's trees in order along each roadside, set against the other survey."""

    row: np.ndarray
    points: Points
    confidence: np.ndarray
    along: np.ndarray
    left: np.ndarray  # of the route
    shift: np.ndarray  # onto the other survey, to the metre
    aligned: np.ndarray  # that shift is beyond reasonable doubt
    margin: np.ndarray  # metres inside the view of both surveys; negative outside


@dataclass(frozen=True)
class _Absent:
    """Those of one survey's trees that the other lacks, although it looked there."""

    tree: np.ndarray  # indices into `_Trees`
    changed: np.ndarray
    view: np.ndarray
    other_xy: np.ndarray


def compare(
    before: Survey,
    after: Survey,
    max_distance: float = STREET_DISTANCE_M,
    miss_rate: float | None = None,
    progress: Progress = SILENT,
) -> Comparison:
    """Match the trees, and judge those without a partner. `miss_rate` is measured if not given."""
    route = after.route or before.route
    two_drives = before.route is not None and after.route is not None
    before, after = _on_shared_roadsides(before, after, max_distance, progress.part(0, 0))
    old = _aligned(before, after, route, max_distance, progress.part(0, 0.2))
    new = _aligned(after, before, route, max_distance, progress.part(0.2, 0.4))
    shifted = old.points._replace(xy=old.points.xy + old.shift)
    matches = match(shifted, new.points, progress.part(0.4, 0.5))
    was, now = matches.partners
    old, new = _within_area(old, was, after), _within_area(new, now, before)
    old_astray, new_astray = _astray(old, was, new, now)
    sound = ~(old_astray[was] | new_astray[now])
    was, now = was[sound], now[sound]
    old_doubtful, new_doubtful = (
        np.concatenate([near_misses, doubles, np.flatnonzero(astray)])
        for near_misses, doubles, astray in zip(
            matches.near_misses, matches.doubles, (old_astray, new_astray)
        )
    )
    old_clear, old_presence = _presence(old, was, old_doubtful)
    new_clear, new_presence = _presence(new, now, new_doubtful)

    if miss_rate is None and two_drives and before.counter != after.counter:
        lost = planted = was[:0]  # a keener detector finds whole rows that were always there
    else:
        rate = 0 if miss_rate is None and route is None else miss_rate
        lost = old_clear[beyond_chance(old_presence, rate)]
        planted = new_clear[beyond_chance(new_presence, rate)]
    if before.route is None and after.confirmed is not None:
        confirmed = np.flatnonzero(after.confirmed[new.row] & ~new_astray)
        planted = np.union1d(planted, np.setdiff1d(confirmed, matches.near_misses[1]))

    offsets = new.points.xy[now] - old.points.xy[was]
    anchors = slice(None if route else 0)  # two inventories have one offset throughout
    gone = _absent(old, was, was[anchors], offsets[anchors], lost)
    come = _absent(new, now, now[anchors], -offsets[anchors], planted)
    trusted = miss_rate is not None
    old_doubtful = np.append(old_doubtful, _adrift(old, gone, after))
    new_doubtful = np.append(new_doubtful, _adrift(new, come, before))
    recorded = UNKNOWN if before.stature is None else before.stature[old.row[gone.tree]]
    listed = by_diameter(old.points.dbh_cm[gone.tree], recorded)
    unknown = np.full(len(come.tree), UNKNOWN)  # however thick now, it may have been a sapling
    gone = _looked_at(gone, listed, after, old_doubtful, trusted, progress.part(0.5, 0.8))
    come = _looked_at(come, unknown, before, new_doubtful, trusted, progress.part(0.8, 1))
    return _joined(old, new, was, now, gone, come, bool(old_astray.any() or new_astray.any()))


def _on_shared_roadsides(
    before: Survey, after: Survey, max_distance: float, progress: Progress
) -> tuple[Survey, Survey]:
    """Else the rows on opposite sides of an avenue would pass for one row and a GPS offset."""
    if before.route is None or after.route is None:
        return before, after
    reach = max_distance + drift.GPS.reach_m
    earlier = views.shared(before.xy, before.route, after.route, reach, progress)
    later = views.shared(after.xy, after.route, before.route, reach, progress)
    return replace(before, xy=earlier), replace(after, xy=later)


def _aligned(
    survey: Survey, other: Survey, route: Surveyed | None, reach: float, progress: Progress
) -> _Trees:
    row = np.flatnonzero(np.isfinite(survey.xy).all(axis=1))
    search_m = reach + drift.GPS.reach_m
    along, left = views.on_route(survey.xy[row], route, search_m, progress.part(0, 0.1))
    order = np.lexsort([*survey.xy[row].T, along, left])
    row, along, left = row[order], along[order], left[order]
    xy = survey.xy[row]
    shift, chance = drift.offsets(xy, other.xy, along // drift.STATION_M, progress.part(0.1, 0.8))
    margin = np.minimum(
        views.margin(xy, survey.route, reach, progress.part(0.8, 0.9)),
        views.margin(xy + shift, other.route, reach, progress.part(0.9, 1)),
    )
    if survey.confirmed is not None and other.route is None:
        margin[survey.confirmed[row]] = np.inf  # it was seen, wherever the route's view ends
    error = np.nan_to_num(survey.error_m[row], nan=UNSTATED_ERROR_M)
    dbh = np.full(len(row), np.nan) if survey.dbh_cm is None else survey.dbh_cm[row]
    confidence = np.nan_to_num(survey.confidence[row], nan=1)
    return _Trees(
        row,
        Points(xy, error, dbh),
        confidence,
        along,
        left,
        shift.astype(float),
        chance >= SURE,
        margin,
    )


def _within_area(trees: _Trees, matched: np.ndarray, other: Survey) -> _Trees:
    if other.sites is None:
        return trees
    margin, single = trees.margin.copy(), np.delete(np.arange(len(trees.row)), matched)
    margin[single[views.beyond(trees.points.xy[single] + trees.shift[single], other.sites)]] = -1
    return replace(trees, margin=margin)


def _astray(
    old: _Trees, was: np.ndarray, new: _Trees, now: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each survey's misplaced trees, and those whose nearest in the other survey is one."""

    def misplaced(trees: _Trees, matched: np.ndarray) -> np.ndarray:
        """As by a wrong clock: further than `drift` can mend, and too few have a partner."""
        loose = 2 * trees.points.error_m > drift.GPS.reach_m
        compared = loose & (trees.margin >= 0)
        return loose & (compared[matched].sum() < FEWEST_PARTNERED * compared.sum())

    def beside(trees: _Trees, other: _Trees, which: np.ndarray) -> np.ndarray:
        if not which.any():
            return np.zeros(len(trees.row), bool)
        return which[nearest(trees.points.xy, other.points.xy, 1)[0][:, 0]]

    of_old, of_new = misplaced(old, was), misplaced(new, now)
    return of_old | beside(old, new, of_new), of_new | beside(new, old, of_old)


def _presence(
    trees: _Trees, matched: np.ndarray, doubtful: np.ndarray
) -> tuple[np.ndarray, Presence]:
    """The trees that are clearly present or clearly absent in the other survey."""
    absent, clear = np.ones(len(trees.row), bool), trees.margin >= FRINGE_M
    absent[matched] = False
    clear[doubtful] &= ~absent[doubtful]
    presence = Presence(absent[clear], trees.along[clear], trees.confidence[clear])
    return np.flatnonzero(clear), presence


def _absent(
    trees: _Trees,
    matched: np.ndarray,
    anchors: np.ndarray,
    offsets: np.ndarray,
    changed: np.ndarray,
) -> _Absent:
    """`offsets` lead from the `anchors`, which are matched trees, to their partners."""
    lacking = trees.margin >= 0
    lacking[matched] = False
    tree = np.flatnonzero(lacking)
    xy = trees.points.xy[tree]
    shift = trees.shift[tree]
    for left in (False, True):  # a misjudged lens puts the two roadsides out in opposite directions
        own, beside = trees.left[tree] == left, trees.left[anchors] == left
        exact = drift.local_offsets(xy[own], trees.points.xy[anchors[beside]], offsets[beside])
        shift[own] = np.where(np.isnan(exact), shift[own], exact)
    return _Absent(tree, np.isin(tree, changed), np.full(len(tree), None), xy + shift)


def _adrift(trees: _Trees, absent: _Absent, other: Survey) -> np.ndarray:
    """The absent trees that another offset, about as likely, could give a partner."""
    if other.look is None:
        return absent.tree[:0]
    unsure = absent.tree[~trees.aligned[absent.tree]]
    _, apart = nearest(trees.points.xy[unsure], other.xy, 1)
    return unsure[apart[:, 0] <= 2 * drift.GPS.sigma_m]


def _looked_at(
    absent: _Absent,
    stature: np.ndarray,
    drive: Survey,
    doubtful: np.ndarray,
    trusted: bool,
    progress: Progress,
) -> _Absent:
    """Where the drive has pictures they decide, unless its miss rate is `trusted` over them."""
    if drive.look is None:
        return absent
    view = drive.look(absent.other_xy, stature, progress)
    empty = (view == IN_PLAIN_VIEW) & ~np.isin(absent.tree, doubtful)
    changed = empty | (absent.changed & trusted & (view != NOT_PASSED))
    return replace(absent, changed=changed, view=view)


def _joined(
    old: _Trees,
    new: _Trees,
    was: np.ndarray,
    now: np.ndarray,
    gone: _Absent,
    come: _Absent,
    misplaced: bool,
) -> Comparison:
    """The earlier trees and then the later. Of the partners `was` and `now`, the later is shown."""
    first_new, total = len(old.row), len(old.row) + len(new.row)
    xy = np.vstack([old.points.xy, new.points.xy])
    status, view, other_xy = np.full(total, None), np.full(total, None), xy.copy()
    status[first_new + now] = KEPT
    for absent, start, change in ((gone, 0, LOST), (come, first_new, NEW)):
        rows = start + absent.tree
        status[rows] = np.where(absent.changed, change, UNCERTAIN)
        view[rows], other_xy[rows] = absent.view, absent.other_xy
    earlier = np.append(old.row, np.full(len(new.row), -1))
    earlier[first_new + now] = old.row[was]
    shown = status.astype(bool)
    return Comparison(
        xy=xy[shown],
        status=status[shown],
        before=earlier[shown],
        after=np.append(np.full(first_new, -1), new.row)[shown],
        shift_m=np.hypot(*np.vstack([old.shift, new.shift])[shown].T),
        view=view[shown],
        other_xy=other_xy[shown],
        misplaced=misplaced,
    )
