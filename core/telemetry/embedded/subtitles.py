"""GPS in a subtitle track: NMEA sentences (Thinkware, Nextbase) or Garmin's binary records."""

from __future__ import annotations

import struct
from collections.abc import Iterator

import numpy as np
from av.stream import Stream

from ...media.video import Video
from ..nmea import read_sentences
from .telemetry import Record, Telemetry, from_records, timed_packets

_GARMIN = struct.Struct(">8xH2xii")  # after its mark: miles an hour, latitude, longitude
_GARMIN_MARK = b"PNDM"
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_FASTEST_MPH = 200
_MILE_AN_HOUR = 0.44704  # in m/s


def read_telemetry(video: Video) -> Telemetry | None:
    packets = timed_packets(video, _is_text)
    return from_records((r for packet in packets for r in read_records(*packet)), video.times)


def read_records(played_s: float, duration_s: float, data: bytes) -> Iterator[Record]:
    sentences = read_sentences(data)
    for number, fix in enumerate(sentences):
        time = played_s + duration_s * number / len(sentences)
        yield Record(time, fix.utc, fix.lon, fix.lat, fix.speed)
    start = data.find(_GARMIN_MARK, 0, 8)
    if 0 <= start <= len(data) - _GARMIN.size:
        mph, lat, lon = _GARMIN.unpack_from(data, start)
        lon, lat = lon * _DEGREES_PER_SEMICIRCLE, lat * _DEGREES_PER_SEMICIRCLE
        if mph <= _FASTEST_MPH:  # or else the record has another layout
            yield Record(played_s, np.nan, lon, lat, mph * _MILE_AN_HOUR)


def _is_text(stream: Stream) -> bool:
    return stream.type in ("subtitle", "data")  # FFmpeg calls unknown kinds of subtitle data
