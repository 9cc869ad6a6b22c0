"""Video files, in any order, to camera streams with their chapters end to end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...cameras.camera import Camera
from ...compute.parallel import parallel_map
from ...media.chapters import Adjusted, Chapters, chapter_of
from ...media.video import Video, open_video
from ...progress import SILENT, Progress
from ...telemetry.embedded.readers import read_lens, read_start, read_telemetry
from ...telemetry.fixes import merge_fixes
from ..capture import CameraStream
from ..sync.clocks import name_pattern
from ..sync.facing import nearest_facing
from .panoramas import as_panorama
from .seams import find_seam

OVERLAP_S, SKIP_S = 6.0, 3.0  # the most that a camera repeats or loses between two files
LEAST_SKIP_S = 0.5  # taken for pictures that do not follow on, although their stamps do
SEAM_BY_GPS_S = 5.0


def open_videos(
    paths: Sequence[Path], scheduler: str | None = None, progress: Progress = SILENT
) -> list[CameraStream]:
    """The streams that these files make up, earliest first."""
    videos = list(parallel_map(open_video, paths, scheduler, progress.part(0, 0.6)))
    for video in videos:
        if video.cut_off:
            progress.warn(f"{video.name} is cut off after {video.duration_s:.1f} s.")
    files = list(parallel_map(stream_of, videos, scheduler, progress.part(0.6, 0.8)))
    return join_chapters(files, progress.part(0.8, 1))


def stream_of(video: Video, progress: Progress = SILENT) -> CameraStream:
    """One file as a stream of its own."""
    source, camera = as_panorama(video) or (video, Camera("auto", read_lens(video)))
    if own := read_telemetry(video):
        start = read_start(video) if own.utc is None else own.utc
        timed = Adjusted(source, own.frame_times[: len(source.times)])
        return CameraStream(timed, camera, start, fixes=own.fixes, clock_sigma_s=own.sigma_s)
    by_gopro = "GoPro" in video.tags.get("handler_name", "")
    return CameraStream(
        source, camera, read_start(video), local_time=by_gopro, untimed_files=(video,)
    )


def join_chapters(files: Sequence[CameraStream], progress: Progress = SILENT) -> list[CameraStream]:
    """The streams that these single files make up, earliest first."""
    distinct: dict[tuple, CameraStream] = {}
    for file in sorted(files, key=_by_name):
        twin = distinct.setdefault((file.source.fingerprint, file.start), file)
        if twin is not file:
            progress.warn(f"{file.name} is the same video as {twin.name}, and is counted once.")
    named: list[CameraStream] = []
    for file in distinct.values():
        if named and _is_next_chapter(named[-1], file):
            named[-1] = _append(named[-1], file, named[-1].duration_s)
        else:
            named.append(file)
    streams: list[CameraStream] = []
    for later in progress.each(sorted(named, key=lambda stream: stream.start or 0)):
        if found := _predecessor(streams, later):
            number, at_s = found
            streams[number] = _append(streams[number], later, at_s)
        else:
            streams.append(later)
    return streams


def without_borrowed_starts(streams: Sequence[CameraStream]) -> list[CameraStream]:
    """Later chapters, and the pieces of a split file, may bear the first one's time.

    Cameras that look different ways at one time are no such pieces, so streams need their motion.
    """
    taken, result = set(), []
    for stream in streams:
        yaw = stream.motion.yaw if stream.motion else np.nan
        view = stream.start, nearest_facing(yaw) if np.isfinite(yaw) else stream.name
        _, chapter = _by_name(stream)
        borrowed = not stream.fixes and (chapter > 0 or view in taken)
        taken.add(view)
        result.append(replace(stream, start=None) if borrowed else stream)
    return result


def _path(stream: CameraStream, part: int) -> Path:
    return stream.source.parts()[part].origin(0).path


def _by_name(file: CameraStream) -> tuple[str, int]:
    return chapter_of(_path(file, 0)) or (str(_path(file, 0)), 0)


def _is_next_chapter(stream: CameraStream, file: CameraStream) -> bool:
    """Whether GoPro's file names say so. Its chapters may all bear the recording's start time."""
    last = chapter_of(_path(stream, -1))
    if last is None or chapter_of(_path(file, 0)) != (last[0], last[1] + 1):
        return False
    if stream.fixes and file.fixes and abs(_gap_s(stream, file)) > SEAM_BY_GPS_S:
        return False
    return stream.source.size == file.source.size


def _predecessor(streams: list[CameraStream], later: CameraStream) -> tuple[int, float] | None:
    """The stream that a file continues, and how far into that it begins."""
    by_clock = []
    for number, earlier in enumerate(streams):
        if earlier.source.size != later.source.size or earlier.start is None:
            continue
        gap_s = _gap_s(earlier, later)
        if earlier.start == later.start and not later.fixes:  # a piece of a split file
            by_name = chapter_of(_path(later, 0))
            if not by_name and find_seam(earlier.source, later.source, earlier.duration_s):
                return number, earlier.duration_s
        elif -min(OVERLAP_S, earlier.duration_s / 2) <= gap_s <= SKIP_S:
            at_s = find_seam(earlier.source, later.source, earlier.duration_s + gap_s)
            if at_s is not None:
                return number, at_s
            if gap_s > -1.5 and name_pattern(earlier) == name_pattern(later):
                by_clock.append((number, earlier.duration_s + max(gap_s, LEAST_SKIP_S)))
    return by_clock[0] if len(by_clock) == 1 else None


def _gap_s(earlier: CameraStream, later: CameraStream) -> float:
    """By their clocks; negative if they overlap, NaN if unknown."""
    if earlier.start is None or later.start is None:
        return np.nan
    return later.start - earlier.start - earlier.duration_s


def _append(stream: CameraStream, later: CameraStream, at_s: float) -> CameraStream:
    parts, start = [stream.fixes] if stream.fixes else [], stream.start
    if later.fixes:
        start = start if parts or later.start is None else later.start - at_s
        parts = [part.take(part.time < at_s) for part in parts] + [later.fixes.later_by(at_s)]
    source = Chapters.joining(stream.source, later.source, at_s)
    fixes, files = merge_fixes(parts) if parts else None, stream.untimed_files + later.untimed_files
    return replace(stream, source=source, start=start, fixes=fixes, untimed_files=files)
