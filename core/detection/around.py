"""Looking for trunks all round the horizon of an equirectangular panorama."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .detector import Detector

# This shows the foot of a trunk 4 m from a camera 2.5 m up, and enough crown to know it by.
ABOVE_DEG, BELOW_DEG = 30.0, 32.0
WRAP_DEG = 6.0  # repeated beyond each edge, so that a trunk on the seam is seen whole


@dataclass(frozen=True)
class AroundDetector:
    """A `Detector` for whole panoramas. A box on the seam reaches beyond the picture's edge."""

    model: Detector

    @property
    def threshold(self) -> float:
        return self.model.threshold

    @property
    def fingerprint(self) -> str:
        return f"{self.model.fingerprint}-around-{ABOVE_DEG}-{BELOW_DEG}-{WRAP_DEG}"

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        degree = width / 360
        band = round((360 + 2 * WRAP_DEG) * degree), round((ABOVE_DEG + BELOW_DEG) * degree)
        half = round(height * self.model.input_size(*band)[0] / band[0])
        return 2 * half, half

    def detect(
        self, pictures: Sequence[np.ndarray], min_confidence: float | None = None
    ) -> list[np.ndarray]:
        if not len(pictures):
            return []
        width = pictures[0].shape[1]
        top, bottom, wrap = (
            round(d * width / 360) for d in (90 - ABOVE_DEG, 90 + BELOW_DEG, WRAP_DEG)
        )
        bands = [
            np.pad(rgb[top:bottom], ((0, 0), (wrap, wrap), (0, 0)), "wrap") for rgb in pictures
        ]
        found = [
            boxes + np.array([-wrap, top, -wrap, top, 0])
            for boxes in self.model.detect(bands, min_confidence)
        ]
        return [boxes[np.abs(boxes[:, 0] + boxes[:, 2] - width) <= width] for boxes in found]
