"""A sequence's times and fixes, from clocks that tick in whole seconds, lag, or are absent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....telemetry.fixes import Fixes
from ....telemetry.projection import ground_distance
from ....telemetry.times import spread_over_ticks
from .sequences import Shot

ASSUMED_SPEED = 5.0  # m/s, for photos without times: only their order and places then matter
LEAST_STEP_S = 0.01
END_STEPS = 8  # whose pace the first and the last step keep
TAUTENING = 60  # rounds of smoothing, which even out about ten photos
STANDING_M = 3.0  # a position that repeats, and then moves on by less, was a true stop


def frame_times(shots: Sequence[Shot]) -> np.ndarray:
    """Strictly increasing seconds from the first photo."""
    times = np.array([shot.time for shot in shots])
    if np.isnan(times).any():
        times = np.cumsum(np.r_[0, np.nan_to_num(steps_m(shots))]) / ASSUMED_SPEED
    elif (times % 1 == 0).all():
        times = _within_their_seconds(times - times[0], steps_m(shots))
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


def _within_their_seconds(stamps: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The times that give the steadiest speed: a string pulled taut through each stamp's second.

    At 10 m/s, a second's rounding would be a lurch of 10 m.
    """
    steps = steps if (steps > 0).all() else np.ones(len(steps))  # stale or missing positions
    share, times = steps[:-1] / (steps[:-1] + steps[1:]), spread_over_ticks(stamps)
    times += (1 - np.max(times - stamps)) / 2
    for _ in range(TAUTENING):
        between = times[:-2] + share * (times[2:] - times[:-2])
        pace = np.diff(times) / steps
        first = times[1] - np.median(pace[1:END_STEPS]) * steps[0]
        last = times[-2] + np.median(pace[-END_STEPS:-1]) * steps[-1]
        times = np.clip((times + np.r_[first, between, last]) / 2, stamps, stamps + 0.99)
    return times
