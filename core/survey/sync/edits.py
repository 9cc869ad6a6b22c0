"""Whether a video's time runs as real time does. Only then can a separate GPS track place it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import UserError
from ...media.source import by_part, frame_s
from ...media.video import Video
from ...progress import SILENT, Progress
from ...telemetry.fixes import Fixes
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from .agreement import Agreement
from .clocks import CLOCK
from .egomotion import Motion
from .optical_flow import flow_at

LEAST_FOLLOWED = 0.4  # of the corners; from one frame of ordinary video to the next, 0.7 are
WELL_FOLLOWED = 0.5
OTHER_RATES = (1 / 8, 1 / 4, 1 / 2, *range(2, 31))  # a faster time-lapse has nothing to follow
FIRST_PROBES = 40
CLEARLY_BETTER = 6.0  # log-likelihood
HEAVIER = 1.25  # than all its neighbours, is a frame that may have nothing to lean on
BROKEN = 0.6  # of the usual feature tracks, is as many as go on across a cut
LONGEST_STEP_S = 1.0  # between scanned frames, but for a stop or a blind stretch
MOST_SUSPECTS = 40


def check_real_time(stream: CameraStream, track_s: float) -> None:
    """Refuse a video that plays smoothly, yet whose neighbouring frames have little in common."""
    source, motion = stream.source, _played_smoothly(stream)
    if not (motion and motion.followed < LEAST_FOLLOWED and track_s > 3 * stream.duration_s):
        return
    frames = np.unique(np.linspace(0, len(source.times) - 2, 12).astype(int))
    followed = flow_at(source, frames, 1).followed
    if (followed < WELL_FOLLOWED).sum() > max(3, (followed >= WELL_FOLLOWED).sum()):
        raise _time_lapse(stream)


def check_rate(stream: CameraStream, route: Trajectory, start: float) -> None:
    """Refuse a video whose motion fits the track clearly better at another rate."""
    if not (motion := _played_smoothly(stream)):
        return
    agreement = Agreement.between(motion.take(np.arange(len(motion.time)) < FIRST_PROBES), route)
    starts = start + np.arange(-2, 2.5, 0.5)
    as_played, *others = (
        replace(agreement, motion=agreement.motion.slowed(rate)).evidence(starts).max()
        for rate in (1, *OTHER_RATES)
    )
    if max(others) > max(as_played, 0) + CLEARLY_BETTER:
        raise _time_lapse(stream)


def _played_smoothly(stream: CameraStream) -> Motion | None:
    """A camera plays a time-lapse or slow motion at an ordinary frame rate."""
    return stream.motion if frame_s(stream.source) < 1 / 20 else None


def _time_lapse(stream: CameraStream) -> UserError:
    return UserError(
        f"{stream.name} seems to be a time-lapse or in slow motion, so its frames do not say when "
        "they were taken. Record ordinary video, or timed photos. If this is ordinary video, only "
        "dark or blurred, set the time offset (TIME_OFFSET)."
    )


def check_uncut(stream: CameraStream, track: Fixes, progress: Progress = SILENT) -> None:
    """Refuse a video in which the scene changes at a frame that its encoding marks out."""
    for video in _may_be_cut(stream, track):
        _check_across(video, _suspects(video), MOST_SUSPECTS, progress)


def check_unbroken(stream: CameraStream) -> None:
    """Refuse a scanned video in which the scene changes at an ordinary key frame.

    An editor that does not encode again can cut only there. To look at each would mean decoding
    the whole video, so this looks where the scan lost its feature tracks, if it kept any.
    """
    videos = {video.path: video for video in _may_be_cut(stream, stream.fixes)}
    if not videos:
        return
    tracked = len(stream.features.sightings)
    keys = _where_tracks_break(stream) if tracked else stream.source.key_frames
    for part, _, own in by_part(stream.source, keys):
        if video := videos.get(part.origin(0).path):
            _check_across(video, own, MOST_SUSPECTS if tracked else None)


def _where_tracks_break(stream: CameraStream) -> np.ndarray:
    """The key frames across which few feature tracks go on."""
    seen = stream.features.sightings
    frames = np.setdiff1d(stream.detections.number, stream.features.repeats)
    keys = stream.source.key_frames
    keys = keys[(keys > frames[1]) & (keys <= frames[-2])] if len(frames) > 3 else keys[:0]
    after = np.searchsorted(frames, keys)
    on_the_move = stream.times[frames[after]] - stream.times[frames[after - 1]] < LONGEST_STEP_S
    keys, after = keys[on_the_move], after[on_the_move]
    if not len(keys):
        return keys
    # Only the faster half of the points count: distant ones outlast a cut.
    flow = np.hypot(*(seen["xy"] - seen["first_xy"]).T) / (seen["frame"] - seen["first_frame"])
    followed = np.bincount(seen["frame"], flow > np.median(flow), len(stream.times))[frames]
    share = (followed[after] + 1) / (np.minimum(followed[after - 1], followed[after + 1]) + 1)
    # Heavy compression loses some at every key frame.
    return keys[share < BROKEN * min(np.quantile(share, 0.75), 1)]


def _may_be_cut(stream: CameraStream, track: Fixes | None) -> tuple[Video, ...]:
    """No time is missing from a video that is as long as its track."""
    whole = track and abs(np.ptp(track.time) - stream.duration_s) <= CLOCK.same_span_s
    return () if whole else stream.untimed_files


def _check_across(
    video: Video, frames: np.ndarray, most: int | None, progress: Progress = SILENT
) -> None:
    """A frame that comes late only follows dropped ones."""
    frames = frames[(frames >= 2) & (frames < len(video.times) - 1)]
    on_time = video.times[frames] - video.times[frames - 1] < 1.5 * video.frame_s
    for frame in progress.each(frames[on_time][:most]):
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
    ordinary frame that takes as many bytes.
    """
    keys = video.key_frames
    beats = np.diff(keys)
    off_beat = keys[1:][beats != np.median(beats)] if len(beats) > 3 else keys[1:]
    size = video.sizes.astype(float)
    nearby_key = size[keys][np.searchsorted(keys, np.arange(len(size)), "right") - 1]
    size[keys] = 0
    neighbours = np.max([np.roll(size, step) for step in range(-8, 9) if step], axis=0)
    heavy = np.flatnonzero((size > HEAVIER * neighbours) & (size > nearby_key / 2))
    return np.union1d(off_beat, heavy)
