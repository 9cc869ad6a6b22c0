"""Stop detection: a GPS at rest wanders, but the trajectory must not."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import find_objects, label

from .whittaker import SMOOTHING, interpolate


@dataclass(frozen=True)
class StopParameters:
    """Set by hand on simulated drives and walks. Speeds are in m/s."""

    still_speed: float = 0.35  # a GPS at rest wanders more slowly
    slow_speed: float = 1.2  # under it, or half the cruising speed, a spell may be a stop
    wander_m: float = 1.0  # which it is if it gets no further than this, twice the jitter,
    wander_speed: float = 0.25  # and this much a second
    halt_m: float = 0.1  # many receivers hold their position at a stop, to within this,
    halt_s: float = 2.0  # and it is one if it lasts this long,
    pull_away: float = 5.0  # unless the next fix is this much faster than the last before it
    heading_reach_m: tuple[float, float] = (1.5, 4.0)  # either way: on foot, and in a vehicle
    easing_m: int = 30  # either way, over which the drift during a stop is eased back in


STOPS = StopParameters()


def halted(time: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Which steps between fixes lie in a halt that comes at once from a fair speed.

    A receiver that has lost its fix repeats its position too, but then leaps.
    """
    seconds, metres = np.diff(time), np.hypot(*np.diff(xy, axis=0).T)
    speed = np.pad(metres / np.maximum(seconds, 1e-3), (2, 1))
    halts = np.zeros(len(metres), bool)
    for (run,) in find_objects(label(metres <= STOPS.halt_m * np.minimum(seconds, 1))[0]):
        before, after = speed[run.start : run.start + 2].max(), speed[run.stop + 2]
        sudden = before > STOPS.slow_speed and after <= before + STOPS.pull_away
        halts[run] = sudden and seconds[run].sum() >= STOPS.halt_s
    return halts


def hold_still(
    time: np.ndarray, path: np.ndarray, jitter_m: float, measured_speed: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The path without its wandering at stops, its heading, and the distance along it.

    `measured_speed` is the receiver's own, in each step of the path.
    """
    steps = np.diff(path, axis=0)
    speed = np.hypot(*steps.T) / np.diff(time)
    if measured_speed is not None:
        speed = np.fmin(speed, 2 * measured_speed)
    cruise = np.percentile(speed, 90)
    steps = np.where(_moving(path, speed, cruise, jitter_m)[:, None], steps, 0)
    driven = np.cumsum(np.vstack([path[:1], steps]), axis=0)
    distance = np.cumsum(np.r_[0, np.hypot(*steps.T)])

    reach = np.clip(cruise / 2, *STOPS.heading_reach_m) + jitter_m
    behind, ahead = (interpolate(distance + metres, distance, driven) for metres in (-reach, reach))
    east, north = (ahead - behind).T
    around = range(-STOPS.easing_m, STOPS.easing_m + 1, 2)
    drift = np.mean([interpolate(distance + m, distance, path - driven) for m in around], axis=0)
    return driven + drift, np.arctan2(north, east), distance


def _moving(path: np.ndarray, speed: np.ndarray, cruise: float, jitter_m: float) -> np.ndarray:
    """Which steps are real. A slow spell that gets nowhere is a stop, however the fixes wander."""
    moving = speed > STOPS.still_speed
    slow = max(min(cruise / 2, STOPS.slow_speed), STOPS.still_speed) + jitter_m / 2
    spells, _ = label(speed < slow)
    for (spell,) in find_objects(spells):
        seconds = (spell.stop - spell.start) * SMOOTHING.step_s
        wander_m = STOPS.wander_m + 2 * jitter_m + STOPS.wander_speed * seconds
        if np.hypot(*(path[spell.stop] - path[spell.start])) < wander_m:
            moving[spell] = False
    return moving
