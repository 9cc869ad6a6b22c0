"""Trajectories and cameras are settled before the slow search for trunks begins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..cameras.camera import Camera
from ..cameras.lenses import Lens
from ..compute.parallel import parallel_map
from ..errors import UserError
from ..progress import SILENT, Progress
from ..telemetry.fixes import Fixes
from ..telemetry.projection import LocalProjections
from ..telemetry.trajectory import Trajectory
from .capture import CameraStream, Capture
from .mapping.locating import check_spacing
from .sync.optical_flow import find_facing, measure_motion
from .sync.tracks import trajectory_of

PROBES = 16
LEAST_DRIVE_M = 3.0


def assemble_captures(
    placed: Sequence[tuple[CameraStream, Fixes]],
    projections: LocalProjections,
    facing: str = "auto",
    lens: Lens | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> list[Capture]:
    """The streams in which the camera moves. With no `lens`, each has the one that it names."""
    routed = [(stream, trajectory_of(fixes, projections)) for stream, fixes in placed]
    moving = [(stream, route) for stream, route in routed if _moves(stream, route, progress)]
    if not moving:
        raise UserError(
            "The camera does not move during the video, according to its GPS. Trees are placed by "
            "passing them: use a recording of a drive or a walk, with the track that belongs to it."
        )
    for stream, route in moving:
        check_spacing(route, stream.times)
    moments = [(stream.source, _along_the_way(stream, route)) for stream, route in moving]
    motions = list(parallel_map(measure_motion, moments, scheduler, progress))
    captures = []
    for (stream, route), motion in zip(moving, motions):
        looks = find_facing(motion, stream.name) if facing == "auto" else facing
        camera = Camera(looks, lens or stream.camera.lens)
        captures.append(Capture(route, (replace(stream, camera=camera),)))
        progress.info(f"{stream.name}: the camera faces {looks}.")
        _warn_of_losses(stream, route, progress)
    return captures


def _moves(stream: CameraStream, route: Trajectory, progress: Progress) -> bool:
    metres = np.ptp(route.distance_at(stream.times[[0, -1]]))
    if metres < LEAST_DRIVE_M:
        progress.warn(f"{stream.name} is left out: its GPS moves by only {metres:.1f} m.")
    return metres >= LEAST_DRIVE_M


def _along_the_way(stream: CameraStream, route: Trajectory) -> np.ndarray:
    """Times at even distances, which leaves out the stops."""
    distance = route.distance_at(stream.times)
    marks = distance[0] + np.ptp(distance) * (np.arange(PROBES) + 0.5) / PROBES
    return stream.times[np.searchsorted(distance, marks)]


def _warn_of_losses(stream: CameraStream, route: Trajectory, progress: Progress) -> None:
    lost_s = np.isnan(route.xy_at(stream.times)[:, 0]).mean() * stream.duration_s
    if lost_s > 1.5:
        progress.warn(
            f"{lost_s:.0f} s of the {stream.duration_s:.0f} s of {stream.name} have no GPS "
            "position, and are left unsurveyed."
        )
