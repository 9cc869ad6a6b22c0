"""A receiver's or a dashcam's log of NMEA sentences."""

from __future__ import annotations

from ..nmea import read_sentences
from .markup import Point


def read(data: bytes) -> list[list[Point]]:
    return [[(fix.utc, fix.lon, fix.lat) for fix in read_sentences(data)]]
