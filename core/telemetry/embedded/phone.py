"""What a phone's video says of its lens."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...cameras.lenses import LENSES, Lens
from ...media.mp4 import children, read_boxes
from ...media.video import Video

_FOCAL_LENGTH = b"com.apple.quicktime.camera.focal_length.35mm_equivalent"
_FOCAL_LENGTHS_MM = (10, 300)
_FILM_WIDTH_MM = 36.0
_TEXT = 1  # the type of a metadata item; the others here are integers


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
