"""What a picture's looks say of the camera: whether it can see, and which way up it is."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..streets.coverage import LEFT, RIGHT


@dataclass(frozen=True)
class VisibilityParameters:
    """In grey levels of 255. Set between 400 real street photos and their spoilt copies."""

    least_contrast: float = 3.0  # standard deviation in a cell that shows something
    least_cells: float = 0.3  # share of such cells in a half that can see
    darkest: float = 18.0  # a cell whose mean is lower shows lamps at most
    brightest: float = 245.0
    noise: float = 0.5  # of a sensor and of compression, which pass for fine detail
    least_sharpness: float = 0.27  # sharp pictures have over 0.32; here half the trunks are lost
    # What an upright street picture typically has, and how much of both makes a verdict.
    sky_blue: float = 60.0  # more blue at the top than at the bottom
    foreshortening: float = 0.15  # log ratio by which edges lie flatter at the bottom
    upside_down: float = -0.8  # the two cues' sum, each in units of the above
    dissent: float = 0.3  # unless one of them says the opposite by this much


VISIBILITY = VisibilityParameters()
THUMBNAIL = (160, 90)


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Small enough to average out a sensor's noise, and quick to make from any frame."""
    stride = max(1, min(rgb.shape[1] // THUMBNAIL[0], rgb.shape[0] // THUMBNAIL[1]) // 2)
    sampled = np.ascontiguousarray(rgb[::stride, ::stride])
    return cv2.resize(sampled, THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)


def clear_halves(small: np.ndarray) -> int:
    """The halves of a `thumbnail` that show a scene round the horizon, as LEFT and RIGHT bits.

    A covered, dazzled or dark half has no detail there, and a misted or unfocused one no fine
    detail. Its top and bottom may still bear a timestamp or a bonnet.

    >>> scene = np.random.default_rng(0).uniform(0, 255, (90, 160, 3)).astype(np.float32)
    >>> scene[:, 80:] = 0
    >>> clear_halves(scene) == LEFT
    True
    """
    grey = small.mean(axis=2)
    band = cv2.resize(grey, (64, 36), interpolation=cv2.INTER_AREA)[9:27]
    cells = band.reshape(3, 6, 2, 4, 8).transpose(2, 0, 3, 1, 4).reshape(2, 12, -1)
    # A finger or a glare is a smooth slope, so detail is measured between neighbouring pixels.
    detail = np.abs(np.diff(cells.reshape(2, 12, 6, 8), 2)).mean(axis=(2, 3))
    lit = (cells.mean(axis=2) > VISIBILITY.darkest) & (cells.mean(axis=2) < VISIBILITY.brightest)
    shows = lit & (cells.std(axis=2) > VISIBILITY.least_contrast) & (detail > 1)
    sharp = [_sharpness(half) >= VISIBILITY.least_sharpness for half in np.hsplit(grey[22:68], 2)]
    left, right = (shows.mean(axis=1) >= VISIBILITY.least_cells) & sharp
    return (LEFT if left else 0) | (RIGHT if right else 0)


def _sharpness(grey: np.ndarray) -> float:
    """Detail of one pixel over that of three, down or across: speed blurs only one of the two."""

    def detail(rows: np.ndarray, step: int) -> float:
        return np.abs(rows[2 * step :] - 2 * rows[step:-step] + rows[: -2 * step]).mean()

    noise = VISIBILITY.noise
    return max((detail(rows, 1) - noise) / (detail(rows, 3) + 1e-6) for rows in (grey, grey.T))


def upright_cues(small: np.ndarray) -> np.ndarray:
    """Two signs that a `thumbnail` is the right way up: a sky above, and flat ground below."""

    def flatness(part: np.ndarray) -> float:
        down, across = (np.sqrt(np.abs(np.diff(part.mean(axis=2), axis=n))).mean() for n in (0, 1))
        return np.log((down + 0.2) / (across + 0.2))

    top, bottom = small[:36], small[-36:]
    blue = np.percentile(top[..., 2], 90) - np.percentile(bottom[..., 2], 90)
    flatter = flatness(bottom) - flatness(top)
    return np.array([blue / VISIBILITY.sky_blue, flatter / VISIBILITY.foreshortening])


def is_upside_down(cues: np.ndarray) -> bool:
    """The verdict on the `upright_cues` of several pictures. NaN rows do not count."""
    cues = cues[np.isfinite(cues).all(axis=1)]
    if len(cues) < 3:
        return False
    usual = np.median(cues, axis=0)
    return bool(usual.sum() < VISIBILITY.upside_down and usual.max() < VISIBILITY.dissent)
