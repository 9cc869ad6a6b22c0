"""The NMEA log that some dashcams (MiVue, Navman, Transcend) write beside each video."""

from __future__ import annotations

from ...media.video import Video
from ..nmea import read_sentences
from .telemetry import Record, Telemetry, from_records

SAME_SPAN_S = 3.0


def read_telemetry(video: Video) -> Telemetry | None:
    """Only a log as long as the video is known to begin with it. Others are given as tracks."""
    logs = [video.path.with_suffix(suffix) for suffix in (".NMEA", ".nmea")]
    fixes = next((read_sentences(log.read_bytes()) for log in logs if log.is_file()), [])
    if not fixes or not abs(fixes[-1].utc - fixes[0].utc - video.duration_s) < SAME_SPAN_S:
        return None
    records = (Record(f.utc - fixes[0].utc, f.utc, f.lon, f.lat, f.speed) for f in fixes)
    return from_records(records, video.times)
