"""What a drive's frames show at the place of a tree that it did not count.

A detector that finds no trunk does not prove that none is there. Seeing through the place to what
lies behind it does: this is the free-space test of an occupancy map, on stereo depths.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..frames import placing
from ..frames.stereo import Profile, Stereo
from .statuses import HIDDEN, IN_PLAIN_VIEW, NOT_PASSED, OCCUPIED


@dataclass(frozen=True)
class Thresholds:
    """Set on rendered streets and the KITTI drives, to call under 1% of standing trees lost."""

    radius_m: float = 1.7  # within which a listed tree is looked for
    boxed_m: float = 2.5  # and within which a boxed trunk, counted or not, may be that tree
    reach_m: float = 4.0  # of the plane either side: an oblique view draws the radius out
    views: int = 6  # pairs of frames that are measured
    trunk_m: float = 0.12  # so much width of something, in each of two views, occupies a place
    seen_through: float = 0.5  # the share of a place's width that a plain view must see behind
    blocked: float = 0.15  # and the most of it that something nearer may cover
    glimpsed: float = 0.25  # a place of which no view sees behind this share is hidden


class Look(NamedTuple):
    """What one pair of frames shows of a place."""

    occupied_m: float  # the width of what stands there
    seen_through: float  # shares of its width
    blocked: float


def view_of(place: np.ndarray, stereo: Stereo, limits: Thresholds = Thresholds()) -> str:
    """One of `IN_PLAIN_VIEW` (and empty), `OCCUPIED`, `HIDDEN` and `NOT_PASSED`."""
    showing = stereo.frames.showing(place)
    if not showing:
        return NOT_PASSED
    boxed = placing.boxed_places(stereo.frames, showing)
    if (np.hypot(*(boxed - place).T) <= limits.boxed_m).any():
        return OCCUPIED
    pairs = [(frame, other) for frame in showing for other in stereo.partners(frame, place)]
    looks = [
        _look(
            stereo.profile(frame, other, place, limits.reach_m),
            place - stereo.frames.shots.xy[frame],
            limits.radius_m,
        )
        for frame, other in pairs[: limits.views]
    ]
    return verdict(looks, limits)


def verdict(looks: list[Look], limits: Thresholds = Thresholds()) -> str:
    """Two looks must agree, as one may match the wrong columns.

    >>> clear, trunk, van = Look(0, 0.9, 0), Look(0.3, 0.8, 0), Look(0, 0.1, 0.9)
    >>> verdict([clear, clear, van]), verdict([trunk, trunk, clear]), verdict([clear, van])
    ('in plain view', 'occupied', 'hidden')
    """
    covered = sum(look.blocked > 0.5 for look in looks) > len(looks) / 2
    if covered or all(look.seen_through < limits.glimpsed for look in looks):
        return HIDDEN
    if sum(look.occupied_m >= limits.trunk_m for look in looks) >= 2:
        return OCCUPIED
    plain = sum(
        look.seen_through >= limits.seen_through
        and look.blocked <= limits.blocked
        and look.occupied_m < limits.trunk_m
        for look in looks
    )
    return IN_PLAIN_VIEW if plain >= 2 else HIDDEN


def _look(profile: Profile, to_place: np.ndarray, radius_m: float) -> Look:
    """Of the sight lines that cross the circle around the place: which end before, in or behind."""
    ahead = profile.way @ to_place
    aside = profile.way @ [to_place[1], -to_place[0]]
    crossing = np.abs(aside) < radius_m
    half_chord = np.sqrt(np.maximum(radius_m**2 - aside**2, 0))
    width_m = np.abs(np.gradient(aside))
    past = profile.range_m - ahead

    def metres(columns: np.ndarray) -> float:
        return float(width_m[columns & crossing & profile.matched].sum())

    across_m = float(width_m[crossing].sum())
    return Look(
        occupied_m=metres(np.abs(past) <= half_chord),
        seen_through=metres((past > half_chord) & profile.unique) / across_m,
        blocked=metres(past < -half_chord) / across_m,
    )
