"""Which way each video's camera faces and which way round it is, from its pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...cameras.camera import FACINGS
from ...compute.parallel import parallel_map
from ...errors import UserError
from ...media.chapters import Adjusted
from ...progress import SILENT, Progress
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from ..visibility import is_upside_down
from .agreement import Agreement
from .egomotion import Motion, estimate_motion
from .optical_flow import probe_flow


def with_motion(
    streams: Sequence[CameraStream], scheduler: str | None = None, progress: Progress = SILENT
) -> list[CameraStream]:
    """Video streams with their motion, and the right way up."""
    flows = list(parallel_map(probe_flow, [s.source for s in streams], scheduler, progress))
    result = []
    for stream, flow in zip(streams, flows):
        if not stream.all_round and is_upside_down(flow.upright):
            progress.info(f"{stream.name} was filmed upside down, and is turned back.")
            upright = Adjusted(stream.source, stream.source.times, upside_down=True)
            stream, flow = replace(stream, source=upright), flow.turned()
        result.append(replace(stream, motion=estimate_motion(flow, stream.camera)))
    return result


def unmirrored(stream: CameraStream, route: Trajectory, progress: Progress) -> CameraStream:
    """With left and right as they really are."""
    motion = stream.motion
    if stream.all_round or motion is None or not motion.may_be_mirrored:
        return stream
    if not Agreement.between(motion, route).turns_the_other_way(stream.offset_s):
        return stream
    progress.info(f"{stream.name} was filmed mirrored, and is turned back.")
    source = Adjusted(stream.source, stream.source.times, mirrored=True)
    motion = replace(motion, turning=-motion.turning, yaw=-motion.yaw)
    return replace(stream, source=source, motion=motion)


def nearest_facing(yaw: float) -> str:
    """The name for a camera's yaw, in radians anticlockwise from ahead.

    >>> [nearest_facing(yaw) for yaw in (0.3, -1.2, -3.0)]
    ['forward', 'right', 'rear']
    """
    return max(FACINGS, key=lambda facing: np.cos(yaw - np.radians(FACINGS[facing])))


def find_facing(motion: Motion, name: str) -> str:
    """Where the camera looks, or a `UserError` that says why its pictures do not tell."""
    if np.isfinite(motion.yaw):
        return nearest_facing(motion.yaw)
    if np.isfinite(motion.speed).sum() >= 3:  # a parked vehicle's GPS wanders
        raise UserError(
            f"The picture of {name} does not move, although its GPS does. Trees are placed by "
            "passing them: use a recording of a drive or a walk."
        )
    raise UserError(
        f"The pictures of {name} do not show which way the camera faces: they are dark, covered "
        f"or blurred. Set the camera direction (CAMERA) to {', '.join(FACINGS)}."
    )
