"""Bundle adjustment of a whole stream, a window of frames at a time: the lens, then the poses."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....cameras.lenses import Lens
from ....cameras.model import CameraModel
from ....progress import Progress
from ..focal_length import (
    NO_MISFIT,
    Reading,
    camera_misfit,
    likeliest_distortion,
    with_likeliest_lens,
)
from ..parameters import Adjustment, Parameters
from ..rays import Poses
from .bundle import (
    DISTORTION,
    EAST,
    LOG_FOCAL,
    MOUNT_YAW,
    NORTH,
    PITCH,
    ROLL,
    UP,
    YAW,
    Bundle,
    Prior,
    adjust,
    shared_of,
    with_shared,
)
from .feature_tracks import FeatureTracks
from .orientation import FEWEST_INLIERS
from .road import height_above_road

WINDOW, MARGIN = 80, 10  # frames adjusted together, and more on either side that are not kept
LENS_WINDOWS = 3  # those that turn most
TIED_SHARE = 0.2  # of the frames must have matches that agree, for those to be believed
LEAST_MOVE_M = 0.3  # a shorter one has no direction
LONGEST_STEP_M = 30.0  # frames further apart are not tied by their GPS either
FIXED = 1e-5  # the sigma of what is not fitted


class LensFit(NamedTuple):
    model: CameraModel
    misfit: np.ndarray = NO_MISFIT  # of each focal length, for more clues to be added
    road_seen: bool = False  # whether the model's height was measured


def tied_frames(tracks: FeatureTracks, count: int) -> np.ndarray:
    """Which frames have enough points in common with those before."""
    return np.bincount(tracks.sightings["frame"], minlength=count) >= FEWEST_INLIERS


def fit_lens(
    tracks: FeatureTracks,
    poses: Poses,
    model: CameraModel,
    stated: Lens | None,
    parameters: Parameters,
) -> LensFit:
    """The lens and the mount."""
    p, c = parameters.adjustment, parameters.calibration
    windows = [np.arange(start, stop) for start, stop in _windows(len(poses.place))]
    tied = tied_frames(tracks, len(poses.place))
    turns = np.where(tied, np.abs(np.gradient(poses.heading)) + 1e-3, 0)
    windows.sort(key=lambda frames: -turns[frames].sum())
    frames = np.sort(np.concatenate(windows[:LENS_WINDOWS]))

    lens_sigmas = [p.leash_ratio, c.stated_distortion if stated else c.unknown_distortion]
    sigmas = [
        *([FIXED] * 2 if model.panoramic else lens_sigmas),
        c.yaw_rad,
        c.pitch_rad,
        c.roll_rad,
    ]
    prior = _prior(poses, frames, model, np.array(sigmas), parameters)
    bundle = adjust(tracks.of_frames(frames), model, prior, p, fit_lens=not model.panoramic)
    if not _supported(bundle):
        return LensFit(model)
    fitted = with_shared(model, bundle.shared)
    if model.panoramic:
        return LensFit(fitted._replace(focal=model.focal, distortion=model.distortion))

    height_m, usual = height_above_road(bundle), parameters.focal_length
    distortion = likeliest_distortion(fitted.distortion, bundle.shared_sigma[DISTORTION], usual)
    measured = fitted._replace(distortion=distortion, height_m=height_m or model.height_m)
    misfit = camera_misfit(measured, height_m is not None, usual)
    misfit += _read_turns(bundle, prior, p).misfit()
    found = with_likeliest_lens(measured, stated, misfit, usual)
    if height_m is None:
        return LensFit(found._replace(height_m=model.height_m), misfit)
    return LensFit(found, misfit, road_seen=True)


def _read_turns(bundle: Bundle, prior: Prior, p: Adjustment) -> Reading:
    """The focal length that the camera's turns show, be they only its shaking.

    The tracks' drift pushes it all the way, and the further the less the turns hold against it.
    """
    found = bundle.shared[LOG_FOCAL], bundle.shared_sigma[LOG_FOCAL]
    mean, sigma, _ = Reading.of_fit(prior.shared[LOG_FOCAL], p.leash_ratio, *found)
    give = len(bundle.poses) * sigma**2
    errors = [p.overconfidence * sigma, p.push_sigma * give, p.least_focal_ratio]
    pushed = p.push * give * np.cos(bundle.shared[MOUNT_YAW])
    return Reading(mean - pushed, float(np.linalg.norm(errors)))


def fit_poses(
    tracks: FeatureTracks,
    poses: Poses,
    model: CameraModel,
    parameters: Parameters,
    progress: Progress,
) -> Poses:
    """The poses as the pictures correct them. Pitch and roll are measured from the road's slope."""
    count, p = len(poses.place), parameters.adjustment
    prior = _prior(poses, np.arange(count), model, np.full(5, FIXED), parameters)
    fitted, tied = prior.poses(), np.zeros(count, bool)
    for start, stop in progress.each(_windows(count)):
        frames = np.arange(max(start - MARGIN, 0), min(stop + MARGIN, count))
        prior = _prior(poses, frames, model, np.full(5, FIXED), parameters)
        bundle = adjust(tracks.of_frames(frames), model, prior, p, fit_lens=False)
        if _supported(bundle):
            kept = (frames >= start) & (frames < stop)
            fitted[start:stop] = _on_level_road(bundle, poses.heading[frames], p.road_m)[kept]
            tied[start:stop] = bundle.inliers[kept] >= FEWEST_INLIERS

    place = fitted[:, EAST] + 1j * fitted[:, NORTH]
    steps = np.where(tied[1:], np.abs(np.diff(place)), np.diff(poses.distance))
    distance = poses.distance[0] + np.cumsum(np.r_[0, steps])
    sure = np.r_[tied[1], tied[1:]] & np.r_[tied[1:], tied[-1]]
    move = np.gradient(place)
    swerve = np.angle(move * np.exp(-1j * poses.heading))
    heading = poses.heading + np.where(sure & (np.abs(move) > LEAST_MOVE_M), swerve, 0)
    return replace(
        poses,
        place=place,
        heading=heading,
        distance=distance,
        strides=np.gradient(distance) / parameters.noise.stride_m,
        heading_sigma=np.where(sure, p.heading_rad, poses.heading_sigma),
        adjusted=sure,
        yaw=fitted[:, YAW] - heading - model.yaw,
        pitch=fitted[:, PITCH] - model.pitch,
        roll=fitted[:, ROLL] - model.roll,
    )


def _supported(bundle: Bundle) -> bool:
    return bool(np.mean(bundle.inliers[1:] >= FEWEST_INLIERS) >= TIED_SHARE)


def _windows(count: int) -> list[tuple[int, int]]:
    edges = np.linspace(0, count, max(round(count / WINDOW), 1) + 1).astype(int).tolist()
    return list(zip(edges, edges[1:]))


def _prior(
    poses: Poses, frames: np.ndarray, model: CameraModel, sigmas: np.ndarray, parameters: Parameters
) -> Prior:
    """The GPS's error is a random walk over a short way, and bounded over a long one."""
    p, place = parameters.adjustment, poses.place[frames]
    steps = np.abs(np.diff(place, prepend=2 * place[0] - place[1])).clip(p.least_step_m)
    walk = (p.step_m + p.step_per_jitter * poses.jitter_m) * np.sqrt(steps)
    step_sigma = walk * (1 + p.step_per_turn * poses.turn[frames])
    wobble = np.full(len(frames), p.swing_rad if poses.far_apart else p.wobble_rad)
    return Prior(
        place=place,
        heading=(poses.heading + poses.yaw)[frames],
        step_sigma=np.where(steps > LONGEST_STEP_M, steps, step_sigma),
        place_sigma=walk * p.tether_m / steps.clip(max=p.tether_m),
        angle_sigma=np.c_[wobble + 2 * poses.heading_sigma[frames], wobble, wobble],
        shared=shared_of(model),
        shared_sigma=sigmas,
    )


def _on_level_road(bundle: Bundle, heading: np.ndarray, road_m: float) -> np.ndarray:
    """The poses, tilted as if the road within `road_m` of each were level."""
    poses = bundle.poses.copy()
    along = np.cumsum(np.r_[0, np.hypot(*np.diff(poses[:, [EAST, NORTH]], axis=0).T)])
    behind, ahead = (np.interp(along + way * road_m, along, poses[:, UP]) for way in (-1, 1))
    run = (along + road_m).clip(max=along[-1]) - (along - road_m).clip(0)
    slope, yaw = (ahead - behind) / run.clip(road_m), poses[:, YAW] - heading
    poses[:, PITCH] -= slope * np.cos(yaw)
    poses[:, ROLL] += slope * np.sin(yaw)
    return poses
