"""Where one file of a recording meets the next. Their stamps say it only to the second."""

from __future__ import annotations

import numpy as np

from ...compute.array_cache import open_cache
from ...media.source import FrameSource, duration_s, frame_s
from ...media.video import fitted
from ..sync.optical_flow import FLOW, compare
from ..visibility import thumbnail

VERSION = 3
STAMP_S = 1.2  # by which two stamps may be out against each other
# Differences between pictures, in units of that between neighbouring frames.
SAME_FRAME, NEXT_FRAME = 0.5, 1.35
NOISE = 1.0  # grey levels by which frames differ where nothing moves


def find_seam(earlier: FrameSource, later: FrameSource, stamped_s: float) -> float | None:
    """How far into `earlier` the pictures of `later` begin; None if they do not follow on.

    `stamped_s` is what the clocks say. Dashcams repeat a second or two in the next file, or lose
    one.
    """
    last = earlier.parts()[-1]
    before = duration_s(earlier) - duration_s(last)
    first = later.parts()[0]
    with open_cache("motion", last.fingerprint, first.fingerprint, "seam", VERSION) as cache:
        key = f"{stamped_s - before:.2f}"
        if key not in cache:
            cache.add({key: np.array([_seam(last, first, stamped_s - before)])})
        found = float(cache[key][0])
    # The cache keeps single precision, so the time is put back on a frame.
    ends = np.append(last.times, duration_s(last))
    return None if np.isnan(found) else before + float(ends[np.abs(ends - found).argmin()])


def _seam(earlier: FrameSource, later: FrameSource, stamped_s: float) -> float:
    size, end = fitted(earlier.size, FLOW.side_px), duration_s(earlier)
    tail = np.flatnonzero(earlier.times >= min(stamped_s - STAMP_S, end - 3 * frame_s(earlier)))
    head = [rgb for _, rgb in later.read([0, 1], size)]
    pictures = dict(earlier.read(tail.tolist(), size))
    if len(head) < 2 or len(pictures) < 2:
        return np.nan
    times, frames = earlier.times[list(pictures)], list(pictures.values())
    difference = np.array([_difference(rgb, head[0]) for rgb in frames])
    closest, step = difference.argmin(), _difference(*head)
    if step < NOISE:  # at a stop, any of the like frames will do
        return min(stamped_s, end) if difference[closest] < 3 * NOISE else np.nan
    if difference[closest] < SAME_FRAME * step:
        return times[closest]
    # Two views of a lawn under the sky differ little too, but share no corners.
    usual, across = (compare(head[0], rgb)["followed"][0] for rgb in (head[1], frames[-1]))
    near = difference[-1] < NEXT_FRAME * max(step, _difference(*frames[-2:]))
    return end if near and not across < usual / 2 else np.nan


def _difference(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(thumbnail(one) - thumbnail(other)).mean())
