"""A point layer with times, as a GPS track."""

from __future__ import annotations

import tempfile
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt

from ...core.errors import UserError
from ..job import Job
from ..layers.read import Features
from ..plugin_info import tr

TIME_FIELDS = ("time", "timestamp", "datetime", "date_time", "gps_time", "utc", "when")
MILLISECONDS_FROM = 1e11  # as seconds since 1970, this is the year 5138


def track_files(job: Job) -> list[Path]:
    """The layer TRACK as a GPX file that lasts as long as the job; none if it is not given."""
    track: Features | None = job["TRACK"]
    if track is None:
        return []
    times = track.values(job["TRACK_TIME"] or _time_field(track)).tolist()
    lonlat = job.ground.to_lonlat(track.positions)
    points = [
        f'<trkpt lon="{lon:.8f}" lat="{lat:.8f}"><time>{escape(_as_text(time))}</time></trkpt>'
        for time, (lon, lat) in zip(times, lonlat.tolist())
        if np.isfinite(lon + lat)
    ]
    path = Path(job.cleanup.enter_context(tempfile.TemporaryDirectory())) / "TRACK.gpx"
    path.write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>", encoding="utf-8")
    return [path]


def _time_field(track: Features) -> str:
    typed = [field.name() for field in track.fields if field.type() == QMetaType.Type.QDateTime]
    if name := typed[0] if len(typed) == 1 else track.find(*TIME_FIELDS):
        return name
    raise UserError(
        tr("Choose the field of “{layer}” that holds each point's time (TRACK_TIME).").format(
            layer=track.name
        )
    )


def _as_text(time: Any) -> str:
    """A time without a zone stays as it reads, whatever this computer's zone is."""
    if isinstance(time, np.datetime64):
        return "" if np.isnat(time) else str(time)
    if isinstance(time, (int, float)) and np.isfinite(time):
        milliseconds = time if time > MILLISECONDS_FROM else 1000 * time
        time = QDateTime.fromMSecsSinceEpoch(round(milliseconds)).toUTC()
    if isinstance(time, QDateTime):
        return time.toString(Qt.DateFormat.ISODateWithMs)
    return "" if time is None or isinstance(time, float) else str(time)
