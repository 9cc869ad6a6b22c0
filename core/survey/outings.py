"""Each recording's route and camera, settled before the slow search for trunks begins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..cameras.lenses import Lens
from ..compute.parallel import parallel_map
from ..errors import UserError
from ..progress import SILENT, Progress
from ..telemetry.fixes import Fixes
from ..telemetry.projection import LocalProjections
from ..telemetry.trajectory import Trajectory
from .mapping.locating import check_spacing
from .recordings import Recording
from .records import Camera
from .sync.optical_flow import find_facing, measure_motion
from .sync.tracks import route_of

PROBES = 16
LEAST_DRIVE_M = 3.0


class Outing(NamedTuple):
    recording: Recording
    route: Trajectory  # on the recording's clock
    camera: Camera


def plan_outings(
    placed: Sequence[tuple[Recording, Fixes]],
    projections: LocalProjections,
    facing: str = "auto",
    lens: Lens | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> list[Outing]:
    """The recordings in which the camera moves. With no `lens`, each has the one that it names."""
    routed = [(recording, route_of(fixes, projections)) for recording, fixes in placed]
    moving = [
        (recording, route) for recording, route in routed if _moves(recording, route, progress)
    ]
    if not moving:
        raise UserError(
            "The camera does not move during the video, according to its GPS. Trees are placed by "
            "passing them: use a recording of a drive or a walk, with the track that belongs to it."
        )
    for recording, route in moving:
        check_spacing(route, recording.times)
    moments = [(recording, _along_the_way(recording, route)) for recording, route in moving]
    motions = list(parallel_map(measure_motion, moments, scheduler, progress))
    outings = []
    for (recording, route), motion in zip(moving, motions):
        looks = find_facing(motion, recording.name) if facing == "auto" else facing
        outings.append(Outing(recording, route, Camera(looks, lens or recording.lens)))
        progress.info(f"{recording.name}: the camera faces {looks}.")
        _warn_of_losses(recording, route, progress)
    return outings


def _moves(recording: Recording, route: Trajectory, progress: Progress) -> bool:
    metres = np.ptp(route.distance_at(recording.times[[0, -1]]))
    if metres < LEAST_DRIVE_M:
        progress.warn(f"{recording.name} is left out: its GPS moves by only {metres:.1f} m.")
    return metres >= LEAST_DRIVE_M


def _along_the_way(recording: Recording, route: Trajectory) -> np.ndarray:
    """Times at even distances, which leaves out the stops."""
    distance = route.distance_at(recording.times)
    marks = distance[0] + np.ptp(distance) * (np.arange(PROBES) + 0.5) / PROBES
    return recording.times[np.searchsorted(distance, marks)]


def _warn_of_losses(recording: Recording, route: Trajectory, progress: Progress) -> None:
    for video in recording.videos:
        if video.cut_off:
            progress.warn(f"{video.path.name} is cut off after {video.duration_s:.1f} s.")
    lost_s = np.isnan(route.xy_at(recording.times)[:, 0]).mean() * recording.duration_s
    if lost_s > 1.5:
        progress.warn(
            f"{lost_s:.0f} s of the {recording.duration_s:.0f} s of {recording.name} have no GPS "
            "position, and are left unsurveyed."
        )
