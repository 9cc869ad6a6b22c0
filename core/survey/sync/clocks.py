"""How cameras keep time: the prior of a video's time offset.

Cameras often write local time as if it were UTC, some stamp a file's end, and their clocks drift.
A phone's is set by the network. The videos of one camera are all wrong alike.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...telemetry.embedded.phone import by_phone
from ..capture import CameraStream

_ODD_ZONES = [2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5]
ZONES_S = 3600 * np.array([*range(-14, 15), *_ODD_ZONES, *np.negative(_ODD_ZONES)])


@dataclass(frozen=True)
class ClockParameters:
    """Priors, set by judgement of how cameras keep time. None is fitted."""

    step_s: float = 0.25  # of the grid
    exact: float = 0.7  # probability that the clock is right but for its zone
    usual_drift_s: float = 20.0  # the scale of a Cauchy distribution for the other clocks
    worst_drift_s: float = 600.0
    rounding_s: float = 0.3  # standard error of a stamp in whole seconds
    # Odds, against a clock in UTC that stamps the start.
    local_zone: float = 0.02
    other_zone: float = 0.002
    stamped_at_end: float = 0.1
    same_span: float = 200.0  # for a start at which video and track begin and end together,
    same_span_s: float = 1.0  # to within this
    # A phone's clock, or one that another video confirms.
    known: float = 100.0  # odds that it is as known,
    known_s: float = 0.6  # to within this standard error
    holds_s: float = 12 * 3600  # for which a camera's clock stays as it is


CLOCK = ClockParameters()


class Offsets(NamedTuple):
    """What may have to be added to a camera's stamp, in order."""

    seconds: np.ndarray
    odds: np.ndarray
    expected: np.ndarray  # whether a right clock would need it, in some zone or at the file's end


def set_by_network(stream: CameraStream) -> bool:
    return _stamped_video(stream) and by_phone(stream.untimed_files[0])


def likely_offsets(stream: CameraStream, longitude: float, known_s: float | None) -> Offsets:
    """`known_s` is the offset that this camera's clock is known to need."""
    step, scale = CLOCK.step_s, CLOCK.usual_drift_s
    drift = np.arange(-CLOCK.worst_drift_s, CLOCK.worst_drift_s, step)
    cauchy = step / np.pi * scale / (scale**2 + drift**2)
    odds = np.where(drift == 0, CLOCK.exact, (1 - CLOCK.exact) * cauchy)
    if stream.fixes:  # its time is the GPS's
        odds = np.where(drift == 0, 1, odds / 100)
    stamps_end = not (stream.fixes or stream.local_time)  # a GoPro stamps the start
    if stamps_end:
        at_end = drift - round(stream.duration_s / step) * step
        rounded = (1 - CLOCK.exact) * cauchy + CLOCK.exact * step / 2 * (np.abs(drift) < 1)
        drift, odds = np.r_[drift, at_end], np.r_[odds, CLOCK.stamped_at_end * rounded]
    # The video or the track may be the one in local time. Zones lie within 3 hours of the sun's.
    local = np.abs(np.abs(ZONES_S) - abs(longitude) * 240) <= 3 * 3600
    local_odds = 1 if stream.local_time else CLOCK.local_zone
    zone_odds = np.select([ZONES_S == 0, local], [1, local_odds], CLOCK.other_zone)
    seconds, same = np.unique(ZONES_S[:, None] + drift, return_inverse=True)
    odds = np.bincount(same.ravel(), np.outer(zone_odds, odds).ravel())
    expected = np.isin(seconds, ZONES_S) | (stamps_end & (np.abs(seconds + stream.duration_s) < 1))
    if known_s is not None:
        bell = np.exp(-0.5 * ((seconds - known_s) / CLOCK.known_s) ** 2)
        odds = odds + CLOCK.known * bell * step / CLOCK.known_s / np.sqrt(2 * np.pi)
        expected |= np.abs(seconds - known_s) <= 2 * CLOCK.known_s
    return Offsets(seconds, odds, expected)


def same_camera(stream: CameraStream, streams: Sequence[CameraStream]) -> list[int]:
    """Which others of the streams, that are in order of time, seem to share this video's clock."""
    if not _stamped_video(stream):
        return []
    alike = {
        number: other
        for number, other in enumerate(streams)
        if _stamped_video(other)
        and _likeness(other) == _likeness(stream)
        and abs((other.start or 0) - (stream.start or 0)) < CLOCK.holds_s
    }
    starts, durations = np.array([(s.start, s.duration_s) for s in alike.values()]).T
    # One camera films one video at a time, whichever end it stamps.
    if (np.diff(starts) < np.minimum(durations[:-1], durations[1:]) / 2).any():
        return []
    return [number for number, other in alike.items() if other is not stream]


def name_pattern(stream: CameraStream) -> str:
    """What a camera's files have in common, and the other cameras of a dashcam do not."""
    return re.sub(r"\d+", "", str(stream.source.parts()[-1].origin(0).path))


def _likeness(stream: CameraStream) -> tuple[Path, str, tuple[int, int]]:
    return stream.source.origin(0).path.parent, name_pattern(stream), stream.source.size


def _stamped_video(stream: CameraStream) -> bool:
    return bool(stream.untimed_files) and stream.start is not None and not stream.fixes
