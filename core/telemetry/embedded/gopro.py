"""What a GoPro's file knows besides its pictures: positions, the time and the lens."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from av.stream import Stream

from ...cameras.lenses import LENSES, Lens
from ...media.mp4 import read_boxes
from ...media.video import Video
from ..fixes import Fixes, merge_fixes
from .gpmf import read_samples, read_setting
from .telemetry import RealClock, Telemetry, timed_packets

_LENS_OF_VIEW = {
    b"W": "gopro-wide",
    b"S": "gopro-superview",
    b"H": "gopro-superview",
    b"L": "gopro-linear",
    b"N": "gopro-narrow",
}
_STRETCHED_FROM = {b"S": 4 / 3, b"H": 8 / 7}  # SuperView and HyperView widen a taller picture
_DIAGONALS = (30, 180)  # degrees


def read_telemetry(video: Video) -> Telemetry | None:
    payloads = [
        (start, duration, samples)
        for start, duration, data in timed_packets(video, _is_telemetry)
        if duration
        for samples in read_samples(data)
    ]
    if not payloads:
        return None
    start, first = np.unique([start for start, _, _ in payloads], return_index=True)
    payloads = [payloads[index] for index in first]
    utc = np.array([samples.utc for _, _, samples in payloads])
    clock = RealClock.fit(start, utc, np.array([samples.lonlat[0] for _, _, samples in payloads]))
    fixes = [
        Fixes(time + clock.rate * duration * samples.share, samples.lonlat, samples.speed)
        for time, (_, duration, samples) in zip(clock.real_s, payloads)
    ]
    return Telemetry(clock(video.times), merge_fixes(fixes), clock.utc)


def read_lens(video: Video) -> Lens | None:
    """The lens setting (VFOV) of a HERO6 or later, with its true diagonal angle (ZFOV) if given."""
    settings = b"".join(read_boxes(video.path, b"moov", b"udta", b"GPMF"))
    view, stated = read_setting(settings, b"VFOV")[:1], read_setting(settings, b"ZFOV")
    preset = LENSES.get(_LENS_OF_VIEW.get(view, ""))
    diagonal = float(np.frombuffer(stated, ">f4")[0]) if len(stated) == 4 else 0
    if preset is None or not _DIAGONALS[0] < diagonal < _DIAGONALS[1]:
        return preset
    sides = video.width, video.height
    aspect = _STRETCHED_FROM.get(view, max(sides) / min(sides))
    share = aspect / np.hypot(aspect, 1)  # of the diagonal that the longer side is
    straight = np.degrees(2 * np.arctan(share * np.tan(np.radians(diagonal / 2))))
    return replace(preset, field_of_view=float(share * diagonal if preset.fisheye else straight))


def _is_telemetry(stream: Stream) -> bool:
    return stream.type == "data" and "GoPro MET" in stream.metadata.get("handler_name", "")
