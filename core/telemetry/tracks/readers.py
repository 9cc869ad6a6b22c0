"""Track files from phones, watches and loggers: one reader a format, behind one list."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ...errors import UserError
from ..fixes import Fixes, on_earth
from ..times import spread_over_ticks
from . import fit, gpx, kml, nmea_log, tcx
from .markup import Point

MAX_MEGABYTES = 500

# A reader gives the points of each track in a file. Their times are NaN where unknown.
READERS: dict[str, Callable[[bytes], Iterable[list[Point]]]] = {
    ".gpx": gpx.read,
    ".fit": fit.read,
    ".tcx": tcx.read,
    ".kml": kml.read,
    ".kmz": kml.read_zipped,
    **dict.fromkeys((".nmea", ".nma", ".gps", ".log", ".txt"), nmea_log.read),
}
SUFFIXES = tuple(READERS)


def read_track(path: Path | str) -> list[Fixes]:
    """Each track that has times, in seconds since 1970. Times without a zone are read as UTC."""
    path = Path(path)
    tracks = [rows[on_earth(rows[:, 1:])] for rows in _read(path)]
    if not any(map(len, tracks)):
        raise UserError(
            f"{path.name} holds no track points. Give the recorded track, as GPX, FIT, TCX, KML or "
            "NMEA: planned routes and waypoints cannot be matched to pictures."
        )
    timed = [rows[np.isfinite(rows[:, 0])] for rows in tracks]
    fixes = [_in_order(rows) for rows in timed if len(rows) and np.ptp(rows[:, 0]) > 0]
    if not fixes:
        raise UserError(
            f"The points of {path.name} have no usable times, so they cannot be matched to "
            "pictures. Export the recorded activity with its times, not the route."
        )
    return fixes


def _read(path: Path) -> list[np.ndarray]:
    """Each track's rows of time, longitude and latitude."""
    read = READERS.get(path.suffix.lower(), gpx.read)
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise UserError(f"it is over {MAX_MEGABYTES} MB, so take the drive's day only")
        return [np.reshape(points, (-1, 3)) for points in read(path.read_bytes())]
    except OSError as error:
        raise UserError(f"The GPS track {path} cannot be read: {error.strerror}.") from error
    except UserError as error:
        raise UserError(f"{path.name} cannot be read: {error}. Export the track again.") from error


def _in_order(rows: np.ndarray) -> Fixes:
    """The distinct points, sorted by time."""
    rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    steps = np.diff(rows[:, 0])
    if np.median(np.sign(steps[steps != 0])) < 0:
        rows = rows[::-1]  # written newest first
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return Fixes(spread_over_ticks(rows[:, 0]), rows[:, 1:])
