"""Trunk boxes as rays over the ground, from the vehicle's pose in each frame.

In this package, places and directions on the ground are complex numbers: east + 1j * north.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...cameras.model import CameraModel
from ...telemetry.trajectory import Trajectory
from ..detections import Detections
from .parameters import Noise

LEAST_WEIGHT = 1e-3  # keeps a fit at a standstill solvable
LEAST_WIDTH_RAD = 1e-3
LOWEST_FOOT = 0.98  # of the picture's height: a box that ends lower is cut off


@dataclass(frozen=True)
class Poses:
    """The vehicle in each frame."""

    place: np.ndarray
    heading: np.ndarray
    distance: np.ndarray
    weight: np.ndarray  # how much new the frame shows: near 0 at a stop, 1 after a full stride
    heading_sigma: np.ndarray

    @classmethod
    def along(cls, route: Trajectory, time: np.ndarray, noise: Noise) -> Poses:
        distance = route.distance_at(time)
        turn = np.minimum(np.abs(route.heading_at(time + 1) - route.heading_at(time - 1)), 1)
        straight = noise.heading_rad + noise.heading_per_jitter * route.jitter_m
        return cls(
            place=route.xy_at(time) @ [1, 1j],
            heading=route.heading_at(time),
            distance=distance,
            weight=np.clip(np.gradient(distance) / noise.stride_m, LEAST_WEIGHT, 1),
            heading_sigma=straight + noise.heading_per_turn * (1 + route.jitter_m) * turn,
        )


@dataclass(frozen=True)
class Rays:
    """One for each box. `foot` and `top` are rises per metre of range; `width` is an angle."""

    frame: np.ndarray
    origin: np.ndarray
    bearing: np.ndarray
    box_sigma: np.ndarray  # of the bearing, from the box alone
    heading_sigma: np.ndarray  # of the bearing, from the vehicle's heading
    weight: np.ndarray  # of the bearing in a fit
    foot: np.ndarray
    top: np.ndarray
    width: np.ndarray
    inverse_range: np.ndarray  # at which the foot would meet level ground
    foot_weight: np.ndarray  # of that in a fit; 0 where the picture cuts the foot off

    @cached_property
    def cut_off(self) -> np.ndarray:
        """Whether the foot is below the picture."""
        return self.foot_weight == 0

    @classmethod
    def through(cls, seen: Detections, poses: Poses, model: CameraModel, noise: Noise) -> Rays:
        x0, y0, x1, y1 = seen.box.T
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        (left, right, _, _), (_, _, foot, top) = model.directions(
            np.array([x0, x1, x, x]), np.array([y, y, y1, y0])
        )
        frame, width = seen.frame, np.maximum(left - right, LEAST_WIDTH_RAD)
        box_sigma = np.hypot(noise.bearing_rad, noise.bearing_per_width * width)
        inverse_range = -foot / model.height_m
        foot_sigma = noise.foot_per_m + noise.foot_ratio * np.abs(inverse_range)
        cut_off = y1 >= LOWEST_FOOT * seen.size[1]
        return cls(
            frame=frame,
            origin=poses.place[frame],
            bearing=poses.heading[frame] + (left + right) / 2,
            box_sigma=box_sigma,
            heading_sigma=poses.heading_sigma[frame],
            weight=poses.weight[frame] / (box_sigma**2 + poses.heading_sigma[frame] ** 2),
            foot=foot,
            top=top,
            width=width,
            inverse_range=inverse_range,
            foot_weight=np.where(cut_off, 0, poses.weight[frame] / foot_sigma**2),
        )


def wrapped(angle: np.ndarray) -> np.ndarray:
    """The same angle, within half a turn of zero."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
