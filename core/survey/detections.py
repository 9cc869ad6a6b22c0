"""Running the detector over chosen frames, once: its boxes are cached as they come."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..compute.array_cache import open_cache
from ..detection.detector import load_detector
from ..media.video import Video, picture, read_frames
from ..progress import SILENT, Progress
from ..telemetry.trajectory import Trajectory
from .recordings import Recording
from .records import Detections

VERSION = 2  # raise it whenever a detector file would give other boxes for a frame
STEP_M = 1.5
SLOW_STEP_S = 1 / 3  # hand-held cameras swing, so a walk needs more frames than its length asks
STILL_STEP_S = 2.0
WEAKEST = 0.5  # of the detector's threshold: weak boxes bridge the gaps in a track
BATCH = 8

T = TypeVar("T")


def choose_frames(times: np.ndarray, route: Trajectory, every: bool = False) -> np.ndarray:
    """Of the frames with a GPS position, `every` one or as few as tracking needs."""
    located = np.flatnonzero(np.isfinite(route.xy_at(times)[:, 0]))
    if every:
        return located
    metres, seconds = np.diff(route.distance_at(times)), np.diff(times)
    due = np.maximum(metres / STEP_M, seconds / np.where(metres > 0, SLOW_STEP_S, STILL_STEP_S))
    steps = np.floor(np.cumsum(np.r_[0, due]) + 1e-6)[located]
    return np.union1d(located[np.unique(steps, return_index=True)[1]], located[-1:])


def scan(
    chapter: tuple[Video, np.ndarray], detector: Path | None, progress: Progress = SILENT
) -> tuple[np.ndarray, Detections]:
    """Those of a video's chosen frames that can be decoded, and the trunks in them."""
    video, frames = chapter
    model = load_detector(detector)
    upright = video.width, video.height
    size = model.input_size(*upright)
    scale = np.r_[np.tile(np.divide(upright, size), 2), 1]
    with open_cache("trunks", video.fingerprint, model.fingerprint, WEAKEST, VERSION) as cache:
        new = [frame for frame in frames.tolist() if frame not in cache]
        progress.info(
            f"{video.path.name}: looking for trunks in {len(frames)} of {len(video.times)} "
            f"frames, {len(frames) - len(new)} of them known from earlier runs."
        )
        pictures = ((index, picture(frame, size)) for index, frame in read_frames(video, new))
        for number, batch in enumerate(_batches_ahead(pictures)):
            indices, rgb = zip(*batch)
            found = model.detect(rgb, WEAKEST * model.threshold)
            cache.add({index: boxes * scale for index, boxes in zip(indices, found)})
            progress(number * BATCH / len(new))
        seen = [frame for frame in frames.tolist() if frame in cache]
        found = [cache[frame].reshape(-1, 5) for frame in seen]
    rows = np.concatenate([np.empty((0, 5)), *found])
    frame = np.repeat(np.arange(len(seen)), list(map(len, found)))
    detections = Detections(
        upright, video.times[seen], frame, rows[:, :4], rows[:, 4], model.threshold
    )
    return np.array(seen, int), detections


def join_scans(
    recording: Recording, scans: Sequence[tuple[np.ndarray, Detections]]
) -> tuple[np.ndarray, Detections]:
    """The scans of a recording's chapters as one, in its frame numbers and on its clock."""
    frames = np.concatenate([first + seen for first, (seen, _) in zip(recording.firsts, scans)])
    parts = [part for _, part in scans]
    before = np.cumsum([0, *(len(part.time) for part in parts)])
    return frames, replace(
        parts[0],
        time=recording.times[frames],
        frame=np.concatenate([part.frame + count for part, count in zip(parts, before)]),
        box=np.concatenate([part.box for part in parts]),
        score=np.concatenate([part.score for part in parts]),
    )


def _batches_ahead(items: Iterator[T]) -> Iterator[list[T]]:
    """The items in batches, the next being made in a thread while the caller works on one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(items, BATCH))
        while batch := coming.result():
            coming = thread.submit(list, islice(items, BATCH))
            yield batch
