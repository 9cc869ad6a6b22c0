"""The camera model: a pixel's direction, and a direction's pixel. Needs numpy only.

A direction is an azimuth, in radians anticlockwise from the vehicle's heading, and a rise, in
metres up for each metre of range. Rays are rows of (ahead, left, up).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .camera import AROUND, FACINGS, Camera
from .lenses import UNKNOWN_LENS

USUAL_HEIGHT_M = 1.5  # on a car's roof or windscreen, a bicycle helmet or in the hand
PANORAMA_HEIGHT_M = 2.1  # on a pole above the roof or the head
WIDEST_RADIUS = 2.5  # in focal lengths from the centre: beyond any picture's corner


class CameraModel(NamedTuple):
    """Intrinsics and extrinsics, as plain numbers.

    One radial term takes the projection from a pinhole to an equidistant fisheye. The angles may
    be arrays, with a value for each pixel or direction.

    >>> model = CameraModel((1000, 500), focal=1.0)
    >>> np.round(model.directions(0, 250), 3).tolist()
    [0.785, 0.0]
    >>> np.round(model.pixels(np.arctan(0.5), 0.0)).tolist()
    [250.0, 250.0]
    """

    # Intrinsics. The principal point is the picture's centre.
    size: tuple[int, int]  # width and height of the upright picture
    focal: float  # in halves of the picture's longer side
    distortion: float = 0.0  # 0 is a pinhole, 1 an equidistant fisheye
    panoramic: bool = False  # equirectangular: focal length and distortion do not apply
    focal_sigma: float = 0.0  # relative standard error of the focal length

    # Extrinsics: how the camera sits on its vehicle, in radians.
    yaw: float = 0.0  # anticlockwise from ahead
    pitch: float = 0.0  # up
    roll: float = 0.0  # right side down
    height_m: float = USUAL_HEIGHT_M  # above the ground

    @classmethod
    def nominal(cls, camera: Camera, size: tuple[int, int] = (16, 9)) -> CameraModel:
        """The camera as it was described, taken to be level."""
        lens = camera.lens or UNKNOWN_LENS
        half = np.radians(lens.field_of_view) / 2
        focal = 1 / (half if lens.fisheye or lens.panoramic else np.tan(half))
        yaw = np.radians(FACINGS.get(camera.facing, 0.0))
        model = cls(size, float(focal), float(lens.fisheye), lens.panoramic, lens.sigma, float(yaw))
        return model._replace(height_m=PANORAMA_HEIGHT_M) if lens.panoramic else model

    @property
    def facing(self) -> str:
        """The key of FACINGS that is nearest to its yaw, or AROUND."""
        nearest = max(FACINGS, key=lambda name: np.cos(np.radians(FACINGS[name]) - self.yaw))
        return AROUND if self.panoramic else nearest

    @property
    def half_view(self) -> float:
        """Radians from the picture's centre to its side."""
        return np.pi if self.panoramic else float(self._off_axis(self.size[0] / 2 / self.focal_px))

    @property
    def focal_px(self) -> float:
        """Pixels for each radian, at the picture's centre."""
        return self.focal * max(self.size) / 2

    @property
    def field_of_view(self) -> float:
        """Degrees across the picture's longer side."""
        return 360.0 if self.panoramic else float(np.degrees(2 * self._off_axis(1 / self.focal)))

    def directions(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The azimuth and the rise of each pixel. Azimuths lie within half a turn of the yaw."""
        ahead, left, up = np.moveaxis(self.rays(x, y), -1, 0)
        left, up = _turned(left, up, self.roll)
        ahead, up = _turned(ahead, up, self.pitch)
        return self.yaw + np.arctan2(left, ahead), up / np.hypot(left, ahead)

    def pixels(self, azimuth: np.ndarray, rise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of each direction, in the picture or beyond it; NaN far outside it."""
        ahead, left = np.cos(azimuth - self.yaw), np.sin(azimuth - self.yaw)
        ahead, up = _turned(ahead, rise, -self.pitch)
        left, up = _turned(left, up, -self.roll)
        if self.panoramic:
            across, above = np.arctan2(left, ahead), np.arctan2(up, np.hypot(left, ahead))
        else:
            aside = np.maximum(np.hypot(left, up), 1e-12)
            radii = np.linspace(0, max(WIDEST_RADIUS, 1.5 / self.focal), 2000)
            radius = np.interp(np.arctan2(aside, ahead), self._off_axis(radii), radii, right=np.nan)
            across, above = radius * left / aside, radius * up / aside
        return self.size[0] / 2 - self.focal_px * across, self.size[1] / 2 - self.focal_px * above

    def rays(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each pixel's ray, of any length, in the camera's own axes: only the intrinsics count."""
        left, up = (self.size[0] / 2 - x) / self.focal_px, (self.size[1] / 2 - y) / self.focal_px
        if self.panoramic:
            ahead, left, up = np.cos(left), np.sin(left), np.tan(up)
        else:
            ahead = self._ahead(left**2 + up**2)
        return np.stack(np.broadcast_arrays(ahead, left, up), axis=-1)

    def zoomed(self, factor: float) -> CameraModel:
        """With a longer lens, turned so as to take the same pictures along a straight road."""
        ahead, left = factor * np.cos(self.yaw), np.sin(self.yaw)
        return self._replace(
            focal=float(self.focal * factor),
            distortion=float(self.distortion * factor**2),
            yaw=float(np.arctan2(left, ahead)),
            pitch=float(np.arctan(np.tan(self.pitch) / factor)),
            height_m=float(self.height_m / np.hypot(ahead, left)),
        )

    def _ahead(self, radius_squared: np.ndarray) -> np.ndarray:
        squared = self.distortion * radius_squared
        return 1 - squared / 3 - squared**2 / 45  # the series of r / tan(r)

    def _off_axis(self, radius: np.ndarray | float) -> np.ndarray:
        return np.arctan2(radius, self._ahead(np.square(radius)))


class CameraPath(NamedTuple):
    """A calibrated camera, and its pose in each frame that the detector saw."""

    model: CameraModel
    xy: np.ndarray  # ground metres; NaN without a position
    heading: np.ndarray  # radians anticlockwise from east, to which the model's azimuths are added
    pitch: np.ndarray  # the camera's own in each frame, of which the model has the usual one
    roll: np.ndarray

    def model_at(self, frame: np.ndarray | int) -> CameraModel:
        """The model as it was tilted in a frame, or in each of several."""
        return self.model._replace(pitch=self.pitch[frame], roll=self.roll[frame])


def _turned(x: np.ndarray, y: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    cos, sin = np.cos(angle), np.sin(angle)
    return x * cos - y * sin, x * sin + y * cos
