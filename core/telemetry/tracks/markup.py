"""XML as apps really write it: blanks before the declaration, undeclared prefixes, no end."""

from __future__ import annotations

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from lxml import etree

from ...errors import UserError
from ..times import parse_time

Point = tuple[float, float, float]  # time, longitude and latitude


def elements(data: bytes) -> Iterator[tuple[str, Any]]:
    """Each element as it ends, with its bare name. Entities are not expanded or fetched."""
    file = BytesIO(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    try:
        for _, element in etree.iterparse(file, recover=True, resolve_entities=False):
            yield element.tag.rpartition("}")[2].rpartition(":")[2], element
    except etree.XMLSyntaxError:  # not XML at all, so it holds no points
        return


def point(time: str | None, lon: str | None, lat: str | None, number: int) -> Point:
    """The numbers for these texts. The time is NaN if there is none."""
    time = (time or "").strip()
    try:
        return parse_time(time) if time else float("nan"), float(lon or ""), float(lat or "")
    except ValueError as error:
        raise UserError(
            f'point {number} has lat="{lat}", lon="{lon}" and the time "{time}". A track needs '
            "degrees such as 48.1372 and times such as 2024-05-31T14:30:00Z"
        ) from error


def drop_cut_off_end(data: bytes, end_tag: bytes) -> bytes:
    """A file that a dead battery cut off ends in half a point."""
    closed = data.rstrip().lower().endswith((b"gpx>", b"database>", b"kml>"))
    before, found, _ = data.rpartition(end_tag)
    return before + found if found and not closed else data
