"""GPX tracks from phones, watches and loggers."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from ..errors import UserError
from .fixes import Fixes, on_earth

MAX_MEGABYTES = 500
_YEARS = range(1980, 2200)  # GPS began in 1980; earlier times are a device's way to say "unknown"


def read_gpx(path: Path | str) -> list[Fixes]:
    """Each track that has times, in seconds since 1970. Times without a zone are read as UTC."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise UserError(f"{path.name} is over {MAX_MEGABYTES} MB. Export the drive's day only.")
        tracks = [points for points in _tracks(path) if len(points)]
    except OSError as error:
        raise UserError(f"The GPS track {path} cannot be read: {error.strerror}.") from error
    except DefusedXmlException as error:
        raise UserError(
            f"{path.name} defines XML entities, which GPX has no use for. Export it again."
        ) from error
    except (ParseError, ValueError, LookupError) as error:  # the last two: odd encodings
        raise UserError(
            f"{path.name} is not a complete GPX file ({error}). Export the track again as GPX."
        ) from error
    if not tracks:
        raise UserError(
            f"{path.name} holds no track points. Planned routes and waypoints cannot be matched "
            "to a video: export the recorded track."
        )
    timed = [points[np.isfinite(points[:, 0])] for points in tracks]
    fixes = [_in_order(points) for points in timed if len(points) and np.ptp(points[:, 0]) > 0]
    if not fixes:
        raise UserError(
            f"The points of {path.name} have no usable times, so they cannot be matched to a "
            "video. Export the recorded activity with its times, not the route."
        )
    return fixes


def parse_time(text: str) -> float:
    """An ISO 8601 time in seconds since 1970; NaN if it only stands for an unknown time."""
    moment = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").rstrip())
    if moment.year not in _YEARS:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def _tracks(path: Path) -> Iterator[np.ndarray]:
    """Each track's rows of time, longitude and latitude."""
    rows: list[tuple[float, float, float]] = []
    with path.open("rb") as file:
        for _, element in iterparse(file):
            name = element.tag.rpartition("}")[2]
            if name == "trkpt":
                rows.append(_point(element, f"Point {len(rows) + 1} of {path.name}"))
                element.clear()
            elif name == "trk":
                points, rows = np.reshape(rows, (-1, 3)), []
                yield points[on_earth(points[:, 1:])]


def _point(element: Any, label: str) -> tuple[float, float, float]:
    time = element.findtext("{*}time", "").strip()
    lon, lat = (element.get(name, "") for name in ("lon", "lat"))
    try:
        return parse_time(time) if time else np.nan, float(lon), float(lat)
    except ValueError as error:
        raise UserError(
            f'{label} has lat="{lat}", lon="{lon}" and the time "{time}". GPX needs degrees such '
            "as 48.1372 and times such as 2024-05-31T14:30:00Z: export the track again."
        ) from error


def _in_order(points: np.ndarray) -> Fixes:
    """Sort by time, and spread points that share a timestamp over that tick of the clock."""
    points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
    if np.median(np.sign(np.diff(points[:, 0])[np.diff(points[:, 0]) != 0])) < 0:
        points = points[::-1]  # written newest first
    points = points[np.argsort(points[:, 0], kind="stable")]
    ticks, first, sharing = np.unique(points[:, 0], return_index=True, return_counts=True)
    tick_s = np.minimum(np.diff(ticks, append=np.inf), np.median(np.diff(ticks)))
    place = np.arange(len(points)) - np.repeat(first, sharing)
    return Fixes(points[:, 0] + place * np.repeat(tick_s / sharing, sharing), points[:, 1:])
