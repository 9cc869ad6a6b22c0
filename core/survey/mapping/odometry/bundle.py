"""Bundle adjustment: the poses and the lens that best explain some frames' feature tracks.

Gauss-Newton with Cauchy's loss; each point is an inverse depth along its first ray, and is
eliminated by the Schur complement (Triggs et al. 2000, "Bundle adjustment: a modern synthesis").
The GPS enters as a prior, which gives the scale and the north, and stands in where tracks fail.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.transform import Rotation

from ....cameras.model import CameraModel
from ..parameters import Adjustment
from .feature_tracks import FeatureTracks

# The unknowns: six for each frame, and then five that all frames share.
EAST, NORTH, UP, YAW, PITCH, ROLL = range(6)
POSITION, ANGLES = slice(EAST, YAW), slice(YAW, None)
LOG_FOCAL, DISTORTION, MOUNT_YAW, MOUNT_PITCH, MOUNT_ROLL = range(5)
LENS, MOUNT = slice(LOG_FOCAL, MOUNT_YAW), slice(MOUNT_YAW, None)
DISTORTIONS = -0.1, 1.3
USUAL_INVERSE_DEPTH, INVERSE_DEPTH_SIGMA = 0.03, 0.2  # 1/m
PLACED_RATIO = 0.1  # the greatest error in the depth of a point that is well placed
NUDGE = 1e-4  # of the lens, for its numerical derivatives


@dataclass(frozen=True)
class Prior:
    """What is known of some frames without their feature tracks."""

    place: np.ndarray
    heading: np.ndarray  # to which the mount's yaw is added
    step_sigma: np.ndarray  # of each move from the frame before, in metres
    place_sigma: np.ndarray
    angle_sigma: np.ndarray  # rows: how far the yaw, pitch and roll stray from the mount's
    shared: np.ndarray
    shared_sigma: np.ndarray

    def poses(self) -> np.ndarray:
        poses = np.zeros((len(self.place), 6))
        poses[:, EAST], poses[:, NORTH] = self.place.real, self.place.imag
        poses[:, ANGLES] = self.shared[MOUNT]
        poses[:, YAW] += self.heading
        return poses


@dataclass(frozen=True)
class Bundle:
    poses: np.ndarray  # a row for each frame
    shared: np.ndarray
    shared_sigma: np.ndarray
    inliers: np.ndarray  # for each frame, the points that tie it to the one before
    points: np.ndarray  # rows of east, north and up, of those that are well placed


def shared_of(model: CameraModel) -> np.ndarray:
    return np.array([np.log(model.focal), model.distortion, model.yaw, model.pitch, model.roll])


def with_shared(model: CameraModel, shared: np.ndarray) -> CameraModel:
    log_focal, distortion, yaw, pitch, roll = shared.tolist()
    focal = float(np.exp(log_focal))
    return model._replace(focal=focal, distortion=distortion, yaw=yaw, pitch=pitch, roll=roll)


def adjust(
    tracks: FeatureTracks, model: CameraModel, prior: Prior, p: Adjustment, fit_lens: bool
) -> Bundle:
    """Start from the prior. The loss narrows step by step, until it can tell the outliers."""
    seen, count = tracks.sightings, len(prior.place)
    unknowns = np.r_[prior.poses().ravel(), prior.shared]
    poses, shared = unknowns[: 6 * count].reshape(-1, 6), unknowns[6 * count :]  # views
    design, target, sigma, robust = _prior_equations(prior, p)
    inverse_depth = np.full(seen["point"].max(initial=0) + 1, USUAL_INVERSE_DEPTH)
    sights = _Sights.through(tracks, model)

    scales = p.scales_px + (p.lens_steps * p.scales_px[-1:] if fit_lens else ())
    for step, scale in enumerate(scales):
        free_lens = fit_lens and step >= p.steps_before_lens
        sights = _Sights.through(tracks, with_shared(model, shared)) if free_lens else sights
        residual, by_depth, by_poses = _linearised(seen, sights, poses, inverse_depth)
        by_lens = np.zeros((len(seen), 2, 2))
        for index in (LOG_FOCAL, DISTORTION) if free_lens else ():
            nudged = _Sights.through(tracks, with_shared(model, shared + NUDGE * np.eye(5)[index]))
            moved = _projected(seen, nudged, poses, inverse_depth)[0]
            by_lens[..., index] = (moved - residual) / NUDGE
        squared = (residual**2).sum(axis=1)
        weight = 1 / (1 + squared / scale**2) / max(p.sigma_px, scale / 2) ** 2
        damping = INVERSE_DEPTH_SIGMA**-2
        if step >= len(p.scales_px):
            # A corner that slips pushes the focal length one way, even where it still fits.
            worst = np.zeros(len(inverse_depth))
            np.maximum.at(worst, seen["point"], squared)
            weight /= 1 + (worst[seen["point"]] / p.slip_px**2) ** 2
            damping *= p.lens_damping  # which would pass for knowledge of the scene's depth
        root = np.sqrt(weight)[:, None]
        cameras = _camera_jacobian(seen, np.dstack([by_poses, by_lens]) * root[..., None], count)
        points = sparse.csr_array(
            ((by_depth * root).ravel(), np.repeat(seen["point"], 2), np.arange(residual.size + 1)),
            shape=(residual.size, len(inverse_depth)),
        )
        residual = (residual * root).ravel()

        misfit = design @ unknowns - target
        prior_weight = 1 / (sigma**2 + np.where(robust, misfit**2 / p.prior_tail, 0))
        stiffness = (points * points).sum(axis=0) + damping
        point_gradient = points.T @ residual
        coupling = cameras.T @ points
        eliminated = coupling * (1 / stiffness)
        normal = cameras.T @ cameras - eliminated @ coupling.T + (design.T * prior_weight) @ design
        gradient = cameras.T @ residual - eliminated @ point_gradient
        factor = cho_factor(normal.toarray(), check_finite=False)
        change = -cho_solve(factor, gradient + design.T @ (prior_weight * misfit))
        unknowns += change
        shared[DISTORTION] = np.clip(shared[DISTORTION], *DISTORTIONS)
        inverse_depth -= (point_gradient + coupling.T @ change) / stiffness
        inverse_depth = inverse_depth.clip(0, p.greatest_inverse_depth)

    variance = np.diag(cho_solve(factor, np.eye(len(unknowns))[:, 6 * count :])[6 * count :])
    inliers = np.bincount(seen["frame"][squared < (2 * p.scales_px[-1]) ** 2], minlength=count)
    point, row = np.unique(seen["point"], return_index=True)
    row = row[(inverse_depth * np.sqrt(stiffness) * PLACED_RATIO > 1)[point]]
    first = poses[seen["first_frame"][row]]
    sight = np.einsum(
        "nij,nj->ni", rotations(poses[:, ANGLES])[seen["first_frame"][row]], sights.first[row]
    )
    points = first[:, POSITION] + sight / inverse_depth[seen["point"][row], None]
    return Bundle(poses, shared, np.sqrt(variance), inliers, points)


@dataclass(frozen=True)
class _Sights:
    """The tracks through a lens, in the cameras' own axes."""

    first: np.ndarray  # unit rays
    ray: np.ndarray
    to_pixels: np.ndarray  # 2 × 3: from another unit ray, to how far it lies from `ray`

    @classmethod
    def through(cls, tracks: FeatureTracks, model: CameraModel) -> _Sights:
        def unit(xy: np.ndarray) -> np.ndarray:
            rays = model.rays(xy[:, 0], xy[:, 1])
            return rays / np.sqrt(_dot(rays, rays))[:, None]

        seen = tracks.sightings
        xy = seen["xy"].astype(float)
        ray, right, below = (unit(xy + tracks.pixel * np.array(step)) for step in _NEIGHBOURS)
        # The dual basis of a pixel's step across and its step down.
        across, down = np.cross(below - ray, ray), np.cross(ray, right - ray)
        to_pixels = np.stack([across, down], axis=1) / _dot(across, right - ray)[:, None, None]
        return cls(unit(seen["first_xy"].astype(float)), ray, to_pixels)


_NEIGHBOURS = (0, 0), (1, 0), (0, 1)


def _projected(
    seen: np.ndarray, sights: _Sights, poses: np.ndarray, inverse_depth: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The reprojection errors; and in the world's axes, what `_linearised` needs."""
    turn = rotations(poses[:, ANGLES])
    first = np.einsum("nij,nj->ni", turn[seen["first_frame"]], sights.first)
    baseline = poses[seen["first_frame"], POSITION] - poses[seen["frame"], POSITION]
    towards = first + inverse_depth[seen["point"], None] * baseline
    length = np.sqrt(_dot(towards, towards)).clip(0.05)
    to_pixels = sights.to_pixels @ turn[seen["frame"]].swapaxes(1, 2) / length[:, None, None]
    return _dot(to_pixels, towards[:, None]), to_pixels, first, baseline, towards


def _linearised(
    seen: np.ndarray, sights: _Sights, poses: np.ndarray, inverse_depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The reprojection errors, and their derivatives by the inverse depth and by both poses."""
    residual, to_pixels, first, baseline, towards = _projected(seen, sights, poses, inverse_depth)
    yaw, zero = poses[:, YAW], np.zeros(len(poses))
    up, right = np.c_[zero, zero, zero + 1], np.c_[np.sin(yaw), -np.cos(yaw), zero]
    axes = np.stack([up, right, rotations(poses[:, ANGLES])[:, :, 0]], axis=2)
    by_position = inverse_depth[seen["point"], None, None] * to_pixels
    by_first_angles = np.cross(first[:, None], to_pixels) @ axes[seen["first_frame"]]
    by_angles = np.cross(to_pixels, towards[:, None]) @ axes[seen["frame"]]
    by_poses = np.dstack([by_position, by_first_angles, -by_position, by_angles])
    return residual, _dot(to_pixels, baseline[:, None]), by_poses


def _camera_jacobian(seen: np.ndarray, values: np.ndarray, count: int) -> sparse.csr_array:
    """From each observation's derivatives by its first pose, its own pose and the lens."""
    first, own = (
        6 * frame[:, None] + np.arange(6) for frame in (seen["first_frame"], seen["frame"])
    )
    lens = np.broadcast_to(6 * count + np.arange(2), (len(seen), 2))
    columns = np.repeat(np.hstack([first, own, lens]), 2, axis=0)
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_array(
        (values.ravel(), columns.ravel(), starts), (len(columns), 6 * count + 5)
    )


def _prior_equations(prior: Prior, p: Adjustment) -> tuple[np.ndarray, ...]:
    """The prior as linear equations: their matrix, targets and sigmas, and which may be broken."""
    count = len(prior.place)
    unknown = sparse.eye_array(6 * count + 5, format="csr")
    east, north, up, yaw, pitch, roll = (unknown[axis : 6 * count : 6] for axis in range(6))
    mount = [unknown[np.full(count, 6 * count + index)] for index in range(MOUNT_YAW, 5)]
    move, level = np.diff(prior.place), np.zeros(count)
    climb_sigma = p.slope * np.abs(move) + p.bounce_m
    equations = [
        (east, prior.place.real, prior.place_sigma, False),
        (north, prior.place.imag, prior.place_sigma, False),
        (up, level, level + p.hill_m, False),
        (east[1:] - east[:-1], move.real, prior.step_sigma[1:], True),
        (north[1:] - north[:-1], move.imag, prior.step_sigma[1:], True),
        (up[1:] - up[:-1], level[1:], climb_sigma, False),
        (yaw - mount[0], prior.heading, prior.angle_sigma[:, 0], True),
        (pitch - mount[1], level, prior.angle_sigma[:, 1], False),
        (roll - mount[2], level, prior.angle_sigma[:, 2], False),
        (unknown[6 * count :], prior.shared, prior.shared_sigma, False),
    ]
    rows, targets, sigmas, breakable = zip(*equations)
    robust = np.repeat(breakable, [len(target) for target in targets])
    return sparse.vstack(rows, "csr"), np.concatenate(targets), np.concatenate(sigmas), robust


def rotations(angles: np.ndarray) -> np.ndarray:
    """For rows of yaw, pitch and roll, matrices whose columns are a camera's ahead, left and up."""
    return Rotation.from_euler("ZYX", angles * [1, -1, 1]).as_matrix()


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", a, b)
