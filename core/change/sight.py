"""What a drive's frames show at the place of a tree that it did not count.

A detector that finds no trunk does not prove that none is there. Seeing through the place to what
lies behind it does: this is the free-space test of an occupancy map, on stereo depths.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..frames import placing
from ..frames.stereo import Stereo
from .statuses import HIDDEN, IN_PLAIN_VIEW, NOT_PASSED, OCCUPIED

_GRID = np.mgrid[-8:9, -8:9].reshape(2, -1).T / 8.5
SPOTS = _GRID[np.hypot(*_GRID.T) < 1]  # spread over a place, in radii from its middle


@dataclass(frozen=True)
class Thresholds:
    """Set on rendered streets and the KITTI drives, to call under 1% of standing trees lost."""

    radius_m: float = 1.7  # within which a listed tree is looked for
    boxed_m: float = 2.5  # and within which a boxed trunk, counted or not, may be that tree
    oblique_m: float = 2.3  # more of the plane either side: an oblique view draws the radius out
    views: int = 6  # pairs of frames that are measured
    trunk_m: float = 0.12  # so much width of something, in each of two views, occupies a place
    sapling_m: float = 0.2  # or so much below eye level, where grass and kerbs confuse
    seen_through: float = 0.5  # the share of a place's width that a plain view must see behind
    blocked: float = 0.15  # and the most of it that something nearer may cover
    glimpsed: float = 0.25  # a place of which no view sees behind this share is hidden
    swept: float = 0.95  # or else views together must see behind this share of the place's area


class Look(NamedTuple):
    """What one pair of frames shows of a place."""

    occupied_m: float  # the width of what stands there
    seen_through: float  # shares of its width
    blocked: float
    free: np.ndarray  # which of `SPOTS` it sees behind


def view_of(
    place: np.ndarray, stereo: Stereo, dbh_cm: float = np.nan, limits: Thresholds = Thresholds()
) -> str:
    """One of `IN_PLAIN_VIEW` (and empty), `OCCUPIED`, `HIDDEN` and `NOT_PASSED`.

    `dbh_cm` is that of the tree sought. One of unknown size may be a sapling, so it is sought below
    eye level too. One that is known to be too thin to measure is never in plain view.
    """
    showing = stereo.frames.showing(place)
    if not showing:
        return NOT_PASSED
    boxed = placing.boxed_places(stereo.frames, showing)
    if (np.hypot(*(boxed - place).T) <= limits.boxed_m).any():
        return OCCUPIED
    pairs = [(frame, other) for frame in showing for other in stereo.partners(frame, place)]
    sights = [_Sight(stereo, pair, place, limits) for pair in pairs[: limits.views]]
    looks = [sight.at_eye_level() for sight in sights]
    view = verdict(looks, limits)
    if view != IN_PLAIN_VIEW or dbh_cm >= 100 * limits.trunk_m:
        return view
    if not np.isnan(dbh_cm):
        return HIDDEN
    below = [sight.below(look) for sight, look in zip(sights, looks)]
    return verdict(below, replace(limits, trunk_m=limits.sapling_m))


def verdict(looks: list[Look], limits: Thresholds = Thresholds()) -> str:
    """Two looks must agree, as one may match the wrong columns. Each may see a part of the place.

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


class _Sight:
    """Of a pair's sight lines across the circle around a place: which end before, in or behind."""

    def __init__(
        self, stereo: Stereo, pair: tuple[int, int], place: np.ndarray, limits: Thresholds
    ) -> None:
        reach_m = limits.radius_m + limits.oblique_m
        self._profile = stereo.profile(*pair, place, reach_m)
        self._low_things = partial(stereo.low_things, *pair, place, reach_m)
        to_place, way = place - stereo.frames.shots.xy[pair[0]], self._profile.way
        ahead, aside = way @ to_place, way @ [to_place[1], -to_place[0]]
        half_chord = np.sqrt(np.maximum(limits.radius_m**2 - aside**2, 0))
        self._enters_m, self._leaves_m = ahead - half_chord, ahead + half_chord
        self._width_m = np.abs(np.gradient(aside)) * (np.abs(aside) < limits.radius_m)
        self._column_of_spot = ((to_place + limits.radius_m * SPOTS) @ way.T).argmax(axis=1)

    def at_eye_level(self) -> Look:
        range_m = np.where(self._profile.matched, self._profile.range_m, np.nan)
        before, behind = range_m < self._enters_m, range_m > self._leaves_m
        seen = behind & self._profile.unique
        inner = np.pad(seen[1:-1], 1)  # a spot beyond the plane's ends falls on its last column
        return Look(
            occupied_m=(self._profile.matched & ~before & ~behind) @ self._width_m,
            seen_through=self._share(seen),
            blocked=self._share(before),
            free=inner[self._column_of_spot],
        )

    def below(self, look: Look) -> Look:
        """The `look` at eye level, with what stands lower down."""
        range_m = self._low_things(self._leaves_m)
        before = (range_m < self._enters_m).any(axis=0)
        return look._replace(
            occupied_m=((range_m >= self._enters_m) @ self._width_m).max(),
            blocked=max(look.blocked, self._share(before)),
            free=look.free & ~before[self._column_of_spot],
        )

    def _share(self, columns: np.ndarray) -> float:
        return float(columns @ self._width_m / self._width_m.sum())
