"""How well a camera's motion agrees with a trajectory, if the video began at a given time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...telemetry.trajectory import Trajectory
from .egomotion import Motion
from .regression import Cue, Regression, mean

# Fitted on simulated drives. Turning is in rad/s.
LOG_SPEED = Cue(
    (0.7, 1.2), gps_noise=0.02, noise=0.02, noise_weight=4, misfit=0.15, outlier=2, shared_s=3
)
TURNING = Cue(
    (0.6, 1.6), gps_noise=0.015, noise=0.01, noise_weight=3, misfit=0.3, outlier=0.4, shared_s=0.7
)


@dataclass(frozen=True)
class AgreementParameters:
    """From the errors of the ego-motion on simulated drives; real ones have about the same."""

    crawl: float = 0.15  # of the mean speed, added before the logarithm
    tightest_turn_m: float = 4.0  # radius; a trajectory's heading flips where it reverses
    driving_speed: float = 2.5  # m/s: below it the GPS's heading is poor, and the camera may swing
    clear_turn: float = 0.15  # rad/s
    corner: float = 0.55  # radians between the way there and the way on, each this long:
    corner_reach_m: float = 25.0  # a reflected signal makes a swerve, but not that
    tempering: float = 0.5  # of the log-likelihood, which makes its odds true on simulated drives
    frozen: float = 1.0  # log-likelihood against each still picture where the track drives on,
    blocked: float = 0.06  # beyond this share of them: a bus alongside stands still too
    other_pace: float = 0.8  # sigma of the log ratio of two unrelated speeds
    worst_pace: float = 3.5  # standard errors
    fewest_moving: int = 5  # probes, to judge the pace by
    most_probes: int = 400


AGREEMENT = AgreementParameters()


@dataclass(frozen=True)
class Agreement:
    motion: Motion
    time: np.ndarray  # on the trajectory's clock
    speed: np.ndarray  # NaN in its gaps
    turning: np.ndarray
    cornering: np.ndarray

    @classmethod
    def between(cls, motion: Motion, route: Trajectory) -> Agreement:
        before, after = (np.clip(route.time + step, *route.time[[0, -1]]) for step in (-0.5, 0.5))
        by_a_gap = np.isnan(route.xy + route.xy_at(before) + route.xy_at(after))[:, 0]
        seconds = np.where(by_a_gap, np.nan, after - before)
        speed = (route.distance_at(after) - route.distance_at(before)) / seconds
        turning = (route.heading_at(after) - route.heading_at(before)) / seconds
        possible = np.abs(turning) <= speed / AGREEMENT.tightest_turn_m + AGREEMENT.clear_turn
        sample = np.arange(len(motion.time))[:: 1 + len(motion.time) // AGREEMENT.most_probes]
        turning = np.where(possible, turning, np.nan)
        return cls(motion.take(sample), route.time, speed, turning, _cornering(route))

    def unsigned(self) -> Agreement:
        """Without the difference between left and right."""
        motion = replace(self.motion, turning=np.abs(self.motion.turning))
        return replace(self, motion=motion, turning=np.abs(self.turning))

    def turns_the_other_way(self, start: float) -> bool:
        """Whether the pictures turn left at the track's right turns, and right at its left ones."""
        speed, turning = (self._at(v, np.array([start]))[0] for v in (self.speed, self.turning))
        clear = (speed > AGREEMENT.driving_speed) & (np.abs(turning) > AGREEMENT.clear_turn)
        gain = self.motion.turning[clear] / turning[clear]
        return bool((gain < -0.5).sum() > max(1, 3 * (gain > 0.5).sum()))

    def during(self, chosen: np.ndarray) -> Agreement:
        return replace(self, motion=self.motion.take(chosen))

    def evidence(self, starts: np.ndarray) -> np.ndarray:
        """The log-likelihood of each start, against no connection between picture and track.

        It is negative where the track has stops, turns or changes of speed that the pictures lack.
        """
        chunks = np.array_split(starts, len(starts) // 500 + 1)
        return np.concatenate([self._evidence(chunk) for chunk in chunks])

    def wrong_pace(self, start: float) -> float | None:
        """How many times as fast as the track the pictures move, if no height explains it."""
        (pace,) = self._pace(self._at(self.speed, np.array([start])))
        return np.exp(pace) if abs(pace) > AGREEMENT.worst_pace * self.motion.unit_sigma else None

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
        if frozen.sum() + rushing.sum() / 2 > max(2, AGREEMENT.blocked * known, shared_stops.sum()):
            return True
        on_the_move = driving & np.isfinite(turning + seen.turning)
        if on_the_move.sum() < 5:
            return False
        tracked, filmed = turning[on_the_move], seen.turning[on_the_move]
        # To the side, a near wall passes for a lasting turn. Along the road, errors come and go.
        along_road = abs(np.cos(seen.yaw)) > abs(np.sin(seen.yaw))
        noise = np.diff(tracked - filmed) / np.sqrt(2) if along_road else tracked - filmed
        clear = max(AGREEMENT.clear_turn, 5 * np.median(np.abs(noise)))
        # A passing vehicle can pass for a turn at one probe. A corner shows at the next too.
        goes_on = (filmed[1:] * filmed[:-1] > 0) & (
            np.abs([filmed[1:], filmed[:-1]]).min(0) > clear / 2
        )
        lasts = np.r_[goes_on, False] | np.r_[False, goes_on]
        cornering = self._at(self.cornering, np.array([start]))[0, on_the_move] > 0
        turns = ((np.abs(tracked) > clear) & cornering) | ((np.abs(filmed) > clear) & lasts)
        shared = turns & (tracked * filmed > clear**2 / 8)
        return bool((turns & ~shared).sum() > max(1, 3 * shared.sum(), 0.02 * len(turns)))

    def _evidence(self, starts: np.ndarray) -> np.ndarray:
        speed, turning = self._at(self.speed, starts), self._at(self.turning, starts)
        turning = np.where(speed > AGREEMENT.driving_speed / 2, turning, np.nan)
        tracked = _log_relative(speed, np.isfinite(speed + self.motion.speed))
        support = self._by_speed.support(tracked) + self._by_turning.support(turning)
        pace, sigma = self._pace(speed), self.motion.unit_sigma
        other = np.hypot(sigma, AGREEMENT.other_pace)
        by_pace = np.log(other / sigma) - pace**2 / 2 * (sigma**-2 - other**-2)
        frozen = ((speed > AGREEMENT.driving_speed) & (self.motion.speed == 0)).sum(axis=1)
        frozen = np.maximum(frozen - AGREEMENT.blocked * speed.shape[1], 0)
        return AGREEMENT.tempering * support + np.nan_to_num(by_pace) - AGREEMENT.frozen * frozen

    def _pace(self, speed: np.ndarray) -> np.ndarray:
        """The log ratio of the pictures' speed to each row's, from a camera of the usual height."""
        moving = (speed > 0) & (self.motion.speed > 0)
        seen, tracked = mean(self.motion.speed, moving), mean(speed, moving)
        enough = moving.sum(axis=1, keepdims=True) >= AGREEMENT.fewest_moving
        return np.log(np.where(enough, seen, np.nan) * self.motion.unit_m / tracked)[:, 0]

    @cached_property
    def _by_speed(self) -> Regression:
        time, speed = self.motion.time, self.motion.speed[None]
        error = np.broadcast_to(self.motion.speed_error, time.shape)
        return Regression(LOG_SPEED, time, _log_relative(speed, np.isfinite(speed))[0], error)

    @cached_property
    def _by_turning(self) -> Regression:
        time, cue = self.motion.time, TURNING
        if (self.speed > AGREEMENT.driving_speed).sum() < (self.speed > 0).sum() / 2:
            cue = replace(cue, gain=(0, cue.gain[1]))
        return Regression(cue, time, self.motion.turning, np.ones(len(time)))

    def _at(self, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The trajectory's values for each start and each probe."""
        return np.interp(self.motion.time[:, None] + starts, self.time, values, np.nan, np.nan).T


def _cornering(route: Trajectory) -> np.ndarray:
    known = np.isfinite(route.xy[:, 0])
    distance, place = route.distance[known], route.xy[known] @ [1, 1j]
    behind, here, ahead = (
        np.interp(route.distance + metres, distance, place)
        for metres in (-AGREEMENT.corner_reach_m, 0, AGREEMENT.corner_reach_m)
    )
    return np.abs(np.angle((ahead - here) * np.conj(here - behind))) > AGREEMENT.corner


def _log_relative(speed: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.log(speed / np.maximum(mean(speed, known), 1e-6) + AGREEMENT.crawl)
