"""TCX, Garmin's Training Center XML."""

from __future__ import annotations

from collections.abc import Iterator

from .markup import Point, drop_cut_off_end, elements, point


def read(data: bytes) -> Iterator[list[Point]]:
    points: list[Point] = []
    for name, element in elements(drop_cut_off_end(data, b"</Trackpoint>")):
        if name == "Trackpoint":
            lon = element.findtext("{*}Position/{*}LongitudeDegrees")
            lat = element.findtext("{*}Position/{*}LatitudeDegrees")
            if lon is not None:
                points.append(point(element.findtext("{*}Time"), lon, lat, len(points) + 1))
            element.clear()
        elif name in ("Activity", "Course"):
            yield points
            points = []
    yield points
