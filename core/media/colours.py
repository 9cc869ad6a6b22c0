"""High dynamic range video, which phones record by default, as ordinary pictures."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

HLG = 18  # ARIB STD-B67, among the transfer characteristics of ITU-T H.273
_WHITE = 0.265  # the scene light of a white card, which HLG puts at 75%
_SHOULDER = 0.6  # of white: brighter light is compressed
_TO_BT709 = np.array([[1.66, -0.588, -0.072], [-0.125, 1.133, -0.008], [-0.018, -0.101, 1.119]])


def from_hlg(rgb: np.ndarray) -> np.ndarray:
    """Hybrid log-gamma in the primaries of BT.2020, as sRGB.

    The gamut is converted after the tone curve, which is near enough and keeps to 8 bits.

    >>> from_hlg(np.full((1, 1, 3), 97, np.uint8)).tolist()  # an 18% grey card
    [[[118, 118, 118]]]
    """
    return cv2.transform(cv2.LUT(rgb, _tone_curve()), _TO_BT709)


@cache
def _tone_curve() -> np.ndarray:
    signal = np.linspace(0, 1, 256)
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12  # ITU-R BT.2100
    light = np.where(signal <= 0.5, signal**2 / 3, bright) / _WHITE
    excess = np.maximum(light - _SHOULDER, 0)
    light = light - excess + excess / (1 + excess / (1 - _SHOULDER))
    return np.round(255 * light ** (1 / 2.2)).astype(np.uint8)
