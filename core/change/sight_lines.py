"""Which of a pair of frames' sight lines end before a place, in it or behind it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..frames.smoothing import widened
from ..frames.stereo import Stereo

OBLIQUE_M = 2.3  # more of the plane either side of a place: an oblique view draws its radius out
# An obstacle is so many rows high and so wide, once gaps are filled: a car's panels are blank.
OBSTACLE_ROWS, OBSTACLE_M, GAP_M, SHADOW_M = 3, 0.5, 0.4, 0.1


def disc(steps: int) -> np.ndarray:
    """The points of a square grid within a circle of radius 1, with so many steps to its edge."""
    grid = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1).T / (steps + 0.5)
    return grid[np.hypot(*grid.T) < 1]


SPOTS = disc(8)  # spread over a place, in radii from its middle


class Look(NamedTuple):
    """What one pair of frames shows of a place at eye level."""

    occupied_m: float  # the width of what stands there
    seen_through: float  # shares of its width
    blocked: float
    free: np.ndarray  # which of `SPOTS` it sees behind


class SightLines:
    """Those of the first frame, across the circle around a place."""

    def __init__(
        self, stereo: Stereo, pair: tuple[int, int], place: np.ndarray, radius_m: float
    ) -> None:
        self._radius_m, self._reach_m = radius_m, radius_m + OBLIQUE_M
        self.frame, self._stereo, self._pair, self._place = pair[0], stereo, pair, place
        self._profile = stereo.profile(*pair, place, self._reach_m)
        self._to_place, way = place - stereo.frames.shots.xy[self.frame], self._profile.way
        ahead_m = way @ self._to_place
        self._aside_m = way @ [self._to_place[1], -self._to_place[0]]
        half_chord = np.sqrt(np.maximum(radius_m**2 - self._aside_m**2, 0))
        self._enters_m, self._leaves_m = ahead_m - half_chord, ahead_m + half_chord
        self._width_m = np.abs(np.gradient(self._aside_m)) * (np.abs(self._aside_m) < radius_m)
        self._range_m = np.where(self._profile.matched, self._profile.range_m, np.nan)

    def at_eye_level(self) -> Look:
        before, behind = self._range_m < self._enters_m, self._range_m > self._leaves_m
        seen = behind & self._profile.unique
        inner = np.pad(seen[1:-1], 1)  # a spot beyond the plane's ends falls on its last column
        return Look(
            occupied_m=(self._profile.matched & ~before & ~behind) @ self._width_m,
            seen_through=self._share(seen),
            blocked=self._share(before),
            free=inner[self._columns(self._radius_m * SPOTS)],
        )

    def obstructed(self, offsets: np.ndarray) -> np.ndarray:
        """Which spots, at these offsets from the place, are in line with something like a car."""
        column_m = np.abs(np.gradient(self._aside_m)).mean()
        gap, wide, shadow = (
            int(metres / column_m) | 1 for metres in (GAP_M, OBSTACLE_M, OBSTACLE_M + 2 * SHADOW_M)
        )
        low_m = self._stereo.low_things(*self._pair, self._place, self._reach_m, self._leaves_m)
        found = np.isfinite(low_m).sum(axis=0) >= OBSTACLE_ROWS
        filled = ~widened(~widened(found | (self._range_m < self._leaves_m), gap), gap)
        return widened(~widened(~filled, wide), shadow)[self._columns(offsets)]

    def _columns(self, offsets: np.ndarray) -> np.ndarray:
        """The sight line that passes nearest to each."""
        lines, spots = (
            np.angle((xy @ [1, 1j]) / (self._to_place @ [1, 1j]))
            for xy in (self._profile.way, self._to_place + offsets)
        )
        order = np.argsort(lines)
        return order[np.interp(spots, lines[order], np.arange(len(order))).round().astype(int)]

    def _share(self, columns: np.ndarray) -> float:
        return float(columns @ self._width_m / self._width_m.sum())
