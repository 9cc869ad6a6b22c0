"""What a GoPro's file knows besides its pictures: positions, the time and the lens."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...cameras.lenses import LENSES, Lens
from ...media.video import Video, open_container, read_packets
from ..fixes import Fixes, merge_fixes
from .gpmf import read_samples, read_setting
from .telemetry import Telemetry

CUT_S = 5.0  # the GPS's time leaps by a few seconds when it learns of leap seconds
_LENS_OF_VIEW = {
    b"W": "gopro-wide",
    b"S": "gopro-superview",
    b"H": "gopro-superview",
    b"L": "gopro-linear",
    b"N": "gopro-narrow",
}


def read_telemetry(video: Video) -> Telemetry | None:
    """The video's own GPS track, or None if it has no fix."""
    with open_container(video.path) as container:
        payloads = [
            (packet.pts * packet.time_base, packet.duration * packet.time_base, samples)
            for stream in container.streams.data
            if "GoPro MET" in stream.metadata.get("handler_name", "")
            for packet in read_packets(container, stream)
            if packet.pts is not None and packet.duration and packet.time_base
            for samples in read_samples(bytes(packet))
        ]
    if not payloads:
        return None
    start, first = np.unique([float(start) for start, _, _ in payloads], return_index=True)
    payloads = [payloads[index] for index in first]
    utc = np.array([samples.utc for _, _, samples in payloads])
    real, rate = _real_time(start, utc)
    fixes = [
        Fixes(time + rate * float(duration) * samples.share, samples.lonlat, samples.speed)
        for time, (_, duration, samples) in zip(real, payloads)
    ]
    payload = np.maximum(np.searchsorted(start, video.times + 1e-3) - 1, 0)
    frame_times = real[payload] + rate * (video.times - start[payload])
    return Telemetry(frame_times, merge_fixes(fixes), float(np.median(utc - real)))


def _real_time(played: np.ndarray, utc: np.ndarray) -> tuple[np.ndarray, float]:
    """When each payload began, and the real seconds that pass in one second of video.

    The video's clock is the steadier one, so the GPS's is believed only where they clearly differ.
    """
    steps, elapsed = np.diff(played), np.diff(utc)
    rate = float(np.median(elapsed / steps)) if len(steps) > 2 else 1.0
    rate = rate if rate > 1.5 else 1.0
    cut = np.abs(elapsed - rate * steps) > CUT_S * rate
    pause = np.where(elapsed > rate * steps, elapsed, rate * steps + 3600)  # clips out of order
    return np.cumsum(np.r_[rate * played[0], np.where(cut, pause, rate * steps)]), rate


def read_lens(path: Path) -> Lens | None:
    """The lens setting, which a HERO6 or later stores in the file's header."""
    with path.open("rb") as file:
        size = path.stat().st_size
        for name in (b"moov", b"udta", b"GPMF"):
            size = _enter_box(file, size, name)
        view = read_setting(file.read(min(size, 1 << 20)), b"VFOV")
    return LENSES.get(_LENS_OF_VIEW.get(view[:1], ""))


def _enter_box(file: BinaryIO, room: int, name: bytes) -> int:
    """Move into the MP4 box of this name within the next `room` bytes. Returns its size, or 0."""
    end = file.tell() + room
    while (start := file.tell()) < end and len(header := file.read(16)) == 16:
        size, found, long_size = struct.unpack(">I4sQ", header)
        size, header_size = (long_size, 16) if size == 1 else (size, 8)
        if not header_size <= size <= end - start:
            break
        if found == name:
            file.seek(start + header_size)
            return size - header_size
        file.seek(start + size)
    return 0
