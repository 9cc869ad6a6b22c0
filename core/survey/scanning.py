"""The one pass over a stream's pictures: trunks are found, and cached as they come."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from ..compute.array_cache import open_cache
from ..compute.parallel import parallel_map
from ..detection.around import AroundDetector
from ..detection.detector import Detector, load_detector
from ..errors import UserError
from ..media.source import FrameSource, by_part, first_frames
from ..media.video import fitted
from ..progress import SILENT, Progress
from ..telemetry.trajectory import Trajectory
from .capture import CameraStream, Capture, each_stream, with_streams
from .detections import Detections
from .diameters import edges
from .export.frames import keep, kept_frames
from .frame_choice import frames_to_scan
from .mapping.odometry.feature_tracks import FeatureTracks, far_apart
from .mapping.odometry.matcher import open_matcher
from .visibility import clear_halves, thumbnail

VERSION = 8  # raise it whenever a detector file would give another record for a frame
WEAKEST = 0.5  # of the detector's threshold: weak boxes bridge the gaps in a track
LONGEST_SIDE = 4096  # pixels, of the pictures that are looked at
BATCH, BATCH_PIXELS = 8, 17_000_000  # the most in a batch, of which two are held at once
GIST = (8, 4)  # cells, whose mean greys tell a frame that repeats the one before
SAME_GREY = 0.6

T = TypeVar("T")


class Task(NamedTuple):
    """One worker's share."""

    source: FrameSource
    frames: np.ndarray
    kept: np.ndarray  # those of the frames that a review will show
    all_round: bool
    far_apart: bool | None  # for matching features between the frames; None to match none


class Scan(NamedTuple):
    looks: dict[int, Look]  # of the frames that could be decoded
    features: FeatureTracks
    threshold: float  # the detector's


@dataclass(frozen=True)
class Look:
    """What one frame showed."""

    clear: int  # its `clear_halves`
    gist: np.ndarray
    boxes: np.ndarray  # rows of x0, y0, x1, y1 and confidence, in the source's pixels
    edges: np.ndarray  # of each box's trunk

    def packed(self) -> np.ndarray:
        return np.r_[self.clear, self.gist.ravel(), self.boxes.ravel(), self.edges.ravel()]

    @classmethod
    def unpacked(cls, record: np.ndarray) -> Look:
        clear, gist, rest = np.split(record, [1, 1 + GIST[0] * GIST[1]])
        boxes, traced = np.split(rest, [len(rest) // (5 + np.prod(edges.SHAPE)) * 5])
        return cls(int(clear[0]), gist, boxes.reshape(-1, 5), traced.reshape(-1, *edges.SHAPE))


def scan_captures(
    captures: Sequence[Capture],
    detector: Path | None,
    every_frame: bool = False,
    folder: Path | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> list[Capture]:
    """The captures with each stream's detections. Frames for a review are kept in `folder`."""
    pairs = each_stream(captures)
    shares = [_tasks(stream, capture.trajectory, every_frame) for capture, stream in pairs]
    tasks = [task for share in shares for task in share]
    work = partial(scan, detector=detector, folder=folder)
    results = iter(list(parallel_map(work, tasks, scheduler, progress)))
    streams = []
    for (capture, stream), share in zip(pairs, shares):
        scans = [next(results) for _ in share]
        firsts = first_frames(stream.source).tolist()
        looks = {first + n: look for first, s in zip(firsts, scans) for n, look in s.looks.items()}
        if lost := sum(len(task.frames) for task in share) - len(looks):
            progress.warn(f"{lost} frames of {stream.name} are damaged, and were left out.")
        _warn_of_blindness(stream, capture.trajectory, looks, progress)
        seen = _detections(stream, _useful(looks, every_frame), scans[0].threshold)
        features = FeatureTracks.joined([part.features for part in scans], firsts)
        streams.append(replace(stream, detections=seen, features=features))
    if not any(len(stream.detections.time) > 1 for stream in streams):
        raise UserError(
            "The pictures show no street: the camera was covered, blurred, dazzled or in the dark."
        )
    return with_streams(captures, streams)


def _tasks(stream: CameraStream, route: Trajectory, every_frame: bool) -> list[Task]:
    frames = frames_to_scan(stream, route, every_frame)
    distance = route.distance_at(stream.times[frames])
    kept = frames[:0] if every_frame else frames[kept_frames(distance)]
    far = None if every_frame else stream.source.stills or far_apart(distance)
    parts = zip(by_part(stream.source, frames), by_part(stream.source, kept))
    return [Task(part, own, shown, stream.all_round, far) for (part, _, own), (*_, shown) in parts]


def scan(
    task: Task, detector: Path | None, folder: Path | None = None, progress: Progress = SILENT
) -> Scan:
    """Decode those frames of which the caches lack something, once for all who need them."""
    source = task.source
    flat = load_detector(detector, thorough=source.stills and not task.all_round)
    model: Any = AroundDetector(flat) if task.all_round else flat
    keys = {frame: source.key(frame) for frame in task.frames.tolist()}
    # A large panorama is halved, which a JPEG's decoder does in a quarter of the time.
    halve = task.all_round and source.size[0] > LONGEST_SIDE
    longest = min(source.size[0] // 2, LONGEST_SIDE) if halve else LONGEST_SIDE
    size, kept = fitted(source.size, longest), set(task.kept.tolist())
    matched = task.frames[:0] if task.far_apart is None else task.frames
    depends_on = model.fingerprint, edges.fingerprint(), WEAKEST, VERSION
    with (
        open_cache("trunks", source.fingerprint, *depends_on) as cache,
        open_matcher(source, matched, bool(task.far_apart), task.all_round) as matcher,
    ):
        new = {frame for frame, key in keys.items() if key not in cache}
        progress.info(
            f"{source.name}: looking for trunks in {len(keys)} of {len(source.times)} "
            f"frames, {len(keys) - len(new)} of them known from earlier runs."
        )
        wanted = sorted(new | matcher.wanted)
        batch_size = int(np.clip(BATCH_PIXELS // (size[0] * size[1]), 2, BATCH))
        pictures = source.read(wanted, size) if wanted else iter(())
        for number, batch in enumerate(_batches_ahead(pictures, batch_size)):
            unseen = {keys[frame]: rgb for frame, rgb in batch if frame in new}
            looks = _look_at(list(unseen.values()), model, np.divide(source.size, size))
            for frame, rgb in batch:
                matcher.see(frame, rgb)
                if folder and frame in kept:
                    keep(folder, source, frame, rgb)
            cache.add({key: look.packed() for key, look in zip(unseen, looks)})
            matcher.save()
            progress(number * batch_size / len(wanted))
        found = {frame: Look.unpacked(cache[key]) for frame, key in keys.items() if key in cache}
        return Scan(found, matcher.tracks(), model.threshold)


def _look_at(pictures: list[np.ndarray], model: Detector, scale: np.ndarray) -> list[Look]:
    def look(rgb: np.ndarray, boxes: np.ndarray) -> Look:
        small = thumbnail(rgb)
        gist = cv2.resize(small.mean(axis=2), GIST, interpolation=cv2.INTER_AREA)
        traced = edges.trace_edges(rgb, boxes)
        return Look(clear_halves(small), gist, boxes * np.r_[scale, scale, 1], traced)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(look, pictures, model.detect(pictures, WEAKEST * model.threshold)))


def _useful(looks: dict[int, Look], with_repeats: bool) -> dict[int, Look]:
    """Without the frames that show nothing, and those that show what the one before did."""
    useful, before = {}, np.array(np.inf)
    for frame, look in looks.items():
        if look.clear and (with_repeats or np.abs(look.gist - before).max() > SAME_GREY):
            useful[frame], before = look, look.gist
    return useful


def _detections(stream: CameraStream, looks: dict[int, Look], threshold: float) -> Detections:
    number = np.array(list(looks), int)
    rows = np.concatenate([np.empty((0, 5)), *(look.boxes for look in looks.values())])
    none = np.empty((0, *edges.SHAPE), np.float32)
    box, confidence = rows[:, :4], rows[:, 4]
    return Detections(
        size=stream.source.size,
        time=stream.times[number],
        frame=np.repeat(np.arange(len(looks)), [len(look.boxes) for look in looks.values()]),
        box=box,
        confidence=confidence,
        threshold=threshold,
        number=number,
        clear=np.array([look.clear for look in looks.values()], int),
        edges=np.concatenate([none, *(look.edges for look in looks.values())]),
    )


def _warn_of_blindness(
    stream: CameraStream, route: Trajectory, looks: dict[int, Look], progress: Progress
) -> None:
    strides = np.diff(route.distance_at(stream.times[list(looks)]))
    blind = np.array([not look.clear for look in looks.values()], bool)
    if (metres := strides[blind[1:]].sum()) > 10:
        progress.warn(
            f"The camera of {stream.name} is covered, blurred, dazzled or in the dark along "
            f"{metres:.0f} m, which are left unsurveyed."
        )


def _batches_ahead(items: Iterator[T], size: int) -> Iterator[list[T]]:
    """The items in batches, the next being made in a thread while the caller works on one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(items, size))
        while batch := coming.result():
            coming = thread.submit(list, islice(items, size))
            yield batch
