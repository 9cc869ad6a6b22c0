"""Keeping a count's frames for its review and audit. `counts.frames` has the format."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ...cameras.model import CameraPath
from ...compute.parallel import parallel_map
from ...counts.frames import FOLDER, Boxes, Frames, Shots, joined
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
AHEAD_M = 10.0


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
        kept = choose_frames(path.xy, stream.detections.frame, id_of_box)
        shots = _shots(stream, path, kept, str(capture.date or ""))
        counts.append(Frames(folder / FOLDER, [path.model], shots, _boxes(stream, kept, id_of_box)))
        size = fitted(stream.source.size, PANORAMA_WIDTH if path.model.panoramic else LONGEST_SIDE)
        parts = by_part(stream.source, stream.detections.number[kept])
        tasks += [(part, frames, size) for part, _, frames in parts]
    if counts:
        list(parallel_map(partial(_save, folder=folder / FOLDER), tasks, scheduler, progress))
        name = _digest(*sorted(part.fingerprint for part, _, _ in tasks))
        joined(counts).transformed(projections.to_lonlat).save(name)


def choose_frames(xy: np.ndarray, frame_of_box: np.ndarray, id_of_box: np.ndarray) -> np.ndarray:
    """A frame for every step along the way, and one for each tree that those do not show.

    >>> xy = np.column_stack([np.arange(6) * 1.5, np.zeros(6)])
    >>> choose_frames(xy, np.array([1, 2, 3]), np.array(["a", "a", "b"])).tolist()
    [0, 2, 3, 4, 5]
    """
    located = np.flatnonzero(np.isfinite(xy[:, 0]))
    strides = np.hypot(*np.diff(xy[located], axis=0, prepend=xy[located[:1]]).T)
    _, first_of_step = np.unique(np.cumsum(strides) // STEP_M, return_index=True)
    kept = np.union1d(located[first_of_step], located[-1:])
    shown = np.append(id_of_box[np.isin(frame_of_box, kept)], "")
    unshown = np.flatnonzero(~np.isin(id_of_box, shown) & np.isin(frame_of_box, located))
    _, first_box = np.unique(id_of_box[unshown], return_index=True)
    return np.union1d(kept, frame_of_box[unshown[first_box]])


def picture_name(part: FrameSource, frame: int) -> str:
    """It follows from what the picture shows, so a recount finds its pictures already there."""
    return f"{_digest(part.fingerprint, str(part.key(frame)))}.jpg"


def _ids(row_of_box: np.ndarray, ids: Sequence[str]) -> np.ndarray:
    return np.array([*ids, ""], str)[row_of_box]


def _shots(stream: CameraStream, path: CameraPath, kept: np.ndarray, date: str) -> Shots:
    frames = [locate(stream.source, number) for number in stream.detections.number[kept]]
    origins = [part.origin(frame) for part, frame in frames]
    ahead = np.column_stack([np.cos(path.heading[kept]), np.sin(path.heading[kept])])
    return Shots(
        picture=np.array([picture_name(part, frame) for part, frame in frames], str),
        source=np.array([origin.path.name for origin in origins], str),
        time_s=np.array([origin.time_s for origin in origins], float),
        date=np.array([date] * len(kept), str),
        credit=np.array([origin.credit or "" for origin in origins], str),
        camera=np.zeros(len(kept), int),
        xy=path.xy[kept],
        ahead_xy=path.xy[kept] + AHEAD_M * ahead,
        pitch=path.pitch[kept],
        roll=path.roll[kept],
    )


def _boxes(stream: CameraStream, kept: np.ndarray, id_of_box: np.ndarray) -> Boxes:
    seen = stream.detections
    shown = np.isin(seen.frame, kept) & (id_of_box != "")
    corners = (seen.box[shown] / np.tile(seen.size, 2)).astype(np.float32)
    return Boxes(np.searchsorted(kept, seen.frame[shown]), corners, id_of_box[shown])


def _save(
    task: tuple[FrameSource, np.ndarray, tuple[int, int]], folder: Path, progress: Progress = SILENT
) -> None:
    part, frames, size = task
    missing = [n for n in frames.tolist() if not (folder / picture_name(part, n)).exists()]
    for done, (frame, rgb) in enumerate(part.read(missing, size) if missing else ()):
        progress(done / len(missing))
        with replacing(folder / picture_name(part, frame)) as draft:
            Image.fromarray(rgb).save(draft, quality=QUALITY, optimize=True)


def _digest(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
