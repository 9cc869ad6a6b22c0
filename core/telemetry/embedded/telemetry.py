"""From a camera's GPS records to fixes and frames on one clock of real seconds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from av.stream import Stream

from ...media.container import open_container, read_packets
from ...media.video import Video
from ..fixes import Fixes, merge_fixes, on_earth
from ..projection import ground_distance

JUMP_S = 5.0  # the GPS's time leaps by a few seconds when it learns of leap seconds
LATENCY_S = 2.0  # the most that a camera is late in storing a fix
TIME_LAPSE_FROM = 1.5  # real seconds in a second of video
LEAP_M = 15.0  # more than a receiver's noise moves a fix
MOVING_SPEED = 1.0  # m/s
DAY_S = 86400.0
UNKNOWN_PAUSE_S = 3600.0  # between joined clips that are out of order, or days apart
DASHCAM_SIGMA_S = 0.5  # they store one fix a second, at no stated moment of that second


@dataclass(frozen=True)
class Telemetry:
    """Times are real seconds from the first frame, also in a time-lapse or in joined clips."""

    frame_times: np.ndarray
    fixes: Fixes
    utc: float | None  # of the first frame; None if the records have no usable date
    sigma_s: float = 0.0  # standard error of the fixes' times against the frames'


class Record(NamedTuple):
    """One fix, as a camera stored it."""

    played_s: float  # its place in the video
    utc: float  # NaN if unknown
    lon: float
    lat: float
    speed: float = np.nan  # m/s


@dataclass(frozen=True)
class RealClock:
    """Turns a place in the video into real seconds from the first frame.

    The video's clock is the steadier one, so the GPS's is believed only where they clearly differ.
    """

    played_s: np.ndarray  # of each record; increasing
    real_s: np.ndarray
    rate: float  # real seconds in one second of video
    utc: float | None  # of the first frame

    @classmethod
    def fit(cls, played_s: np.ndarray, utc: np.ndarray, lonlat: np.ndarray) -> RealClock:
        elapsed = np.diff(utc)
        rate = _rate(played_s, utc)
        steps = rate * np.diff(played_s)
        jumps = np.abs(elapsed - steps) > JUMP_S * rate
        plausible = (elapsed > steps) & (elapsed < DAY_S)
        leaps, moving = _leaps_and_motion(steps, lonlat)
        # A clock that jumps while the vehicle drives smoothly on was only set right.
        cuts = jumps & (leaps | (plausible & ~moving))
        pauses = np.where(plausible, elapsed, steps + UNKNOWN_PAUSE_S)
        real_s = np.cumsum(np.r_[rate * played_s[0], np.where(cuts, pauses, steps)])
        return cls(played_s, real_s, rate, _settled(utc - real_s, jumps))

    def __call__(self, played_s: np.ndarray) -> np.ndarray:
        record = np.maximum(np.searchsorted(self.played_s, played_s + 1e-3) - 1, 0)
        return self.real_s[record] + self.rate * (played_s - self.played_s[record])


def timed_packets(
    video: Video, wanted: Callable[[Stream], bool]
) -> Iterator[tuple[float, float, bytes]]:
    """The start and length in seconds, and the content, of each packet of the wanted streams."""
    with open_container(video.path) as container:
        indices = [stream.index for stream in container.streams if wanted(stream)]
    for index in indices:
        # Otherwise FFmpeg drops a whole track whose edit list only delays it, as Mapillary's do.
        with open_container(video.path, advanced_editlist="0") as container:
            for packet in read_packets(container, container.streams[index]):
                if packet.pts is not None and (tick := packet.time_base):
                    length = (packet.duration or 0) * tick
                    yield float(packet.pts * tick), float(length), bytes(packet)


def from_records(
    records: Iterable[Record], frame_times: np.ndarray, sigma_s: float = DASHCAM_SIGMA_S
) -> Telemetry | None:
    """None unless two records have a position."""
    rows = np.reshape(list(records), (-1, len(Record._fields)))
    played_s, utc, lonlat, speed = rows[:, 0], rows[:, 1], rows[:, 2:4], rows[:, 4]
    usable = np.flatnonzero(on_earth(lonlat) & np.isfinite(played_s))
    usable = usable[np.unique(played_s[usable], return_index=True)[1]]
    # A camera that writes faster than its receiver reports stores each fix again.
    repeated = (np.diff(utc[usable]) == 0) & ~np.diff(lonlat[usable], axis=0).any(axis=1)
    kept = np.delete(usable, np.flatnonzero(repeated) + 1)
    if len(kept) < 2:
        return None
    played_s, utc, lonlat, speed = played_s[kept], utc[kept], lonlat[kept], speed[kept]
    clock = RealClock.fit(played_s, utc, lonlat)
    time = clock.real_s
    if clock.utc is not None and (np.diff(utc) != 0).all():  # the receiver spaces them exactly
        by_gps = utc - clock.utc
        time = np.where(np.abs(by_gps - time) < LATENCY_S * clock.rate, by_gps, time)
    measured = np.isfinite(speed).all() and speed.any()
    fixes = merge_fixes([Fixes(time, lonlat, speed if measured else None)])
    return Telemetry(clock(frame_times), fixes, clock.utc, sigma_s)


def _rate(played_s: np.ndarray, utc: np.ndarray) -> float:
    """Over 1 for a time-lapse."""
    ticks = np.flatnonzero(np.isfinite(utc) & (np.diff(utc, prepend=np.nan) != 0))
    rates = np.diff(utc[ticks]) / np.diff(played_s[ticks])
    rate = float(np.median(rates)) if len(rates) > 2 else 1.0
    return rate if rate > TIME_LAPSE_FROM else 1.0


def _leaps_and_motion(steps_s: np.ndarray, lonlat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which steps go much further than their neighbours' speed explains, and which move at all."""
    metres = ground_distance(lonlat[:-1], lonlat[1:])
    speed = np.pad(metres / steps_s, 1)
    expected = np.maximum(speed[:-2], speed[2:]) * steps_s
    return metres > LEAP_M + 2 * expected, speed[1:-1] > MOVING_SPEED


def _settled(starts: np.ndarray, jumps: np.ndarray) -> float | None:
    """The first frame's time by the last steady run of records: a receiver learns the date late."""
    runs = [run[np.isfinite(run)] for run in np.split(starts, np.flatnonzero(jumps) + 1)]
    steady = [run for run in runs if len(run) > 2] or [np.concatenate(runs)]
    return float(np.median(steady[-1])) if len(steady[-1]) else None
