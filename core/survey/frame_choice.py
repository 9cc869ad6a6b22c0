"""The frames that the detector sees: as few as tracking needs, and those cheapest to decode."""

from __future__ import annotations

import numpy as np

from ..telemetry.trajectory import Trajectory, within
from .capture import CameraStream

STEP_M = 1.5
SLOW_STEP_S = 1 / 3  # hand-held cameras swing, so a walk needs more frames than its length asks
BRAKING_S = 1.0  # slowness this close to a stop is no walk
KEY_BEFORE, KEY_AFTER = 0.4, 0.65  # of a step: a key frame this near takes a frame's turn


def frames_to_scan(stream: CameraStream, route: Trajectory, every: bool = False) -> np.ndarray:
    """Of the frames in which the camera surveyed its road, `every` one or a frame each step."""
    times = stream.times
    frames = choose_frames(times, route, every, stream.source.key_frames)
    return frames[~within(times[frames], stream.blind)]


def choose_frames(
    times: np.ndarray, route: Trajectory, every: bool = False, key_frames: np.ndarray | None = None
) -> np.ndarray:
    """Of the frames with a GPS position, `every` one or one each step. A stop adds none.

    The steps start afresh at each key frame, so the frames just before it are never decoded.
    """
    located = np.flatnonzero(np.isfinite(route.xy_at(times)[:, 0]))
    if every or not len(located):
        return located
    metres, seconds = np.diff(route.distance_at(times)), np.diff(times)
    stopped = np.cumsum(np.r_[0, metres == 0])
    before, after = (np.interp(times[1:] + s, times, stopped) for s in (-BRAKING_S, BRAKING_S))
    due = np.maximum(metres / STEP_M, np.where(after > before, 0, seconds / SLOW_STEP_S))
    steps = np.cumsum(np.r_[0, due])[located]
    keys = np.union1d(
        [0], np.flatnonzero(np.isin(located, [] if key_frames is None else key_frames))
    )
    key_steps = steps[keys]
    midways = (key_steps[:-1] + key_steps[1:]) / 2
    chosen, target = [0], steps[0] + 1
    while target <= steps[-1] + 1e-6:
        key = np.searchsorted(midways, target)
        if -KEY_BEFORE <= key_steps[key] - target <= KEY_AFTER and keys[key] > chosen[-1]:
            chosen.append(keys[key])
            target = key_steps[key] + 1
        else:
            chosen.append(int(np.searchsorted(steps, target - 1e-6)))
            target += np.floor(steps[chosen[-1]] - target + 1e-6) + 1
    last = np.searchsorted(steps, steps[-1])
    return located[np.union1d(chosen, [last])]
