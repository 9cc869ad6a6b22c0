"""What a video file says of itself: its GPS (one reader a format, behind one list), lens, start."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ...cameras.lenses import Lens
from ...media.video import Video
from ..times import parse_time
from . import blackvue, camm, exiftool, gopro, nmea_beside, novatek, phone, subtitles
from .telemetry import Telemetry

READERS: tuple[Callable[[Video], Telemetry | None], ...] = (
    gopro.read_telemetry,
    camm.read_telemetry,
    blackvue.read_telemetry,
    novatek.read_telemetry,
    subtitles.read_telemetry,
    nmea_beside.read_telemetry,
    exiftool.read_telemetry,
)


def read_telemetry(video: Video) -> Telemetry | None:
    """The video's own GPS track, or None if it has no fix."""
    return next((found for read in READERS if (found := read(video))), None)


def read_lens(video: Video) -> Lens | None:
    """The lens that the file names, if any."""
    return gopro.read_lens(video) or phone.read_lens(video)


def read_start(video: Video) -> float | None:
    """When the video began by the camera's own clock, in seconds since 1970."""
    stamp = video.tags.get(phone.APPLE_START) or video.tags.get("creation_time")
    with suppress(ValueError):
        if stamp and np.isfinite(time := parse_time(stamp)):
            return time - video.duration_s if phone.stamped_at_end(video) else time
    return None
