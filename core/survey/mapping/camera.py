"""Lenses, and how a pixel becomes a direction. Needs numpy only."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...cameras.lenses import UNKNOWN_LENS
from ..records import FACINGS, Camera


class Mount(NamedTuple):
    """How a camera sits on its vehicle, and its optics. Angles are in radians."""

    yaw: float  # anticlockwise from ahead
    pitch: float  # up
    roll: float
    focal: float  # in halves of the picture's longer side
    bend: float  # 0 keeps straight lines straight, 1 is a fisheye
    height: float  # metres above the ground

    @classmethod
    def nominal(cls, camera: Camera) -> Mount:
        """The mount that the user described, taken to be level."""
        lens = camera.lens or UNKNOWN_LENS
        half = np.radians(lens.field_of_view) / 2
        focal = 1 / (half if lens.fisheye else np.tan(half))
        return cls(np.radians(FACINGS[camera.facing]), 0, 0, focal, float(lens.fisheye), 1.5)

    def zoomed(self, factor: float) -> Mount:
        """The mount with a longer lens that would take the same pictures along a straight road."""
        travel = factor * np.cos(self.yaw) + 1j * np.sin(self.yaw)
        return self._replace(
            yaw=float(np.angle(travel)),
            pitch=np.arctan(np.tan(self.pitch) / factor),
            focal=self.focal * factor,
            bend=self.bend * factor**2,
            height=self.height / abs(travel),
        )

    def directions(
        self, x: np.ndarray, y: np.ndarray, size: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The azimuth of each pixel, anticlockwise from ahead, and its rise per metre of range."""
        scale = self.focal * max(size) / 2
        flat = (size[0] / 2 - x + 1j * (size[1] / 2 - y)) / scale * np.exp(1j * self.roll)
        left, up = flat.real, flat.imag
        squared = self.bend * (left**2 + up**2)
        ahead = 1 - squared / 3 - squared**2 / 45  # the series of r / tan(r)
        cos, sin = np.cos(self.pitch), np.sin(self.pitch)
        ahead, up = ahead * cos - up * sin, ahead * sin + up * cos
        return self.yaw + np.arctan2(left, ahead), up / np.hypot(left, ahead)
