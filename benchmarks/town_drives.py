"""Made-up drives along real streets and past real trees, with the errors of a town's GPS.

Places are complex numbers, in metres. It needs only numpy.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from streettrees.geometry.linear_referencing import LinePositions, Lines
from streettrees.geometry.shapes import Shapes
from streettrees.schema import STREET_DISTANCE_M

STEP_M, LANE_M = 2.0, 1.5
# The median error is 3 m under an open sky, and 10 m between tall buildings; a tenth exceed 18 m.
SKIES = ("open", "tall buildings", "leaping")


class Town:
    def __init__(self, streets: Shapes, trees: np.ndarray) -> None:
        self.trees, self._onward = trees, defaultdict(list)
        start, end = (np.round(xy @ [1, 1j], 1).tolist() for xy in streets.edges()[:2])
        for one, other in zip(start + end, end + start):
            if one != other:
                self._onward[one].append(other)

    def drive(
        self, rng: np.random.Generator, length: float, start: complex | None = None
    ) -> np.ndarray:
        """Centre lines, mostly straight on and never twice, for between half and all `length`."""
        corners = np.array(list(self._onward))
        if start is not None:
            corners = corners[np.argsort(abs(corners - start))[:100]]
        while True:
            path, way, driven = [complex(corners[rng.integers(len(corners))])], 0, 0.0
            while driven < length:
                steps = np.array([to for to in self._onward[path[-1]] if to not in path]) - path[-1]
                straight = (steps / abs(steps) * np.conj(way)).real
                weight = np.where(straight > -0.5, np.exp(2 * straight), 0)
                if not weight.any():
                    break
                step = rng.choice(steps, p=weight / weight.sum())
                path.append(complex(np.round(path[-1] + step, 1)))
                way, driven = step / abs(step), driven + abs(step)
            if driven > length / 2:
                line = line_of(np.array(path))
                return line.at(*line.stations(STEP_M)) @ [1, 1j]

    def seen(self, lane: np.ndarray, sides: str) -> LinePositions:
        """The trees within the street distance, to the "left", "right" or "both"."""
        feet = line_of(lane).locate(self.trees, STREET_DISTANCE_M)
        in_view = np.where(feet.left, "right", "left") != sides
        rows = np.flatnonzero(in_view & (feet.distance > 1) & (feet.along > 0))
        return feet.take(rows[np.argsort(feet.along[rows])])


def line_of(*paths: np.ndarray) -> Lines:
    return Lines(Shapes.of_parts(1, [np.c_[path.real, path.imag] for path in paths]))


def lane_of(centre: np.ndarray) -> np.ndarray:
    """Keeping right, with rounded corners."""
    path = _smoothed(np.pad(centre, 8, "edge"), 2)
    return path - 1j * LANE_M * np.exp(1j * np.angle(np.gradient(path)))


def gps_error(rng: np.random.Generator, count: int, sky: str) -> np.ndarray:
    """At each step. A "leaping" one keeps still for some 200 m, then changes within 30 m."""

    def wander(metres: float) -> np.ndarray:
        steps = round(metres / STEP_M)
        noise = rng.normal(size=(count + 8 * steps, 2)) @ [1, 1j]
        return _smoothed(noise, steps) * (2 * np.pi**0.5 * steps) ** 0.5

    if sky == "open":
        return 2.5 * wander(200) + 0.5 * wander(24)
    if sky == "tall buildings":
        return 6 * wander(600) + 6 * wander(100) + 1 * wander(24)
    spell = np.cumsum(rng.random(count + 32) < STEP_M / 200)
    leaps = rng.normal(size=(spell[-1] + 1, 2))[spell] @ [1, 1j]
    return 6 * wander(600) + 6 * _smoothed(leaps, 4) + 0.5 * wander(24)


def _smoothed(values: np.ndarray, steps: int) -> np.ndarray:
    """By a Gaussian, which shortens them by 8 `steps`."""
    kernel = np.exp(-0.5 * np.linspace(-4, 4, 8 * steps + 1) ** 2)
    return np.convolve(values, kernel / kernel.sum(), "valid")
