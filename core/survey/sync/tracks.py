"""Giving each recording its GPS fixes: its own, or its part of the user's tracks."""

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
from ...telemetry.gpx import read_gpx
from ...telemetry.projection import LocalProjections, ground_distance
from ...telemetry.trajectory import Trajectory, smooth_route
from ..recordings import Recording
from .edits import check_real_time, check_uncut
from .optical_flow import Motion, measure_motion
from .time_offset import DRIFT_S, ZONES_S, coverage, find_start, mismatch

PROBES = (16, 400)  # the fewest and the most moments at which picture and track are compared
MARGIN_S = 60.0  # of track beyond a recording's ends, which steadies the route there
APART_M = 200.0
LONGEST_SEARCH_S = 48 * 3600  # of track, for a video without a time

Tracks = dict[Path, list[Fixes]]


def read_tracks(paths: Sequence[Path]) -> Tracks:
    return {path: read_gpx(path) for path in paths}


def route_of(fixes: Fixes, projections: LocalProjections | None = None) -> Trajectory:
    """The smoothed route, on the sheet of the projections that is nearest to its middle."""
    xy = (projections or LocalProjections.around([fixes.middle])).to_metres(
        fixes.lonlat, fixes.middle
    )
    return smooth_route(fixes.time, xy, fixes.speed)


def with_fixes(
    recordings: Sequence[Recording],
    tracks: Tracks,
    offset_s: float | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> list[tuple[Recording, Fixes]]:
    """Each recording with its fixes, on its own clock. Tracks come before a GoPro's own GPS."""
    if not tracks:
        return [(recording, _own_fixes(recording)) for recording in recordings]
    # A GoPro's own GPS has already put its frames on real time.
    videos = [video for each in recordings if not each.fixes for video in each.videos]
    list(parallel_map(check_uncut, videos, scheduler, progress.part(0, 0.1)))
    motions: list[Motion | None] = [None] * len(recordings)
    if offset_s is None:
        moments = [(recording, _probe_times(recording)) for recording in recordings]
        motions = list(parallel_map(measure_motion, moments, scheduler, progress.part(0.1, 1)))
    elif len(recordings) > 1 and (untimed := [r.name for r in recordings if r.start is None]):
        raise UserError(
            f"{untimed[0]} does not say when it began, so one time offset cannot place both it and "
            "the other videos. Count it in a run of its own, or leave the offset empty."
        )
    placed = []
    for recording, motion in zip(recordings, motions):
        try:
            track = _track_for(recording, tracks, offset_s or 0)
            fixes = _part_of(track, recording, motion, offset_s or 0, progress)
        except UserError as error:
            if not recording.fixes:
                raise
            progress.warn(f"{error} The camera's own GPS is used instead.")
            fixes = recording.fixes
        placed.append((recording, fixes))
    return placed


def _own_fixes(recording: Recording) -> Fixes:
    if recording.fixes:
        return recording.fixes
    start, when = recording.start, f"{recording.duration_s:.0f} s long"
    if start is not None:
        when = describe_span(start, start + recording.duration_s)
    raise UserError(
        f"{recording.name} ({when}) holds no GPS positions: the camera has no GPS or had no fix, "
        "or an editor removed them. Add the drive's GPX track (GPS), or use the original files."
    )


def _probe_times(recording: Recording) -> np.ndarray:
    count = np.clip(round(recording.duration_s), *PROBES)
    return np.linspace(0, recording.duration_s, count, endpoint=False)


def _track_for(recording: Recording, tracks: Tracks, offset_s: float) -> Fixes:
    """The fixes of about that day, from the files named like the recording's or else from all."""
    stems = {video.path.stem.lower() for video in recording.videos}
    named = [path for path in tracks if path.stem.lower() in stems]
    given = [(path, part) for path in named or tracks for part in tracks[path]]
    spans = np.array([part.time[[0, -1]] for _, part in given])
    if recording.start is None:
        if np.ptp(spans) > LONGEST_SEARCH_S:
            raise mismatch(recording, np.sort(spans, axis=None))
        return _as_one(given)
    day = recording.start + offset_s, recording.duration_s, ZONES_S.max() + DRIFT_S
    parts = [(path, near) for path, part in given if len(near := _around(part, *day)) > 1]
    if not parts:
        raise mismatch(recording, spans[np.abs(spans - day[0]).min(axis=1).argmin()], offset_s)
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
    track: Fixes, recording: Recording, motion: Motion | None, offset_s: float, progress: Progress
) -> Fixes:
    """The fixes during the recording. Without its `motion`, the offset is taken as given."""
    if motion is None:
        start = offset_s + (track.time[0] if recording.start is None else recording.start)
    else:
        check_real_time(recording, motion, np.ptp(track.time))
        start = find_start(recording, route_of(track), motion, track.middle[0], progress)
    part = _around(track, start, recording.duration_s, MARGIN_S)
    part = replace(part, time=part.time - start)
    if not (covered := _share_covered(part, recording)):
        raise mismatch(recording, track.time, offset_s)
    if recording.fixes and _in_two_places(recording.fixes, part):
        raise UserError(f"The GPS track is far from where {recording.name} was filmed.")
    if recording.fixes and covered < 0.9 * _share_covered(recording.fixes, recording):
        raise UserError(f"The GPS track covers only {covered:.0%} of {recording.name}.")
    return part


def _share_covered(fixes: Fixes, recording: Recording) -> float:
    return coverage(route_of(fixes), np.zeros(1), recording.duration_s)[0] if len(fixes) > 1 else 0


def _around(track: Fixes, start: float, duration_s: float, margin_s: float) -> Fixes:
    return track.take(track.during(start - margin_s, start + duration_s + margin_s))
