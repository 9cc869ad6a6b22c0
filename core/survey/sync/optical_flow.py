"""How the picture moves, at a few moments of a video, and which way the camera faces."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...compute.array_cache import open_cache
from ...errors import UserError
from ...media.source import FrameSource, by_part, frame_s
from ...media.video import fitted, nearest
from ...progress import SILENT, Progress

VERSION = 2  # raise it whenever a pair of frames would give other figures
SIDE = 320  # pixels along the longer side of the pictures compared
PAIR_S = 1 / 15  # long enough to show a walk, short enough to follow a drive
FEWEST_CORNERS = 20
STILL_FLOW = 0.005  # picture lengths a second


@dataclass(frozen=True)
class Motion:
    """Speeds are in lengths of the picture's longer side a second; NaN where it shows nothing."""

    time: np.ndarray
    left: np.ndarray  # rightward speed of the picture's left part
    right: np.ndarray  # and of its right part
    flow: np.ndarray  # speed of the nearer things, in any direction
    followed: np.ndarray  # share of the details that were found again in the very next frame

    def take(self, chosen: np.ndarray) -> Motion:
        return Motion(*(values[chosen] for values in vars(self).values()))


def measure_motion(moments: tuple[FrameSource, np.ndarray], progress: Progress = SILENT) -> Motion:
    """A source's motion at about these times."""
    source, times = moments
    gap = max(1, round(PAIR_S / frame_s(source)))
    rows = []
    parts = by_part(source, np.unique(nearest(source.times, times)))
    for video, first, frames in progress.each(parts):
        frames = _cheaply_decoded(video, frames, len(source.times) / len(times) / 2)
        frames = frames[frames + gap < len(video.times)]
        before, after = source.times[first + frames], source.times[first + frames + gap]
        shifts = compare_frames(video, frames, gap)
        speeds = shifts[:, :3] / (after - before)[:, None]
        rows.append(np.column_stack([(before + after) / 2, speeds, shifts[:, 3]]))
    return Motion(*np.concatenate(rows).T)


def find_facing(motion: Motion, name: str) -> str:
    """Where the camera looks, from its motion while the vehicle moves.

    Ahead, the two parts of the picture move apart; to one side, they move the same way.
    """
    known = np.isfinite(motion.left + motion.right)
    if known.sum() < 3:
        raise UserError(
            f"The pictures of {name} do not show which way the camera faces. Set the camera "
            "direction (CAMERA) to left, right or forward."
        )
    if np.nanmax(motion.flow) < STILL_FLOW:  # a parked vehicle's GPS wanders
        raise UserError(
            f"The picture of {name} does not move, although its GPS does. Trees are placed by "
            "passing them: use a recording of a drive or a walk."
        )
    pan = np.median((motion.left + motion.right)[known])
    spread = np.median((motion.right - motion.left)[known])
    if abs(pan) > abs(spread):
        return "right" if pan > 0 else "left"
    if spread < 0:
        raise UserError(
            f"The camera of {name} seems to face backwards, which is not supported. Film ahead or "
            "to one side; if you did, set the camera direction (CAMERA)."
        )
    return "forward"


def _cheaply_decoded(video: FrameSource, frames: np.ndarray, reach: float) -> np.ndarray:
    """The frames, each moved to a key frame if one is within reach."""
    keys = video.key_frames
    key = keys[nearest(keys, frames)]
    return np.unique(np.where(np.abs(key - frames) <= reach, key, frames))


def compare_frames(video: FrameSource, frames: np.ndarray, gap: int) -> np.ndarray:
    """Rows of `Motion`'s left, right, flow and followed, as shifts over `gap` frames from each."""
    size = fitted(video.size, SIDE)
    with open_cache("motion", video.fingerprint, gap, VERSION) as cache:
        new = [frame for frame in frames.tolist() if frame not in cache]
        grey = {
            index: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
            for index, rgb in video.read(np.add.outer(new, [0, 1, gap]).ravel(), size)
        }
        cache.add({n: _compare([grey.get(n + step) for step in (0, 1, gap)]) for n in new})
        return np.reshape([cache[frame] for frame in frames.tolist()], (-1, 4)).astype(float)


def _compare(pictures: list) -> np.ndarray:
    first, second, last = pictures
    if any(grey is None for grey in pictures):
        return np.full(4, np.nan)
    corners = cv2.goodFeaturesToTrack(first, 200, 0.01, 7)
    if corners is None or len(corners) < FEWEST_CORNERS:
        return np.full(4, np.nan)
    followed = len(_follow(corners, first, second)[0]) / len(corners)
    start, shift = _follow(corners, first, last)
    if len(start) < FEWEST_CORNERS / 2:
        return np.array([np.nan, np.nan, np.nan, followed])
    across, shift = start[:, 0] / first.shape[1], shift / max(first.shape)
    parts = (shift[across < 0.4, 0], shift[across > 0.6, 0])
    left, right = (part.mean() if len(part) else np.nan for part in parts)
    # The upper quartile passes over a bonnet, a timestamp and the far distance.
    return np.array([left, right, np.quantile(np.hypot(*shift.T), 0.75), followed])


def _follow(corners: np.ndarray, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners that can be followed from one picture to another and back, and their shifts."""
    there, found, _ = cv2.calcOpticalFlowPyrLK(a, b, corners, np.empty(0), winSize=(15, 15))
    back, _, _ = cv2.calcOpticalFlowPyrLK(b, a, there, np.empty(0), winSize=(15, 15))
    kept = (found[:, 0] > 0) & (np.hypot(*(back - corners)[:, 0].T) < 0.7)
    return corners[kept, 0], (there - corners)[kept, 0]
