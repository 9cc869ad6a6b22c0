"""When a video began on a GPS track's clock: a posterior over a grid of start times.

Cameras often write local time as if it were UTC, some stamp a file's end, and their clocks drift.
The prior says how usual each such clock is; the likelihood, how well the pictures' motion then
agrees with the track. The posterior's spread is what stays unknown of the clock.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...progress import SILENT, Progress
from ...telemetry.fixes import describe_span
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream
from .agreement import Agreement

_ODD_ZONES = [2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5]
ZONES_S = 3600 * np.array([*range(-14, 15), *_ODD_ZONES, *np.negative(_ODD_ZONES)])


@dataclass(frozen=True)
class ClockParameters:
    """Priors and limits, set by judgement of how cameras keep time. None is fitted."""

    step_s: float = 0.25  # of the grid
    exact: float = 0.7  # probability that the clock is right but for its zone
    usual_drift_s: float = 20.0  # the scale of a Cauchy distribution for the other clocks
    worst_drift_s: float = 600.0
    rounding_s: float = 0.3  # standard error of a stamp in whole seconds
    # Odds, against a clock in UTC that stamps the start.
    local_zone: float = 0.02
    other_zone: float = 0.002
    stamped_at_end: float = 0.1
    wrong_track: float = 0.001
    same_span: float = 200.0  # for a start at which video and track begin and end together,
    same_span_s: float = 1.0  # to within this
    least_shared: float = 0.8  # of the shorter of video and track, at a start far from the clock's
    close_s: float = 4.0  # starts closer than this are one answer
    blunder_s: float = 8.0  # in the standard error, a start further off counts as this far
    confirmed_s: float = 1.0  # a greater standard error is warned of
    edited: float = 8.0  # log-likelihood by which a part of a video must prefer a start of its own


CLOCK = ClockParameters()


class Start(NamedTuple):
    time: float  # of the first frame, on the track's clock
    sigma_s: float


class _Candidates(NamedTuple):
    starts: np.ndarray
    prior: np.ndarray
    by_clock: np.ndarray  # whether the camera's stamp, or the track's span, names it exactly
    same_span: np.ndarray


def find_start(
    rig: Sequence[CameraStream], route: Trajectory, longitude: float, progress: Progress = SILENT
) -> Start:
    """The start of the first of some videos that share a clock."""
    stream, agreements = rig[0], _agreements(rig, route)
    starts, prior, by_clock, same_span = _candidates(stream, route, longitude)
    if not len(starts):
        raise mismatch(stream, route.time)
    # The cameras share the GPS's errors, so together they say no more than one good one.
    evidence = np.mean([each.evidence(starts) for each in agreements] or [0 * starts], axis=0)
    scale = max(evidence.max(), 0)
    weight = prior * np.exp(evidence - scale)
    # A track that is about as long as the video is unlikely to belong to another drive.
    shorter, longer = sorted([stream.duration_s, np.ptp(route.time)])
    wrong_track = CLOCK.wrong_track * (1 - 0.9 * shorter / longer) * np.exp(-scale)

    peak = starts[_within(starts, weight, 1).argmax()]
    best = np.argmax(weight * (np.abs(starts - peak) <= 1))
    start, mass = float(starts[best]), _within(starts, weight, CLOCK.close_s)
    rival = mass[np.abs(starts - start) > 2 * CLOCK.close_s].max(initial=wrong_track)
    is_sure = mass[best] > 0.9 * (weight.sum() + wrong_track)
    believed = by_clock[best] and mass[best] > 3 * rival
    # Any corner fits another, so a start far from the clock's must explain nearly all of one.
    shared_s = coverage(route, starts[[best]], stream.duration_s)[0] * stream.duration_s
    near_clock = (np.abs(starts[by_clock] - start) <= 2 * CLOCK.close_s).any()
    is_sure &= near_clock or shared_s > CLOCK.least_shared * shorter
    if not (is_sure or believed) or any(each.contradicts(start) for each in agreements):
        raise mismatch(stream, route.time)
    for agreement in agreements[:1]:
        _check_unedited(stream, agreement, start)

    errors = np.minimum(np.abs(starts - start), CLOCK.blunder_s)
    sigma_s = np.sqrt(np.average(errors**2, weights=weight))
    if not (same_span[best] or stream.fixes):
        sigma_s = np.hypot(sigma_s, CLOCK.rounding_s)
    found = Start(start, float(sigma_s))
    _report(stream, found, route, progress)
    return found


def coverage(route: Trajectory, starts: np.ndarray, duration_s: float) -> np.ndarray:
    """The share of a video that the trajectory covers, for each start."""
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


def _agreements(rig: Sequence[CameraStream], route: Trajectory) -> list[Agreement]:
    """Each on the first video's clock."""
    agreements = []
    for stream in rig:
        if (motion := stream.motion) and np.isfinite([motion.speed, motion.turning]).any():
            later_s = (stream.start or 0) - (rig[0].start or 0)
            # An editor may have turned a panorama, or locked its direction.
            turning = motion.turning + (
                np.nan if stream.all_round and not stream.source.stills else 0
            )
            shifted = replace(motion, time=motion.time + later_s, turning=turning)
            agreements.append(Agreement.between(shifted, route))
    return agreements


def _candidates(stream: CameraStream, route: Trajectory, longitude: float) -> _Candidates:
    """The starts that overlap the trajectory, in order."""
    duration, span, step = stream.duration_s, np.ptp(route.time), CLOCK.step_s
    if stream.start is None:
        ticks = np.arange(-duration // step, span / step)
        starts = route.time[0] + step * ticks
        exact = (ticks == 0) & (abs(span - duration) <= 2 * CLOCK.same_span_s)
        prior = exact + step / max(span, CLOCK.worst_drift_s)
    else:
        offsets, prior = _clock_errors(stream, longitude)
        starts, exact = stream.start + offsets, np.isin(offsets, ZONES_S)
    ends_apart = np.maximum(abs(starts - route.time[0]), abs(starts + duration - route.time[-1]))
    same_span = ends_apart <= CLOCK.same_span_s
    if same_span.any():
        prior = prior * np.where(same_span, CLOCK.same_span, 1)
    covered = coverage(route, starts, duration)
    prior = prior * (covered / max(covered.max(), 1e-9)) ** 2
    return _Candidates(*(values[covered > 0] for values in (starts, prior, exact, same_span)))


def _clock_errors(stream: CameraStream, longitude: float) -> tuple[np.ndarray, np.ndarray]:
    """What may have to be added to the camera's stamp, in order, and the prior odds of each."""
    step, scale = CLOCK.step_s, CLOCK.usual_drift_s
    drift = np.arange(-CLOCK.worst_drift_s, CLOCK.worst_drift_s, step)
    cauchy = step / np.pi * scale / (scale**2 + drift**2)
    odds = np.where(drift == 0, CLOCK.exact, (1 - CLOCK.exact) * cauchy)
    if stream.fixes:  # its time is the GPS's
        odds = np.where(drift == 0, 1, odds / 100)
    elif not stream.local_time:  # which is a GoPro, and stamps the start
        at_end = drift - round(stream.duration_s / step) * step
        rounded = (1 - CLOCK.exact) * cauchy + CLOCK.exact * step / 2 * (np.abs(drift) < 1)
        drift, odds = np.r_[drift, at_end], np.r_[odds, CLOCK.stamped_at_end * rounded]
    # The video or the track may be the one in local time. Zones lie within 3 hours of the sun's.
    local = np.abs(np.abs(ZONES_S) - abs(longitude) * 240) <= 3 * 3600
    local_odds = 1 if stream.local_time else CLOCK.local_zone
    zone_odds = np.select([ZONES_S == 0, local], [1, local_odds], CLOCK.other_zone)
    offsets, same = np.unique(ZONES_S[:, None] + drift, return_inverse=True)
    return offsets, np.bincount(same.ravel(), np.outer(zone_odds, odds).ravel())


def _within(starts: np.ndarray, weight: np.ndarray, reach_s: float) -> np.ndarray:
    """The total weight near each start."""
    total = np.r_[0, np.cumsum(weight)]
    last = np.searchsorted(starts, starts + reach_s, side="right")
    return total[last] - total[np.searchsorted(starts, starts - reach_s)]


def _check_unedited(stream: CameraStream, agreement: Agreement, start: float) -> None:
    """Refuse a video of which one part fits the track clearly better at another time."""
    shifts = np.arange(-CLOCK.worst_drift_s, CLOCK.worst_drift_s, 2 * CLOCK.step_s)
    share = agreement.motion.time / stream.duration_s
    for part in (share < 1 / 2, share > 1 / 2, share < 1 / 4, share > 3 / 4):
        evidence = agreement.during(part).evidence(start + shifts)
        in_place = evidence[np.abs(shifts) <= CLOCK.close_s / 2].max()
        if evidence.max() - max(in_place, 0) > CLOCK.edited:
            raise UserError(
                f"One part of {stream.name} fits the GPS track {shifts[evidence.argmax()]:+.0f} "
                "s away from the rest, as when clips are joined in an editor or the recording is "
                "paused. Give the camera's original files instead."
            )


def _report(stream: CameraStream, start: Start, route: Trajectory, progress: Progress) -> None:
    offset = start.time - (route.time[0] if stream.start is None else stream.start)
    span = describe_span(start.time, start.time + stream.duration_s)
    text = f"{stream.name} runs from {span} on the track, a time offset of {offset:.1f} s"
    if start.sigma_s <= CLOCK.confirmed_s:
        progress.info(f"{text}, give or take {start.sigma_s:.1f} s.")
    else:
        progress.warn(
            f"{text}. Its motion is too even to confirm this, so the trees' error_m allows for "
            f"{start.sigma_s:.1f} s of driving. If you know the offset, set it (TIME_OFFSET)."
        )
