"""How well a camera's motion agrees with a trajectory, if the video began at a given time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...telemetry.trajectory import Trajectory
from .egomotion import Motion


@dataclass(frozen=True)
class Cue:
    """One quantity that both the pictures and the GPS measure."""

    gain: tuple[float, float]  # the least and the most that the pictures' is of the GPS's
    noise: float  # that remains where they agree
    outlier: float  # a greater difference counts only as much
    independent_s: float  # probes closer than this share their errors


@dataclass(frozen=True)
class AgreementParameters:
    """From the errors of the ego-motion on simulated drives; real ones have about the same."""

    speed: Cue = Cue((0.7, 1.2), 0.06, 1.0, 3.0)  # of its logarithm
    turning: Cue = Cue((0.6, 1.6), 0.02, 0.4, 1.5)  # rad/s
    crawl: float = 0.15  # of the mean speed, added before the logarithm
    tightest_turn_m: float = 4.0  # radius; a trajectory's heading flips where it reverses
    driving_speed: float = 2.5  # m/s: below it the GPS's heading is poor, and the camera may swing
    clear_turn: float = 0.15  # rad/s
    most_probes: int = 400


AGREEMENT = AgreementParameters()


@dataclass(frozen=True)
class Agreement:
    motion: Motion
    time: np.ndarray  # on the trajectory's clock
    speed: np.ndarray  # NaN in its gaps
    turning: np.ndarray

    @classmethod
    def between(cls, motion: Motion, route: Trajectory) -> Agreement:
        before, after = (np.clip(route.time + step, *route.time[[0, -1]]) for step in (-0.5, 0.5))
        by_a_gap = np.isnan(route.xy + route.xy_at(before) + route.xy_at(after))[:, 0]
        seconds = np.where(by_a_gap, np.nan, after - before)
        speed = (route.distance_at(after) - route.distance_at(before)) / seconds
        turning = (route.heading_at(after) - route.heading_at(before)) / seconds
        possible = np.abs(turning) <= speed / AGREEMENT.tightest_turn_m + AGREEMENT.clear_turn
        sample = np.arange(len(motion.time))[:: 1 + len(motion.time) // AGREEMENT.most_probes]
        return cls(motion.take(sample), route.time, speed, np.where(possible, turning, np.nan))

    def during(self, chosen: np.ndarray) -> Agreement:
        return replace(self, motion=self.motion.take(chosen))

    def evidence(self, starts: np.ndarray) -> np.ndarray:
        """The log-likelihood of each start, against no connection between picture and track.

        It is negative where the track has stops, turns or changes of speed that the pictures lack.
        """
        chunks = np.array_split(starts, len(starts) // 500 + 1)
        return np.concatenate([self._evidence(chunk) for chunk in chunks])

    def contradicts(self, start: float) -> bool:
        """Whether most of the stops, or of the turns, that either shows are absent in the other."""
        speed, turning = (self._at(v, np.array([start]))[0] for v in (self.speed, self.turning))
        seen, driving = self.motion, speed > AGREEMENT.driving_speed
        if not driving.any():
            return False
        frozen = driving & (seen.speed == 0)
        # This may be passing traffic, so it counts half.
        usual = np.median(seen.speed[seen.speed > 0]) if (seen.speed > 0).any() else np.inf
        rushing = (speed < 0.1) & (seen.speed > usual / 2)
        shared_stops = (speed < 1) & (seen.speed == 0)
        known = np.isfinite(speed + seen.speed).sum()
        if frozen.sum() + rushing.sum() / 2 > max(2, 0.06 * known, shared_stops.sum()):
            return True
        on_the_move = driving & np.isfinite(turning + seen.turning)
        if on_the_move.sum() < 5:
            return False
        tracked, filmed = turning[on_the_move], seen.turning[on_the_move]
        clear = max(AGREEMENT.clear_turn, 5 * np.median(np.abs(tracked - filmed)))
        # A passing vehicle can pass for a turn at one probe. A corner shows at the next too.
        goes_on = (filmed[1:] * filmed[:-1] > 0) & (
            np.abs([filmed[1:], filmed[:-1]]).min(0) > clear / 2
        )
        lasts = np.r_[goes_on, False] | np.r_[False, goes_on]
        turns = (np.abs(tracked) > clear) | ((np.abs(filmed) > clear) & lasts)
        shared = turns & (tracked * filmed > clear**2 / 8)
        return bool((turns & ~shared).sum() > max(1, 3 * shared.sum(), 0.02 * len(turns)))

    def _evidence(self, starts: np.ndarray) -> np.ndarray:
        speed, turning = self._at(self.speed, starts), self._at(self.turning, starts)
        known = np.isfinite(speed + self.motion.speed)
        tracked, seen = _log_relative(speed, known), _log_relative(self.motion.speed, known)
        every_s = np.median(np.diff(self.motion.time)) if len(self.motion.time) > 1 else 0.0
        turning = np.where(speed > AGREEMENT.driving_speed / 2, turning, np.nan)
        turn = AGREEMENT.turning
        if (self.speed > AGREEMENT.driving_speed).sum() < (self.speed > 0).sum() / 2:
            turn = replace(turn, gain=(0, turn.gain[1]))
        by_speed = _support(tracked, seen, AGREEMENT.speed, float(every_s))
        return by_speed + _support(turning, self.motion.turning, turn, float(every_s))

    def _at(self, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The trajectory's values for each start and each probe."""
        return np.interp(self.motion.time[:, None] + starts, self.time, values, np.nan, np.nan).T


def _mean(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    total = np.where(known, values, 0).sum(axis=1, keepdims=True)
    return total / np.maximum(known.sum(axis=1, keepdims=True), 1)


def _log_relative(speed: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.log(speed / np.maximum(_mean(speed, known), 1e-6) + AGREEMENT.crawl)


def _support(tracked: np.ndarray, seen: np.ndarray, cue: Cue, every_s: float) -> np.ndarray:
    """The log-likelihood ratio of regressing `seen` on each row of `tracked`, to a constant."""
    known = np.isfinite(tracked + seen)
    x, y = (np.where(known, values - _mean(values, known), 0) for values in (tracked, seen))
    variance = _mean(x**2, known)
    # What is only the GPS's noise need not show in the pictures.
    least = cue.gain[0] * variance / (variance + cue.noise**2)
    gain = np.clip(_mean(x * y, known) / (variance + 1e-12), least, cue.gain[1])
    before, after = (
        _mean(np.minimum(error**2, cue.outlier**2), known)[:, 0] + cue.noise**2
        for error in (y, y - gain * x)
    )
    independent = np.maximum(known.sum(axis=1) - 3, 0) * min(1, every_s / cue.independent_s)
    return independent / 2 * np.log(before / after)
