"""GPS positions as a receiver recorded them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import numpy as np

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Fixes:
    time: np.ndarray  # seconds, in order
    lonlat: np.ndarray
    speed: np.ndarray | None = None  # metres a second, where the receiver measured it

    def __len__(self) -> int:
        return len(self.time)

    @property
    def middle(self) -> np.ndarray:
        """A place that stray fixes cannot move, and that is right across the antimeridian."""
        return np.quantile(self.lonlat, 0.5, axis=0, method="lower")

    def during(self, start: float, end: float) -> np.ndarray:
        return (self.time >= start) & (self.time <= end)

    def later_by(self, seconds: float) -> Fixes:
        return Fixes(self.time + seconds, self.lonlat, self.speed)

    def take(self, chosen: np.ndarray) -> Fixes:
        speed = None if self.speed is None else self.speed[chosen]
        return Fixes(self.time[chosen], self.lonlat[chosen], speed)


def merge_fixes(parts: Sequence[Fixes]) -> Fixes:
    """All the fixes in order of time; of several at one time, the first."""
    time, first = np.unique(np.concatenate([part.time for part in parts]), return_index=True)
    lonlat = np.concatenate([part.lonlat for part in parts])
    speeds = [part.speed for part in parts if part.speed is not None]
    speed = np.concatenate(speeds)[first] if len(speeds) == len(parts) else None
    return Fixes(time, lonlat[first], speed)


def on_earth(lonlat: np.ndarray) -> np.ndarray:
    """Which rows are real positions. Receivers without a fix write 0, 0."""
    return (np.abs(lonlat) <= (180, 90)).all(axis=1) & lonlat.any(axis=1)


def describe_span(start: float, end: float) -> str:
    """Two times in seconds since 1970, for a message.

    >>> describe_span(0, 90)
    '1970-01-01 00:00:00 to 00:01:30'
    """
    first, last = (EPOCH + timedelta(seconds=round(time)) for time in (start, end))
    day = "" if first.date() == last.date() else f"{last:%Y-%m-%d} "
    return f"{first:%Y-%m-%d %H:%M:%S} to {day}{last:%H:%M:%S}"
