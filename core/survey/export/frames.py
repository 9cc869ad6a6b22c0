"""Keeping a count's frames for its review and audit. `frames.store` has the format."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ...cameras.model import CameraPath
from ...compute.parallel import parallel_map
from ...frames.store import FOLDER, Boxes, Frames, Shots, joined
from ...media.source import FrameSource, by_part, locate
from ...media.video import fitted
from ...progress import SILENT, Progress
from ...storage import replacing
from ...telemetry.projection import LocalProjections
from ..capture import CameraStream, Capture, each_stream
from ..mapping.results import Trees

STEP_M = 3.0  # near enough for stereo matching, and for several views of each trunk
LONGEST_SIDE, PANORAMA_WIDTH = 960, 2304  # pixels
QUALITY = 60


def save_frames(
    captures: Sequence[Capture],
    trees: Trees,
    projections: LocalProjections,
    tree_ids: Sequence[str],
    left_out_ids: Sequence[str],
    folder: Path,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write the index, and the pictures that the survey's `folder` lacks."""
    counts, tasks = [], []
    for number, ((capture, stream), path) in enumerate(zip(each_stream(captures), trees.cameras)):
        id_of_box = _ids(trees.tree_of_box[number], tree_ids)
        if trees.left_out is not None:
            left_out = _ids(trees.left_out.tree_of_box[number], left_out_ids)
            id_of_box = np.where(id_of_box == "", left_out, id_of_box)
        kept = kept_frames(capture.trajectory.distance_at(stream.detections.time))
        kept = _showing_all(kept, stream.detections.frame, id_of_box)
        kept = kept[np.isfinite(path.xy[kept, 0])]
        shots = _shots(stream, path, kept, str(capture.date or ""))
        counts.append(Frames([path.model], shots, _boxes(stream, kept, id_of_box)))
        parts = by_part(stream.source, stream.detections.number[kept])
        tasks += [(part, frames) for part, _, frames in parts]
    if counts:
        list(parallel_map(partial(_save, folder=folder), tasks, scheduler, progress))
        name = _digest(*sorted(part.fingerprint for part, _ in tasks))
        joined(counts).transformed(projections.to_lonlat).save(folder / FOLDER / f"{name}.npz")


def kept_frames(distance_m: np.ndarray) -> np.ndarray:
    """Of the frames that the detector sees, one for every step along the way, and the last.

    >>> kept_frames(np.arange(6) * 1.5).tolist()
    [0, 2, 4, 5]
    """
    _, first_of_step = np.unique((distance_m - distance_m[:1]) // STEP_M, return_index=True)
    return np.union1d(first_of_step, np.arange(len(distance_m))[-1:])


def keep(folder: Path, part: FrameSource, frame: int, rgb: np.ndarray) -> None:
    """Write a frame that is decoded anyway into a survey's folder, unless it is there."""
    path = folder / FOLDER / picture_name(part, frame)
    if not path.exists():
        small = cv2.resize(rgb, _stored_size(part), interpolation=cv2.INTER_AREA)
        with replacing(path) as draft:
            Image.fromarray(small).save(draft, quality=QUALITY, optimize=True)


def _showing_all(kept: np.ndarray, frame_of_box: np.ndarray, id_of_box: np.ndarray) -> np.ndarray:
    """The frames `kept`, and one more for each tree that those do not show."""
    shown = np.append(id_of_box[np.isin(frame_of_box, kept)], "")
    unshown = np.flatnonzero(~np.isin(id_of_box, shown))
    _, first_box = np.unique(id_of_box[unshown], return_index=True)
    return np.union1d(kept, frame_of_box[unshown[first_box]])


def _stored_size(part: FrameSource) -> tuple[int, int]:
    width, height = part.size
    return fitted(part.size, PANORAMA_WIDTH if width == 2 * height else LONGEST_SIDE)


def picture_name(part: FrameSource, frame: int) -> str:
    """It follows from what the picture shows, so a recount finds its pictures already there."""
    return f"{_digest(part.fingerprint, str(part.key(frame)))}.jpg"


def _ids(row_of_box: np.ndarray, ids: Sequence[str]) -> np.ndarray:
    return np.array([*ids, ""], str)[row_of_box]


def _shots(stream: CameraStream, path: CameraPath, kept: np.ndarray, date: str) -> Shots:
    frames = [locate(stream.source, number) for number in stream.detections.number[kept]]
    origins = [part.origin(frame) for part, frame in frames]
    pictures = np.array([picture_name(part, frame) for part, frame in frames], str)
    return Shots.along(path, kept, pictures)._replace(
        source=np.array([origin.path.name for origin in origins], str),
        time_s=np.array([origin.time_s for origin in origins], float),
        date=np.array([date] * len(kept), str),
        credit=np.array([origin.credit or "" for origin in origins], str),
    )


def _boxes(stream: CameraStream, kept: np.ndarray, id_of_box: np.ndarray) -> Boxes:
    seen = stream.detections
    shown = np.isin(seen.frame, kept) & (id_of_box != "")
    corners = (seen.box[shown] / np.tile(seen.size, 2)).astype(np.float32)
    return Boxes(np.searchsorted(kept, seen.frame[shown]), corners, id_of_box[shown])


def _save(task: tuple[FrameSource, np.ndarray], folder: Path, progress: Progress = SILENT) -> None:
    part, frames = task
    missing = [n for n in frames.tolist() if not (folder / FOLDER / picture_name(part, n)).exists()]
    for done, (frame, rgb) in enumerate(part.read(missing, _stored_size(part)) if missing else ()):
        progress(done / len(missing))
        keep(folder, part, frame, rgb)


def _digest(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
