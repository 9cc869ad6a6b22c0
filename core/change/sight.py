"""What a drive's frames show at the place of a tree that it did not count.

A detector that finds no trunk does not prove that none is there. Seeing through the place to what
lies behind it does: this is the free-space test of an occupancy map, on stereo depths.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..frames import placing
from ..frames.stereo import Stereo
from ..inventory.stature import GROWN, GROWN_CM, SLIGHT, UNKNOWN
from .saplings import sapling_view
from .sight_lines import Look, SightLines
from .statuses import HIDDEN, IN_PLAIN_VIEW, NOT_PASSED, OCCUPIED


@dataclass(frozen=True)
class Thresholds:
    """Set on rendered streets and the KITTI drives, to call under 1% of standing trees lost."""

    radius_m: float = 1.7  # within which a listed tree is looked for
    boxed_m: float = 2.5  # and within which a boxed trunk, counted or not, may be that tree
    views: int = 6  # pairs of frames that are measured
    close_m: float = 8.0  # from so near, a frame may be the only one that shows a part of the place
    trunk_m: float = GROWN_CM / 100  # so much width, in each of two views, occupies a place
    seen_through: float = 0.5  # the share of a place's width that a plain view must see behind
    blocked: float = 0.15  # and the most of it that something nearer may cover
    glimpsed: float = 0.25  # a place of which no view sees behind this share is hidden
    swept: float = 0.95  # or else views together must see behind this share of the place's area


def view_of(
    place: np.ndarray, stereo: Stereo, stature: float = UNKNOWN, limits: Thresholds = Thresholds()
) -> str:
    """One of `IN_PLAIN_VIEW` (and empty), `OCCUPIED`, `HIDDEN` and `NOT_PASSED`.

    `stature` is that of the tree sought. One that is not known to be grown may be a whip or a low
    sapling, and is sought as such too. One that is known to be slight is never in plain view.
    """
    showing = stereo.frames.showing(place)
    if not showing:
        return NOT_PASSED
    boxed = placing.boxed_places(stereo.frames, showing)
    if (np.hypot(*(boxed - place).T) <= limits.boxed_m).any():
        return OCCUPIED
    pairs = [(frame, other) for frame in showing for other in stereo.partners(frame, place)]
    sights = [SightLines(stereo, pair, place, limits.radius_m) for pair in pairs[: limits.views]]
    view = verdict([sight.at_eye_level() for sight in sights], limits)
    if view == HIDDEN:
        more = [pair for pair in _close_pairs(place, stereo, limits) if pair not in pairs]
        sights += [SightLines(stereo, pair, place, limits.radius_m) for pair in more]
        looks = [sight.at_eye_level() for sight in sights]
        if all(look.occupied_m < limits.trunk_m for look in looks):
            view = verdict(looks, limits)
    if view != IN_PLAIN_VIEW or stature >= GROWN:
        return view
    return HIDDEN if stature == SLIGHT else sapling_view(place, stereo, sights)


def _close_pairs(place: np.ndarray, stereo: Stereo, limits: Thresholds) -> list[tuple[int, int]]:
    """A close place leaves the picture between two frames, but what lies behind it does not."""
    frames = stereo.around(place)[: limits.views // 2]
    close = (f for f in frames if np.hypot(*(stereo.frames.shots.xy[f] - place)) <= limits.close_m)
    return [(f, other) for f in close for other in stereo.partners(f, place, must_show=False)]


def verdict(looks: list[Look], limits: Thresholds = Thresholds()) -> str:
    """Two looks must agree, as one may match the wrong columns. Each may see a part of the place.

    >>> from .sight_lines import SPOTS
    >>> west = SPOTS[:, 0] < 0
    >>> clear, trunk = Look(0, 0.9, 0, west | True), Look(0.3, 0.8, 0, west)
    >>> van = Look(0, 0.1, 0.9, west & False)
    >>> verdict([clear, clear, van]), verdict([trunk, trunk, clear]), verdict([clear, van])
    ('in plain view', 'occupied', 'hidden')
    >>> one_half, other_half = Look(0, 0.5, 0.4, west), Look(0, 0.5, 0.4, ~west)
    >>> verdict([one_half, other_half]), verdict([one_half, one_half])
    ('in plain view', 'hidden')
    """
    glimpses = [look.free for look in looks if look.seen_through >= limits.glimpsed]
    covered = sum(look.blocked > 0.5 for look in looks) > len(looks) / 2
    if covered or not glimpses:
        return HIDDEN
    if sum(look.occupied_m >= limits.trunk_m for look in looks) >= 2:
        return OCCUPIED
    plain = sum(
        look.seen_through >= limits.seen_through
        and look.blocked <= limits.blocked
        and look.occupied_m < limits.trunk_m
        for look in looks
    )
    swept = len(glimpses) >= 2 and np.any(glimpses, axis=0).mean() >= limits.swept
    return IN_PLAIN_VIEW if plain >= 2 or swept else HIDDEN
