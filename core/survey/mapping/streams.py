"""One camera's pass: find its poses and its model, then its trunks, and judge each of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...cameras.camera import FACINGS
from ...cameras.model import CameraModel, CameraPath
from ...progress import Progress
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from ..detections import Detections
from .calibration import calibrate, calibrate_ground
from .fragments import join_fragments
from .multi_view import associate_views
from .odometry import FEWEST_INLIERS, fit_lens, fit_poses
from .orientation import mounting, travel_directions
from .parameters import Parameters
from .rays import Poses, Rays
from .tracker import track_boxes
from .tree_filter import CANDIDATE, NOTHING, judge
from .triangulation import Triangulation, triangulate

JOINING_ROUNDS = 2  # joined tracks are better placed, and may then prove to be one
TIED_SHARE = 0.3  # of the frames must have feature tracks, for those to calibrate the camera


@dataclass(frozen=True)
class StreamMap:
    candidates: np.ndarray  # of CANDIDATE, in the order passed
    candidate_of_box: np.ndarray  # or -1
    camera: CameraPath
    range_of_box: np.ndarray
    range_sigma_of_box: np.ndarray


def map_stream(
    route: Trajectory, stream: CameraStream, street_m: float, p: Parameters, progress: Progress
) -> StreamMap:
    everything = stream.detections
    model = CameraModel.nominal(stream.camera, everything.size)
    used = np.isfinite(route.xy_at(everything.time)).all(axis=1)
    if len(stream.features.repeats):
        used &= ~np.isin(everything.number, stream.features.repeats)
    seen, boxes = everything.of_frames(np.flatnonzero(used)), used[everything.frame]
    candidates, candidate_of_box = np.zeros(0, CANDIDATE), np.full(len(boxes), -1)
    range_m, range_sigma = np.full((2, len(boxes)), np.nan)
    if len(seen.time) < 2:
        path = _camera_path(model, route, everything.time)
        return StreamMap(candidates, candidate_of_box, path, range_m, range_sigma)

    poses = Poses.along(route, seen.time, p.noise)
    model, poses, adjusted = _from_features(stream, seen, model, poses, p, progress.part(0, 0.6))
    if boxes.any():
        track = _associate(Rays.through(seen, poses, model, p.noise), poses, model, p)
        progress(0.7)
        if adjusted:
            model = calibrate_ground(seen, poses, model, track, p)
        else:
            model = calibrate(seen, poses, model, stream.camera.lens is not None, track, p)
        progress(0.8)
        rays = Rays.through(seen, poses, model, p.noise)
        track, fit = _trunks(rays, poses, model, p)
        candidates = judge(seen, poses, model, rays, track, fit, street_m, p.filtering)
        kept = np.flatnonzero(candidates["verdict"] != NOTHING)
        kept = kept[np.argsort(candidates["passed"][kept], kind="stable")]
        number = np.full(len(candidates), -1)
        number[kept] = np.arange(len(kept))
        candidates, candidate_of_box[boxes] = candidates[kept], number[track]
        range_m[boxes], range_sigma[boxes] = abs(fit.place[track] - rays.origin), fit.depth_m[track]
        range_m[candidate_of_box < 0] = range_sigma[candidate_of_box < 0] = np.nan

        speed = np.interp(
            candidates["passed"], poses.distance, np.gradient(poses.distance, seen.time)
        )
        from_lens, from_clock = (
            model.focal_sigma * candidates["offset_m"],
            stream.clock_sigma_s * speed,
        )
        candidates["error_m"] = np.hypot(candidates["error_m"], np.hypot(from_lens, from_clock))
    path = _camera_path(model, route, everything.time, poses, used)
    return StreamMap(candidates, candidate_of_box, path, range_m, range_sigma)


def _from_features(
    stream: CameraStream,
    seen: Detections,
    model: CameraModel,
    poses: Poses,
    p: Parameters,
    progress: Progress,
) -> tuple[CameraModel, Poses, bool]:
    """The model and the poses as the feature tracks show them, and whether those were enough."""
    count, tracks = len(seen.time), stream.features
    yaw = np.full(count, np.nan)
    if len(tracks.sightings):
        tracks = tracks.of_frames(seen.number)
        if poses.far_apart or stream.camera.facing not in FACINGS:
            travel, tracks = travel_directions(tracks, model, count)
            yaw = -travel
    tied = np.bincount(tracks.sightings["frame"], minlength=count) >= FEWEST_INLIERS
    enough = tied[1:].mean() >= TIED_SHARE
    if stream.camera.facing not in FACINGS:
        if not enough and stream.compass is not None and np.isfinite(stream.compass).any():
            yaw = np.where(
                np.isnan(yaw), np.radians(90 - stream.compass[seen.number]) - poses.heading, yaw
            )
        if np.isfinite(yaw).any():
            usual, turns = mounting(yaw, poses.heading)
            model, poses = model._replace(yaw=usual), replace(poses, yaw=turns)
    if enough:
        model = fit_lens(tracks, poses, model, stream.camera.lens is not None, p)
        poses = fit_poses(tracks, poses, model, p, progress)
    return model, poses, enough


def _associate(rays: Rays, poses: Poses, model: CameraModel, p: Parameters) -> np.ndarray:
    if poses.far_apart:
        return associate_views(rays, p.multi_view)
    return track_boxes(rays, poses, p.tracking, last_first=model.facing != "rear")


def _trunks(
    rays: Rays, poses: Poses, model: CameraModel, p: Parameters
) -> tuple[np.ndarray, Triangulation]:
    track = _associate(rays, poses, model, p)
    fit = triangulate(rays, track, p.noise)
    for _ in range(JOINING_ROUNDS):
        track = join_fragments(rays, track, fit, poses.distance, p.merging)
        fit = triangulate(rays, track, p.noise)
    return track, fit


def _camera_path(
    model: CameraModel,
    route: Trajectory,
    time: np.ndarray,
    poses: Poses | None = None,
    used: np.ndarray | None = None,
) -> CameraPath:
    """A frame that was not used has the pose of the last that was, if it has a position."""
    xy, heading = route.xy_at(time), route.heading_at(time)
    if poses is None or used is None:
        return CameraPath(
            model, xy, heading, *np.full((2, len(time)), [[model.pitch], [model.roll]])
        )
    last = np.maximum(np.cumsum(used) - 1, 0)
    xy = np.where(np.isnan(xy), np.nan, np.c_[poses.place.real, poses.place.imag][last])
    heading = (poses.heading + poses.yaw)[last]
    return CameraPath(
        model, xy, heading, model.pitch + poses.pitch[last], model.roll + poses.roll[last]
    )
