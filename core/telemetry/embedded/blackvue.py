"""BlackVue: NMEA sentences, each after the camera's own time in milliseconds."""

from __future__ import annotations

import re

from ...media.mp4 import read_boxes
from ...media.video import Video
from ..nmea import read_sentences
from .telemetry import Record, Telemetry, from_records

_STAMP = re.compile(rb"\[(\d{1,15})\]")


def read_telemetry(video: Video) -> Telemetry | None:
    """From the video, or from the `.gps` file that older models write beside it."""
    log = b"".join(read_boxes(video.path, b"free", b"gps "))
    # Front and rear (…_NF, …_NR) share one file (…_N).
    for stem in (video.path.stem, re.sub(r"(_[A-Z])[FR]$", r"\1", video.path.stem)):
        beside = video.path.with_name(f"{stem}.gps")
        log = log or (beside.read_bytes() if beside.is_file() else b"")
    first = _STAMP.search(log)
    if not first:
        return None
    records = [
        Record((int(stamp[1]) - int(first[1])) / 1000, fix.utc, fix.lon, fix.lat, fix.speed)
        for fix in read_sentences(log)
        if (stamp := _STAMP.match(log, log.rfind(b"[", max(fix.start - 20, 0), fix.start)))
    ]
    return from_records(records, video.times)
