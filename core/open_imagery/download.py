"""Chosen pictures to geotagged files. A stopped download resumes after its last whole file."""

from __future__ import annotations

import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..progress import SILENT, Progress
from ..storage import replacing
from .geotags import geotagged
from .picture import Picture
from .web import Unavailable, Web, is_passing_trouble

MOST_PICTURES = 100_000  # about 500 km of street
PAUSE_S = 0.1


def file_of(picture: Picture, folder: Path) -> Path:
    """One folder a sequence. The prefixes keep clear of the names that Windows reserves."""
    name = f"{picture.moment:%Y%m%d-%H%M%S}-{_safe(picture.id)}.jpg"
    return folder / f"sequence-{_safe(picture.sequence)}" / name


def download(
    pictures: Sequence[Picture], folder: Path, web: Web, reduced: bool, progress: Progress = SILENT
) -> Counter[str]:
    """Returns how many pictures were left out, by reason."""
    if len(pictures) > MOST_PICTURES:
        raise UserError(
            f"The area needs {len(pictures):,} pictures, and one download takes at most "
            f"{MOST_PICTURES:,}. Fetch it in parts, into the same folder."
        )
    missing = [picture for picture in pictures if not file_of(picture, folder).exists()]
    needed = sum(picture.expected_bytes(reduced) for picture in missing)
    if needed > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"The pictures need about {needed / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB."
        )
    if len(missing) < len(pictures):
        progress.info(f"Already in the folder: {len(pictures) - len(missing):,} pictures.")
    reasons = (_fetch(picture, folder, web, reduced) for picture in progress.each(missing))
    return Counter(filter(None, reasons))


def _fetch(picture: Picture, folder: Path, web: Web, reduced: bool) -> str | None:
    """Returns why it is left out, if it is."""
    try:
        jpeg = geotagged(web.get(picture.url(reduced), PAUSE_S).body, picture)
    except Unavailable as error:
        if is_passing_trouble(error.answer) and error.answer.status != 500:  # not this picture's
            raise UserError(f"{error} Run the tool again to resume.") from None
        return "not served"
    except UserError:
        return "at an unsafe address"
    except ValueError:
        return "not a whole JPEG"
    with replacing(file_of(picture, folder)) as draft:
        draft.write_bytes(jpeg)
    return None


def _safe(name: str) -> str:
    """A stranger's id as a part of a file name.

    >>> _safe("7nfc-x_1"), len(_safe("../../x"))
    ('7nfc-x_1', 20)
    """
    is_plain = re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name)
    return name if is_plain else hashlib.sha256(name.encode()).hexdigest()[:20]
