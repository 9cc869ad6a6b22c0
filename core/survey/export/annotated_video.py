"""The video again, with a box on each trunk and the running count."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ...media.video import fitted, nearest, picture, read_frames, write_video
from ...progress import SILENT, Progress
from ..footage import Footage

LONGEST_SIDE = 1280
MOST_FPS = 30.0
BRIDGE_S = 2.5  # a tree that is unseen for longer has no box meanwhile
COUNTED, OTHER, WHITE, BLACK = (60, 255, 60), (255, 200, 0), (255, 255, 255), (0, 0, 0)


def write_annotated(path: Path, footage: Sequence[Footage], progress: Progress = SILENT) -> None:
    """All the drives in one video. Counted trees are green and numbered; other trunks amber."""
    videos = [video for drive in footage for video in drive.recording.videos]
    fps = min(MOST_FPS, *(1 / video.frame_s for video in videos))
    canvas = fitted(footage[0].recording.size, LONGEST_SIDE)
    total = fps * sum(video.duration_s for video in videos)

    def pictures() -> Iterator[np.ndarray]:
        passed: set[int] = set()
        frames = (frame for drive in footage for frame in _frames(drive, fps, canvas, passed))
        for done, rgb in enumerate(frames):
            if done % 30 == 0:
                progress(min(1, done / total))
            _label(rgb, f"Trees: {len(passed)}", 8, 36, WHITE, 1.0)
            yield rgb

    write_video(path, pictures(), fps)


def _frames(
    drive: Footage, fps: float, canvas: tuple[int, int], passed: set[int]
) -> Iterator[np.ndarray]:
    """One drive's pictures with their boxes. Adds each tree to `passed` as it comes into view."""
    recording = drive.recording
    scale = min(np.divide(canvas, recording.size))
    width, height = (max(1, round(side * scale)) for side in recording.size)
    for video, first in zip(recording.videos, recording.firsts):
        shown = video.frames_at(np.arange(0, video.duration_s, 1 / fps))
        for index, frame in read_frames(video, shown):
            rgb = np.zeros((canvas[1], canvas[0], 3), np.uint8)
            rgb[:height, :width] = picture(frame, (width, height))
            for tree, box in boxes_at(drive, recording.times[first + index]):
                x0, y0, x1, y1 = np.round(box * scale).astype(int).tolist()
                cv2.rectangle(rgb, (x0, y0), (x1, y1), *((OTHER, 1) if tree < 0 else (COUNTED, 2)))
                if tree >= 0:
                    passed.add(tree)
                    _label(rgb, str(tree + 1), x0, max(y0 - 6, 16), COUNTED, 0.6)
            yield rgb


def boxes_at(drive: Footage, time: float) -> Iterator[tuple[int, np.ndarray]]:
    """The trees and boxes at a time, which may lie between the frames that the detector saw."""
    seen = drive.detections
    low, high = np.searchsorted(seen.time, [time - BRIDGE_S, time + BRIDGE_S])
    near = slice(*np.searchsorted(seen.frame, [low, high]))
    times, trees, boxes = seen.time[seen.frame[near]], drive.tree[near], seen.box[near]
    if not len(times):
        return
    closest = seen.time[low + nearest(seen.time[low:high], np.array(time))]
    for tree in np.unique(trees[trees >= 0]).tolist():
        when, where = times[trees == tree], boxes[trees == tree]
        if closest in when or when[0] <= time <= when[-1]:
            yield tree, np.array([np.interp(time, when, edge) for edge in where.T])
    if abs(closest - time) < 0.05:
        others = (trees < 0) & (times == closest) & (seen.score[near] >= seen.threshold)
        yield from ((-1, box) for box in boxes[others])


def _label(
    rgb: np.ndarray, text: str, x: int, y: int, colour: tuple[int, int, int], scale: float
) -> None:
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)
    cv2.rectangle(rgb, (x - 2, y - height - 2), (x + width + 2, y + below), BLACK, cv2.FILLED)
    cv2.putText(rgb, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 2, cv2.LINE_AA)
