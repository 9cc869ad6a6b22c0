"""Visual odometry: a stream's mount, lens and poses, from its feature tracks and its GPS.

A GPS gives a heading to a few degrees, and worse in a bend, which puts a trunk metres off. The
pictures give each turn far better, and with the GPS they show the focal length.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....cameras.camera import FACINGS
from ....cameras.model import CameraModel
from ....progress import Progress
from ...capture import CameraStream
from ..parameters import Parameters
from ..rays import Poses
from .orientation import compass_yaw, contradicted, mounting, travel_directions
from .windows import TIED_SHARE, LensFit, fit_lens, fit_poses, tied_frames

FEWEST_DIRECTIONS = 3  # frames whose pictures show the way of travel, to do without the compass


def estimate_camera(
    stream: CameraStream, frames: np.ndarray, poses: Poses, p: Parameters
) -> tuple[LensFit, Callable[[CameraModel, Progress], Poses]]:
    """The camera's model, and a function that fits the poses for that or a better one.

    `poses` are the GPS's for these `frames` of the source, and stand if features are few.
    """
    model = CameraModel.nominal(stream.camera, stream.detections.size)
    count, tracks, facing_known = len(poses.place), stream.features, stream.camera.facing in FACINGS
    travel = np.full(count, np.nan)
    if len(tracks.sightings):
        tracks = tracks.of_frames(frames)
        if poses.far_apart or stream.source.stills or not facing_known:
            travel, tracks = travel_directions(tracks, model, count)
            tracks = tracks.cut_at(contradicted(-travel, poses.heading)[tracks.sightings["frame"]])

    if not facing_known:
        if np.isfinite(travel).sum() >= min(FEWEST_DIRECTIONS, count):
            usual, turns = mounting(-travel, poses.heading)
            model, poses = model._replace(yaw=usual), replace(poses, yaw=turns)
        elif stream.compass is not None:
            model = model._replace(yaw=compass_yaw(stream.compass[frames], poses.heading))

    if tied_frames(tracks, count)[1:].mean() < TIED_SHARE:
        return LensFit(model), lambda *_: poses
    lens = fit_lens(tracks, poses, model, stream.camera.lens, p)
    return lens, lambda model, progress: fit_poses(tracks, poses, model, p, progress)
