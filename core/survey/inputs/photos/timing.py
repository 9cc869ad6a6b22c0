"""A sequence's times and fixes, from clocks that tick in whole seconds, lag, or are absent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.signal import savgol_filter

from ....telemetry.fixes import Fixes
from ....telemetry.projection import ground_distance
from ....telemetry.times import spread_over_ticks
from .sequences import Shot

ASSUMED_SPEED = 5.0  # m/s, for photos without times: only their order and places then matter
LEAST_STEP_S = 0.01
PACE_PHOTOS = 7  # over which the pace of shooting is taken to be even
STANDING_M = 3.0  # a position that repeats, and then moves on by less, was a true stop


def frame_times(shots: Sequence[Shot]) -> np.ndarray:
    """Strictly increasing seconds from the first photo."""
    times = np.array([shot.time for shot in shots])
    if np.isnan(times).any():
        times = np.cumsum(np.r_[0, np.nan_to_num(steps_m(shots))]) / ASSUMED_SPEED
    elif (times % 1 == 0).all():
        times = _within_their_seconds(times - times[0])
    steps = np.maximum(np.diff(times), LEAST_STEP_S)
    return np.cumsum(np.r_[0, steps])


def start_of(shots: Sequence[Shot]) -> tuple[float | None, bool]:
    """The first photo's time in seconds since 1970, and whether that is the camera's local time."""
    time, zone_s, gps_time, clock = np.array(
        [(shot.time, shot.tags.zone_s, shot.tags.gps_time, shot.tags.clock) for shot in shots]
    ).T
    time = np.where(np.isnan(time), np.fmin(clock, gps_time), time)  # at least the day
    if np.isnan(time[0]):
        return None, False
    by_gps = (time - gps_time)[np.isfinite(time - gps_time)]
    ahead = np.median(by_gps) if len(by_gps) else np.nan
    # A phone's clock is right, while the time of its last fix may be minutes old.
    if np.isfinite(zone_s[0]) and not abs(ahead - zone_s[0]) > 900:
        ahead = zone_s[0]
    return float(time[0] - np.nan_to_num(ahead)), bool(np.isnan(ahead))


def fixes_of(shots: Sequence[Shot], times: np.ndarray) -> Fixes | None:
    """The photos' own positions, without those that only repeat the receiver's last fix."""
    lonlat = np.array([(shot.tags.lon, shot.tags.lat) for shot in shots])
    fixes = Fixes(times, lonlat).take(np.isfinite(lonlat[:, 0]))
    if len(fixes) < 2:
        return None
    steps = ground_distance(fixes.lonlat[:-1], fixes.lonlat[1:])
    fresh = np.r_[True, steps > 0]
    next_step = np.r_[steps[steps > 0], np.inf][np.cumsum(fresh) - 1]
    return fixes.take(fresh | (next_step < STANDING_M)) if fresh.sum() > 1 else fixes


def steps_m(shots: Sequence[Shot]) -> np.ndarray:
    """From each photo to the next; NaN without their positions."""
    lonlat = np.array([(shot.tags.lon, shot.tags.lat) for shot in shots])
    return ground_distance(lonlat[:-1], lonlat[1:])


def _within_their_seconds(stamps: np.ndarray) -> np.ndarray:
    """As even as the stamps allow. At 10 m/s, a second's rounding would be a lurch of 10 m."""
    if len(stamps) < PACE_PHOTOS:
        return spread_over_ticks(stamps)
    even = savgol_filter(stamps, PACE_PHOTOS, 1)
    # Around a pause the pace is not even, and the stamps know better.
    spread = spread_over_ticks(stamps)
    return np.where(np.abs(even - stamps) < 0.75, even, spread - np.mean(spread - stamps))
