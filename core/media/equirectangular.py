"""Equirectangular panoramas: 360° across, 180° down, and the horizon on the middle row."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from .source import FrameSource

LEVEL_DEG = 0.2  # a smaller tilt is not worth resampling
WIDEST_VIEW = np.radians(110)  # an ordinary lens stretches the edges of a wider one
_GRID = (192, 96)  # levelling moves pixels smoothly, so it is worked out at this many places
_LOOK = (256, 128)  # enough to tell a projection by
_BLACK = 24  # of 255


class Projection(Enum):
    FLAT = auto()
    EQUIRECTANGULAR = auto()
    OTHER = auto()  # a cube map, stereo, or a 360° camera's two unstitched fisheye circles


class Placement(NamedTuple):
    """The part of the sphere that a picture shows, and its camera's tilt, all in degrees."""

    corner: tuple[float, float] = (0, 0)  # from the left edge, and down from the zenith
    extent: tuple[float, float] = (360, 180)
    pitch: float = 0  # of the centre, upwards
    roll: float = 0  # right side down

    def pixels(self, size: tuple[int, int]) -> tuple[int, int]:
        """The picture's width and height within a whole panorama of `size`."""
        width, height = np.minimum(np.divide(self.extent, (360, 180)), 1) * size
        return max(round(width), 1), max(round(height), 1)

    def whole(self, rgb: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The level panorama of `size`, from a picture of its `pixels`. The rest is black."""
        if rgb.shape[1::-1] != size:
            left, top = np.round(np.divide(self.corner, (360, 180)) * size).astype(int).tolist()
            top = min(max(top, 0), size[1] - len(rgb))
            margins = (top, size[1] - len(rgb) - top), (0, size[0] - rgb.shape[1]), (0, 0)
            rgb = np.roll(np.pad(rgb, margins), left, axis=1)
        tilted = max(abs(self.pitch), abs(self.roll)) > LEVEL_DEG
        return levelled(rgb, self.pitch, self.roll) if tilted else rgb


def rays(size: tuple[int, int]) -> np.ndarray:
    """The direction of each pixel: to the right, ahead (the centre column) and up."""
    azimuth = ((np.arange(size[0], dtype="f4") + 0.5) / size[0] - 0.5) * (2 * np.pi)
    elevation = (0.5 - (np.arange(size[1], dtype="f4")[:, None] + 0.5) / size[1]) * np.pi
    level = np.cos(elevation)
    parts = level * np.sin(azimuth), level * np.cos(azimuth), np.sin(elevation)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def levelled(rgb: np.ndarray, pitch: float, roll: float) -> np.ndarray:
    """The panorama as a level camera would have taken it. Angles are as in `Placement`."""
    about_right, about_ahead = np.radians([[pitch, 0, 0], [0, roll, 0]])
    to_world = cv2.Rodrigues(about_right)[0] @ cv2.Rodrigues(about_ahead)[0]
    coarse = cv2.split(rays(_GRID) @ to_world.astype("f4"))
    return _sample(rgb, *(cv2.resize(part, rgb.shape[1::-1]) for part in coarse))


def view(rgb: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    """What an ordinary lens would show of a box in a panorama. The box may cross the seam."""
    x0, y0, x1, y1 = box
    pixel = 2 * np.pi / rgb.shape[1]  # in radians
    azimuth, elevation = (x0 + x1) / 2 * pixel - np.pi, np.pi / 2 - (y0 + y1) / 2 * pixel
    reach = np.tan(np.minimum(np.array([x1 - x0, y1 - y0]) * pixel, WIDEST_VIEW) / 2)
    width, height = np.maximum(np.round(2 * reach / pixel), 1).astype(int)
    across, down = (((np.arange(n) - (n - 1) / 2) * pixel).astype("f4") for n in (width, height))
    about_up, about_right = np.array([[0, 0, -azimuth], [elevation, 0, 0]])
    to_world = cv2.Rodrigues(about_up)[0] @ cv2.Rodrigues(about_right)[0]
    rows = to_world.astype("f4")
    return _sample(rgb, *(x * across + (y - z * down[:, None]) for x, y, z in rows))


def _sample(rgb: np.ndarray, right: np.ndarray, ahead: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The panorama's colour in each direction."""
    height, width = rgb.shape[:2]
    level, azimuth = cv2.cartToPolar(-ahead, -right)  # from the left edge
    from_zenith = cv2.phase(up, level)
    x, y = azimuth * (width / (2 * np.pi)) - 0.5, from_zenith * (height / np.pi) - 0.5
    return cv2.remap(rgb, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def projection_of(source: FrameSource) -> Projection:
    """By a few of its pictures, for a source whose tags don't say: editors often strip them."""
    if abs(source.size[0] - 2 * source.size[1]) > 2:
        return Projection.FLAT
    keys = source.key_frames
    frames = np.unique(keys[len(keys) * np.arange(1, 6, 2) // 6])
    pictures = [rgb for _, rgb in source.read(frames, _LOOK)]
    if 2 * sum(map(_is_two_circles, pictures)) > len(pictures):
        return Projection.OTHER
    # A tie is a panorama: an edge in the scene may lie on the seam, but flat pictures seldom wrap.
    all_round = 2 * sum(map(_wraps_around, pictures)) >= max(len(pictures), 1)
    return Projection.EQUIRECTANGULAR if all_round else Projection.FLAT


def _wraps_around(rgb: np.ndarray) -> bool:
    """Whether a picture's left edge continues its right edge, as only a panorama's does."""
    columns = rgb.astype(float).transpose(1, 0, 2)
    across_seam = np.abs(columns[0] - columns[-1]).mean()
    beside_seam = np.abs(columns[[1, -1]] - columns[[0, -2]]).mean()
    unrelated = np.abs(columns - np.roll(columns, len(columns) // 4, axis=0)).mean()
    # A panorama's top row is a single point, the zenith.
    zenith = columns[:, 0].std(axis=0).mean()
    return bool(across_seam < min(1.6 * beside_seam + 1, 0.6 * unrelated) and zenith < unrelated)


def _is_two_circles(rgb: np.ndarray) -> bool:
    """Whether a picture holds a 360° camera's two fisheye circles, side by side on black."""
    brightness = rgb.max(axis=2)
    y, x = np.indices(brightness.shape) + 0.5
    radius = len(brightness) / 2
    out = np.hypot(x % (2 * radius) - radius, y - radius) / radius
    return bool(
        np.quantile(brightness[out > 1.2], 0.95) < _BLACK < brightness[out < 0.9].mean() / 2
    )
