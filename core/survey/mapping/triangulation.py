"""Where a track's rays meet: robust triangulation by Gauss-Newton, in inverse depth.

The unknowns stay well behaved without parallax (Civera, Davison and Montiel 2008, "Inverse depth
parametrization for monocular SLAM"). Stray boxes are weighted down by Cauchy's function.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .parameters import Noise
from .rays import Rays

NEAREST_M, FARTHEST_M = 0.5, 200.0
PLAIN_STEPS, ROBUST_STEPS = 4, 4  # only near the answer can stray boxes be told
DAMPING = 1e-6, 1.0  # of the slope and of the inverse depth, so that one ray has an answer


@dataclass(frozen=True)
class Triangulation:
    """A row for each track."""

    place: np.ndarray
    sight: np.ndarray  # the direction in which it was seen from nearest
    depth_m: np.ndarray  # standard error along that direction
    across_m: np.ndarray  # and across it

    def error_m(self) -> np.ndarray:
        return np.hypot(self.depth_m, self.across_m)


def triangulate(rays: Rays, track: np.ndarray, noise: Noise) -> Triangulation:
    """A fit for each of the tracks 0, 1, ...; rays that do not converge meet far away."""
    # Each track is fitted in the axes of its widest box, whose camera is the nearest.
    widest = np.lexsort([rays.width, track])[np.cumsum(np.bincount(track)) - 1]
    direction = np.exp(1j * rays.bearing)
    anchor, sight = rays.origin[widest], direction[widest]
    camera, direction = (rays.origin - anchor[track]) / sight[track], direction / sight[track]

    slope, inverse_depth = np.zeros(len(anchor)), np.zeros(len(anchor))
    weight = prior_weight = rays.weight / (1 + (np.abs(camera) / noise.drift_m) ** 2)
    for step in range(PLAIN_STEPS + ROBUST_STEPS):
        towards = 1 + 1j * slope[track] - inverse_depth[track] * camera
        residual = np.angle(direction / towards)
        if step >= PLAIN_STEPS:
            weight = prior_weight / (1 + (residual / (noise.stray_sigmas * rays.box_sigma)) ** 2)
        by_slope, by_depth, by_foot = (1 / towards).real, (-camera / towards).imag, 1 / abs(towards)
        foot_residual = rays.inverse_range - inverse_depth[track] * by_foot
        foot_weight = rays.foot_weight / (
            1 + rays.foot_weight * (foot_residual / noise.stray_foot_sigmas) ** 2
        )

        # Each track's 2 × 2 normal equations, solved by elimination.
        slope_information = np.bincount(track, weight * by_slope**2) + DAMPING[0]
        coupling = np.bincount(track, weight * by_slope * by_depth) / slope_information
        information = np.bincount(track, weight * by_depth**2 + foot_weight * by_foot**2)
        information += DAMPING[1] - coupling**2 * slope_information
        slope_gradient = np.bincount(track, weight * by_slope * residual)
        gradient = np.bincount(
            track, weight * by_depth * residual + foot_weight * by_foot * foot_residual
        )
        change = (gradient - coupling * slope_gradient) / information
        change = np.clip(inverse_depth + change, 1 / FARTHEST_M, 1 / NEAREST_M) - inverse_depth
        slope += slope_gradient / slope_information - coupling * change
        inverse_depth += change

    # A longer track does not average away the errors that its frames share: speed and heading.
    depth = 1 / inverse_depth
    heading_sigma = np.bincount(track, rays.heading_sigma) / np.bincount(track)
    depth_ratio = np.hypot(depth / np.sqrt(information), np.hypot(noise.range_ratio, heading_sigma))
    across_rad = np.hypot(slope_information**-0.5, np.hypot(noise.across_rad, heading_sigma))
    place = anchor + (1 + 1j * slope) * depth * sight
    return Triangulation(place, sight, depth * depth_ratio, depth * across_rad)
