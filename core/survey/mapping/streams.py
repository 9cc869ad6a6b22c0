"""One camera's pass: find its poses and its model, then its trunks, and judge each of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...cameras.model import CameraModel, CameraPath
from ...progress import Progress
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from .calibration import calibrate, calibrate_ground
from .focal_length import with_likeliest_lens
from .fragments import join_fragments
from .multi_view import PHOTOS, VIDEO, associate_views
from .odometry.estimate import estimate_camera
from .parameters import Parameters
from .rays import Poses, Rays
from .roundness import read_roundness
from .tracker import track_boxes
from .tree_filter import CANDIDATE, NOTHING, judge
from .triangulation import Triangulation, triangulate

JOINING_ROUNDS = 2  # joined tracks are better placed, and may then prove to be one
# Video is tracked if fewer of its frames are adjusted, as only the tracker allows for their sway;
# and at a walk, where many frames give little parallax.
WELL_POSED, WALKING_STRIDES = 0.7, 0.5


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
    path = _along(route, everything.time, CameraModel.nominal(stream.camera, everything.size))
    used = np.isfinite(path.xy).all(axis=1)
    if len(stream.features.repeats):
        used &= ~np.isin(everything.number, stream.features.repeats)
    seen, boxes = everything.of_frames(np.flatnonzero(used)), used[everything.frame]
    candidates, candidate_of_box = np.zeros(0, CANDIDATE), np.full(len(boxes), -1)
    range_m, range_sigma = np.full((2, len(boxes)), np.nan)
    if len(seen.time) < 2:
        return StreamMap(candidates, candidate_of_box, path, range_m, range_sigma)

    (model, misfit, road_seen), fit_poses = estimate_camera(
        stream, seen.number, Poses.along(route, seen.time, p.noise), p
    )
    poses = fit_poses(model, progress.part(0, 0.5))
    if boxes.any():
        track = _associate(Rays.through(seen, poses, model, p.noise), poses, model, p)
        if poses.adjusted.any():
            vague = model.focal_sigma > p.roundness.sure_ratio
            if vague and (reading := read_roundness(seen, poses, model, track, p)):
                focal, misfit = model.focal, misfit + reading.misfit()
                model = with_likeliest_lens(model, stream.camera.lens, misfit, p.focal_length)
                if abs(np.log(model.focal / focal)) > p.roundness.sure_ratio:
                    poses = fit_poses(model, progress.part(0.5, 0.8))
            model = calibrate_ground(seen, poses, model, road_seen, track, p)
        else:
            model = calibrate(seen, poses, model, stream.camera.lens, track, p)
        progress(0.85)
        rays = Rays.through(seen, poses, model, p.noise)
        track, fit = _trunks(rays, poses, model, p)
        filtering = p.photo_filtering if poses.far_apart else p.filtering
        candidates = judge(seen, poses, model, rays, track, fit, street_m, filtering)
        candidates, row_of_track = _in_order_passed(candidates)
        speed = np.gradient(poses.distance, seen.time)
        from_clock = stream.clock_sigma_s * np.interp(candidates["passed"], poses.distance, speed)
        from_lens = model.focal_sigma * candidates["offset_m"]
        candidates["error_m"] = np.hypot(candidates["error_m"], np.hypot(from_clock, from_lens))

        candidate_of_box[boxes] = row_of_track[track]
        range_m[boxes], range_sigma[boxes] = abs(fit.place[track] - rays.origin), fit.depth_m[track]
        range_m[candidate_of_box < 0] = range_sigma[candidate_of_box < 0] = np.nan
    path = _corrected(path, model, poses, used)
    return StreamMap(candidates, candidate_of_box, path, range_m, range_sigma)


def _associate(rays: Rays, poses: Poses, model: CameraModel, p: Parameters) -> np.ndarray:
    if poses.far_apart:
        return associate_views(rays, PHOTOS, p.multi_view)
    if poses.adjusted.mean() > WELL_POSED and np.median(poses.strides) > WALKING_STRIDES:
        return associate_views(rays, VIDEO, p.multi_view)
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


def _in_order_passed(candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tracks that are something, and each track's row among them, or -1."""
    kept = np.flatnonzero(candidates["verdict"] != NOTHING)
    kept = kept[np.argsort(candidates["passed"][kept], kind="stable")]
    row = np.full(len(candidates), -1)
    row[kept] = np.arange(len(kept))
    return candidates[kept], row


def _along(route: Trajectory, time: np.ndarray, model: CameraModel) -> CameraPath:
    level = np.zeros(len(time))
    return CameraPath(model, route.xy_at(time), route.heading_at(time), level, level)


def _corrected(path: CameraPath, model: CameraModel, poses: Poses, used: np.ndarray) -> CameraPath:
    """A frame that was not used has the pose of the last that was, if it has a position."""
    last = np.maximum(np.cumsum(used) - 1, 0)
    return CameraPath(
        model,
        xy=np.where(np.isnan(path.xy), np.nan, np.c_[poses.place.real, poses.place.imag][last]),
        heading=(poses.heading + poses.yaw)[last],
        pitch=model.pitch + poses.pitch[last],
        roll=model.roll + poses.roll[last],
    )
