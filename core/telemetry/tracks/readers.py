"""Track files from phones, watches and loggers: one reader a format, behind one list."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ...errors import UserError
from ..fixes import Fixes, on_earth
from ..times import spread_over_ticks
from . import gpx

MAX_MEGABYTES = 500

# A reader gives each track of a file as rows of time (NaN if unknown), longitude and latitude.
READERS: dict[str, Callable[[Path], Iterable[np.ndarray]]] = {".gpx": gpx.read}
SUFFIXES = tuple(READERS)


def read_track(path: Path | str) -> list[Fixes]:
    """Each track that has times, in seconds since 1970. Times without a zone are read as UTC."""
    path = Path(path)
    read = READERS.get(path.suffix.lower(), gpx.read)
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise UserError(f"{path.name} is over {MAX_MEGABYTES} MB. Export the drive's day only.")
        tracks = [rows[on_earth(rows[:, 1:])] for rows in read(path)]
    except OSError as error:
        raise UserError(f"The GPS track {path} cannot be read: {error.strerror}.") from error
    if not any(map(len, tracks)):
        raise UserError(
            f"{path.name} holds no track points. Planned routes and waypoints cannot be matched "
            "to a video: export the recorded track."
        )
    timed = [rows[np.isfinite(rows[:, 0])] for rows in tracks]
    fixes = [_in_order(rows) for rows in timed if len(rows) and np.ptp(rows[:, 0]) > 0]
    if not fixes:
        raise UserError(
            f"The points of {path.name} have no usable times, so they cannot be matched to a "
            "video. Export the recorded activity with its times, not the route."
        )
    return fixes


def _in_order(rows: np.ndarray) -> Fixes:
    """The distinct points, sorted by time."""
    rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    steps = np.diff(rows[:, 0])
    if np.median(np.sign(steps[steps != 0])) < 0:
        rows = rows[::-1]  # written newest first
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return Fixes(spread_over_ticks(rows[:, 0]), rows[:, 1:])
