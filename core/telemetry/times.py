"""Times as files write them, to seconds since 1970."""

from __future__ import annotations

from datetime import datetime, timezone

import numpy as np

_YEARS = range(1980, 2200)  # GPS began in 1980; earlier times are a device's way to say "unknown"


def parse_time(text: str) -> float:
    """An ISO 8601 time, by default in UTC. NaN if it only stands for an unknown time.

    >>> parse_time("2001-09-09T03:46:40+02:00"), parse_time("1970-01-01T00:00:00Z")
    (1000000000.0, nan)
    """
    return timestamp(datetime.fromisoformat(text.strip().upper().removesuffix("UTC").rstrip()))


def timestamp(moment: datetime) -> float:
    """The same for a parsed time."""
    if moment.year not in _YEARS:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def spread_over_ticks(times: np.ndarray) -> np.ndarray:
    """Sorted times, with those that share a timestamp spread evenly over that tick of the clock.

    >>> spread_over_ticks(np.array([0.0, 0, 1, 1, 2])).tolist()
    [0.0, 0.5, 1.0, 1.5, 2.0]
    """
    ticks, first, sharing = np.unique(times, return_index=True, return_counts=True)
    usual_s = np.median(np.diff(ticks)) if len(ticks) > 1 else 1.0
    tick_s = np.minimum(np.diff(ticks, append=np.inf), usual_s)
    place = np.arange(len(times)) - np.repeat(first, sharing)
    return times + place * np.repeat(tick_s / sharing, sharing)
