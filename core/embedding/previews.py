"""JPEG copies of photos that Qt cannot read, such as an iPhone's HEIC, for the naming panel."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..digests import file_digest
from ..media.pictures import read_picture, sift
from ..progress import SILENT, Progress
from ..storage import cache, replacing

SHORT_SIDE = 600  # pixels, at least


def write_previews(photos: Sequence[str], progress: Progress = SILENT) -> dict[str, Path]:
    """The copy of each photo that can be read."""

    def preview(photo: Path) -> Path:
        path = cache("previews") / f"{file_digest(photo)[:32]}.jpg"
        if not path.exists():
            with replacing(path) as draft:
                read_picture(photo, SHORT_SIDE).save(draft, quality=88)
        return path

    return sift(preview, photos, progress)[0]
