"""Where a table without geometry keeps its positions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.shapes import Shapes
from .words import Vocabulary, heading

WIDEST_DEGREES = 3.0  # between the quartiles; plain X and Y that spread wider are a local grid
AS_FULL = 0.9  # of the most positions that any fields give

_LONGITUDE = Vocabulary(
    "lon, lng, long, longit*, (geo*)?la(e)?nge(ngrad)?, lengtegraad, la?e?ngde?grad, pituusaste,"
    "dlugosc, delka, hosszusag, boylam, bujur, долгота, довгота, *経度*, *经度*, *經度*, *경도*"
)
_LATITUDE = Vocabulary(
    "lat, latit*, (geo*)?breite(ngrad)?, breedtegraad, bredde?grad, leveysaste,"
    "szerokosc, sirka, szelesseg, enlem, lintang, широта, *緯度*, *纬度*, *위도*"
)
_ON_AXIS = (
    "{0}, {0}(coor|koor|pos|wgs|utm|座標|坐[标標]|좌표)*, *(coord|koord|point|pos|utm|좌표){0}"
)
_X = Vocabulary(_ON_AXIS.format("x"), "east*, rechts*, ost*, este, leste")
_Y = Vocabulary(_ON_AXIS.format("y"), "north*, hoch*, nord*, norte")
_AXIS = Vocabulary(*(axis.entries for axis in (_LONGITUDE, _LATITUDE, _X, _Y)))
_POINT = Vocabulary(
    "geo*, *geom*, *coord*, *koord*, position, loca*, point, gps, lat*, lon*, xy, ubic*, "
    "shape, wkt, wkb"
)
_LONGITUDE_FIRST = re.compile(r"\b(lo?ng?|longitude|x) ?(lat|y)")
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_ONE = re.compile(rf"\s*([NSEW]?)\s*({_NUMBER})\s*°?\s*([NSEW]?)\s*")
_DMS = re.compile(r"\s*(-?)(\d+)°\s*([\d.,]+)['\u2032]\s*(?:([\d.,]+)(?:\"|″|''))?\s*([NSEW]?)\s*")
_TWO = re.compile(r"([-+]?\d+\.\d+|[-+]?\d+,\d+)\s*[,; ]\s*([-+]?\d+[.,]\d+)[\s\])}]*$")
_GEOMETRY = re.compile(  # well-known text, GeoJSON or hexadecimal well-known binary
    r"\s*(?:SRID=(\d+);)?\s*(?:MULTI)?(?:POINT|LINESTRING|POLYGON)\s*Z?M?\s*\("
    r"|\s*\{.*coordinates|0[01][\dA-F]{40,}$",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Coordinates:
    """Two fields of numbers, one of pairs, or one of geometries."""

    fields: tuple[str, ...]
    is_geometry: bool = False
    dimension: int = 0
    y_first: bool = False
    in_degrees: bool = False
    epsg: str | None = None  # as extended well-known text gives it
    middle: tuple[float, ...] | None = None  # of the positions, in their typed order

    @property
    def are_named(self) -> bool:
        """Whether the header speaks of them: geometries are known by their values alone."""
        return not self.is_geometry or bool(_POINT.search(heading(self.fields[0])))

    def respelled(self, columns: Sequence[Sequence[str]]) -> list[str]:
        """The texts of `fields` as geometries that GDAL reads, or "".

        >>> Coordinates(("geo",), y_first=True).respelled([["(48.8, 2.3)", "Total"]])
        ['POINT (2.3 48.8)', '']
        """
        if self.is_geometry:
            return [text.rpartition(";")[2].strip() for text in columns[0]]
        form = "POINT ({1} {0})" if self.y_first else "POINT ({0} {1})"
        if len(columns) == 1:
            pairs = (_TWO.search(text[-200:]) for text in columns[0])
            return [form.format(*pair.groups()).replace(",", ".") if pair else "" for pair in pairs]
        points = (form.format(_number(first), _number(second)) for first, second in zip(*columns))
        return ["" if "nan" in point else point for point in points]


def may_hold_positions(field: str) -> bool:
    return _AXIS.search(heading(field)) or _POINT.search(heading(field))


def find_coordinates(
    sample: Mapping[str, Sequence[str]], read: Callable[[list[str]], Shapes]
) -> Coordinates | None:
    """The fields that give positions, in degrees if any do. `read` parses respelled texts."""
    places, unread = {}, []
    for candidate, named_as_degrees in _candidates(sample):
        as_typed = replace(candidate, y_first=False)
        shapes = read(as_typed.respelled([sample[field] for field in candidate.fields]))
        xy = shapes.xy[shapes.xy.any(axis=1)]
        if not len(xy):
            unread += [replace(candidate, in_degrees=True)] if named_as_degrees else []
            continue
        x, y = np.median(np.abs(xy), axis=0)
        spread = np.ptp(np.percentile(xy, [25, 75], axis=0), axis=0).max()
        swapped = x <= 90 < y <= 180
        in_degrees = bool(
            ((x <= 360 and y <= 90) or swapped) and (named_as_degrees or spread < WIDEST_DEGREES)
        )
        # Pairs of projected coordinates are easting and northing.
        y_first = bool(in_degrees and x <= 90 and (candidate.y_first or swapped))
        found = replace(candidate, dimension=shapes.dimension, middle=(*np.median(xy, axis=0),))
        places[replace(found, y_first=y_first, in_degrees=in_degrees)] = len(np.unique(xy, axis=0))
    return _fullest(places) if places else next(iter(unread), None)


def _fullest(places: Mapping[Coordinates, int]) -> Coordinates:
    """Degrees may be rounded, filled in for some rows only, or a pit's length and breadth."""
    usable = [one for one in places if 2 * places[one] > max(places.values())]
    usable = [one for one in places if one.dimension] or usable
    usable = [one for one in usable if one.in_degrees] or usable
    most = max(places[one] for one in usable)
    return next(one for one in usable if places[one] >= AS_FULL * most)


def _candidates(sample: Mapping[str, Sequence[str]]) -> Iterator[tuple[Coordinates, bool]]:
    """Each way to read positions, the surest first, and whether its names say degrees."""
    headings = {field: heading(field) for field in sample}
    for east, north in (_LONGITUDE, _LATITUDE), (_X, _Y):
        for x, words in sorted(headings.items(), key=lambda item: len(item[1])):
            if east.search(words) and not north.search(words):
                for y, other in headings.items():
                    if north.search(other) and _AXIS.without(other) == _AXIS.without(words):
                        yield Coordinates((x, y)), east is _LONGITUDE
    for field, values in sample.items():
        if first := next(filter(None, map(_GEOMETRY.match, values)), None):
            yield Coordinates((field,), is_geometry=True, epsg=first[1]), False
        elif _POINT.search(headings[field]):
            is_json = any("[" in text for text in values)
            x_first = is_json or _LONGITUDE_FIRST.search(headings[field])
            yield Coordinates((field,), y_first=not x_first), False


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
