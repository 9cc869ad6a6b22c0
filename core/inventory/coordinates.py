"""Where a table without geometry keeps its positions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .words import Vocabulary, heading

WIDEST_DEGREES = 3.0  # between the quartiles; plain X and Y that spread wider are a local grid

_LONGITUDE = Vocabulary("lon, lng, long, longit*, (geo*)?la(e)?nge(ngrad)?, lengtegraad")
_LATITUDE = Vocabulary("lat, latit*, (geo*)?breite(ngrad)?, breedtegraad")
_X = Vocabulary("x, x(coord|koord|pos|wgs|utm)*, *(coord|koord|point|pos)x, east*, rechts*, ost*")
_Y = Vocabulary("y, y(coord|koord|pos|wgs|utm)*, *(coord|koord|point|pos)y, north*, hoch*, nord*")
_POINT = Vocabulary(
    "geo*, *geom*, *coord*, *koord*, position, loca*, point, gps, lat*, lon*, xy, ubic*"
)
_LONGITUDE_FIRST = re.compile(r"\b(lo?ng?|longitude|x) ?(lat|y)")
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_ONE = re.compile(rf"\s*([NSEW]?)\s*({_NUMBER})\s*°?\s*([NSEW]?)\s*")
_DMS = re.compile(r"\s*(-?)(\d+)°\s*([\d.,]+)['\u2032]\s*(?:([\d.,]+)(?:\"|″|''))?\s*([NSEW]?)\s*")
_TWO = re.compile(
    r"([-+]?\d+\.\d+|[-+]?\d+,\d+)\s*[,; ]\s*([-+]?\d+[.,]\d+)[\s\])}]*(,\s*.type.*)?$"
)
_WKT = re.compile(r"\s*(?:SRID=(\d+);)?\s*(?:MULTI)?(POINT|LINESTRING|POLYGON)\s*Z?M?\s*\(", re.I)
_DIMENSIONS = ("POINT", "LINESTRING", "POLYGON")


@dataclass(frozen=True)
class Coordinates:
    """Two fields of numbers, one of pairs, or one of well-known text."""

    fields: tuple[str, ...]
    is_wkt: bool = False
    dimension: int = 0
    y_first: bool = False
    in_degrees: bool = False
    epsg: str | None = None  # as extended well-known text gives it

    def points(self, columns: Sequence[Sequence[str]]) -> np.ndarray:
        """The x and y in the texts of `fields`, with NaN where they are not understood."""
        if len(columns) == 2:
            xy = np.column_stack([_numbers(column) for column in columns])
        else:
            xy = np.array([_pair(text) for text in columns[0]], float).reshape(-1, 2)
        return xy[:, ::-1] if self.y_first else xy


def find_coordinates(sample: Mapping[str, Sequence[str]]) -> Coordinates | None:
    """The fields that give positions, in degrees if any do.

    >>> find_coordinates({"x": ["601856"], "y": ["5340383"], "geo_point_2d": ["48.8, 2.3"]}).fields
    ('geo_point_2d',)
    """
    found, unread = [], []
    for candidate, named_as_degrees in _candidates(sample):
        xy = _some_points(candidate, sample)
        if not len(xy):
            unread += [replace(candidate, in_degrees=True)] if named_as_degrees else []
            continue
        x, y = np.median(np.abs(xy), axis=0)
        spread = np.ptp(np.percentile(xy, [25, 75], axis=0), axis=0).max()
        swapped = x <= 90 < y <= 180 and not candidate.is_wkt
        in_degrees = ((x <= 360 and y <= 90) or swapped) and (
            named_as_degrees or spread < WIDEST_DEGREES
        )
        # Pairs of projected coordinates are easting and northing.
        y_first = in_degrees and candidate.y_first != swapped
        found.append(replace(candidate, y_first=y_first, in_degrees=bool(in_degrees)))
    return max(found or unread, key=lambda one: (one.dimension > 0, one.in_degrees), default=None)


def without_srid(text: str) -> str:
    return text.rpartition(";")[2]


def _candidates(sample: Mapping[str, Sequence[str]]) -> Iterator[tuple[Coordinates, bool]]:
    """Each way to read positions, the surest first, and whether its names say degrees."""
    headings = {field: heading(field) for field in sample}
    for east, north in (_LONGITUDE, _LATITUDE), (_X, _Y):
        for x, words in sorted(headings.items(), key=lambda item: len(item[1])):
            if east.search(words) and not north.search(words):
                for y, other in headings.items():
                    if north.search(other) and north.without(other) == east.without(words):
                        yield Coordinates((x, y)), east is _LONGITUDE
    for field, values in sample.items():
        first = next(filter(None, map(_WKT.match, values[:50])), None)
        if first:
            dimension = _DIMENSIONS.index(first[2].upper())
            yield Coordinates((field,), True, dimension, epsg=first[1]), False
        elif _POINT.search(headings[field]):
            is_json = any("[" in text for text in values[:50])
            x_first = is_json or _LONGITUDE_FIRST.search(headings[field])
            yield Coordinates((field,), y_first=not x_first), False


def _some_points(candidate: Coordinates, sample: Mapping[str, Sequence[str]]) -> np.ndarray:
    columns = [sample[field] for field in candidate.fields]
    if candidate.is_wkt:
        numbers = (re.findall(r"-?[\d.]*\d", without_srid(text)[:200])[:2] for text in columns[0])
        xy = np.array([[*map(_number, pair)] for pair in numbers if len(pair) == 2]).reshape(-1, 2)
    else:
        xy = candidate.points(columns)
    return xy[np.isfinite(xy).all(axis=1) & xy.any(axis=1)]


def _numbers(texts: Sequence[str]) -> np.ndarray:
    try:
        return np.array([float(text or "nan") for text in texts])
    except ValueError:
        return np.array([_number(text) for text in texts])


def _number(text: str) -> float:
    """A coordinate with a decimal point or comma, or in degrees, minutes and seconds.

    >>> [_number(text) for text in ("48,5", "71.5 W", "48°30'36\\"N", "Total")]
    [48.5, -71.5, 48.51, nan]
    """
    text = text.replace("−", "-")
    if match := _ONE.fullmatch(text):
        size, negative = float(match[2].replace(",", ".")), {match[1], match[3]} & {"S", "W"}
        return -abs(size) if negative else size
    if match := _DMS.fullmatch(text):
        degrees, minutes, seconds = (_number(part or "0") for part in match.group(2, 3, 4))
        size = degrees + (minutes + seconds / 60) / 60
        return -size if match[1] or match[5] in ("S", "W") else size
    return np.nan


def _pair(text: str) -> tuple[float, float]:
    match = _TWO.search(text[-200:])
    return (_number(match[1]), _number(match[2])) if match else (np.nan, np.nan)
