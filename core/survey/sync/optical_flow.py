"""Sparse optical flow (Shi-Tomasi corners, pyramidal Lucas-Kanade) at moments of a video."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...compute.array_cache import open_cache
from ...media.source import FrameSource, by_part, duration_s, frame_s
from ...media.video import fitted, nearest
from ...progress import SILENT, Progress
from ..visibility import clear_halves, thumbnail, upright_cues

VERSION = 5  # raise it whenever a pair of frames would give other figures


@dataclass(frozen=True)
class FlowParameters:
    """Set by hand, for the least decoding that still shows stops and turns."""

    side_px: int = 320  # along the longer side of the pictures compared
    pair_s: float = 1 / 15  # long enough to show a walk, short enough to follow a drive
    every_s: float = 2.0  # between probes
    fewest_probes: int = 16
    corners: int = 200
    fewest_corners: int = 20
    round_trip_px: float = 0.7  # a corner followed there and back must come home within this
    doubtful_share: float = 0.65  # if fewer do, they are sought again,
    slide_px: int = 32  # from so far to either side


FLOW = FlowParameters()
_LAYOUT = np.dtype(
    [
        ("start", "<f4", (FLOW.corners, 2)),
        ("end", "<f4", (FLOW.corners, 2)),
        ("followed", "<f4"),
        ("upright", "<f4", 2),
    ]
)


@dataclass(frozen=True)
class Flow:
    """Corners followed through a pair of frames at each probe. Missing values are NaN."""

    size: tuple[int, int]  # of the pictures compared
    time: np.ndarray
    seconds: np.ndarray  # between the pair's frames
    start: np.ndarray  # probes × corners × (x, y)
    end: np.ndarray
    followed: np.ndarray  # the share of the corners that were found again
    upright: np.ndarray  # `upright_cues`

    def turned(self) -> Flow:
        """As in the pictures turned upside down."""
        return replace(self, start=self.size - self.start, end=self.size - self.end)


def probe_flow(source: FrameSource, progress: Progress = SILENT) -> Flow:
    """The flow at even intervals, moved to key frames, where it costs least to decode."""
    count = max(FLOW.fewest_probes, round(duration_s(source) / FLOW.every_s))
    count = min(count, len(source.times))
    times = np.linspace(0, duration_s(source), count, endpoint=False)
    frames, keys = nearest(source.times, times), source.key_frames
    key = keys[nearest(keys, frames)]
    frames = np.unique(np.where(np.abs(key - frames) <= len(source.times) / count / 2, key, frames))
    return flow_at(source, frames, max(1, round(FLOW.pair_s / frame_s(source))), progress)


def flow_at(source: FrameSource, frames: np.ndarray, gap: int, progress: Progress = SILENT) -> Flow:
    """The flow from each of the increasing frames to the one `gap` later in the same file."""
    size = fitted(source.size, FLOW.side_px)
    rows, firsts = [np.zeros(0, _LAYOUT)], [np.zeros(0, int)]
    parts = by_part(source, frames)
    for done, (part, first, own) in enumerate(parts):
        own = own[own + gap < len(part.times)]
        share = progress.part(done / len(parts), (done + 1) / len(parts))
        rows += _pairs(part, own.tolist(), gap, size, share)
        firsts.append(first + own)
    found, before = np.concatenate(rows), np.concatenate(firsts)
    start, end = source.times[before], source.times[before + gap]
    columns = (found[name].astype(float) for name in ("start", "end", "followed", "upright"))
    return Flow(size, (start + end) / 2, end - start, *columns)


def _pairs(
    part: FrameSource, frames: list[int], gap: int, size: tuple[int, int], progress: Progress
) -> list[np.ndarray]:
    with open_cache("motion", part.fingerprint, gap, VERSION) as cache:
        new = {frame for frame in frames if frame not in cache}
        waiting, found = {}, dict.fromkeys(new, _unknown())
        for index, rgb in part.read(sorted({*new, *(frame + gap for frame in new)}), size):
            progress(index / len(part.times))
            if index in new:
                waiting[index] = rgb
            if index - gap in waiting:
                found[index - gap] = compare(waiting.pop(index - gap), rgb)
        cache.add({frame: row.view("<f4") for frame, row in found.items()})
        return [cache[frame].view(_LAYOUT) for frame in frames]


def _unknown() -> np.ndarray:
    return np.full(_LAYOUT.itemsize // 4, np.nan, "<f4").view(_LAYOUT)


def compare(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One record of `Flow`'s start, end, followed and upright, from two RGB pictures."""
    row, small = _unknown(), thumbnail(first)
    a, b = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (first, second))
    corners = cv2.goodFeaturesToTrack(a, FLOW.corners, 0.005, 9)
    if corners is None or len(corners) < FLOW.fewest_corners or not clear_halves(small):
        return row
    there, kept = _follow(a, b, corners, 0)
    row["followed"], row["upright"] = kept.mean(), upright_cues(small)
    if kept.mean() < FLOW.doubtful_share:
        # A facade may have slid so far that each of its windows is taken for the next.
        others = [_follow(a, b, corners, way * FLOW.slide_px) for way in (-1, 1)]
        there, kept = max((there, kept), *others, key=lambda tried: tried[1].sum())
    if kept.sum() >= FLOW.fewest_corners / 2:
        row["start"][0, : kept.sum()] = corners[kept, 0]
        row["end"][0, : kept.sum()] = there[kept, 0]
    return row


def _follow(
    a: np.ndarray, b: np.ndarray, corners: np.ndarray, slide_px: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where the corners went, sought from so far to their right, and which of them come home."""
    shift = np.array([slide_px, 0], np.float32)
    options = {"winSize": (13, 13), "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
    there, found, _ = cv2.calcOpticalFlowPyrLK(a, b, corners, corners + shift, **options)
    back, _, _ = cv2.calcOpticalFlowPyrLK(b, a, there, there - shift, **options)
    return there, (found[:, 0] > 0) & (np.hypot(*(back - corners)[:, 0].T) < FLOW.round_trip_px)
