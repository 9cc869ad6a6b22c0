"""NMEA 0183 sentences, wherever they stand: in a log, a subtitle or a dashcam's binary block."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import pynmea2

from .times import timestamp

KNOT = 1852 / 3600  # in m/s
_SENTENCE = re.compile(rb"(?:G[A-Z]|BD)(?:RMC|GGA|ZDA),[-\w.,]{10,120}(?:\*[0-9A-Fa-f]{2})?")
_HALF_DAY = timedelta(hours=12)


class Sentence(NamedTuple):
    """One that reports a fix."""

    start: int  # in the data
    utc: float
    lon: float
    lat: float
    speed: float  # m/s; NaN if not reported


def read_sentences(data: bytes) -> list[Sentence]:
    """The fixes of RMC sentences, or else of GGA sentences, which take their date from ZDA.

    >>> read_sentences(b"$GPRMC,014640,A,4830.0,S,00815.0,E,0.0,0.0,090901,,")
    [Sentence(start=1, utc=1000000000.0, lon=8.25, lat=-48.5, speed=0.0)]
    """
    found: dict[str, list[Sentence]] = {"RMC": [], "GGA": []}
    moment = None
    for start, message in _messages(data):
        with suppress(ValueError, TypeError, AttributeError, OverflowError):  # empty or odd fields
            kind = message.sentence_type
            if kind != "GGA":
                moment = datetime.combine(message.datestamp, message.timestamp)
            elif moment:
                today = datetime.combine(moment.date(), message.timestamp)
                moment = today + timedelta(days=1) if today < moment - _HALF_DAY else today
            if moment and kind in found and _has_fix(message):
                lon = degrees(float(message.lon), message.lon_dir)
                lat = degrees(float(message.lat), message.lat_dir)
                knots = getattr(message, "spd_over_grnd", None)
                speed = knots * KNOT if isinstance(knots, float) else float("nan")
                found[kind].append(Sentence(start, timestamp(moment), lon, lat, speed))
    return found["RMC"] or found["GGA"]


def degrees(degrees_and_minutes: float, hemisphere: str) -> float:
    """Signed degrees, from DDMM.mmmm."""
    whole, minutes = divmod(degrees_and_minutes, 100)
    return (whole + minutes / 60) * (-1 if hemisphere in ("S", "W") else 1)


def _messages(data: bytes) -> Iterator[tuple[int, pynmea2.TalkerSentence]]:
    """Those with a right checksum; or all, from a device or an editor that gets most wrong."""
    texts = {match.start(): match[0].decode() for match in _SENTENCE.finditer(data)}
    checked = dict(_parsed(texts, check=True))
    if 2 * len(checked) > len(texts):
        return iter(checked.items())
    return _parsed({start: text.partition("*")[0] for start, text in texts.items()}, check=False)


def _parsed(texts: dict[int, str], check: bool) -> Iterator[tuple[int, pynmea2.TalkerSentence]]:
    for start, text in texts.items():
        with suppress(pynmea2.ParseError):
            yield start, pynmea2.parse(text, check)


def _has_fix(message: pynmea2.TalkerSentence) -> bool:
    valid = message.status == "A" if message.sentence_type == "RMC" else message.is_valid
    return valid and message.lat_dir in ("N", "S") and message.lon_dir in ("E", "W")
