"""How well the picture's motion agrees with a route, if the video began at a given time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...telemetry.trajectory import Trajectory
from .optical_flow import STILL_FLOW, Motion


@dataclass(frozen=True)
class Agreement:
    motion: Motion
    time: np.ndarray  # on the route's clock
    speed: np.ndarray  # NaN in the route's gaps
    turning: np.ndarray

    @classmethod
    def between(cls, motion: Motion, route: Trajectory) -> Agreement:
        before, after = (np.clip(route.time + step, *route.time[[0, -1]]) for step in (-0.5, 0.5))
        seconds = np.where(np.isnan(route.xy[:, 0]), np.nan, after - before)
        speed = (route.distance_at(after) - route.distance_at(before)) / seconds
        turning = (route.heading_at(after) - route.heading_at(before)) / seconds
        return cls(motion, route.time, speed, turning)

    def evidence(self, starts: np.ndarray) -> np.ndarray:
        """The log-likelihood of each start, against no connection between picture and route.

        The picture flows faster with speed, and pans to the right in a left turn.
        """
        # Logarithms, because the scene's unknown depth multiplies the flow.
        flow, speed = np.log(self.motion.flow + 2 * STILL_FLOW), np.log(self.speed + 0.5)
        pan = self.motion.left + self.motion.right
        return np.concatenate(
            [
                _support(self._at(speed, chunk), flow, 0.1)
                + _support(self._at(self.turning, chunk), pan, 0.015)
                for chunk in np.array_split(starts, len(starts) // 500 + 1)
            ]
        )

    def contradicts(self, start: float) -> bool:
        """Whether the picture stands still while the route moves, or the reverse.

        The reverse may be passing traffic, so it counts half; on foot, a camera being turned.
        """
        speed, flow = self._at(self.speed, np.array([start]))[0], self.motion.flow
        frozen = (speed > 2) & (flow < STILL_FLOW)
        rushing = (speed < 0.1) & (flow > 20 * STILL_FLOW) & (speed > 4).any()
        return frozen.sum() + rushing.sum() / 2 > max(3, 0.06 * np.isfinite(speed + flow).sum())

    def _at(self, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The route's values for each start and each moment of the motion."""
        return np.interp(self.motion.time[:, None] + starts, self.time, values, np.nan, np.nan).T


def _support(tracked: np.ndarray, seen: np.ndarray, noise: float) -> np.ndarray:
    """The log-likelihood that `seen` rises with each row of `tracked`, which has this noise."""
    known = np.isfinite(tracked + seen)
    count = known.sum(axis=1)

    def centred(values: np.ndarray) -> np.ndarray:
        values = np.where(known, values, 0)
        return known * (values - values.sum(axis=1, keepdims=True) / np.maximum(count, 1)[:, None])

    a, b = centred(tracked), centred(seen)
    scale = ((a**2).sum(axis=1) + count * noise**2) * (b**2).sum(axis=1)
    explained = np.maximum((a * b).sum(axis=1), 0) ** 2 / np.maximum(scale, 1e-12)
    # Neighbouring moments show the same scene, so they count as half as many.
    return -np.maximum(count - 4, 0) / 4 * np.log1p(-np.minimum(explained, 0.99))
