"""Google's Camera Motion Metadata (CAMM): Insta360's exports, Ricoh, Labpano, Mapillary."""

from __future__ import annotations

import struct
import time

import numpy as np

from ...media.mp4 import read_boxes
from ...media.video import Video
from .telemetry import DAY_S, Record, Telemetry, from_records, timed_packets

_POSITION = struct.Struct("<4xdd")  # type 5: latitude, longitude
_FULL_FIX = struct.Struct("<4xdidd12xff")  # type 6: time, fix, latitude, longitude, velocity
_GPS_EPOCH = 315_964_800 - 18  # 6 January 1980 in Unix time, less the leap seconds since
_FIRST_YEAR = 1e9  # earlier times, by either epoch, count from the start of the video


def read_telemetry(video: Video) -> Telemetry | None:
    formats = read_boxes(video.path, b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd")
    tracks = [index for index, entry in enumerate(formats) if entry[12:16] == b"camm"]
    records = []
    for played_s, _, data in timed_packets(video, lambda stream: stream.index in tracks):
        kind = int.from_bytes(data[2:4], "little")
        if kind == 5 and len(data) >= _POSITION.size:
            lat, lon = _POSITION.unpack_from(data)
            records.append(Record(played_s, np.nan, lon, lat))
        elif kind == 6 and len(data) >= _FULL_FIX.size:
            stated, fix, lat, lon, east, north = _FULL_FIX.unpack_from(data)
            if fix:
                records.append(Record(played_s, _utc(stated), lon, lat, np.hypot(east, north)))
    return from_records(records, video.times, sigma_s=0.0)


def _utc(stated: float) -> float:
    """The format counts from 1980. Where that gives a day to come, the camera counts from 1970."""
    past = [utc for utc in (stated + _GPS_EPOCH, stated) if utc < time.time() + DAY_S]
    return past[0] if past and stated > _FIRST_YEAR else np.nan
