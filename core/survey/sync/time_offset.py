"""When a stream began on a GPS track's clock.

Cameras often write local time as if it were UTC, and their clocks drift. So every start near some
time zone is weighed: by how usual such a clock is, and by how well the picture's motion then
agrees with the track.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import UserError
from ...progress import SILENT, Progress
from ...telemetry.fixes import describe_span
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from .agreement import Agreement
from .optical_flow import Motion

_ODD_ZONES = [2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5]
ZONES_S = 3600 * np.array([*range(-14, 15), *_ODD_ZONES, *np.negative(_ODD_ZONES)])
USUAL_DRIFT_S, DRIFT_S = 20.0, 600.0  # how wrong a clock is besides its zone: often, and at most
STEP_S = 0.25
CLOSE_S = 4.0  # starts closer than this are one answer
EDITED = 8.0  # log-likelihood by which a part of a video must prefer a start of its own

# Prior odds.
EXACT_CLOCK = 0.7
LOCAL_ZONE, OTHER_ZONE = 0.02, 0.002  # against a clock in UTC
WRONG_TRACK = 0.001


def find_start(
    stream: CameraStream,
    route: Trajectory,
    motion: Motion,
    longitude: float,
    progress: Progress = SILENT,
) -> float:
    """The time of the first frame on the route's clock."""
    agreement, duration = Agreement.between(motion, route), stream.duration_s
    starts, prior, by_clock = _candidates(stream, route, longitude)
    if not len(starts):
        raise mismatch(stream, route.time)
    evidence = agreement.evidence(starts)
    weight = prior * np.exp(evidence - evidence.max())
    # A track that is about as long as the video is unlikely to belong to another drive.
    snug = min(duration, np.ptp(route.time)) / max(duration, np.ptp(route.time))
    wrong_track = WRONG_TRACK * (1 - 0.9 * snug) * np.exp(-evidence.max())

    peak = starts[_within(starts, weight, 1).argmax()]
    best = np.argmax(weight * (np.abs(starts - peak) <= 1))
    start, mass = float(starts[best]), _within(starts, weight, CLOSE_S)
    rival = mass[np.abs(starts - start) > 2 * CLOSE_S].max(initial=wrong_track)
    is_sure = mass[best] > 0.9 * (weight.sum() + wrong_track)
    if not (is_sure or (by_clock[best] and mass[best] > 3 * rival)) or agreement.contradicts(start):
        raise mismatch(stream, route.time)
    _check_unedited(stream, agreement, start)

    offset = start - (route.time[0] if stream.start is None else stream.start)
    confirmed = evidence[best] > 4
    tell = progress.info if confirmed or start == stream.start else progress.warn
    tell(
        f"{stream.name} runs from {describe_span(start, start + duration)} on the track, a time "
        f"offset of {offset:.1f} s. The picture's motion "
        + ("confirms this." if confirmed else "is too even to confirm this.")
    )
    return start


def coverage(route: Trajectory, starts: np.ndarray, duration_s: float) -> np.ndarray:
    """The share of a stream that the route covers, for each start."""
    known = np.isfinite(route.xy[:, 0])
    covered = np.r_[0, np.cumsum(np.diff(route.time) * (known[1:] & known[:-1]))]
    before, after = (np.interp(starts + t, route.time, covered) for t in (0, duration_s))
    return (after - before) / duration_s


def mismatch(stream: CameraStream, track_times: np.ndarray, offset_s: float = 0) -> UserError:
    """The error for a stream that cannot be placed on a track's clock."""
    track = f"The GPS track runs from {describe_span(*track_times[[0, -1]])}"
    if stream.start is None:
        return UserError(
            f"{stream.name} lasts {stream.duration_s:.0f} s and does not say when it began. "
            f"{track}. Give the camera's original files, with any earlier chapters, or set the "
            "time offset (TIME_OFFSET) to the seconds from the track's start to the video's."
        )
    start = stream.start + offset_s
    end = start + stream.duration_s
    if ((track_times >= start) & (track_times <= end)).any():
        problem = "The picture's motion does not fit the track then, or fits other times as well"
    else:
        problem = "They do not overlap"
    return UserError(
        f"{stream.name} runs from {describe_span(start, end)}. {track}. {problem}. Check that "
        "the track is of this drive and the video unedited, or set the time offset (TIME_OFFSET): "
        "the seconds to add to the video's time to get the track's."
    )


def _candidates(
    stream: CameraStream, route: Trajectory, longitude: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts that overlap the route, their prior odds, and which the clocks name exactly."""
    stamp, duration = stream.start, stream.duration_s
    if stamp is None:
        ticks = np.arange(-duration // STEP_S, np.ptp(route.time) / STEP_S)
        starts = route.time[0] + STEP_S * ticks
        exact = (ticks == 0) & (abs(np.ptp(route.time) - duration) <= 2)
        prior = exact + STEP_S / max(np.ptp(route.time), DRIFT_S)
    else:
        drift = np.arange(-DRIFT_S, DRIFT_S, STEP_S)
        drifting = STEP_S / np.pi * USUAL_DRIFT_S / (USUAL_DRIFT_S**2 + drift**2)  # Cauchy
        odds = np.where(drift == 0, EXACT_CLOCK, (1 - EXACT_CLOCK) * drifting)
        offsets, same = np.unique(ZONES_S[:, None] + drift, return_inverse=True)
        prior = np.bincount(same.ravel(), np.outer(_zone_odds(stream, longitude), odds).ravel())
        starts, exact = stamp + offsets, np.isin(offsets, ZONES_S)
    covered = coverage(route, starts, duration)
    some = covered > 0
    return starts[some], prior[some] * (covered[some] / covered.max()) ** 2, exact[some]


def _zone_odds(stream: CameraStream, longitude: float) -> np.ndarray:
    # The video or the track may be the one in local time. Zones lie within 3 hours of the sun's.
    local = np.abs(np.abs(ZONES_S) - abs(longitude) * 240) <= 3 * 3600
    local_odds = 1 if stream.local_time and not stream.fixes else LOCAL_ZONE
    return np.select([ZONES_S == 0, local], [1, local_odds], OTHER_ZONE)


def _within(starts: np.ndarray, weight: np.ndarray, reach_s: float) -> np.ndarray:
    """The total weight near each start."""
    total = np.r_[0, np.cumsum(weight)]
    last = np.searchsorted(starts, starts + reach_s, side="right")
    return total[last] - total[np.searchsorted(starts, starts - reach_s)]


def _check_unedited(stream: CameraStream, agreement: Agreement, start: float) -> None:
    """Refuse a video of which one part fits the track clearly better at another time."""
    shifts = np.arange(-DRIFT_S, DRIFT_S, 2 * STEP_S)
    share = agreement.motion.time / stream.duration_s
    for part in (share < 1 / 2, share > 1 / 2, share < 1 / 4, share > 3 / 4):
        evidence = replace(agreement, motion=agreement.motion.take(part)).evidence(start + shifts)
        if evidence.max() - evidence[np.abs(shifts) <= CLOSE_S / 2].max() > EDITED:
            raise UserError(
                f"One part of {stream.name} fits the GPS track {shifts[evidence.argmax()]:+.0f} "
                "s away from the rest, as when clips are joined in an editor or the recording is "
                "paused. Give the camera's original files instead."
            )
