"""The focal length, from all that bears on it: a posterior on a grid of its logarithm.

On a straight road a wrong focal length only stretches the scene, and no one clue settles it. Each
gives a misfit, which is twice its negative log likelihood at each of `LOG_FOCALS`. Misfits add.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from ...cameras.camera import Camera
from ...cameras.lenses import USUAL_FOCALS, Lens
from ...cameras.model import USUAL_HEIGHT_M, CameraModel
from .parameters import FocalLength

LOG_FOCALS = np.arange(-1, 2.8, 0.005)  # beyond the widest fisheye, and the longest zoom
NO_MISFIT = np.zeros(len(LOG_FOCALS))
LEAST_INFORMATION = 1e-3


class Reading(NamedTuple):
    """What one clue alone says of the focal length's logarithm."""

    mean: float
    sigma: float
    ceiling: float = np.inf  # of the misfit, at which the clue is as likely to have failed

    @classmethod
    def of_fit(cls, start: float, start_sigma: float, end: float, end_sigma: float) -> Reading:
        """Without the prior that held a fit near its start."""
        information = max(end_sigma**-2 - start_sigma**-2, LEAST_INFORMATION)
        return cls(end + (end - start) / start_sigma**2 / information, information**-0.5)

    def misfit(self) -> np.ndarray:
        return -2 * np.logaddexp(-self.squared_error(LOG_FOCALS) / 2, -self.ceiling / 2)

    def squared_error(self, log_focal: np.ndarray) -> np.ndarray:
        return ((log_focal - self.mean) / self.sigma) ** 2


def camera_misfit(model: CameraModel, height_found: bool, p: FocalLength) -> np.ndarray:
    """How unlike a real camera each focal length makes it: beyond a fisheye, or at an odd height.

    Looking along the road, the speed gives each point's depth, and the lens how far down it is.
    """
    zoom = np.exp(LOG_FOCALS) / model.focal
    excess = (model.distortion * zoom**2 - 1).clip(0) / p.excess_distortion
    height_m = model.height_m / np.hypot(zoom * np.cos(model.yaw), np.sin(model.yaw))
    odd = np.log(height_m / USUAL_HEIGHT_M) / p.height_ratio
    return excess**2 + height_found * _student(odd, p.tail)


def likeliest_distortion(fitted: float, sigma: float, p: FocalLength) -> float:
    """Most lenses keep lines straight, so that a distortion within its error is probably none.

    This matters, as a false one makes trunks look oval just as a wrong focal length does.
    """
    spread = np.hypot(sigma, p.straight_distortion)
    straight = (
        p.straight_share * np.exp(-((fitted / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
    )
    bent = (1 - p.straight_share) * ndtr(fitted / sigma)  # evenly, from none to a fisheye's
    return float(fitted * (1 - straight / (straight + bent + 1e-12) * (sigma / spread) ** 2))


def with_likeliest_lens(
    model: CameraModel, stated: Lens | None, misfit: np.ndarray, p: FocalLength
) -> CameraModel:
    """At the posterior's mean. A `stated` lens is about right, or another lens altogether."""
    unusual = LOG_FOCALS - LOG_FOCALS.clip(*np.log(USUAL_FOCALS))
    total = misfit + _student(unusual / p.unusual_ratio, p.tail)
    if stated:
        focal = CameraModel.nominal(Camera(model.facing, stated)).focal
        believed = misfit + Reading(np.log(focal), max(stated.sigma, p.least_ratio)).misfit()
        if believed.min() < total.min() + p.overruling_cost:
            total = believed
    posterior = softmax(-total / 2)
    mean = posterior @ LOG_FOCALS
    sigma = np.sqrt(posterior @ (LOG_FOCALS - mean) ** 2)
    return model.zoomed(np.exp(mean) / model.focal)._replace(focal_sigma=float(sigma))


def _student(sigmas: np.ndarray, tail: float) -> np.ndarray:
    return (tail + 1) * np.log1p(sigmas**2 / tail)
