"""One camera's pass: calibrate it, track its trunks, triangulate them and judge each track."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...cameras.model import CameraModel, CameraPath
from ...progress import Progress
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from .calibration import calibrate
from .fragments import join_fragments
from .parameters import Parameters
from .rays import Poses, Rays
from .tracker import track_boxes
from .tree_filter import CANDIDATE, NOTHING, judge
from .triangulation import triangulate

JOINING_ROUNDS = 2  # joined tracks are better placed, and may then prove to be one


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
    xy, heading = route.xy_at(everything.time), route.heading_at(everything.time)
    located = np.isfinite(xy).all(axis=1)
    seen, boxes = everything.of_frames(np.flatnonzero(located)), located[everything.frame]
    candidates, candidate_of_box = np.zeros(0, CANDIDATE), np.full(len(boxes), -1)
    range_m, range_sigma = np.full((2, len(boxes)), np.nan)

    if boxes.any() and len(seen.time) > 1:
        poses = Poses.along(route, seen.time, p.noise)
        rays = Rays.through(seen, poses, model, p.noise)
        track = track_boxes(rays, poses, p.tracking, progress.part(0, 0.4))
        model = calibrate(seen, poses, stream.camera, track, p)
        rays = Rays.through(seen, poses, model, p.noise)
        track = track_boxes(rays, poses, p.tracking, progress.part(0.5, 0.9))
        fit = triangulate(rays, track, p.noise)
        for _ in range(JOINING_ROUNDS):
            track = join_fragments(rays, track, fit, poses.distance, p.merging)
            fit = triangulate(rays, track, p.noise)

        candidates = judge(seen, poses, model, rays, track, fit, street_m, p.filtering)
        kept = np.flatnonzero(candidates["verdict"] != NOTHING)
        kept = kept[np.argsort(candidates["passed"][kept], kind="stable")]
        number = np.full(len(candidates), -1)
        number[kept] = np.arange(len(kept))
        candidates, candidate_of_box[boxes] = candidates[kept], number[track]
        range_m[boxes], range_sigma[boxes] = abs(fit.place[track] - rays.origin), fit.depth_m[track]
        range_m[candidate_of_box < 0] = range_sigma[candidate_of_box < 0] = np.nan

    pitch, roll = np.full(len(xy), model.pitch), np.full(len(xy), model.roll)
    path = CameraPath(model, xy, heading, pitch, roll)
    return StreamMap(candidates, candidate_of_box, path, range_m, range_sigma)
