"""The rows of a count's results: what is known of each tree, and of each candidate left out."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import schema
from ..progress import SILENT, Progress
from .capture import Capture, each_stream
from .diameters.dbh import measure_diameters
from .export.tree_photos import TreePhoto
from .mapping.results import Placed, Trees

ID_DIGITS = 10
ID_CELL_DEG = 2e-5  # about 2 m


def fields_of(
    placed: Placed,
    lonlat: np.ndarray,
    views: Sequence[Sequence[TreePhoto]],
    captures: Sequence[Capture],
    folder: Path | None,
    taken_ids: Sequence[str] = (),
) -> dict[str, np.ndarray]:
    """`video`, `time_s` and `credit` are those of each row's first view, which is its `photo`."""
    origins = [own[0].origin for own in views]
    return {
        schema.TREE_ID: _ids(placed, lonlat, captures, set(taken_ids)),
        schema.SIDE: placed.side,
        schema.OFFSET_M: placed.offset_m.round(2),
        schema.ERROR_M: placed.error_m.round(2),
        schema.CONFIDENCE: placed.confidence.round(3),
        schema.DATE: _latest_dates(placed, captures),
        schema.VIDEO: np.array([str(origin.path) for origin in origins], object),
        schema.TIME_S: np.round([origin.time_s for origin in origins], 3),
        schema.PHOTO: np.array([_files(own[:1], folder) for own in views], object),
        schema.CREDIT: np.array([origin.credit for origin in origins], object),
    }


def diameter_fields(
    captures: Sequence[Capture], trees: Trees, progress: Progress = SILENT
) -> dict[str, np.ndarray]:
    measured = measure_diameters(captures, trees)
    if reasons := Counter(filter(None, measured.reason)):
        counts = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        progress.info(f"Trunks without a diameter: {counts}.")
    return {
        schema.DBH_CM: measured.dbh_cm.round(1),
        schema.DBH_ERROR_CM: measured.error_cm.round(1),
        "dbh_note": measured.reason,
    }


def other_views(views: Sequence[Sequence[TreePhoto]], folder: Path | None) -> np.ndarray:
    return np.array([_files(own[1:], folder) for own in views], object)


def _files(photos: Sequence[TreePhoto], folder: Path | None) -> str | None:
    if folder is None or not photos:
        return None
    return "|".join(str(folder / photo.file_name) for photo in photos)


def _latest_dates(placed: Placed, captures: Sequence[Capture]) -> np.ndarray:
    dates = np.full(len(placed), None)
    dated = [(c.date, rows) for (c, _), rows in zip(each_stream(captures), placed.tree_of_box)]
    for date, rows in sorted(((str(d), rows) for d, rows in dated if d), key=lambda pair: pair[0]):
        dates[rows[rows >= 0]] = date
    return dates


def _ids(
    placed: Placed, lonlat: np.ndarray, captures: Sequence[Capture], taken: set[str]
) -> np.ndarray:
    """Digests of the imagery that first showed each row, and of its place.

    So a recount of the same imagery gives the same ids, whatever else is counted with it.
    """
    imagery = np.full(len(placed), "", object)
    for (_, stream), rows in reversed(list(zip(each_stream(captures), placed.tree_of_box))):
        part = stream.source.parts()[0]
        imagery[rows[rows >= 0]] = f"{part.fingerprint} {part.key(0)}"
    ids = []
    for source, cell in zip(imagery, np.floor(lonlat / ID_CELL_DEG).tolist()):
        digest = _digest(f"{source} {cell}")
        while digest in taken:
            digest = _digest(digest)
        taken.add(digest)
        ids.append(digest)
    return np.array(ids, object)


def _digest(text: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "t" + hashlib.sha256(text.encode()).hexdigest()[: ID_DIGITS - 1]
