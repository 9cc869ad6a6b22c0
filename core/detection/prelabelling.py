"""Find the trunks in a folder of pictures, or in frames taken from a video."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from ..media.pictures import read_picture, sift, upright_size
from ..media.video import open_video, picture, read_frames
from ..photos.paths import list_pictures
from ..progress import SILENT, Progress
from ..storage import replacing
from .detector import load_detector
from .training.examples import SHORT_SIDE
from .training.labels import write_cvat

BATCH = 8


def find_trunks(
    folder: Path,
    video: Path | None = None,
    frames: int = 50,
    detector: Path | None = None,
    min_confidence: float | None = None,
    labels: Path | None = None,
    progress: Progress = SILENT,
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The boxes in each picture of `folder` by its name there, and why any was skipped.

    With a `video`, the pictures are some of its frames, which are first saved in `folder`.
    `labels` is a file to write for CVAT.
    """
    model = load_detector(detector, thorough=True)
    if video:
        paths = save_frames(video, frames, folder, progress.part(0, 0.2))
        progress = progress.part(0.2, 1)
    else:
        paths = list_pictures(folder)
    names = {str(path): path.relative_to(folder).as_posix() for path in paths}
    found: dict[str, np.ndarray] = {}
    sizes, skipped = [], {}
    for first in progress.each(range(0, len(paths), BATCH)):
        read, unreadable = sift(_read, list(names)[first : first + BATCH])
        skipped.update(unreadable)
        boxes = model.detect([rgb for rgb, _ in read.values()], min_confidence)
        for (path, (rgb, size)), own in zip(read.items(), boxes):
            own[:, :4] *= np.tile(np.divide(size, rgb.shape[1::-1]), 2)
            found[names[path]] = own
            sizes.append(size)
    if labels:
        write_cvat(labels, zip(found, sizes, found.values()))
    return found, skipped


def save_frames(path: Path, count: int, folder: Path, progress: Progress) -> list[Path]:
    """Save evenly spread frames as JPEG. The names tell videos apart, so none is overwritten."""
    video = open_video(path, progress.part(0, 0.3))
    indices = video.frames_at((np.arange(count) + 0.5) / count * video.duration_s)
    saved: list[Path] = []
    for index, frame in read_frames(video, indices):
        progress(0.3 + 0.7 * len(saved) / len(indices))
        saved.append(folder / f"{path.stem}_{video.fingerprint[:4]}_{index:06d}.jpg")
        with replacing(saved[-1]) as draft:
            Image.fromarray(picture(frame, (video.width, video.height))).save(draft, quality=92)
    return saved


def _read(path: Path) -> tuple[np.ndarray, tuple[int, int]]:
    """The reduced picture, and its full size."""
    return np.asarray(read_picture(path, SHORT_SIDE)), upright_size(path)
