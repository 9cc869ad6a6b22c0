"""Sample places along both sides of streets, to share their figures among zones and rasters."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.linear_referencing import Lines, divide
from ..geometry.shapes import Shapes

STEP_M = 10.0
ASIDE_M = 3.0  # a border often follows a street, and then each zone has one side of it


@dataclass(frozen=True)
class Roadsides:
    xy: np.ndarray
    line: np.ndarray  # the feature that each place is beside
    share: np.ndarray  # how much of that feature it stands for

    @classmethod
    def of(cls, shapes: Shapes) -> Roadsides:
        lines = Lines(shapes)
        part, start, end = divide(lines.length, np.ceil(lines.length / STEP_M))
        first, last = lines.at(part, start), lines.at(part, end)
        aside = (last - first)[:, ::-1] * (-1, 1) * (ASIDE_M / (end - start))[:, None]
        middle, line = (first + last) / 2, shapes.owner[part]
        share = (end - start) / np.bincount(shapes.owner, lines.length)[line] / 2
        return cls(np.vstack([middle + aside, middle - aside]), np.tile(line, 2), np.tile(share, 2))

    def spread(self, amounts: np.ndarray) -> np.ndarray:
        """Each place's part of its feature's amount. NaN counts as nothing."""
        return np.nan_to_num(amounts)[self.line] * self.share
