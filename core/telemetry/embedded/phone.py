"""What a phone's video says of its lens, its start and its place."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...cameras.lenses import LENSES, Lens
from ...media.mp4 import children, read_boxes
from ...media.video import Video
from ..fixes import on_earth

APPLE_START = "com.apple.quicktime.creationdate"  # `creation_time` becomes the time of export
_FOCAL_LENGTH = b"com.apple.quicktime.camera.focal_length.35mm_equivalent"
_FOCAL_LENGTHS_MM = (10, 300)
_FILM_WIDTH_MM = 36.0
_TEXT = 1  # the type of a metadata item; the others here are integers
_LOCATION = "com.apple.quicktime.location"
_ISO_6709 = re.compile(r"([+-]\d{1,2}\.\d+)([+-]\d{1,3}\.\d+)")


class Geotag(NamedTuple):
    """Where the phone took itself to be when it began to film."""

    lonlat: np.ndarray
    accuracy_m: float  # 0 if it is not stated


def by_phone(video: Video) -> bool:
    return APPLE_START in video.tags or _by_android(video)


def stamped_at_end(video: Video) -> bool:
    """Android does so. FFmpeg's name for the handler ends in an r."""
    return _by_android(video) or video.tags.get("handler_name") == "VideoHandle"


def _by_android(video: Video) -> bool:
    return any(tag.startswith("com.android.") for tag in video.tags)


def read_geotag(video: Video) -> Geotag | None:
    text = video.tags.get(f"{_LOCATION}.ISO6709") or video.tags.get("location", "")
    if not (by_phone(video) and (match := _ISO_6709.match(text))):
        return None
    lonlat, accuracy_m = np.array(match.groups(), float)[::-1], 0.0
    with suppress(ValueError):
        accuracy_m = max(0, float(video.tags.get(f"{_LOCATION}.accuracy.horizontal", "")))
    return Geotag(lonlat, accuracy_m) if on_earth(lonlat[None]) else None


def read_lens(video: Video) -> Lens | None:
    """An iPhone states its focal length. Other phones don't say which of their lenses filmed."""
    for meta in read_boxes(video.path, b"moov", b"trak", b"meta"):
        focal_mm = _number(dict(children(meta)), _FOCAL_LENGTH)
        if _FOCAL_LENGTHS_MM[0] <= focal_mm <= _FOCAL_LENGTHS_MM[1]:
            angle = np.degrees(2 * np.arctan(_FILM_WIDTH_MM / 2 / focal_mm))
            return replace(LENSES["phone"], field_of_view=float(angle))
    return None


def _number(meta: dict[bytes, bytes], key: bytes) -> float:
    """An item of QuickTime metadata, which is filed under its key's number. 0 if absent."""
    keys = [name for _, name in children(meta.get(b"keys", b"")[8:])]
    if key not in keys:
        return 0
    item = dict(children(meta.get(b"ilst", b""))).get((keys.index(key) + 1).to_bytes(4, "big"), b"")
    data = dict(children(item)).get(b"data", b"")
    kind, value = int.from_bytes(data[:4], "big"), data[8:16]
    if kind == _TEXT:
        return float(value) if value.replace(b".", b"", 1).isdigit() else 0
    return int.from_bytes(value, "big")
