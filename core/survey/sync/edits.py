"""Whether a video's time runs as real time does. Only then can a separate GPS track place it."""

from __future__ import annotations

import numpy as np

from ...errors import UserError
from ...media.source import frame_s
from ...media.video import Video
from ...progress import SILENT, Progress
from ..capture import CameraStream
from .optical_flow import flow_at

LEAST_FOLLOWED = 0.4  # of the corners; from one frame of ordinary video to the next, 0.7 are
HEAVIER = 1.25  # than all its neighbours, is a frame that may have nothing to lean on
MOST_SUSPECTS = 40


def check_real_time(stream: CameraStream, track_s: float) -> None:
    """Refuse a video that plays smoothly, yet whose neighbouring frames have little in common."""
    source = stream.source
    could_be = frame_s(source) < 1 / 20 and track_s > 3 * stream.duration_s
    if not (could_be and stream.motion and stream.motion.followed < LEAST_FOLLOWED):
        return
    frames = np.unique(np.linspace(0, len(source.times) - 2, 12).astype(int))
    followed = flow_at(source, frames, 1).followed
    if (followed < LEAST_FOLLOWED).sum() > max(3, (followed >= LEAST_FOLLOWED).sum()):
        raise UserError(
            f"{stream.name} seems to be a time-lapse, whose frames do not say when they were "
            "taken. Record ordinary video, or timed photos. If this is ordinary video, only dark "
            "or blurred, set the time offset (TIME_OFFSET)."
        )


def check_uncut(video: Video, progress: Progress = SILENT) -> None:
    """Refuse a video in which the scene changes from one frame to the next."""
    for frame in progress.each(_suspects(video)):
        before, across, after = flow_at(video, np.arange(frame - 2, frame + 1), 1).followed
        if (usual := np.minimum(before, after)) > LEAST_FOLLOWED and across < usual / 2:
            raise UserError(
                f"{video.name} has a cut at {video.times[frame]:.1f} s, so its times no longer "
                "follow the GPS track's: clips were joined in an editor, or the recording was "
                "paused. Give the camera's original files instead."
            )


def _suspects(video: Video) -> np.ndarray:
    """The frames at which there may be a cut. A camera's original file has none.

    Cameras write key frames at a steady beat. At a cut, an editor writes one off the beat, or an
    ordinary frame that takes as many bytes. A frame that comes late only follows dropped ones.
    """
    keys = video.key_frames
    beats = np.diff(keys)
    off_beat = keys[1:][beats != np.median(beats)] if len(beats) > 3 else keys[1:]
    size = video.sizes.astype(float)
    nearby_key = size[keys][np.searchsorted(keys, np.arange(len(size)), "right") - 1]
    size[keys] = 0
    neighbours = np.max([np.roll(size, step) for step in range(-8, 9) if step], axis=0)
    heavy = np.flatnonzero((size > HEAVIER * neighbours) & (size > nearby_key / 2))
    frames = np.union1d(off_beat, heavy)
    frames = frames[(frames >= 2) & (frames < len(size) - 1)]
    on_time = video.times[frames] - video.times[frames - 1] < 1.5 * video.frame_s
    return frames[on_time][:MOST_SUSPECTS]
