"""From raw GPS fixes to a smooth route that stands still at stops and is blank in gaps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import UserError
from .stops import STOPS, halted, hold_still
from .whittaker import SMOOTHING, interpolate, jitter_of, whittaker_smooth


@dataclass(frozen=True)
class GapParameters:
    """Where a track is broken. All are set by judgement of what vehicles and receivers do."""

    silence_s: float = 10.0  # a silence is a gap if it is longer than this,
    silence_m: float = 20.0  # and than this,
    missed_fixes: float = 2.5  # and than so many of the track's usual intervals
    jump_m: float = 30.0  # so is a leap by this much more
    jump_speed: float = 60.0  # than a vehicle makes at this speed, in m/s
    stray_s: float = 60.0  # fixes between two leaps are dropped if they last less
    stray_end_s: float = 3.0  # nothing says which side of a single leap is wrong, so ends stay


GAPS = GapParameters()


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

    def distance_at(self, time: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(time, self.time, self.distance))

    def without(self, spans: np.ndarray) -> Trajectory:
        """With a gap in each row of start and end time, across which no distance is travelled."""
        if not len(spans):
            return self
        gone = within(self.time, spans)
        steps = np.where(gone[1:] | gone[:-1], 0, np.diff(self.distance))
        # Next to a cusp the heading is that of no real travel, so it is taken from further off.
        to_ends = np.abs(self.distance[:, None] - self.distance_at(spans.ravel())).min(axis=1)
        sound = ~gone & (to_ends > STOPS.heading_reach_m[1] + self.jitter_m)
        heading = self.heading
        if sound.any():
            heading = np.interp(self.time, self.time[sound], np.unwrap(heading[sound]))
        xy = np.where(gone[:, None], np.nan, self.xy)
        return replace(self, xy=xy, heading=heading, distance=np.r_[0, np.cumsum(steps)])


def within(time: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Which times lie inside one of the rows of start and end."""
    inside = (time[:, None] > spans[:, 0]) & (time[:, None] < spans[:, 1])
    return np.asarray(inside.any(axis=1))


def smooth_route(time: np.ndarray, xy: np.ndarray, speed: np.ndarray | None = None) -> Trajectory:
    """The trajectory through fixes in any order. `speed` is the receiver's, in m/s, if known."""
    order = np.argsort(time, kind="stable")
    time, xy = time[order], xy[order]
    stretches = _stretches(time, xy)
    if not stretches:
        raise UserError("The GPS track has too few fixes to make a route. Use a fuller track.")
    pieces = []
    for fixes in stretches:
        jitter = jitter_of(time[fixes], xy[fixes])
        grid, path = _smooth_between_halts(time[fixes], xy[fixes], jitter)
        measured = None if speed is None else np.interp(grid[1:], time, speed[order])
        pieces.append(Trajectory(grid, *hold_still(grid, path, jitter, measured), jitter))
    jitters = [piece.jitter_m for piece in pieces]
    jitter = float(np.average(jitters, weights=[len(fixes) for fixes in stretches]))
    return replace(_with_gaps_between(pieces), jitter_m=jitter)


def _smooth_between_halts(
    time: np.ndarray, xy: np.ndarray, jitter_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Smooth on a clock that pauses while the fixes stand still, so that no halt is smeared."""
    halts = halted(time, xy)
    running = time[0] + np.cumsum(np.r_[0, np.where(halts, 0, np.diff(time))])
    if not halts.any() or running[-1] - running[0] <= SMOOTHING.step_s:
        return whittaker_smooth(*_bridged(time, xy), jitter_m)
    moved = np.r_[True, ~halts]
    grid, path = whittaker_smooth(*_bridged(running[moved], xy[moved]), jitter_m)
    real = np.linspace(time[0], time[-1], int(np.ceil(np.ptp(time) / SMOOTHING.step_s)) + 1)
    return real, interpolate(np.interp(real, time, running), grid, path)


def _with_gaps_between(pieces: list[Trajectory]) -> Trajectory:
    """One trajectory, with a row of NaN just after each piece but the last."""
    before = np.cumsum([0, *(piece.distance[-1] for piece in pieces)])
    time = [np.append(piece.time, piece.time[-1] + 1e-3) for piece in pieces]
    xy = [np.vstack([piece.xy, [np.nan, np.nan]]) for piece in pieces]
    heading = [np.pad(piece.heading, (0, 1), "edge") for piece in pieces]
    distance = [np.pad(start + p.distance, (0, 1), "edge") for start, p in zip(before, pieces)]
    return Trajectory(
        time=np.concatenate(time)[:-1],
        xy=np.concatenate(xy)[:-1],
        heading=np.unwrap(np.concatenate(heading)[:-1]),
        distance=np.concatenate(distance)[:-1],
    )


def _stretches(time: np.ndarray, xy: np.ndarray) -> list[np.ndarray]:
    """The fixes of each unbroken stretch, without those that leapt away and came back."""
    kept = np.flatnonzero(np.isfinite(xy).all(axis=1) & np.isfinite(time))
    if len(kept) < 2:
        return []
    silence = max(GAPS.silence_s, GAPS.missed_fixes * float(np.median(np.diff(time[kept]))))
    while True:
        seconds, metres = np.diff(time[kept]), np.hypot(*np.diff(xy[kept], axis=0).T)
        jump = metres > GAPS.jump_m + GAPS.jump_speed * seconds
        first = np.flatnonzero(np.r_[True, jump])
        last = np.flatnonzero(np.r_[jump, True])
        lasting = time[kept[last]] - time[kept[first]]
        at_an_end = (first == 0) | (last == len(kept) - 1)
        stray = lasting < np.where(at_an_end, GAPS.stray_end_s, GAPS.stray_s)
        if not jump.any() or not stray.any():
            break
        worst = np.argmin(np.where(stray, lasting, np.inf))
        kept = np.r_[kept[: first[worst]], kept[last[worst] + 1 :]]
    gap = jump | ((seconds > silence) & (metres > GAPS.silence_m))
    stretches = np.split(kept, np.flatnonzero(gap) + 1)
    return [fixes for fixes in stretches if time[fixes[-1]] - time[fixes[0]] > SMOOTHING.step_s]


def _bridged(time: np.ndarray, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a fix for each second of a long silence, through which a spline would swing wide."""
    pauses = np.flatnonzero(np.diff(time) > GAPS.silence_s)
    filled = np.sort(np.concatenate([time, *(np.arange(*time[[p, p + 1]])[1:] for p in pauses)]))
    return filled, interpolate(filled, time, xy)
