"""GPX, the GPS Exchange Format."""

from __future__ import annotations

from collections.abc import Iterator

from .markup import Point, drop_cut_off_end, elements, point


def read(data: bytes) -> Iterator[list[Point]]:
    points: list[Point] = []
    for name, element in elements(drop_cut_off_end(data, b"</trkpt>")):
        if name == "trkpt":
            lon, lat = element.get("lon"), element.get("lat")
            points.append(point(element.findtext("{*}time"), lon, lat, len(points) + 1))
            element.clear()
        elif name == "trk":
            yield points
            points = []
    yield points
