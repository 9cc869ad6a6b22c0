"""Trunk boxes as rays over the ground, from the vehicle's pose in each frame.

In this package, places and directions on the ground are complex numbers: east + 1j * north.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...cameras.model import CameraModel
from ...detection.around import ABOVE_DEG, BELOW_DEG
from ...telemetry.trajectory import Trajectory
from ..detections import Detections
from .odometry.feature_tracks import far_apart
from .parameters import Noise

LEAST_WEIGHT = 1e-3  # keeps a fit at a standstill solvable
LEAST_WIDTH_RAD = 1e-3
LOWEST_FOOT = 0.98  # of the picture's height: a box that ends lower is cut off
HIGHEST_TOP = 0.02
# Shares of its height, a degree inside the band that is searched.
LOWEST_IN_PANORAMA, HIGHEST_IN_PANORAMA = (89 + BELOW_DEG) / 180, (91 - ABOVE_DEG) / 180


@dataclass(frozen=True)
class Poses:
    """The vehicle in each frame."""

    place: np.ndarray
    heading: np.ndarray
    distance: np.ndarray
    strides: np.ndarray  # how far the frame is from its neighbours
    turn: np.ndarray  # radians in the two seconds around it, up to 1
    heading_sigma: np.ndarray
    # How the camera is turned from its usual place on the mount.
    yaw: np.ndarray
    pitch: np.ndarray
    roll: np.ndarray
    adjusted: np.ndarray  # whether bundle adjustment ties the frame to its neighbours
    jitter_m: float  # of the GPS
    far_apart: bool  # see `far_apart`

    @cached_property
    def weight(self) -> np.ndarray:
        """How much new the frame shows: near 0 at a stop, 1 after a full stride."""
        return np.clip(self.strides, LEAST_WEIGHT, 1)

    @classmethod
    def along(cls, route: Trajectory, time: np.ndarray, noise: Noise) -> Poses:
        distance = route.distance_at(time)
        turn = np.minimum(np.abs(route.heading_at(time + 1) - route.heading_at(time - 1)), 1)
        straight = noise.heading_rad + noise.heading_per_jitter * route.jitter_m
        return cls(
            place=route.xy_at(time) @ [1, 1j],
            heading=route.heading_at(time),
            distance=distance,
            strides=np.gradient(distance) / noise.stride_m,
            turn=turn,
            heading_sigma=straight + noise.heading_per_turn * (1 + route.jitter_m) * turn,
            yaw=np.zeros(len(time)),
            pitch=np.zeros(len(time)),
            roll=np.zeros(len(time)),
            adjusted=np.zeros(len(time), bool),
            jitter_m=route.jitter_m,
            far_apart=far_apart(distance),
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
    top_cut_off: np.ndarray
    faintness: np.ndarray  # the logarithm of how far the box falls short of the threshold, or 0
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
        frame = seen.frame
        turned = model._replace(
            yaw=model.yaw + poses.yaw[frame],
            pitch=model.pitch + poses.pitch[frame],
            roll=model.roll + poses.roll[frame],
        )
        (left, right, _, _), (_, _, foot, top) = turned.directions(
            np.array([x0, x1, x, x]), np.array([y, y, y1, y0])
        )
        width = np.maximum(wrapped(left - right), LEAST_WIDTH_RAD)
        box_sigma = np.hypot(noise.bearing_rad, noise.bearing_per_width * width)
        inverse_range = -foot / model.height_m
        foot_sigma = np.where(poses.adjusted[frame], noise.adjusted_foot_per_m, noise.foot_per_m)
        foot_sigma += noise.foot_ratio * np.abs(inverse_range)
        cut_off = y1 >= (LOWEST_IN_PANORAMA if model.panoramic else LOWEST_FOOT) * seen.size[1]
        return cls(
            frame=frame,
            origin=poses.place[frame],
            bearing=poses.heading[frame] + left - width / 2,
            box_sigma=box_sigma,
            heading_sigma=poses.heading_sigma[frame],
            weight=poses.weight[frame] / (box_sigma**2 + poses.heading_sigma[frame] ** 2),
            foot=foot,
            top=top,
            width=width,
            top_cut_off=y0
            <= (HIGHEST_IN_PANORAMA if model.panoramic else HIGHEST_TOP) * seen.size[1],
            faintness=np.log(seen.threshold / seen.confidence).clip(0),
            inverse_range=inverse_range,
            foot_weight=np.where(cut_off, 0, poses.weight[frame] / foot_sigma**2),
        )


def wrapped(angle: np.ndarray) -> np.ndarray:
    """The same angle, within half a turn of zero."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
