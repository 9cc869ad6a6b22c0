"""Every other camera that ExifTool (exiftool.org) can read, where the user has installed it."""

from __future__ import annotations

import json
import shutil
import subprocess  # nosec B404
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...media.video import Video
from ..times import parse_time
from .telemetry import Record, Telemetry, from_records

TIMEOUT_S = 600
# The file's name goes in on standard input, the one way that Windows passes it on as Unicode.
_OPTIONS = "-ee -n -json -G3 -api LargeFileSupport=1 -charset filename=utf8 -@ -"
_TAGS = "-SampleTime -GPSDateTime -GPSLongitude -GPSLatitude -GPSStatus"


def read_telemetry(video: Video) -> Telemetry | None:
    records = read_records(video.path)
    if np.isnan([record.played_s for record in records]).any():
        records = _spread_over(video, records)
    return from_records(records, video.times)


def read_records(path: Path) -> list[Record]:
    program, name = shutil.which("exiftool"), str(path.absolute())
    if not program or "\n" in name or "\r" in name:
        return []
    try:
        answer = subprocess.run(  # nosec B603
            [program, *_TAGS.split(), *_OPTIONS.split()],
            input=name.encode(errors="surrogateescape"),
            capture_output=True,
            timeout=TIMEOUT_S,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        (tags,) = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return []
    samples: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in tags.items():
        document, _, tag = key.partition(":")
        if document.startswith("Doc"):  # the main document has at most the place of the whole video
            samples[document][tag] = value
    return [record for sample in samples.values() if (record := _record(sample))]


def _record(sample: dict[str, Any]) -> Record | None:
    utc = np.nan
    with suppress(KeyError, ValueError):
        utc = parse_time(str(sample["GPSDateTime"]).replace(":", "-", 2))
    with suppress(KeyError, ValueError):
        lon, lat = float(sample["GPSLongitude"]), float(sample["GPSLatitude"])
        if sample.get("GPSStatus") != "V":
            return Record(float(sample.get("SampleTime", np.nan)), utc, lon, lat)
    return None


def _spread_over(video: Video, records: list[Record]) -> list[Record]:
    """Records that don't say where in the video they belong, placed only if they span all of it."""
    span_s = records[-1].utc - records[0].utc
    if not abs(span_s - video.duration_s) < 3:
        return []
    return [record._replace(played_s=record.utc - records[0].utc) for record in records]
