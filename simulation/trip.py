"""A vehicle's true motion along a made-up street, and what its GPS makes of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .street import STEP_M, tangents

LANE_M = 1.5  # right of the centreline
ACCELERATION = 1.8  # m/s², forward and sideways


@dataclass(frozen=True)
class Trip:
    """The camera's true pose in every frame of a video."""

    time: np.ndarray
    place: np.ndarray
    heading: np.ndarray


def wander(rng: np.random.Generator, shape: int | tuple[int, ...], steps: float) -> np.ndarray:
    """Noise of unit size that changes smoothly over about `steps` rows."""
    margin = int(4 * steps) + 1
    rows, *rest = np.atleast_1d(shape)
    smooth = gaussian_filter1d(rng.normal(size=(rows + 2 * margin, *rest)), steps, axis=0)
    return smooth[margin:-margin] * np.sqrt(2 * np.sqrt(np.pi) * steps)


def make_trip(
    rng: np.random.Generator,
    centre: np.ndarray,
    speed: float,
    stops: dict[float, float],
    fps: float = 30,
) -> Trip:
    """Drive at up to `speed` m/s. `stops` maps metres along the street to seconds of waiting."""
    lane = centre - 1j * tangents(centre) * (LANE_M + 0.15 * wander(rng, len(centre), 30))
    heading = gaussian_filter1d(np.unwrap(np.angle(tangents(lane))), 3, mode="nearest")
    curvature = np.abs(np.gradient(heading)) / STEP_M + 1e-9
    squared = np.minimum(
        (speed * (1 + 0.06 * wander(rng, len(lane), 60))) ** 2, ACCELERATION / curvature
    )
    halts = (np.array(list(stops)) / STEP_M).astype(int)
    squared[halts] = 0
    ramp = 2 * ACCELERATION * STEP_M * np.arange(len(lane))
    squared = np.minimum.accumulate(squared - ramp) + ramp  # pulling away
    squared = np.minimum.accumulate((squared + ramp)[::-1])[::-1] - ramp  # braking
    pace = np.sqrt(np.maximum(squared, 0.01))
    seconds = np.r_[0, 2 * np.abs(np.diff(lane)) / (pace[1:] + pace[:-1])]
    steps = np.insert(np.arange(len(lane)), halts + 1, halts)
    clock = np.cumsum(np.insert(seconds, halts + 1, list(stops.values())))
    time = np.arange(0, clock[-1], 1 / fps)
    return Trip(time, np.interp(time, clock, lane[steps]), np.interp(time, clock, heading[steps]))


def multipath(rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
    """What reflections add to fixes: about once a minute, some metres for a few seconds."""
    error = np.zeros((len(time), 2))
    for start in rng.uniform(time[0], time[-1], rng.poisson(np.ptp(time) / 60)):
        end = start + rng.uniform(1, 6)
        share = np.interp(time, [start - 1, start, end, end + 1], [0, 1, 1, 0])
        error += np.outer(share, rng.normal(0, 3, 2))
    return error


def gps_fixes(
    rng: np.random.Generator, trip: Trip, rate: float, drift_m: float, jitter_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Times and x, y of fixes whose error drifts over a minute, sways over seconds and jitters."""
    time = np.linspace(0, trip.time[-1], round(trip.time[-1] * rate) + 1)
    place, shape = np.interp(time, trip.time, trip.place), (len(time), 2)
    error = drift_m * (wander(rng, shape, 30 * rate) + 0.2 * wander(rng, shape, 3 * rate))
    return time, np.c_[place.real, place.imag] + error + rng.normal(0, jitter_m, shape)
