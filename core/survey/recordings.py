"""Video files, in any order, to recordings with their chapters end to end."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..cameras.lenses import LENSES, Lens
from ..media.video import Video, open_video
from ..progress import SILENT, Progress
from ..telemetry.fixes import Fixes, merge_fixes
from ..telemetry.gopro import chapter_of, read_lens, read_telemetry
from ..telemetry.gpx import parse_time

SEAM_S = 1.0  # files state their times to the second
SEAM_BY_GPS_S = 5.0


@dataclass(frozen=True)
class Recording:
    """Frames are numbered through all chapters, and timed in real seconds from the first."""

    videos: tuple[Video, ...]
    times: np.ndarray
    start: float | None  # seconds since 1970: by the GPS with `fixes`, else by the camera's clock
    fixes: Fixes | None = None
    lens: Lens | None = None

    @property
    def name(self) -> str:
        return self.videos[0].path.name

    @property
    def size(self) -> tuple[int, int]:
        return self.videos[0].width, self.videos[0].height

    @cached_property
    def duration_s(self) -> float:
        return float(self.times[-1] + np.median(np.diff(self.times)))

    @cached_property
    def firsts(self) -> np.ndarray:
        """The number of each chapter's first frame."""
        return np.cumsum([0, *(len(video.times) for video in self.videos[:-1])])

    def by_chapter(self, frames: np.ndarray) -> list[tuple[Video, np.ndarray]]:
        """Each chapter, with those of the increasing `frames` that it holds, in its own numbers."""
        parts = np.split(frames, np.searchsorted(frames, self.firsts[1:]))
        return [(v, part - first) for v, part, first in zip(self.videos, parts, self.firsts)]

    def source(self, frame: int) -> tuple[Video, int]:
        """The chapter that holds a frame, and the frame's number in it."""
        chapter = int(np.searchsorted(self.firsts, frame, side="right")) - 1
        return self.videos[chapter], int(frame - self.firsts[chapter])


def open_recording(path: Path, progress: Progress = SILENT) -> Recording:
    """One file as a recording of its own."""
    video = open_video(path, progress)
    by_phone = any(
        tag.startswith(("com.android.", "com.apple.quicktime.make")) for tag in video.tags
    )
    lens = LENSES["phone"] if by_phone else read_lens(path)
    if own := read_telemetry(video):
        return Recording((video,), own.frame_times, own.utc, own.fixes, lens)
    return Recording((video,), video.times, _start_by_camera(video), None, lens)


def join_chapters(files: Sequence[Recording], progress: Progress = SILENT) -> list[Recording]:
    """The recordings that these single files make up, earliest first."""
    distinct: dict[tuple, Recording] = {}
    for file in sorted(files, key=_by_name):
        twin = distinct.setdefault((file.videos[0].fingerprint, file.start), file)
        if twin is not file:
            progress.warn(f"{file.name} is the same video as {twin.name}, and is counted once.")
    joined: list[Recording] = []
    for file in distinct.values():
        if joined and _is_next_chapter(joined[-1], file):
            joined[-1] = _append(joined[-1], file)
        else:
            joined.append(file)
    recordings: list[Recording] = []
    for later in sorted(joined, key=lambda recording: recording.start or 0):
        earlier = [n for n, other in enumerate(recordings) if _follows_on(other, later)]
        if len(earlier) == 1:
            recordings[earlier[0]] = _append(recordings[earlier[0]], later)
        else:
            recordings.append(later)
    return _without_borrowed_starts(recordings)


def _without_borrowed_starts(recordings: list[Recording]) -> list[Recording]:
    """Later chapters, and the pieces of a split file, may bear the first one's time."""
    taken, result = set(), []
    for recording in recordings:
        _, chapter = _by_name(recording)
        borrowed = not recording.fixes and (chapter > 0 or recording.start in taken)
        taken.add(recording.start)
        result.append(replace(recording, start=None) if borrowed else recording)
    return result


def _start_by_camera(video: Video) -> float | None:
    # An iPhone's `creation_time` becomes the time of export; its own tag stays.
    stamp = video.tags.get("com.apple.quicktime.creationdate") or video.tags.get("creation_time")
    with suppress(ValueError):
        if stamp and np.isfinite(time := parse_time(stamp)):
            stamped_at_end = "com.android.version" in video.tags
            return time - video.duration_s * stamped_at_end
    return None


def _by_name(file: Recording) -> tuple[str, int]:
    path = file.videos[0].path
    return chapter_of(path) or (str(path), 0)


def _is_next_chapter(recording: Recording, file: Recording) -> bool:
    """Whether GoPro's file names say so. Its chapters may all bear the recording's start time."""
    last = chapter_of(recording.videos[-1].path)
    if last is None or chapter_of(file.videos[0].path) != (last[0], last[1] + 1):
        return False
    by_gps = recording.fixes is not None and file.fixes is not None
    return recording.size == file.size and (not by_gps or _seam(recording, file) <= SEAM_BY_GPS_S)


def _follows_on(earlier: Recording, later: Recording) -> bool:
    """Whether the clocks say so: for other cameras, and for chapters that were renamed."""
    if earlier.size != later.size or (earlier.fixes is None) != (later.fixes is None):
        return False
    return _seam(earlier, later) <= SEAM_S


def _seam(earlier: Recording, later: Recording) -> float:
    if earlier.start is None or later.start is None:
        return np.inf
    return abs(earlier.start + earlier.duration_s - later.start)


def _append(recording: Recording, later: Recording) -> Recording:
    shift, start = recording.duration_s, recording.start
    parts = [recording.fixes] if recording.fixes else []
    if later.fixes and later.start:
        start = start if parts else later.start - shift
        parts.append(replace(later.fixes, time=later.fixes.time + shift))
    times = np.r_[recording.times, later.times + shift]
    fixes = merge_fixes(parts) if parts else None
    return Recording(recording.videos + later.videos, times, start, fixes, recording.lens)
