"""Running the detector over chosen frames, once: its boxes are cached as they come."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..compute.array_cache import open_cache
from ..compute.parallel import parallel_map
from ..detection.detector import load_detector
from ..media.source import FrameSource, by_part, first_frames
from ..progress import SILENT, Progress
from ..telemetry.trajectory import Trajectory
from .capture import CameraStream, Capture, all_streams, each_stream, with_streams
from .detections import Detections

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


def scan_captures(
    captures: Sequence[Capture],
    detector: Path | None,
    every_frame: bool = False,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> list[Capture]:
    """The captures with the detections of each stream."""
    tasks = [
        (part, frames)
        for capture, stream in each_stream(captures)
        for part, _, frames in by_part(
            stream.source, choose_frames(stream.times, capture.trajectory, every_frame)
        )
    ]
    scans = list(parallel_map(partial(scan, detector=detector), tasks, scheduler, progress))
    for (part, chosen), seen in zip(tasks, scans):
        if lost := len(chosen) - len(seen.time):
            progress.warn(f"{lost} frames of {part.name} are damaged, and were left out.")
    remaining = iter(scans)
    return with_streams(
        captures,
        [
            replace(
                stream, detections=_joined(stream, [next(remaining) for _ in stream.source.parts()])
            )
            for stream in all_streams(captures)
        ],
    )


def scan(
    task: tuple[FrameSource, np.ndarray], detector: Path | None, progress: Progress = SILENT
) -> Detections:
    """The trunks in those of a source's chosen frames that can be decoded."""
    source, frames = task
    model = load_detector(detector)
    size = model.input_size(*source.size)
    scale = np.r_[np.tile(np.divide(source.size, size), 2), 1]
    keys = {frame: source.key(frame) for frame in frames.tolist()}
    with open_cache("trunks", source.fingerprint, model.fingerprint, WEAKEST, VERSION) as cache:
        new = [frame for frame, key in keys.items() if key not in cache]
        progress.info(
            f"{source.name}: looking for trunks in {len(frames)} of {len(source.times)} "
            f"frames, {len(frames) - len(new)} of them known from earlier runs."
        )
        for number, batch in enumerate(_batches_ahead(source.read(new, size))):
            indices, rgb = zip(*batch)
            found = model.detect(rgb, WEAKEST * model.threshold)
            cache.add({keys[index]: boxes * scale for index, boxes in zip(indices, found)})
            progress(number * BATCH / len(new))
        seen = np.array([frame for frame, key in keys.items() if key in cache], int)
        found = [cache[keys[frame]].reshape(-1, 5) for frame in seen.tolist()]
    box, confidence = np.hsplit(np.concatenate([np.empty((0, 5)), *found]), [4])
    frame = np.repeat(np.arange(len(seen)), list(map(len, found)))
    return Detections(
        source.size, source.times[seen], frame, box, confidence[:, 0], model.threshold, seen
    )


def _joined(stream: CameraStream, parts: Sequence[Detections]) -> Detections:
    """The scans of a stream's parts as one, in its frame numbers and on the trajectory's clock."""
    firsts = first_frames(stream.source)
    number = np.concatenate([first + part.number for first, part in zip(firsts, parts)])
    before = np.cumsum([0, *(len(part.time) for part in parts)])
    return replace(
        parts[0],
        time=stream.times[number],
        frame=np.concatenate([part.frame + count for part, count in zip(parts, before)]),
        box=np.concatenate([part.box for part in parts]),
        confidence=np.concatenate([part.confidence for part in parts]),
        number=number,
    )


def _batches_ahead(items: Iterator[T]) -> Iterator[list[T]]:
    """The items in batches, the next being made in a thread while the caller works on one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(items, BATCH))
        while batch := coming.result():
            coming = thread.submit(list, islice(items, BATCH))
            yield batch
