"""From raw GPS fixes to a smooth route that stands still at stops and is blank in gaps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.ndimage import find_objects, label, median_filter, uniform_filter1d

from ..errors import UserError

STEP_S = 0.2
GAP_S, GAP_M = 10.0, 20.0  # a silence is a gap if it is longer than both
JUMP_M, JUMP_SPEED = 30.0, 60.0  # and so is a leap that no vehicle makes, in m and m/s
STILL_SPEED = 0.35  # m/s; a GPS at rest wanders more slowly


@dataclass(frozen=True)
class Trajectory:
    """Where the camera was, in ground metres (x east, y north). Rows of NaN mark the gaps."""

    time: np.ndarray  # seconds, increasing
    xy: np.ndarray
    heading: np.ndarray  # radians anticlockwise from east, unwrapped
    distance: np.ndarray  # metres travelled; never NaN, and constant across gaps and stops
    jitter_m: float = 0.0  # how far single GPS fixes scattered about the route

    def xy_at(self, time: np.ndarray) -> np.ndarray:
        """The position at each time; NaN in a gap and beyond the ends."""
        axes = [np.interp(time, self.time, axis, np.nan, np.nan) for axis in self.xy.T]
        return np.stack(axes, axis=-1)

    def heading_at(self, time: np.ndarray) -> np.ndarray:
        return np.interp(time, self.time, self.heading)

    def distance_at(self, time: np.ndarray) -> np.ndarray:
        return np.interp(time, self.time, self.distance)


def smooth_route(time: np.ndarray, xy: np.ndarray, speed: np.ndarray | None = None) -> Trajectory:
    """The route through fixes in any order. `speed` is the receiver's own, in m/s, if known."""
    order = np.argsort(time, kind="stable")
    time, xy = time[order], xy[order]
    stretches = _stretches(time, xy)
    if not stretches:
        raise UserError("The GPS track has too few fixes to make a route. Use a fuller track.")

    pieces, jitters, travelled = [], [], 0.0
    for fixes in stretches:
        jitter = _jitter(time[fixes], xy[fixes])
        grid, path = _smooth(*_bridged(time[fixes], xy[fixes]), jitter)
        pace = np.hypot(*np.diff(path, axis=0).T) / np.diff(grid)
        if speed is not None:
            pace = np.fmin(pace, 2 * np.interp(grid[1:], time, speed[order]))
        cruise = np.percentile(pace, 90)
        moving = _moving(path, pace, cruise, jitter)
        path, heading, distance = _hold_still(path, moving, np.clip(cruise / 2, 1.5, 4) + jitter)
        piece = np.column_stack([grid, path, heading, travelled + distance])
        travelled += distance[-1]
        pieces += [piece, piece[-1:] + np.array([1e-3, np.nan, np.nan, 0, 0])]
        jitters.append(jitter)
    rows = np.concatenate(pieces[:-1])
    jitter = float(np.average(jitters, weights=[len(fixes) for fixes in stretches]))
    return Trajectory(rows[:, 0], rows[:, 1:3], np.unwrap(rows[:, 3]), rows[:, 4], jitter)


def _stretches(time: np.ndarray, xy: np.ndarray) -> list[np.ndarray]:
    """The fixes of each unbroken stretch, without those that leapt away and came back."""
    kept = np.flatnonzero(np.isfinite(xy).all(axis=1) & np.isfinite(time))
    if len(kept) < 2:
        return []
    silence = max(GAP_S, 2.5 * float(np.median(np.diff(time[kept]))))
    while True:
        seconds, metres = np.diff(time[kept]), np.hypot(*np.diff(xy[kept], axis=0).T)
        jump = metres > JUMP_M + JUMP_SPEED * seconds
        first = np.flatnonzero(np.r_[True, jump])
        last = np.flatnonzero(np.r_[jump, True])
        lasting = time[kept[last]] - time[kept[first]]
        # Nothing says which side of a single jump is wrong, so the ends stay unless they are brief.
        doubtful = lasting < np.where((first == 0) | (last == len(kept) - 1), 3, 60)
        if not jump.any() or not doubtful.any():
            break
        worst = np.argmin(np.where(doubtful, lasting, np.inf))
        kept = np.r_[kept[: first[worst]], kept[last[worst] + 1 :]]
    gap = jump | ((seconds > silence) & (metres > GAP_M))
    stretches = np.split(kept, np.flatnonzero(gap) + 1)
    return [fixes for fixes in stretches if time[fixes[-1]] - time[fixes[0]] > STEP_S]


def _bridged(time: np.ndarray, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a fix for each second of a long silence, through which a spline would swing wide."""
    pauses = np.flatnonzero(np.diff(time) > GAP_S)
    filled = np.sort(np.concatenate([time, *(np.arange(*time[[p, p + 1]])[1:] for p in pauses)]))
    return filled, _at(filled, time, xy)


def _at(where: np.ndarray, along: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(where, along, axis) for axis in xy.T])


def _jitter(time: np.ndarray, xy: np.ndarray) -> float:
    """The scatter of fixes on each axis, from third differences, which driving leaves small."""
    ticks = np.arange(time[0], time[-1], max(1.0, float(np.median(np.diff(time)))))
    if len(ticks) < 5:
        return 0.0
    third = np.diff(_at(ticks, time, xy), 3, axis=0)
    return float(1.48 * np.median(np.abs(third)) / np.sqrt(20))


def _smooth(time: np.ndarray, xy: np.ndarray, jitter: float) -> tuple[np.ndarray, np.ndarray]:
    """A robust smoothing spline that is stiff on straights and supple where the vehicle turns."""
    count = int(np.ceil((time[-1] - time[0]) / STEP_S)) + 1
    grid, step = np.linspace(time[0], time[-1], max(count, 3), retstep=True)
    node = np.minimum(((time - time[0]) / step).astype(int), len(grid) - 2)
    share = (time - grid[node]) / step
    at_fixes = sparse.csr_array(
        (
            np.c_[1 - share, share].ravel(),
            np.c_[node, node + 1].ravel(),
            range(0, 2 * len(time) + 1, 2),
        ),
        shape=(len(time), len(grid)),
    )
    shape = (len(grid) - 2, len(grid))
    acceleration = sparse.diags_array([1.0, -2, 1], offsets=[0, 1, 2], shape=shape) / step**2

    noise = np.hypot(jitter, 0.3)  # even a smooth track sways
    # Fixes within a second of each other share their errors, so together they count as one.
    weight = min(1.0, (time[-1] - time[0]) / len(time)) / noise**2
    vigour, local = np.ones(shape[0]), xy - xy[0]
    expected = median_filter(local, (5, 1), mode="nearest")
    for _ in range(6):
        trust = 1 / (1 + (np.hypot(*(expected - local).T) / (3 * noise + 1)) ** 2) ** 2
        pull = at_fixes.T * (weight * trust)
        system = pull @ at_fixes + (acceleration.T * (step / vigour)) @ acceleration
        bands = [np.pad(system.diagonal(k), (0, k)) for k in range(3)]
        path = solveh_banded(bands, pull @ local, lower=True)
        expected = at_fixes @ path
        squared = ((acceleration @ path) ** 2).sum(axis=1)
        vigour = 0.01 + uniform_filter1d(squared, round(2 / STEP_S))
    return grid, path + xy[0]


def _moving(path: np.ndarray, pace: np.ndarray, cruise: float, jitter: float) -> np.ndarray:
    """Which steps are real. A slow spell that gets nowhere is a stop, however the fixes wander."""
    moving = pace > STILL_SPEED
    spells, _ = label(pace < max(min(cruise / 2, 1.2), STILL_SPEED) + jitter / 2)
    for (spell,) in find_objects(spells):
        seconds = (spell.stop - spell.start) * STEP_S
        if np.hypot(*(path[spell.stop] - path[spell.start])) < 1 + 2 * jitter + 0.25 * seconds:
            moving[spell] = False
    return moving


def _hold_still(
    path: np.ndarray, moving: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The path without its wandering at stops, its heading over `reach` m, and its distance."""
    steps = np.diff(path, axis=0) * moving[:, None]
    driven = np.cumsum(np.vstack([path[:1], steps]), axis=0)
    distance = np.cumsum(np.r_[0, np.hypot(*steps.T)])

    east, north = (
        _at(distance + reach, distance, driven) - _at(distance - reach, distance, driven)
    ).T
    # What the fixes drifted during a stop is eased back in over the neighbouring 60 m.
    around = [_at(distance + metres, distance, path - driven) for metres in range(-30, 31, 2)]
    return driven + np.mean(around, axis=0), np.arctan2(north, east), distance
