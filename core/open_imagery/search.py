"""All of a catalogue's pictures in a box. Catalogues cut their answers short without a word."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol

from ..errors import UserError
from ..progress import SILENT, Progress
from .picture import Box, Picture
from .web import Answer, Unavailable, Web, is_passing_trouble

LARGEST_KM2 = 2500
MOST_PICTURES = 1_000_000
SMALLEST_SIDE = 2e-5  # degrees; about 2 m
MOST_OVERLOADS = 6  # in a row, after which the server is taken to be down
KM_A_DEGREE = 111.2


@dataclass(frozen=True)
class Dates:
    """Both days count. None leaves that end open."""

    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise UserError(f"The first day, {self.first}, is after the last, {self.last}.")

    def __contains__(self, day: date) -> bool:
        return (self.first or day) <= day <= (self.last or day)


class Catalogue(Protocol):
    web: Web
    full_page: int  # an answer with this many records may have been cut short
    longest_side: float  # of a box, in degrees

    def records(self, box: Box, dates: Dates) -> list[Any]:
        """One request's worth."""

    def picture(self, record: Any) -> Picture:
        """Raises `_MALFORMED` errors for a record that lacks something essential."""


_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


def is_overload(answer: Answer) -> bool:
    """What both services answer to a query that is too large for them."""
    return answer.status in (500, 504)


def is_worth_repeating(answer: Answer) -> bool:
    return is_passing_trouble(answer) and not is_overload(answer)


def search(
    catalogue: Catalogue, area: Box, dates: Dates, progress: Progress = SILENT
) -> list[Picture]:
    """The pictures in order of sequence and time."""
    _check_size(area)
    found: dict[str, Picture] = {}
    malformed = 0
    for record in _all_records(catalogue, area, dates, progress):
        try:
            picture = catalogue.picture(record)
        except _MALFORMED:
            malformed += 1
            continue
        if picture.moment.date() in dates:  # the federated catalogue ignores dates
            found[picture.id] = picture
        if len(found) > MOST_PICTURES:
            raise UserError(
                f"The area holds over {MOST_PICTURES:,} pictures. Choose a smaller one, or dates."
            )
    if malformed:
        progress.warn(f"Records without a position, a time or a picture are left out: {malformed}.")
    return sorted(found.values(), key=lambda p: (p.sequence, p.time, p.rank, p.id))


def _check_size(area: Box) -> None:
    width = (area.east - area.west) * math.cos(math.radians((area.south + area.north) / 2))
    km2 = width * (area.north - area.south) * KM_A_DEGREE**2
    if km2 > LARGEST_KM2:
        raise UserError(f"The area has {km2:,.0f} km². Choose at most {LARGEST_KM2:,} km² at once.")


def _all_records(
    catalogue: Catalogue, area: Box, dates: Dates, progress: Progress
) -> Iterator[Any]:
    """Halve each box until its answer is whole, as in a k-d tree."""
    pending, done, overloads = [(area, 1.0)], 0.0, 0
    while pending:
        progress(done)
        box, share = pending.pop()
        side = max(box.east - box.west, box.north - box.south)
        records = None
        if side <= catalogue.longest_side:
            try:
                records, overloads = catalogue.records(box, dates), 0
            except Unavailable as error:
                overloads += 1
                if not is_overload(error.answer) or overloads > MOST_OVERLOADS:
                    raise
        if records is None or (len(records) >= catalogue.full_page and side > SMALLEST_SIDE):
            pending += [(half, share / 2) for half in _halves(box)]
        else:
            done += share
            yield from records


def _halves(box: Box) -> tuple[Box, Box]:
    if box.east - box.west >= box.north - box.south:
        middle = (box.west + box.east) / 2
        return box._replace(east=middle), box._replace(west=middle)
    middle = (box.south + box.north) / 2
    return box._replace(north=middle), box._replace(south=middle)


def listed(answer: Answer, key: str) -> list[Any]:
    """The list of records in an answer."""
    body = answer.json()
    if not (isinstance(body, dict) and isinstance(body.get(key), list)):
        raise UserError("The answer is not a list of pictures. Check the address, and the proxy.")
    return body[key]
