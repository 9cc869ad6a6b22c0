"""The names of a GoPro's chapters."""

import re
from pathlib import Path

from .embedded.gopro import read_lens, read_telemetry

__all__ = ["chapter_of", "read_lens", "read_telemetry"]


def chapter_of(path: Path) -> tuple[str, int] | None:
    """The recording that a GoPro file belongs to, and its chapter, counted from 0.

    >>> [chapter_of(Path(name))[1] for name in ("GX020042.MP4", "GOPR0042.MP4", "GP010042.MP4")]
    [1, 0, 1]
    """
    match = re.fullmatch(r"G(?:OPR|([HXLP])(\d\d))(\d{4})", path.stem.upper())
    if not match:
        return None
    kind, chapter = match[1] or "P", int(match[2] or 0)
    return str(path.with_name(kind + match[3])), chapter - (kind != "P")
