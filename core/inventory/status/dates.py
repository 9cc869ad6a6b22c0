"""Days as inventories write them, and which rows' trees have been removed by today."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date, timedelta

import numpy as np

from ..names.taxa import Taxa

EPOCH = date(1970, 1, 1)  # as a date it stands for none
EARLIEST_YEAR = 1950  # so do 1899 and 1900
LEAST_ALIKE = 20  # rows; if these are over half of all, their one date is the field's default
_YEAR = r"(?:19|20)\d\d"
_YEAR_FIRST = re.compile(rf"(?<!\d)({_YEAR})\W{{0,2}}?(\d\d?)\W{{0,2}}(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(rf"(?<!\d)(\d\d?)[-./ ](\d\d?|[a-z]+)[-./ ]({_YEAR}|\d\d)(?![\d:])", re.I)
_ANY_YEAR = re.compile(rf"(?<![\d.]){_YEAR}(?!\d)|(?<=\.){_YEAR}$")
_MILLISECONDS = re.compile(r"\d{12,13}")  # since the epoch, as ArcGIS exports dates
_SERIAL = re.compile(r"[2-5]\d{4}")  # days, as spreadsheets count them
_SERIAL_OF_EPOCH = 25569


def day_of(text: str) -> int:
    """The earliest day that a text can mean, as the number YYYYMMDD, or else 0.

    >>> [day_of(text) for text in ("2019-03-02T05:00", "11/3/19", "Spring 2019", "1551484800000")]
    [20190302, 20190311, 20190000, 20190302]
    >>> [day_of(text) for text in ("1970-01-01", "12/30/1899", "no")]
    [0, 0, 0]
    """
    year, month, day = _parts(text.strip())
    is_none = year < EARLIEST_YEAR or (year, month, day) == EPOCH.timetuple()[:3]
    return 0 if is_none else year * 10_000 + month * 100 + day


def latest(columns: Iterable[Taxa], rows: int) -> np.ndarray:
    """Each row's last day up to today in any of these fields, or 0."""
    today, found = day_of(date.today().isoformat()), np.zeros(rows, int)
    for texts in columns:
        days, counts = np.array([*map(day_of, texts.names)], int), texts.counts()
        days[(days > today) | ((counts >= LEAST_ALIKE) & (2 * counts > rows))] = 0
        found = np.maximum(found, np.append(days, 0)[texts.code])
    return found


def replanted(removed: np.ndarray, planted: np.ndarray) -> np.ndarray:
    """Which rows were planted since their removal. A bare year may mean its end."""
    return (planted > 0) & (np.where(planted % 10_000, planted, planted + 1231) >= removed)


def _parts(text: str) -> tuple[int, ...]:
    if _MILLISECONDS.fullmatch(text):
        return (EPOCH + timedelta(milliseconds=int(text))).timetuple()[:3]
    if _SERIAL.fullmatch(text):
        return (EPOCH + timedelta(int(text) - _SERIAL_OF_EPOCH)).timetuple()[:3]
    if found := _YEAR_LAST.match(text):
        year = int(found[3])
        if year < 100:
            year += 1900 if year >= EARLIEST_YEAR % 100 else 2000
        return (year, *sorted(map(int, found.group(1, 2)))) if found[2].isdigit() else (year, 0, 0)
    if found := _YEAR_FIRST.search(text):
        return tuple(map(int, found.groups()))
    found = _ANY_YEAR.search(text)
    return int(found[0]) if found else 0, 0, 0
