"""Video files, in any order, to camera streams with their chapters end to end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..cameras.camera import Camera
from ..compute.parallel import parallel_map
from ..media.chapters import Adjusted, Chapters, chapter_of
from ..media.video import Video, open_video
from ..progress import SILENT, Progress
from ..telemetry.embedded.readers import read_lens, read_start, read_telemetry
from ..telemetry.fixes import merge_fixes
from .capture import CameraStream

SEAM_S = 1.0  # files state their times to the second
SEAM_BY_GPS_S = 5.0


def open_videos(
    paths: Sequence[Path], scheduler: str | None = None, progress: Progress = SILENT
) -> list[CameraStream]:
    """The streams that these files make up, earliest first."""
    videos = list(parallel_map(open_video, paths, scheduler, progress.part(0, 0.8)))
    for video in videos:
        if video.cut_off:
            progress.warn(f"{video.name} is cut off after {video.duration_s:.1f} s.")
    files = list(parallel_map(stream_of, videos, scheduler, progress.part(0.8, 1)))
    return join_chapters(files, progress)


def stream_of(video: Video, progress: Progress = SILENT) -> CameraStream:
    """One file as a stream of its own."""
    camera = Camera("auto", read_lens(video))
    if own := read_telemetry(video):
        return CameraStream(Adjusted(video, own.frame_times), camera, own.utc, fixes=own.fixes)
    by_gopro = "GoPro" in video.tags.get("handler_name", "")
    return CameraStream(video, camera, read_start(video), local_time=by_gopro)


def join_chapters(files: Sequence[CameraStream], progress: Progress = SILENT) -> list[CameraStream]:
    """The streams that these single files make up, earliest first."""
    distinct: dict[tuple, CameraStream] = {}
    for file in sorted(files, key=_by_name):
        twin = distinct.setdefault((file.source.fingerprint, file.start), file)
        if twin is not file:
            progress.warn(f"{file.name} is the same video as {twin.name}, and is counted once.")
    joined: list[CameraStream] = []
    for file in distinct.values():
        if joined and _is_next_chapter(joined[-1], file):
            joined[-1] = _append(joined[-1], file)
        else:
            joined.append(file)
    streams: list[CameraStream] = []
    for later in sorted(joined, key=lambda stream: stream.start or 0):
        earlier = [n for n, other in enumerate(streams) if _follows_on(other, later)]
        if len(earlier) == 1:
            streams[earlier[0]] = _append(streams[earlier[0]], later)
        else:
            streams.append(later)
    return _without_borrowed_starts(streams)


def _without_borrowed_starts(streams: list[CameraStream]) -> list[CameraStream]:
    """Later chapters, and the pieces of a split file, may bear the first one's time."""
    taken, result = set(), []
    for stream in streams:
        _, chapter = _by_name(stream)
        borrowed = not stream.fixes and (chapter > 0 or stream.start in taken)
        taken.add(stream.start)
        result.append(replace(stream, start=None) if borrowed else stream)
    return result


def _paths(stream: CameraStream) -> list[Path]:
    return [part.origin(0).path for part in stream.source.parts()]


def _by_name(file: CameraStream) -> tuple[str, int]:
    path = _paths(file)[0]
    return chapter_of(path) or (str(path), 0)


def _is_next_chapter(stream: CameraStream, file: CameraStream) -> bool:
    """Whether GoPro's file names say so. Its chapters may all bear the stream's start time."""
    last = chapter_of(_paths(stream)[-1])
    if last is None or chapter_of(_paths(file)[0]) != (last[0], last[1] + 1):
        return False
    by_gps = stream.fixes is not None and file.fixes is not None
    return stream.source.size == file.source.size and (
        not by_gps or _seam(stream, file) <= SEAM_BY_GPS_S
    )


def _follows_on(earlier: CameraStream, later: CameraStream) -> bool:
    """Whether the clocks say so: for other cameras, and for chapters that were renamed."""
    if earlier.source.size != later.source.size or (earlier.fixes is None) != (later.fixes is None):
        return False
    return _seam(earlier, later) <= SEAM_S


def _seam(earlier: CameraStream, later: CameraStream) -> float:
    if earlier.start is None or later.start is None:
        return np.inf
    return abs(earlier.start + earlier.duration_s - later.start)


def _append(stream: CameraStream, later: CameraStream) -> CameraStream:
    shift, start = stream.duration_s, stream.start
    parts = [stream.fixes] if stream.fixes else []
    if later.fixes and later.start:
        start = start if parts else later.start - shift
        parts.append(replace(later.fixes, time=later.fixes.time + shift))
    fixes = merge_fixes(parts) if parts else None
    source = Chapters.joining(stream.source, later.source, shift)
    return replace(stream, source=source, start=start, fixes=fixes)
