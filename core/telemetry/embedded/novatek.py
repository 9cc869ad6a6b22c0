"""Dashcams on Novatek's chips (Viofo, Vantrue, 70mai and many more): a block of GPS a second."""

from __future__ import annotations

import mmap
import re
import struct
from datetime import datetime
from pathlib import Path

import numpy as np

from ...media.mp4 import read_boxes
from ...media.video import Video
from ..nmea import KNOT, degrees, read_sentences
from ..times import timestamp
from .telemetry import Record, Telemetry, from_records

FIRST_BLOCK_BYTES = 32 << 20  # a file without a block in its first seconds has none
_BLOCK_BYTES = 256
_MP4_MARK = b"freeGPS "
_TS_MARK = b"\0\0\x01\xbf"  # a private stream's start, 4 bytes into a packet of 188
# Hour, minute, second, year, month, day; a valid fix, hemispheres; latitude, longitude, knots.
# Models differ in where this stands in a block.
_FIX = re.compile(rb"(?s)((?:..\0\0){6})A([NS])([EW]).(.{12})")
_70MAI_FIX = struct.Struct("<26xcii")  # status, then latitude and longitude in 1e-7 degrees


def read_telemetry(video: Video) -> Telemetry | None:
    blocks = read_blocks(video.path)
    about_each_second = abs(len(blocks) - video.duration_s) <= 2
    step_s = 1.0 if about_each_second else video.duration_s / max(len(blocks), 1)
    fixes = [(number * step_s, read_fix(block)) for number, block in enumerate(blocks)]
    return from_records((Record(played_s, *fix) for played_s, fix in fixes if fix), video.times)


def read_blocks(path: Path) -> list[bytes]:
    """By the file's index of them if it has one, as its unused space may hold older blocks."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        index = b"".join(read_boxes(path, b"moov", b"gps "))[8:]
        starts = [start + 4 for start, _ in struct.iter_unpack(">II", index[: len(index) // 8 * 8])]
        if data[:1] == data[188:189] == b"G":
            starts = [start for start in _find_all(data, _TS_MARK) if start % 188 == 4]
        return [
            data[start : start + _BLOCK_BYTES] for start in starts or _find_all(data, _MP4_MARK)
        ]


def read_fix(block: bytes) -> tuple[float, float, float, float] | None:
    """The time (which may be local), longitude, latitude and speed. None without a fix."""
    if match := _FIX.search(block):
        hour, minute, second, year, month, day = struct.unpack("<6I", match[1])
        lat, lon, knots = struct.unpack("<3f", match[4])
        try:
            time = timestamp(datetime(2000 + year % 2000, month, day, hour, minute, second))
        except ValueError:
            time = np.nan
        return time, degrees(lon, match[3].decode()), degrees(lat, match[2].decode()), knots * KNOT
    for sentence in read_sentences(block):
        return sentence.utc, sentence.lon, sentence.lat, sentence.speed
    if block[8:10] == block[14:16] == b"\xed\x01" and len(block) >= _70MAI_FIX.size:
        status, lat, lon = _70MAI_FIX.unpack_from(block)
        return (np.nan, lon / 1e7, lat / 1e7, np.nan) if status == b"A" else None
    return None


def _find_all(data: mmap.mmap, mark: bytes) -> list[int]:
    starts: list[int] = []
    start = data.find(mark, 0, FIRST_BLOCK_BYTES)
    while start >= 0:
        starts.append(start)
        start = data.find(mark, start + 1)
    return starts
