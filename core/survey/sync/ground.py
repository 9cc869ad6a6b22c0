"""The camera's speed over the ground, in its own heights a second.

The ground is the one part of a street whose depth is known: a corner on it that lies at an angle
`dip` below the horizon has a parallax of speed / height × sin(dip). All else stands on the ground,
and so has more.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d


@dataclass(frozen=True)
class GroundParameters:
    """Set by hand on simulated drives, and checked on real ones. Speeds are logarithms."""

    least_dip: float = 0.1  # sine: nearer the horizon, a small tilt changes the depth too much
    usual_pitch: float = 0.3  # radians, the prior sigma
    usual_roll: float = 0.15
    beneath: float = 0.004  # what a corner under a plane counts against it
    corner_noise: float = 0.03
    tilt_noise: float = 0.006  # radians, of the vehicle's pitching and of the road
    ground_odds: float = 3.0  # for a corner that fits the ground exactly, against one that does not
    relative_noise: float = 0.12  # of the speed that all corners give
    least_share: float = 0.35  # of the corners below the horizon, that the ground must explain


GROUND = GroundParameters()
_TILTS = np.arange(-0.5, 0.5, 0.01)  # radians about the direction of travel
_LEVELS = np.arange(-2, 5, 0.02)
_CORRECTIONS = np.arange(-0.4, 0.4, 0.01)


class GroundSpeed(NamedTuple):
    speed: np.ndarray  # at each probe
    error: np.ndarray  # of its logarithm


def ground_speed(
    ray: np.ndarray, parallax: np.ndarray, travel: np.ndarray, relative: np.ndarray
) -> GroundSpeed | None:
    """The `relative` speeds, scaled and corrected by the ground; None if too little of it shows.

    Rays and their parallax (speed over range, or NaN) are probes × corners.
    """
    side = np.cross([0, 0, 1], travel)
    side /= np.linalg.norm(side)
    ups = np.outer(np.cos(_TILTS), np.cross(travel, side)) + np.outer(np.sin(_TILTS), side)
    nearness = parallax / relative[:, None]
    sample = slice(None, None, 1 + len(ray) // 100)
    planes = [_plane(ray[sample], nearness[sample], up) for up in ups]
    best = int(np.argmax([support for support, _ in planes]))
    dip, level = -ray @ ups[best], planes[best][1]
    misfit = _levels(nearness, dip) - level

    # Each probe's posterior over its correction. A corner is on the ground, or says nothing.
    noise = np.hypot(GROUND.corner_noise, GROUND.tilt_noise / dip.clip(GROUND.least_dip))
    odds = GROUND.ground_odds * GROUND.corner_noise / noise
    fits = [np.nansum(np.log1p(odds * _bell(misfit - by, noise)), axis=1) for by in _CORRECTIONS]
    fit = np.transpose(fits)
    weight = np.exp(fit - fit.max(axis=1, keepdims=True))
    weight *= _bell(_CORRECTIONS, GROUND.relative_noise)
    mean, square = (weight @ _CORRECTIONS**n / weight.sum(axis=1) for n in (1, 2))

    on_it = np.abs(misfit - mean[:, None]) < 2 * noise
    if on_it.sum() <= GROUND.least_share * np.isfinite(misfit).sum():
        return None
    return GroundSpeed(relative * np.exp(level + mean), np.sqrt(np.abs(square - mean**2)))


def _plane(ray: np.ndarray, nearness: np.ndarray, up: np.ndarray) -> tuple[float, float]:
    """The support for the best plane with this normal, and its level."""
    dip = -ray @ up
    levels = _levels(nearness, dip)
    below = np.isfinite(levels)
    counts, _ = np.histogram(levels[below], _LEVELS, weights=dip[below])
    beneath = np.r_[np.zeros(10), np.cumsum(counts)[:-10]]
    support = gaussian_filter1d(counts, 3) - GROUND.beneath * beneath
    usual = _bell(up[0], GROUND.usual_pitch) * _bell(up[1], GROUND.usual_roll)
    return support.max() * usual, _LEVELS[support.argmax()] + 0.01


def _levels(nearness: np.ndarray, dip: np.ndarray) -> np.ndarray:
    """The log speed that each corner would give if it lay on the ground."""
    return np.log(nearness / np.where(dip > GROUND.least_dip, dip, np.nan))


def _bell(value: np.ndarray, sigma: np.ndarray | float) -> np.ndarray:
    return np.exp(-0.5 * (value / sigma) ** 2)
