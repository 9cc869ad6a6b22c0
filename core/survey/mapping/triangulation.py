"""Trunk boxes as rays over the ground, and the places where a trunk's rays meet.

Places and directions on the ground are complex numbers here: east + 1j * north.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...telemetry.trajectory import Trajectory
from ..records import Detections
from .camera import Mount

STRIDE_M = 1.5  # frames closer together than this repeat each other's errors
FARTHEST_M = 200.0
DRIFT_M = 20.0  # of driving, over which the route's shape is trusted half as much


@dataclass(frozen=True)
class Poses:
    """The vehicle in each frame."""

    place: np.ndarray
    heading: np.ndarray
    distance: np.ndarray
    weight: np.ndarray  # how much new the frame shows: near 0 at a stop, 1 after a full stride
    doubt: np.ndarray  # the heading's standard error, which grows in turns

    @classmethod
    def along(cls, route: Trajectory, time: np.ndarray) -> Poses:
        distance = route.distance_at(time)
        weight = np.clip(np.gradient(distance) / STRIDE_M, 1e-3, 1)
        turn = np.abs(route.heading_at(time + 1) - route.heading_at(time - 1))
        doubt = 0.015 + 0.01 * route.jitter_m + 0.1 * (1 + route.jitter_m) * np.minimum(turn, 1)
        return cls(route.xy_at(time) @ [1, 1j], route.heading_at(time), distance, weight, doubt)


@dataclass(frozen=True)
class Rays:
    """One for each box. `foot` and `top` are rises per metre of range; `width` is an angle."""

    frame: np.ndarray
    origin: np.ndarray
    bearing: np.ndarray
    noise: np.ndarray  # of the bearing, from the box alone
    doubt: np.ndarray  # of the bearing, from the vehicle's heading
    weight: np.ndarray  # of the bearing in a fit
    foot: np.ndarray
    top: np.ndarray
    width: np.ndarray
    nearness: np.ndarray  # one over the range at which the foot would meet level ground
    grounding: np.ndarray  # the weight of that in a fit; 0 where the picture cuts the foot off

    @cached_property
    def cut_off(self) -> np.ndarray:
        """Whether the foot is below the picture."""
        return self.grounding == 0

    @classmethod
    def through(cls, seen: Detections, poses: Poses, mount: Mount) -> Rays:
        x0, y0, x1, y1 = seen.box.T
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        (left, right, _, _), (_, _, foot, top) = mount.directions(
            np.array([x0, x1, x, x]), np.array([y, y, y1, y0]), seen.size
        )
        frame, width = seen.frame, np.maximum(left - right, 1e-3)
        place, noise, doubt = poses.place[frame], np.hypot(0.008, 0.15 * width), poses.doubt[frame]
        weight = poses.weight[frame] / (noise**2 + doubt**2)
        bearing = poses.heading[frame] + (left + right) / 2
        nearness = -foot / mount.height
        on_ground = y1 < 0.98 * seen.size[1]
        grounding = poses.weight[frame] * on_ground / (0.03 + 0.2 * np.abs(nearness)) ** 2
        return cls(
            frame, place, bearing, noise, doubt, weight, foot, top, width, nearness, grounding
        )


@dataclass(frozen=True)
class Meetings:
    """Where the rays of each track meet."""

    place: np.ndarray
    sight: np.ndarray  # the direction in which it was seen from nearest
    depth_m: np.ndarray  # standard error along that direction
    across_m: np.ndarray  # and across it

    def error_m(self) -> np.ndarray:
        return np.hypot(self.depth_m, self.across_m)


def triangulate(rays: Rays, track: np.ndarray) -> Meetings:
    """A robust fit for each of the tracks 0, 1, ...; rays that do not converge meet far away.

    The unknowns are a direction and an inverse distance, which stay well behaved without parallax.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(track, values)

    # The fit starts from the widest box: that camera is the nearest, so none lies in the way.
    widest = np.lexsort([rays.width, track])[np.cumsum(np.bincount(track)) - 1]
    direction = np.exp(1j * rays.bearing)
    anchor, sight = rays.origin[widest], direction[widest]
    camera, direction = (rays.origin - anchor[track]) / sight[track], direction / sight[track]

    slope, nearness = np.zeros(len(anchor)), np.zeros(len(anchor))
    weight = trust = rays.weight / (1 + (np.abs(camera) / DRIFT_M) ** 2)
    for iteration in range(8):
        towards = 1 + 1j * slope[track] - nearness[track] * camera
        miss = np.angle(direction / towards)
        if iteration > 3:  # near enough to tell the stray boxes
            weight = trust / (1 + (miss / (4 * rays.noise)) ** 2)
        by_foot = 1 / np.abs(towards)
        foot_miss = rays.nearness - nearness[track] * by_foot
        grounding = rays.grounding / (1 + 4 * rays.grounding * foot_miss**2)
        by_slope, by_nearness = (1 / towards).real, (-camera / towards).imag
        # A Gauss-Newton step: each track's 2 × 2 normal equations, solved by elimination.
        ss, sn = total(weight * by_slope**2) + 1e-6, total(weight * by_slope * by_nearness)
        nn = total(weight * by_nearness**2 + grounding * by_foot**2) + 1
        pull_s = total(weight * by_slope * miss)
        pull_n = total(weight * by_nearness * miss + grounding * by_foot * foot_miss)
        stiffness = nn - sn**2 / ss
        step = np.clip(
            (pull_n - pull_s * sn / ss) / stiffness, 1 / FARTHEST_M - nearness, 2 - nearness
        )
        slope, nearness = slope + (pull_s - sn * step) / ss, nearness + step

    # A longer track does not average away the errors that its frames share: speed and heading.
    reach, doubt = 1 / nearness, total(rays.doubt) / np.bincount(track)
    depth = reach * np.hypot(reach / np.sqrt(stiffness), np.hypot(0.05, doubt))
    across = reach * np.hypot(1 / np.sqrt(ss), np.hypot(0.03, doubt))
    return Meetings(anchor + (1 + 1j * slope) * reach * sight, sight, depth, across)
