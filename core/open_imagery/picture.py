"""A picture in an open collection, as its catalogue describes it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

SMALL_WIDTH = 2048  # pixels, of the reduced copy that both services offer
BYTES_A_PIXEL = 0.2  # of street JPEGs: 3.3 MB at 5760 × 2880
_USUAL_PANORAMA = (5760, 2880)
_LONGEST_TEXT = 200


class Box(NamedTuple):
    """In degrees."""

    west: float
    south: float
    east: float
    north: float


@dataclass(frozen=True)
class Picture:
    id: str
    sequence: str
    rank: float  # orders the pictures of a sequence that have the same time
    time: float  # seconds since 1970
    lon: float
    lat: float
    heading: float | None  # of its centre, in degrees from north
    is_panorama: bool
    size: tuple[int, int]  # of the original, or of the whole sphere; zeros if unknown
    small_url: str
    full_url: str
    author: str
    licence: str
    service: str  # to credit too
    make: str = ""
    model: str = ""
    focal: float | None = None  # as a multiple of the picture's longer side
    pitch: float = 0
    roll: float = 0
    margins: tuple[int, ...] = (0, 0, 0, 0)  # left, top, right and bottom of a cropped panorama

    def __post_init__(self) -> None:
        angles = (self.heading or 0, self.pitch, self.roll, self.focal or 0, self.rank)
        on_earth = abs(self.lon) <= 180 and abs(self.lat) <= 90
        is_dated = 0 <= self.time < 2**32
        if not (on_earth and is_dated and all(map(math.isfinite, angles))):
            raise ValueError("an impossible position, time or angle")
        if len(self.size) != 2 or len(self.margins) != 4:
            raise ValueError("an impossible size")

    @property
    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.time, timezone.utc)

    @property
    def focal_mm(self) -> float | None:
        """As on 35 mm film, whose diagonal a 4:3 or 16:9 sensor fills with a side of 34.6 mm."""
        is_like_film = abs(max(self.size) - 1.5 * min(self.size)) < 0.05 * min(self.size)
        return self.focal and self.focal * (36 if is_like_film else 34.6)

    @property
    def credit(self) -> str:
        return ", ".join(filter(None, (self.author, self.licence, f"via {self.service}")))

    def takes_full_size(self, reduced: bool) -> bool:
        """A 30 cm trunk at 8 m is only 12 pixels wide in a reduced panorama."""
        return self.is_panorama and not reduced and bool(self.full_url)

    def url(self, reduced: bool) -> str:
        return self.full_url if self.takes_full_size(reduced) else self.small_url or self.full_url

    def expected_bytes(self, reduced: bool) -> float:
        width, height = self.size if min(self.size) > 0 else _USUAL_PANORAMA
        scale = 1 if self.takes_full_size(reduced) else SMALL_WIDTH / width
        return BYTES_A_PIXEL * width * height * scale**2


def plain(value: object) -> str:
    """A stranger's text as one short line.

    >>> plain(" Ana\\n\\0María "), plain(None)
    ('Ana María', '')
    """
    text = "".join(c if c.isprintable() else " " for c in str(value or "")[:_LONGEST_TEXT])
    return " ".join(text.split())
