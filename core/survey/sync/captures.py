"""From streams and their fixes to captures, before the slow search for trunks begins."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import UserError
from ...media.source import frame_s
from ...progress import SILENT, Progress
from ...telemetry.fixes import EPOCH, Fixes
from ...telemetry.projection import LocalProjections
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream, Capture
from .blind import reversals, turned_away
from .egomotion import Motion
from .facing import find_facing, unmirrored
from .tracks import apart_m, fullest_first, trajectory_of

LEAST_DRIVE_M = 3.0
TIME_LAPSE_S = 0.25  # between frames
ONE_VEHICLE_M = 8.0  # two receivers on it differ by less, at the median


def assemble_captures(
    streams: Sequence[CameraStream], projections: LocalProjections, progress: Progress = SILENT
) -> list[Capture]:
    """A capture for each vehicle's journey, earliest first. Every stream must have its fixes."""
    captures = [_capture(rig, projections, progress) for rig in _by_vehicle(streams)]
    moving = [capture for capture in captures if capture.streams]
    if not moving:
        raise UserError(
            "The camera does not move, according to its GPS. Trees are placed by passing them: "
            "use imagery of a drive or a walk, with the track that belongs to it."
        )
    return moving


def _by_vehicle(streams: Sequence[CameraStream]) -> list[list[CameraStream]]:
    """Groups of streams that were in one place at one time, each on its first stream's clock."""
    rigs: list[list[CameraStream]] = []
    running: list[list[CameraStream]] = []
    for stream in sorted(streams, key=lambda stream: stream.start or 0):
        start = stream.start or np.inf
        running = [rig for rig in running if max(map(_end, rig)) > start]
        for rig in running:
            later = replace(stream, offset_s=start - (rig[0].start or 0))
            if any(apart_m(_fixes(other), _fixes(later)) < ONE_VEHICLE_M for other in rig):
                rig.append(later)
                break
        else:
            rigs.append([stream])
            running.append(rigs[-1])
    return rigs


def _end(stream: CameraStream) -> float:
    return -np.inf if stream.start is None else stream.start + stream.duration_s


def _fixes(stream: CameraStream) -> Fixes:
    """On the trajectory's clock."""
    if stream.fixes is None:
        raise ValueError(f"{stream.name} has not been placed")
    return stream.fixes.later_by(stream.offset_s)


def _far_apart(stream: CameraStream) -> bool:
    return stream.source.stills or frame_s(stream.source) > TIME_LAPSE_S


def _motion(stream: CameraStream) -> Motion | None:
    """On the trajectory's clock. A panorama sees its road whichever way it is turned."""
    if stream.motion is None or stream.all_round or _far_apart(stream):
        return None
    return replace(stream.motion, time=stream.motion.time + stream.offset_s)


def _capture(rig: list[CameraStream], projections: LocalProjections, progress: Progress) -> Capture:
    fixes = fullest_first([_fixes(stream) for stream in rig])
    try:
        route = trajectory_of(fixes, projections)
    except UserError:  # too few fixes, as of a lone photo
        route = Trajectory(np.zeros(1), np.zeros((1, 2)), np.zeros(1), np.zeros(1))
    streams = [unmirrored(s, route, progress) for s in rig if _moves(s, route, progress)]
    streams = _with_facings(streams, progress)
    for stream in streams:
        _warn_of_gaps(stream, route, progress)
    motion = next(filter(None, map(_motion, streams)), None)
    backing = reversals(motion, route) if motion else np.zeros((0, 2))
    for start, end in backing:
        progress.info(f"{rig[0].name}: {end - start:.0f} s of reversing are passed over.")
    route = route.without(backing)
    streams = [_with_blind_spans(stream, route, progress) for stream in streams]
    return Capture(route, tuple(streams), _local_date(rig[0].start, fixes.middle[0]))


def _moves(stream: CameraStream, route: Trajectory, progress: Progress) -> bool:
    metres = np.ptp(route.distance_at(stream.times[[0, -1]]))
    if metres < LEAST_DRIVE_M:
        progress.warn(f"{stream.name} is left out: its GPS moves by only {metres:.1f} m.")
    return metres >= LEAST_DRIVE_M


def _with_facings(rig: list[CameraStream], progress: Progress) -> list[CameraStream]:
    """Without a camera that shows nothing, if the vehicle has others."""
    streams, errors = [], []
    for stream in rig:
        try:
            streams.append(_facing(stream, progress))
        except UserError as error:
            errors.append(error)
    for unusable in errors:
        if not streams:
            raise unusable
        progress.warn(f"{unusable} It is left out.")
    return streams


def _facing(stream: CameraStream, progress: Progress) -> CameraStream:
    """Photos and time-lapses stay "auto": their frames are too far apart for optical flow."""
    if stream.camera.facing != "auto" or stream.motion is None or _far_apart(stream):
        return stream
    facing = find_facing(stream.motion, stream.name)
    progress.info(f"{stream.name}: the camera faces {facing}.")
    return replace(stream, camera=replace(stream.camera, facing=facing))


def _warn_of_gaps(stream: CameraStream, route: Trajectory, progress: Progress) -> None:
    lost_s = np.isnan(route.xy_at(stream.times)[:, 0]).mean() * stream.duration_s
    if lost_s > 1.5:
        progress.warn(
            f"{lost_s:.0f} s of the {stream.duration_s:.0f} s of {stream.name} have no GPS "
            "position, and are left unsurveyed."
        )


def _with_blind_spans(stream: CameraStream, route: Trajectory, progress: Progress) -> CameraStream:
    if (motion := _motion(stream)) is None:
        return stream
    spans = turned_away(motion, route)
    if len(spans):
        metres = np.diff(route.distance_at(spans.clip(*stream.times[[0, -1]]))).sum()
        progress.warn(
            f"The camera of {stream.name} is turned away or blocked along {metres:.0f} m, which "
            "are left unsurveyed."
        )
    return replace(stream, blind=spans)


def _local_date(start: float | None, longitude: float) -> datetime.date | None:
    """By the sun, which is what the calendar there says in daylight."""
    if start is None:
        return None
    return (EPOCH + datetime.timedelta(seconds=start, hours=float(longitude) / 15)).date()
