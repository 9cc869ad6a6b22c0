"""GPS samples in GoPro's telemetry format, GPMF."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone

import numpy as np

from ..fixes import on_earth

MAX_DOP = 10
_HEADER = struct.Struct(">4scBH")  # key, type, item size, repeat
_NUMBERS = {b"s": ">i2", b"S": ">u2", b"l": ">i4", b"L": ">u4", b"f": ">f4"}
_GPS9 = np.dtype([("values", ">i4", 7), ("quality", ">u2", 2)])
_YEAR_2000 = 946_684_800

Stream = dict[bytes, tuple[bytes, bytes]]  # key: type and data


@dataclass(frozen=True)
class Samples:
    """The samples of one payload, about a second's worth, that were taken with a good fix."""

    share: np.ndarray  # how far through the payload each was taken, from 0 to 1
    lonlat: np.ndarray
    speed: np.ndarray
    utc: float  # of the payload's start, in seconds since 1970; NaN if unknown


def read_samples(data: bytes) -> Iterator[Samples]:
    """The GPS samples of each payload in `data`. Damaged payloads are left out."""
    for device in _nested(data, b"DEVC"):
        streams = [
            {key: (kind, value) for key, kind, value in _entries(stream)}
            for stream in _nested(device, b"STRM")
        ]
        # A HERO11 writes both kinds, and GPS9 knows the quality of each sample.
        found = [(_gps9, stream) for stream in streams if b"GPS9" in stream]
        found += [(_gps5, stream) for stream in streams if b"GPS5" in stream]
        for read, stream in found[:1]:
            try:
                with np.errstate(all="ignore"):
                    values, good, utc = read(stream)
            except (KeyError, ValueError, IndexError):
                continue
            lonlat, speed = values[:, [1, 0]], values[:, 3]
            good = np.flatnonzero(good & on_earth(lonlat) & np.isfinite(speed))
            dated = 0 < utc - _YEAR_2000 < 200 * 365 * 86400
            if len(good):
                yield Samples(
                    good / len(values), lonlat[good], speed[good], utc if dated else np.nan
                )


def read_setting(data: bytes, name: bytes) -> bytes:
    """The value of one of the camera's settings; empty if it is not there."""
    entries = (entry for device in _nested(data, b"DEVC") for entry in _entries(device))
    return next((value for key, _, value in entries if key == name), b"")


def _gps5(stream: Stream) -> tuple[np.ndarray, np.ndarray, float]:
    values = _numbers(stream, b"GPS5").reshape(-1, 5) / _numbers(stream, b"SCAL")
    good = _is_good(_numbers(stream, b"GPSF")[0], _numbers(stream, b"GPSP")[0] / 100)
    try:
        utc = datetime.strptime(stream[b"GPSU"][1].decode(), "%y%m%d%H%M%S.%f")
    except (KeyError, ValueError):  # some firmware writes zeros beside good positions
        return values, good, np.nan
    return values, good, utc.replace(tzinfo=timezone.utc).timestamp()


def _gps9(stream: Stream) -> tuple[np.ndarray, np.ndarray, float]:
    samples = np.frombuffer(stream[b"GPS9"][1], _GPS9)
    values = np.hstack([samples["values"], samples["quality"]]) / _numbers(stream, b"SCAL")
    days, seconds, dop, fix = values[:, 5:].T
    return values, _is_good(fix, dop), float(_YEAR_2000 + 86400 * days[0] + seconds[0])


def _is_good(fix: np.ndarray, dop: np.ndarray) -> np.ndarray:
    return np.isin(fix, (2, 3)) & (dop <= MAX_DOP)


def _numbers(stream: Stream, key: bytes) -> np.ndarray:
    kind, data = stream[key]
    return np.frombuffer(data, _NUMBERS[kind]).astype(float)


def _nested(data: bytes, name: bytes) -> Iterator[bytes]:
    return (value for key, kind, value in _entries(data) if key == name and kind == b"\0")


def _entries(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The key, type and data of each entry on one level."""
    start = _HEADER.size
    while start <= len(data):
        key, kind, size, repeat = _HEADER.unpack_from(data, start - _HEADER.size)
        length = size * repeat
        yield key, kind, data[start : start + length]
        start += length + -length % 4 + _HEADER.size
