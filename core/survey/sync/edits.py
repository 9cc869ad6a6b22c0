"""Whether a video's time runs as real time does. Only then can a separate GPS track place it."""

from __future__ import annotations

import numpy as np

from ...errors import UserError
from ...media.source import FrameSource, duration_s, frame_s
from ...progress import SILENT, Progress
from .optical_flow import Motion, compare_frames

LEAST_FOLLOWED = 0.4  # of the details; from one frame of ordinary video to the next, over 0.7 are
MOST_SUSPECTS = 40


def check_real_time(video: FrameSource, motion: Motion, track_s: float) -> None:
    """Refuse a video that plays smoothly, yet whose neighbouring frames have little in common."""
    followed = motion.followed[np.isfinite(motion.followed)]
    could_be = frame_s(video) < 1 / 20 and track_s > 3 * duration_s(video)
    if could_be and len(followed) > 4 and np.median(followed) < LEAST_FOLLOWED:
        raise UserError(
            f"The frames of {video.name} are too far apart to follow a trunk, as in a "
            "time-lapse. Record ordinary video. If this is one, only dark or blurred, set the "
            "time offset (TIME_OFFSET)."
        )


def check_uncut(video: FrameSource, progress: Progress = SILENT) -> None:
    """Refuse a video in which the scene changes from one frame to the next.

    Cameras write key frames at a steady beat, and editors add one at a cut. So only key frames
    off the beat need a look, and a camera's original has none.
    """
    keys = video.key_frames
    beats, keys = np.diff(keys), keys[1:]
    if len(beats) > 3:
        keys = keys[np.abs(beats - np.median(beats)) > 1]
    for key in progress.each(keys[(keys >= 2) & (keys < len(video.times) - 1)][:MOST_SUSPECTS]):
        before, across, after = compare_frames(video, np.arange(key - 2, key + 1), 1)[:, 3]
        usual = np.minimum(before, after)
        dropped_frames = video.times[key] - video.times[key - 1] > 3 * frame_s(video)
        if usual > LEAST_FOLLOWED and across < usual / 2 and not dropped_frames:
            raise UserError(
                f"{video.name} has a cut at {video.times[key]:.1f} s, so its times no longer "
                "follow the GPS track's: clips were joined in an editor, or the recording was "
                "paused. Give the camera's original files instead."
            )
