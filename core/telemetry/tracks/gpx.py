"""GPX, the GPS Exchange Format."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from ...errors import UserError
from ..times import parse_time


def read(path: Path) -> list[np.ndarray]:
    try:
        return list(_tracks(path))
    except DefusedXmlException as error:
        raise UserError(
            f"{path.name} defines XML entities, which GPX has no use for. Export it again."
        ) from error
    except (ParseError, ValueError, LookupError) as error:  # the last two: odd encodings
        raise UserError(
            f"{path.name} is not a complete GPX file ({error}). Export the track again as GPX."
        ) from error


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
                yield np.reshape(rows, (-1, 3))
                rows = []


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
