"""When a video began on a GPS track's clock: a posterior over a grid of start times.

The prior says how usual such a clock is; the likelihood, how well the pictures' motion then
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
from .clocks import CLOCK, likely_offsets, set_by_network

ONE_SIGMA, TWO_SIGMA = 0.683, 0.954  # the shares of a normal distribution within them


@dataclass(frozen=True)
class SearchParameters:
    """When a start is taken, set by judgement."""

    wrong_track: float = 0.001  # odds, against a clock in UTC that stamps the start,
    wrong_track_of_known: float = 0.01  # and against a known clock, which leaves no other doubt
    least_shared: float = 0.8  # of the shorter of video and track, at a start far from the clock's
    close_s: float = 4.0  # starts closer than this are one answer
    blunder_s: float = 60.0  # the error of a wrong track, and the most that a start's counts
    confirmed_s: float = 1.0  # a greater standard error is warned of
    edited: float = 6.0  # log-likelihood by which a part of a video must prefer a start of its own,
    by_chance: float = 3.0  # and by which it may, at a start far from the clock's
    shortest_part_s: float = 8.0  # a briefer one fits anywhere


SEARCH = SearchParameters()


class Start(NamedTuple):
    time: float  # of the first frame, on the track's clock
    sigma_s: float
    evidence: float = 0.0  # the log-likelihood that the track is this video's, by their motion

    @property
    def confirmed(self) -> bool:
        return self.sigma_s <= SEARCH.confirmed_s


class _Candidates(NamedTuple):
    starts: np.ndarray
    prior: np.ndarray
    by_clock: np.ndarray  # whether the camera's stamp, or the track's span, names it exactly
    same_span: np.ndarray


def find_start(
    rig: Sequence[CameraStream],
    route: Trajectory,
    longitude: float,
    progress: Progress = SILENT,
    known_s: float | None = None,
) -> Start:
    """The start of the first of some videos that were filmed together.

    `known_s` is the time offset of the camera's other videos.
    """
    stream, agreements = rig[0], _agreements(rig, route)
    if known_s is None and set_by_network(stream):
        known_s = 0
    starts, prior, by_clock, same_span = _candidates(stream, route, longitude, known_s)
    if not len(starts):
        raise mismatch(stream, route.time)
    # The cameras share the GPS's errors, so together they say no more than one good one.
    evidence = np.mean([each.evidence(starts) for each in agreements] or [0 * starts], axis=0)
    scale = max(evidence.max(), 0)
    weight = prior * np.exp(evidence - scale)
    # A track that is about as long as the video is unlikely to belong to another drive.
    shorter, longer = sorted([stream.duration_s, np.ptp(route.time)])
    odds = SEARCH.wrong_track if known_s is None else SEARCH.wrong_track_of_known * CLOCK.known
    wrong_track = odds * (1 - 0.9 * shorter / longer) * np.exp(-scale)

    peak = starts[_within(starts, weight, 1).argmax()]
    best = np.argmax(weight * (np.abs(starts - peak) <= 1))
    start, mass = float(starts[best]), _within(starts, weight, SEARCH.close_s)
    # Whether the stamp is of the file's start or of its end may stay open, in the standard error.
    ends = starts[by_clock & (np.abs(starts - start) <= stream.duration_s + 1)]
    apart = np.abs(starts[:, None] - np.r_[start, ends]).min(axis=1) > 2 * SEARCH.close_s
    rival = mass[apart].max(initial=wrong_track)
    is_sure = mass[best] > TWO_SIGMA * (weight.sum() + wrong_track)
    believed = by_clock[best] and mass[best] > 3 * rival
    # Any corner fits another, so a start far from the clock's must explain nearly all of one.
    shared_s = coverage(route, starts[[best]], stream.duration_s)[0] * stream.duration_s
    near_clock = (np.abs(starts[by_clock] - start) <= 2 * SEARCH.close_s).any()
    is_sure &= near_clock or shared_s > SEARCH.least_shared * shorter
    _check_pace(stream, agreements, start)
    if not (is_sure or believed) or any(each.contradicts(start) for each in agreements):
        raise mismatch(stream, route.time)
    preference, shift_s = _stray_part(stream, agreements[0], start) if agreements else (0, 0)
    if preference > SEARCH.edited:
        raise UserError(
            f"One part of {stream.name} fits the GPS track {shift_s:+.0f} s away from the rest, as "
            "when clips are joined in an editor or the recording is paused. Give the camera's "
            "original files instead."
        )
    if preference > SEARCH.by_chance and not near_clock:
        raise mismatch(stream, route.time)

    errors = np.minimum(np.r_[np.abs(starts - start), np.inf], SEARCH.blunder_s)
    sigma_s = _standard_error(errors, np.r_[weight, wrong_track])
    if not (same_span[best] or stream.fixes):
        sigma_s = np.hypot(sigma_s, CLOCK.rounding_s)
    found = Start(start, float(sigma_s), float(evidence[best]))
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
            agreement = Agreement.between(shifted, route)
            agreements.append(agreement.unsigned() if motion.may_be_mirrored else agreement)
    return agreements


def _candidates(
    stream: CameraStream, route: Trajectory, longitude: float, known_s: float | None
) -> _Candidates:
    """The starts that overlap the trajectory, in order."""
    duration, span, step = stream.duration_s, np.ptp(route.time), CLOCK.step_s
    if stream.start is None:
        ticks = np.arange(-duration // step, span / step)
        starts = route.time[0] + step * ticks
        exact = (ticks == 0) & (abs(span - duration) <= 2 * CLOCK.same_span_s)
        prior = exact + step / max(span, CLOCK.worst_drift_s)
    else:
        offsets, prior, exact = likely_offsets(stream, longitude, known_s)
        starts = stream.start + offsets
    ends_apart = np.maximum(abs(starts - route.time[0]), abs(starts + duration - route.time[-1]))
    same_span = ends_apart <= CLOCK.same_span_s
    if same_span.any():
        prior = prior * np.where(same_span, CLOCK.same_span, 1)
    covered = coverage(route, starts, duration)
    prior = prior * (covered / max(covered.max(), 1e-9)) ** 2
    return _Candidates(*(values[covered > 0] for values in (starts, prior, exact, same_span)))


def _within(starts: np.ndarray, weight: np.ndarray, reach_s: float) -> np.ndarray:
    """The total weight near each start."""
    total = np.r_[0, np.cumsum(weight)]
    last = np.searchsorted(starts, starts + reach_s, side="right")
    return total[last] - total[np.searchsorted(starts, starts - reach_s)]


def _standard_error(errors: np.ndarray, weight: np.ndarray) -> float:
    """The least that holds 68% of the posterior within itself, and 95% within twice itself."""
    once, twice = np.quantile(errors, [ONE_SIGMA, TWO_SIGMA], weights=weight, method="inverted_cdf")
    return max(once, twice / 2, CLOCK.step_s / np.sqrt(12))


def _check_pace(stream: CameraStream, agreements: list[Agreement], start: float) -> None:
    """Refuse a track at whose speed the ground would not pass the cameras as it does."""
    paces = [agreement.wrong_pace(start) for agreement in agreements]
    if paces and all(paces):
        raise UserError(
            f"The ground passes in {stream.name} about {paces[0]:.2g} times as fast as the GPS "
            "track says: the track is of another trip, or the video is a time-lapse or in slow "
            "motion. If the camera is only very high or low, set the time offset (TIME_OFFSET)."
        )


def _stray_part(stream: CameraStream, agreement: Agreement, start: float) -> tuple[float, float]:
    """The most by which a part of the video prefers a start of its own, and how far off that is."""
    shifts = np.arange(-CLOCK.worst_drift_s, CLOCK.worst_drift_s, 2 * CLOCK.step_s)
    time, duration, strays = agreement.motion.time, stream.duration_s, [(0.0, 0.0)]
    lengths = [s for s in (duration / 2, duration / 4) if s >= SEARCH.shortest_part_s]
    for part in (part for s in lengths for part in (time < s, time > duration - s)):
        evidence = agreement.during(part).evidence(start + shifts)
        in_place = evidence[np.abs(shifts) <= SEARCH.close_s / 2].max()
        strays.append((evidence.max() - max(in_place, 0), shifts[evidence.argmax()]))
    return max(strays)


def _report(stream: CameraStream, start: Start, route: Trajectory, progress: Progress) -> None:
    offset = start.time - (route.time[0] if stream.start is None else stream.start)
    span = describe_span(start.time, start.time + stream.duration_s)
    text = f"{stream.name} runs from {span} on the track, a time offset of {offset:.1f} s"
    if start.confirmed:
        progress.info(f"{text}, give or take {start.sigma_s:.1f} s.")
    else:
        progress.warn(
            f"{text}. Its motion does not confirm this, so the trees' error_m allows for "
            f"{start.sigma_s:.1f} s of driving. Check that the track is this drive's, and if you "
            "know the offset, set it (TIME_OFFSET)."
        )
