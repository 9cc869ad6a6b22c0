"""Giving each stream its GPS fixes: its own, its part of the user's tracks, or another camera's."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...media.video import nearest
from ...progress import SILENT, Progress
from ...telemetry.embedded.phone import read_geotag
from ...telemetry.fixes import Fixes, describe_span, merge_fixes
from ...telemetry.projection import LocalProjections, ground_distance
from ...telemetry.tracks.readers import read_track
from ...telemetry.trajectory import Trajectory, smooth_route
from ..capture import CameraStream
from .clocks import CLOCK, ZONES_S, same_camera
from .edits import check_rate, check_real_time, check_uncut
from .time_offset import Start, coverage, find_start, mismatch

MARGIN_S = 60.0  # of track beyond a stream's ends, which steadies the trajectory there
OTHER_VEHICLE_M = 200.0  # between two tracks at one time
OTHER_RECEIVER_M = 25.0  # between a track and the camera's own GPS
FASTEST = 40.0  # m/s, of a vehicle before its track began
BEYOND_DOUBT = 10.0  # log-likelihood by which the motion overrules a geotag, which may be stale
LONGEST_SEARCH_S = 48 * 3600  # of track, for a video without a time
TOGETHER_S = 2.0  # the cameras of one recorder start and stop within this

Tracks = dict[Path, list[Fixes]]


def read_tracks(paths: Sequence[Path]) -> Tracks:
    return {path: read_track(path) for path in paths}


def trajectory_of(fixes: Fixes, projections: LocalProjections | None = None) -> Trajectory:
    """The smoothed trajectory, on the sheet of the projections that is nearest to its middle."""
    sheets = projections or LocalProjections.around([fixes.middle])
    return smooth_route(fixes.time, sheets.to_metres(fixes.lonlat, fixes.middle), fixes.speed)


def with_fixes(
    streams: Sequence[CameraStream],
    tracks: Tracks,
    offset_s: float | None = None,
    progress: Progress = SILENT,
) -> list[CameraStream]:
    """Each stream with fixes on its own clock, and with its start by theirs.

    Tracks come before a video's own GPS, and after a photo's.
    """
    untimed = [stream.name for stream in streams if stream.start is None and not stream.fixes]
    if tracks and offset_s is not None and untimed and len(streams) > 1:
        raise UserError(
            f"{untimed[0]} does not say when it began, so one time offset cannot place both it and "
            "the other imagery. Count it in a run of its own, or leave the offset empty."
        )
    rigs = _by_recorder(streams)
    placer = _Placer(rigs, offset_s, progress)
    placed: list[CameraStream] = []
    for rig in progress.each(rigs):
        first = rig[0]
        if first.fixes and (first.source.stills or not tracks):
            placed.append(first)
            continue
        try:
            placed += placer.place(rig, tracks or _borrowed(first, streams))
        except UserError as error:
            if first.fixes:
                progress.warn(f"{error} The camera's own GPS is used instead.")
                placed.append(first)
            elif first.source.stills and (placed or rig is not rigs[-1]):
                progress.warn(f"{error} These photos are left out.")  # one sequence of many
            else:
                raise
    return placed


def _by_recorder(streams: Sequence[CameraStream]) -> list[list[CameraStream]]:
    """Videos without GPS that start and stop together share a clock. Others are alone."""
    rigs: list[list[CameraStream]] = []
    for stream in sorted(streams, key=lambda stream: stream.start or 0):
        if rigs and _together(rigs[-1][0], stream):
            rigs[-1].append(stream)
        else:
            rigs.append([stream])
    return rigs


def _together(one: CameraStream, other: CameraStream) -> bool:
    if one.start is None or other.start is None or one.fixes or other.fixes:
        return False
    apart_s = max(abs(one.start - other.start), abs(one.duration_s - other.duration_s))
    return apart_s <= TOGETHER_S and not (one.source.stills or other.source.stills)


def _borrowed(stream: CameraStream, streams: Sequence[CameraStream]) -> Tracks:
    """The GPS of videos as long as this one: a dashcam writes it into its front camera's only."""
    tracks = {
        other.source.origin(0).path: [other.fixes.later_by(other.start)]
        for other in streams
        if other.fixes and other.start and abs(other.duration_s - stream.duration_s) <= TOGETHER_S
    }
    if tracks:
        return tracks
    start, when = stream.start, f"{stream.duration_s:.0f} s long"
    if start is not None:
        when = describe_span(start, start + stream.duration_s)
    raise UserError(
        f"{stream.name} ({when}) holds no GPS positions: the camera has no GPS or had no fix, "
        "or an editor removed them. Add the drive's track (GPS), or use the original files."
    )


@dataclass
class _Placer:
    rigs: list[list[CameraStream]]
    offset_s: float | None
    progress: Progress
    _routes: dict[bytes, Trajectory] = field(default_factory=dict)  # a day's takes seconds
    _offsets: dict[int, float] = field(default_factory=dict)  # by the rig's number

    def place(self, rig: list[CameraStream], tracks: Tracks) -> list[CameraStream]:
        first = rig[0]
        track = _track_for(first, tracks, self.offset_s or 0)
        for stream in rig:
            check_uncut(stream, track, self.progress.part(0, 0))
        if self.offset_s is None:
            check_real_time(first, np.ptp(track.time))
            known_s = self._camera_offset(first, tracks)
            route = self._route(track)
            start = find_start(rig, route, track.middle[0], self.progress, known_s)
            check_rate(first, route, start.time)
            _check_geotag(first, track, start)
        else:
            start = Start(self.offset_s + (first.start or track.time[0]), 0.0)
        return [self._on(track, s, start, (s.start or 0) - (first.start or 0)) for s in rig]

    def _camera_offset(self, stream: CameraStream, tracks: Tracks) -> float | None:
        """The time offset that the camera's other videos confirm, if they agree on one."""
        others = same_camera(stream, [rig[0] for rig in self.rigs])
        offsets = np.array([self._confirmed_offset(number, tracks) for number in others])
        offsets = offsets[np.isfinite(offsets)]
        return float(np.median(offsets)) if len(offsets) and np.ptp(offsets) <= TOGETHER_S else None

    def _confirmed_offset(self, number: int, tracks: Tracks) -> float:
        """NaN if the rig's own motion confirms none."""
        if number not in self._offsets:
            rig, self._offsets[number] = self.rigs[number], np.nan
            with suppress(UserError):  # which placing it raises again
                track = _track_for(rig[0], tracks, 0)
                start = find_start(rig, self._route(track), track.middle[0])
                if start.confirmed:
                    self._offsets[number] = start.time - (rig[0].start or 0)
        return self._offsets[number]

    def _route(self, track: Fixes) -> Trajectory:
        key = track.time[[0, -1]].tobytes() + track.lonlat.sum(axis=0).tobytes()
        if key not in self._routes:
            self._routes = {key: trajectory_of(track)}
        return self._routes[key]

    def _on(self, track: Fixes, stream: CameraStream, start: Start, later_s: float) -> CameraStream:
        time = start.time + later_s
        part = _around(track, time, stream.duration_s, MARGIN_S).later_by(-time)
        if not (covered := _share_covered(part, stream)):
            raise mismatch(stream, track.time, self.offset_s or 0)
        if stream.fixes and apart_m(stream.fixes, part) > OTHER_RECEIVER_M:
            raise UserError(f"The GPS track is far from where {stream.name} was filmed.")
        if stream.fixes and covered < 0.9 * _share_covered(stream.fixes, stream):
            raise UserError(f"The GPS track covers only {covered:.0%} of {stream.name}.")
        return replace(stream, start=time, fixes=part, clock_sigma_s=start.sigma_s)


def _check_geotag(stream: CameraStream, track: Fixes, start: Start) -> None:
    """Refuse a track that was elsewhere while a phone filmed."""
    geotag = read_geotag(stream.untimed_files[0]) if stream.untimed_files else None
    part = _around(track, start.time, stream.duration_s, MARGIN_S)
    if geotag is None or not part or start.evidence > BEYOND_DOUBT:
        return
    metres = ground_distance(geotag.lonlat, part.lonlat).min()
    unseen_m = FASTEST * np.abs(part.time - start.time).min()
    if metres > OTHER_VEHICLE_M + 3 * geotag.accuracy_m + unseen_m:
        raise UserError(
            f"The phone says that {stream.name} was filmed {metres / 1000:,.1f} km from where the "
            "GPS track was then. Give this drive's own track. If the phone is the one that is "
            "wrong, set the time offset (TIME_OFFSET) to 0."
        )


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
    day = stream.start + offset_s, stream.duration_s, ZONES_S.max() + CLOCK.worst_drift_s
    parts = [(path, near) for path, part in given if len(near := _around(part, *day)) > 1]
    if not parts:
        raise mismatch(stream, spans[np.abs(spans - day[0]).min(axis=1).argmin()], offset_s)
    return _as_one(parts)


def _as_one(parts: list[tuple[Path, Fixes]]) -> Fixes:
    for (one, a), (other, b) in combinations(parts, 2):
        if apart_m(a, b) > OTHER_VEHICLE_M:
            raise UserError(
                f"Tracks in {one.name} and {other.name} are in different places at the same time "
                f"({describe_span(max(a.time[0], b.time[0]), min(a.time[-1], b.time[-1]))}). Give "
                "only this drive's track, or name each track's file like its video."
            )
    return fullest_first([part for _, part in parts])


def fullest_first(parts: Sequence[Fixes]) -> Fixes:
    """The tracks as one. Two receivers disagree by metres, so the fuller has its span to itself."""
    kept: list[Fixes] = []
    for part in sorted(parts, key=len, reverse=True):
        for fuller in kept:
            part = part.take(~part.during(fuller.time[0], fuller.time[-1]))
        kept += [part] if part else []
    return merge_fixes(kept)


def apart_m(a: Fixes, b: Fixes) -> float:
    """The median distance between two tracks while both run; NaN if they never do."""
    a = a.take(a.during(b.time[0], b.time[-1]))
    a = a.take(np.abs(b.time[nearest(b.time, a.time)] - a.time) < 5)
    if not a:
        return np.nan
    lon, lat = np.unwrap(b.lonlat[:, 0], period=360), b.lonlat[:, 1]
    there = np.column_stack([np.interp(a.time, b.time, axis) for axis in (lon, lat)])
    return float(np.median(ground_distance(a.lonlat, there)))


def _share_covered(fixes: Fixes, stream: CameraStream) -> float:
    if len(fixes) < 2:
        return 0
    return coverage(trajectory_of(fixes), np.zeros(1), stream.duration_s)[0]


def _around(track: Fixes, start: float, duration_s: float, margin_s: float) -> Fixes:
    return track.take(track.during(start - margin_s, start + duration_s + margin_s))
