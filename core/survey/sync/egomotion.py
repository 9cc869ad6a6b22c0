"""Ego-motion from optical flow: where the camera travels, how it turns, and how its speed varies.

Travel moves each corner along its epipolar line by an amount that depends on its depth, so the
flow across those lines shows the rotation alone (Bruss and Horn 1983). The direction of travel is
the one that leaves least of it unexplained. Axes are the camera's: ahead, left and up.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.optimize import minimize

from ...cameras.camera import Camera
from ...cameras.model import CameraModel
from .ground import ground_speed
from .optical_flow import Flow


@dataclass(frozen=True)
class EgomotionParameters:
    """Set by hand on simulated drives, and checked on real ones."""

    still: float = 0.01  # rad/s: a corner that flows more slowly stands still
    sway: float = 0.1  # rad/s: a slower one may owe its direction to shaking, and has less say
    noise_px: float = 0.2  # of a corner's shift
    noise_share: float = 0.04  # and this much of the shift, for the lens's unknown distortion
    usual_rotation: float = 0.3  # rad/s, the prior sigma
    probes_for_direction: int = 24
    near_epipole: float = 0.2  # the sine of the angle within which flow says nothing of speed
    cells: tuple[int, int] = (8, 8)
    least_scatter: float = 0.1  # of a cell's log flow about the speed
    least_error: float = 0.015  # of a log speed, however many corners lie on the ground
    height_sigma: float = 0.35  # of the logarithm of a camera's height: from a bumper to a lorry


EGOMOTION = EgomotionParameters()


@dataclass(frozen=True)
class Motion:
    """The camera's motion at each probe; NaN where the picture shows nothing."""

    time: np.ndarray
    speed: np.ndarray  # in camera heights a second, if the ground shows; 0 at a stop
    turning: np.ndarray  # rad/s to the left; its scale is as uncertain as the lens
    onward: np.ndarray  # 1 if all corners flow as they usually do, -1 if all flow the other way
    yaw: float = np.nan  # of the camera, in radians anticlockwise from the direction of travel
    followed: float = np.nan  # the usual share of corners that could be followed
    speed_error: np.ndarray | float = 1.0  # of its logarithm, relative to the other probes'
    unit_m: float = np.nan  # the m/s that a speed of 1 is, from the usual height,
    unit_sigma: float = np.nan  # and the standard error of its logarithm

    @property
    def may_be_mirrored(self) -> bool:
        """Many rear cameras record as a mirror shows."""
        return bool(np.cos(self.yaw) < -abs(np.sin(self.yaw)))

    def take(self, chosen: np.ndarray) -> Motion:
        series = {f.name: getattr(self, f.name) for f in fields(self)}
        return replace(self, **{name: v[chosen] for name, v in series.items() if np.ndim(v)})

    def slowed(self, rate: float) -> Motion:
        """The real motion, if the video plays `rate` times too fast."""
        return replace(
            self, time=self.time * rate, speed=self.speed / rate, turning=self.turning / rate
        )


@dataclass(frozen=True)
class _Corners:
    """Probes × corners, on the unit sphere."""

    ray: np.ndarray
    flow: np.ndarray  # rad/s
    weight: np.ndarray  # inverse variance; 0 for those missing, and for still ones such as a bonnet

    def take(self, probes: np.ndarray) -> _Corners:
        return _Corners(self.ray[probes], self.flow[probes], self.weight[probes])


def estimate_motion(flow: Flow, camera: Camera) -> Motion:
    """The motion of a camera that is fixed to its vehicle. Its facing need not be known."""
    seen = np.isfinite(flow.start[..., 0])
    model = CameraModel.nominal(camera, flow.size)
    corners = _on_the_sphere(flow, seen, model)
    known = seen.any(axis=1)
    moving = (corners.weight > 0).sum(axis=1) > seen.sum(axis=1) / 4
    followed = float(np.median(f)) if len(f := flow.followed[flow.followed >= 0]) else np.nan
    nothing = np.where(known, 0.0, np.nan)
    if moving.sum() < 3:
        return Motion(flow.time, nothing, nothing, nothing, followed=followed)

    sample = np.flatnonzero(moving)[:: 1 + moving.sum() // EGOMOTION.probes_for_direction]
    travel = _direction_of_travel(corners.take(sample))
    rotation, across = _rotation(corners, travel)
    along, sine = _translational_flow(corners, travel, rotation)
    # A side camera's turn is poorly known, and taking it out can set a still horizon moving.
    pace = np.minimum(np.hypot(along, across), np.linalg.norm(corners.flow, axis=-1))
    say = (corners.weight > 0) * np.minimum(pace / EGOMOTION.sway, 1)
    votes = say * np.sign(along) * (np.abs(along) > 2 * np.abs(across))
    onward = votes.sum(axis=1) / np.maximum(say.sum(axis=1), 1)
    if onward[moving].sum() < 0:
        travel, onward = -travel, -onward

    usable = seen & (sine > EGOMOTION.near_epipole)
    parallax = np.where(corners.weight > 0, np.abs(along), 0) / sine
    speed = _relative_speed(np.where(usable, parallax, np.nan), flow, moving)
    series = (np.where(moving, values, nothing) for values in (speed, rotation[:, 2], onward))
    speed, turning, onward = series
    motion = Motion(flow.time, speed, turning, onward, -np.arctan2(travel[1], travel[0]), followed)

    flowing = usable & (parallax > 0) & (speed > 0)[:, None]
    ground = ground_speed(corners.ray, np.where(flowing, parallax, np.nan), travel, speed)
    if ground is None:
        return motion
    # A stop shows as clearly as the ground usually does.
    error = np.where(speed > 0, ground.error, np.median(ground.error[speed > 0]))
    return replace(
        motion,
        speed=ground.speed,
        speed_error=np.hypot(error, EGOMOTION.least_error),
        unit_m=model.height_m,
        unit_sigma=np.hypot(EGOMOTION.height_sigma, model.focal_sigma),
    )


def _on_the_sphere(flow: Flow, seen: np.ndarray, model: CameraModel) -> _Corners:
    pixels = (np.moveaxis(np.nan_to_num(ends), -1, 0) for ends in (flow.start, flow.end))
    first, second = (_unit(model.rays(x, y)) for x, y in pixels)
    velocity = (second - first) / flow.seconds[:, None, None]
    speed = np.linalg.norm(velocity, axis=-1)
    noise = EGOMOTION.noise_px / model.focal_px / flow.seconds[:, None]
    variance = noise**2 + (EGOMOTION.noise_share * speed) ** 2
    flows = seen & (speed > EGOMOTION.still)
    return _Corners(_unit(first + second), velocity, np.where(flows, 1 / variance, 0))


def _direction_of_travel(corners: _Corners) -> np.ndarray:
    """A unit vector, or its opposite."""

    def vector(angles: np.ndarray) -> np.ndarray:
        return _unit(np.array([np.cos(angles[0]), np.sin(angles[0]), angles[1]]))

    def cost(angles: np.ndarray) -> float:
        rotation, across = _rotation(corners, vector(angles))
        turning = np.log1p((rotation**2).sum(axis=1) / (EGOMOTION.usual_rotation / 3) ** 2)
        return np.log1p(corners.weight * across**2).sum() + 5 * turning.sum()

    best = min(np.c_[np.radians(np.arange(0, 180, 15)), np.zeros(12)], key=cost)
    simplex = best + np.array([[0, 0], [0.15, 0], [0, 0.15]])
    options = {"initial_simplex": simplex, "xatol": 0.01, "fatol": np.inf}
    return vector(minimize(cost, best, method="Nelder-Mead", options=options).x)


def _rotation(corners: _Corners, travel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each probe's angular velocity by reweighted least squares, and each corner's residual."""
    normal = _unit(np.cross(travel, corners.ray))
    design, observed = np.cross(normal, corners.ray), (normal * corners.flow).sum(axis=-1)
    prior, weight = np.eye(3) / EGOMOTION.usual_rotation**2, corners.weight
    for _ in range(4):
        weighted = (design * weight[..., None]).swapaxes(1, 2)
        rotation = np.linalg.solve(weighted @ design + prior, weighted @ observed[..., None])
        residual = observed - (design @ rotation)[..., 0]
        weight = corners.weight / (1 + corners.weight * residual**2)  # Cauchy
    return rotation[..., 0], residual


def _translational_flow(
    corners: _Corners, travel: np.ndarray, rotation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each corner's flow away from the epipole, and the sine of its angle from there."""
    outward = (corners.ray @ travel)[..., None] * corners.ray - travel
    derotated = corners.flow + np.cross(rotation[:, None], corners.ray)
    sine = np.maximum(np.linalg.norm(outward, axis=-1), 1e-6)
    return (outward * derotated).sum(axis=-1) / sine, sine


def _relative_speed(parallax: np.ndarray, flow: Flow, moving: np.ndarray) -> np.ndarray:
    """Each probe's speed, from its corners' speed over depth, by a weighted median polish.

    A cell of the picture has its usual depth. Those that see the road keep it, and count most.
    """
    columns, rows = EGOMOTION.cells
    place = (np.nan_to_num(flow.start) / flow.size).clip(0, 0.999) * EGOMOTION.cells
    cell = place[..., 1].astype(int) * columns + place[..., 0].astype(int)
    slot = (cell + columns * rows * np.arange(len(cell))[:, None])[np.isfinite(parallax)]
    logs = np.log(parallax[np.isfinite(parallax)] + EGOMOTION.still)
    count, total = (np.bincount(slot, w, len(cell) * columns * rows) for w in (None, logs))
    table = (total / np.where(count, count, np.nan)).reshape(len(cell), -1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # cells and probes without corners
        often = np.isfinite(table[moving]).sum(axis=0) >= 3
        table = table[:, often & (np.nanmedian(table[moving], 0) > np.log(3 * EGOMOTION.still))]
        speed = np.nanmedian(table - np.nanmedian(table[moving], axis=0), axis=1)
        for _ in range(4):
            depth = np.nanmedian((table - speed[:, None])[moving], axis=0)
            residual = table - depth - speed[:, None]
            scatter = np.nanmean(np.abs(residual[moving]), axis=0) + EGOMOTION.least_scatter
            weight = scatter**-2 / (scatter**2 + residual**2)
            speed = speed + np.nansum(weight * residual, axis=1) / np.nansum(weight, axis=1)
    return np.exp(speed)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
