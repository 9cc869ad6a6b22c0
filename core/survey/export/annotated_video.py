"""The video or the photos again, with a box on each trunk and the running count."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ...cameras.camera import AROUND
from ...media.encoding import write_video
from ...media.source import frame_s
from ...media.video import fitted, nearest
from ...progress import SILENT, Progress
from ..capture import CameraStream
from ..detections import Detections

LONGEST_SIDE = 1280
LEAST_FPS, MOST_FPS = 3.0, 30.0  # photos are shown at the least
BRIDGE_S = 2.5  # a tree that is unseen for longer has no box meanwhile
COUNTED, OTHER, WHITE, BLACK = (60, 255, 60), (255, 200, 0), (255, 255, 255), (0, 0, 0)


def write_annotated(
    path: Path,
    streams: Sequence[CameraStream],
    tree_of_box: Sequence[np.ndarray],
    progress: Progress = SILENT,
) -> None:
    """All the streams in one video. Counted trees are green and numbered; other trunks amber."""
    videos = [stream.source for stream in streams if not stream.source.stills]
    slowest_s = max((frame_s(video) for video in videos), default=1 / LEAST_FPS)
    fps = float(np.clip(1 / slowest_s, LEAST_FPS, MOST_FPS))
    canvas = fitted(streams[0].source.size, LONGEST_SIDE)
    total = sum(len(_shown(stream, fps)) * _repeats(stream, fps) for stream in streams)

    def pictures() -> Iterator[np.ndarray]:
        passed: set[int] = set()
        frames = (
            frame
            for stream, trees in zip(streams, tree_of_box)
            for frame in _frames(stream, trees, fps, canvas, passed)
        )
        for done, rgb in enumerate(frames):
            if done % 30 == 0:
                progress(min(1, done / total))
            _label(rgb, f"Trees: {len(passed)}", 8, 36, WHITE, 1.0)
            yield rgb

    write_video(path, pictures(), fps)


def _shown(stream: CameraStream, fps: float) -> np.ndarray:
    if stream.source.stills:
        return stream.detections.number
    return np.unique(nearest(stream.source.times, np.arange(0, stream.duration_s, 1 / fps)))


def _repeats(stream: CameraStream, fps: float) -> int:
    return round(fps / LEAST_FPS) if stream.source.stills else 1


def _frames(
    stream: CameraStream, trees: np.ndarray, fps: float, canvas: tuple[int, int], passed: set[int]
) -> Iterator[np.ndarray]:
    """One stream's pictures with their boxes. Adds each tree to `passed` as it comes into view."""
    source, times = stream.source, stream.times
    scale = min(np.divide(canvas, source.size))
    width, height = (max(1, round(side * scale)) for side in source.size)
    bridge_s = 1e-3 if source.stills else BRIDGE_S  # a box cannot be guessed between photos
    around = stream.camera.facing == AROUND
    for index, picture in source.read(_shown(stream, fps), (width, height)):
        rgb = np.zeros((canvas[1], canvas[0], 3), np.uint8)
        rgb[:height, :width] = picture
        for tree, box in boxes_at(stream.detections, trees, times[index], bridge_s, around):
            x0, y0, x1, y1 = np.round(box * scale).astype(int).tolist()
            cv2.rectangle(rgb, (x0, y0), (x1, y1), *((OTHER, 1) if tree < 0 else (COUNTED, 2)))
            if tree >= 0:
                passed.add(tree)
                _label(rgb, str(tree + 1), x0, max(y0 - 6, 16), COUNTED, 0.6)
        yield from (rgb.copy() for _ in range(_repeats(stream, fps)))


def boxes_at(
    seen: Detections,
    tree_of_box: np.ndarray,
    time: float,
    bridge_s: float = BRIDGE_S,
    around: bool = False,
) -> Iterator[tuple[int, np.ndarray]]:
    """The trees and boxes at a time, which may lie between the frames that the detector saw."""
    low, high = np.searchsorted(seen.time, [time - bridge_s, time + bridge_s])
    near = slice(*np.searchsorted(seen.frame, [low, high]))
    times, trees, boxes = seen.time[seen.frame[near]], tree_of_box[near], seen.box[near]
    if not len(times):
        return
    closest = seen.time[low + nearest(seen.time[low:high], np.array(time))]
    for tree in np.unique(trees[trees >= 0]).tolist():
        when, where = times[trees == tree], boxes[trees == tree]
        if closest in when or when[0] <= time <= when[-1]:
            yield tree, _between(time, when, where, seen.size[0] if around else None)
    if abs(closest - time) < 0.05:
        others = (trees < 0) & (times == closest) & (seen.confidence[near] >= seen.threshold)
        yield from ((-1, box) for box in boxes[others])


def _between(time: float, when: np.ndarray, boxes: np.ndarray, width: int | None) -> np.ndarray:
    """The interpolated box. In a panorama of this `width`, it takes the short way round."""
    if width is None:
        return np.array([np.interp(time, when, edge) for edge in boxes.T])
    across = np.array([1, 0, 1, 0])
    turns = np.unwrap(boxes[:, 0], period=width) - boxes[:, 0]
    box = _between(time, when, boxes + np.outer(turns, across), None)
    return box - width * ((box[0] + box[2]) / 2 // width) * across


def _label(
    rgb: np.ndarray, text: str, x: int, y: int, colour: tuple[int, int, int], scale: float
) -> None:
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)
    cv2.rectangle(rgb, (x - 2, y - height - 2), (x + width + 2, y + below), BLACK, cv2.FILLED)
    cv2.putText(rgb, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 2, cv2.LINE_AA)
