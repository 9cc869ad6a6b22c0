"""Coordinates that lie so far from the rest of their layer that they must be slips."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .shapes import Shapes

FAR_M = 900_000.0  # no one projection measures truly further than this
DEGREE_M = 111_200.0
FEW = 0.01  # of the positions; more than this, far away, are another town


def stray_points(xy: np.ndarray, unit_m: float | None) -> np.ndarray:
    """Which points are impossible, or far from nearly all others. A unit of None is degrees.

    >>> town = [[16.37, 48.2], [16.38, 48.2], [16.39, 48.2], [16.37, 48.3], [16.4, 48.3]]
    >>> stray_points(np.array([*town, [48.2, 16.37], [16.37, 482086]]), None).tolist()
    [False, False, False, False, False, True, True]
    """
    far = _far(xy, unit_m)
    if not far.any() or 2 * far.sum() >= len(xy):
        return np.zeros(len(xy), bool)
    impossible = (np.abs(xy) > (360, 90)).any(axis=1) & (unit_m is None)
    places = len(np.unique(xy[far & ~impossible], axis=0))  # a failed geocoder repeats one place
    return far if places <= max(3, FEW * len(xy)) and 3 * far.sum() < len(xy) else impossible


def without_spikes(lines: Shapes, unit_m: float | None) -> tuple[Shapes, np.ndarray]:
    """The lines with each stray vertex moved onto a sound one, and the features that had any."""
    far = _far(lines.xy, unit_m)
    if not far.any():
        return lines, np.empty(0, int)
    xy, part = lines.xy.copy(), np.repeat(np.arange(len(lines.owner)), np.diff(lines.starts))
    spiked = np.intersect1d(part[far], part[~far])
    for start, end in zip(lines.starts[spiked], lines.starts[spiked + 1]):
        sound, stray = (start + np.flatnonzero(far[start:end] == flag) for flag in (False, True))
        if np.abs(np.diff(xy[start:end], axis=0)).max() * (unit_m or DEGREE_M) > FAR_M / 2:
            xy[stray] = xy[sound[np.searchsorted(sound, stray).clip(1) - 1]]
    moved = (xy != lines.xy).any(axis=1)
    return replace(lines, xy=xy), np.unique(lines.vertex_owner()[moved])


def _far(xy: np.ndarray, unit_m: float | None) -> np.ndarray:
    if not len(xy) or max(np.ptp(axis) for axis in xy.T) * (unit_m or DEGREE_M) < FAR_M / 2:
        return np.zeros(len(xy), bool)
    centre = np.sort(xy, axis=0)[len(xy) // 2]
    east, north = (xy - centre).T
    if unit_m is None:
        east = np.where(np.abs(east) <= 360, (east + 180) % 360 - 180, np.inf)
        east *= np.cos(np.radians(centre[1]))
    return np.hypot(east, north) * (unit_m or DEGREE_M) > FAR_M
