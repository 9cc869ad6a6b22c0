"""Giving each stream its GPS fixes: its own, or its part of the user's tracks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from ...compute.parallel import parallel_map
from ...errors import UserError
from ...media.video import nearest
from ...progress import SILENT, Progress
from ...telemetry.fixes import Fixes, describe_span, merge_fixes
from ...telemetry.projection import LocalProjections, ground_distance
from ...telemetry.tracks.readers import read_track
from ...telemetry.trajectory import Trajectory, smooth_route
from ..capture import CameraStream
from .edits import check_real_time, check_uncut
from .optical_flow import Motion, measure_motion
from .time_offset import DRIFT_S, ZONES_S, coverage, find_start, mismatch

PROBES = (16, 400)  # the fewest and the most moments at which picture and track are compared
MARGIN_S = 60.0  # of track beyond a stream's ends, which steadies the route there
APART_M = 200.0
LONGEST_SEARCH_S = 48 * 3600  # of track, for a video without a time

Tracks = dict[Path, list[Fixes]]


def read_tracks(paths: Sequence[Path]) -> Tracks:
    return {path: read_track(path) for path in paths}


def trajectory_of(fixes: Fixes, projections: LocalProjections | None = None) -> Trajectory:
    """The smoothed route, on the sheet of the projections that is nearest to its middle."""
    xy = (projections or LocalProjections.around([fixes.middle])).to_metres(
        fixes.lonlat, fixes.middle
    )
    return smooth_route(fixes.time, xy, fixes.speed)


def with_fixes(
    streams: Sequence[CameraStream],
    tracks: Tracks,
    offset_s: float | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> list[tuple[CameraStream, Fixes]]:
    """Each stream with its fixes, on its own clock. Tracks come before a GoPro's own GPS."""
    if not tracks:
        return [(stream, _own_fixes(stream)) for stream in streams]
    # A GoPro's own GPS has already put its frames on real time.
    videos = [video for each in streams if not each.fixes for video in each.source.parts()]
    list(parallel_map(check_uncut, videos, scheduler, progress.part(0, 0.1)))
    motions: list[Motion | None] = [None] * len(streams)
    if offset_s is None:
        moments = [(stream.source, _probe_times(stream)) for stream in streams]
        motions = list(parallel_map(measure_motion, moments, scheduler, progress.part(0.1, 1)))
    elif len(streams) > 1 and (untimed := [r.name for r in streams if r.start is None]):
        raise UserError(
            f"{untimed[0]} does not say when it began, so one time offset cannot place both it and "
            "the other videos. Count it in a run of its own, or leave the offset empty."
        )
    placed = []
    for stream, motion in zip(streams, motions):
        try:
            track = _track_for(stream, tracks, offset_s or 0)
            fixes = _part_of(track, stream, motion, offset_s or 0, progress)
        except UserError as error:
            if not stream.fixes:
                raise
            progress.warn(f"{error} The camera's own GPS is used instead.")
            fixes = stream.fixes
        placed.append((stream, fixes))
    return placed


def _own_fixes(stream: CameraStream) -> Fixes:
    if stream.fixes:
        return stream.fixes
    start, when = stream.start, f"{stream.duration_s:.0f} s long"
    if start is not None:
        when = describe_span(start, start + stream.duration_s)
    raise UserError(
        f"{stream.name} ({when}) holds no GPS positions: the camera has no GPS or had no fix, "
        "or an editor removed them. Add the drive's GPX track (GPS), or use the original files."
    )


def _probe_times(stream: CameraStream) -> np.ndarray:
    count = np.clip(round(stream.duration_s), *PROBES)
    return np.linspace(0, stream.duration_s, count, endpoint=False)


def _track_for(stream: CameraStream, tracks: Tracks, offset_s: float) -> Fixes:
    """The fixes of about that day, from the files named like the stream's or else from all."""
    stems = {part.origin(0).path.stem.lower() for part in stream.source.parts()}
    named = [path for path in tracks if path.stem.lower() in stems]
    given = [(path, part) for path in named or tracks for part in tracks[path]]
    spans = np.array([part.time[[0, -1]] for _, part in given])
    if stream.start is None:
        if np.ptp(spans) > LONGEST_SEARCH_S:
            raise mismatch(stream, np.sort(spans, axis=None))
        return _as_one(given)
    day = stream.start + offset_s, stream.duration_s, ZONES_S.max() + DRIFT_S
    parts = [(path, near) for path, part in given if len(near := _around(part, *day)) > 1]
    if not parts:
        raise mismatch(stream, spans[np.abs(spans - day[0]).min(axis=1).argmin()], offset_s)
    return _as_one(parts)


def _as_one(parts: list[tuple[Path, Fixes]]) -> Fixes:
    for (one, a), (other, b) in combinations(parts, 2):
        if _in_two_places(a, b):
            raise UserError(
                f"Tracks in {one.name} and {other.name} are in different places at the same time "
                f"({describe_span(max(a.time[0], b.time[0]), min(a.time[-1], b.time[-1]))}). Give "
                "only this drive's track, or name each GPX file like its video."
            )
    # Two receivers disagree by metres, so the fuller track has its span to itself.
    kept: list[Fixes] = []
    for _, part in sorted(parts, key=lambda named_part: -len(named_part[1])):
        for fuller in kept:
            part = part.take(~part.during(fuller.time[0], fuller.time[-1]))
        kept += [part] if part else []
    return merge_fixes(kept)


def _in_two_places(a: Fixes, b: Fixes) -> bool:
    if min(a.time[-1], b.time[-1]) <= max(a.time[0], b.time[0]):
        return False
    closest = nearest(b.time, a.time)
    at_once = np.abs(b.time[closest] - a.time) < 5
    metres = ground_distance(a.lonlat[at_once], b.lonlat[closest[at_once]])
    return bool(at_once.any() and np.median(metres) > APART_M)


def _part_of(
    track: Fixes, stream: CameraStream, motion: Motion | None, offset_s: float, progress: Progress
) -> Fixes:
    """The fixes during the stream. Without its `motion`, the offset is taken as given."""
    if motion is None:
        start = offset_s + (track.time[0] if stream.start is None else stream.start)
    else:
        check_real_time(stream.source, motion, np.ptp(track.time))
        start = find_start(stream, trajectory_of(track), motion, track.middle[0], progress)
    part = _around(track, start, stream.duration_s, MARGIN_S)
    part = replace(part, time=part.time - start)
    if not (covered := _share_covered(part, stream)):
        raise mismatch(stream, track.time, offset_s)
    if stream.fixes and _in_two_places(stream.fixes, part):
        raise UserError(f"The GPS track is far from where {stream.name} was filmed.")
    if stream.fixes and covered < 0.9 * _share_covered(stream.fixes, stream):
        raise UserError(f"The GPS track covers only {covered:.0%} of {stream.name}.")
    return part


def _share_covered(fixes: Fixes, stream: CameraStream) -> float:
    return (
        coverage(trajectory_of(fixes), np.zeros(1), stream.duration_s)[0] if len(fixes) > 1 else 0
    )


def _around(track: Fixes, start: float, duration_s: float, margin_s: float) -> Fixes:
    return track.take(track.during(start - margin_s, start + duration_s + margin_s))
