"""Each tree's best picture, with as much of its crown as the frame shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ...media.source import FrameSource, Origin, locate
from ...progress import SILENT, Progress
from ...storage import replacing
from ..capture import CameraStream

TREE_HEIGHT, CROWN = 5.0, 1.6  # a tree's greatest height and least width, in trunk heights
SHAPE = 0.75  # a picture's width over its height
LONGEST_SIDE = 1280


@dataclass(frozen=True)
class TreePhoto:
    source: FrameSource  # a single part
    frame: int
    crop: tuple[int, int, int, int]

    @property
    def origin(self) -> Origin:
        return self.source.origin(self.frame)

    @property
    def file_name(self) -> str:
        """It says what the picture shows, so a later run never puts another under this name."""
        crop = "-".join(map(str, self.crop))
        return f"{self.source.fingerprint[:10]}-{self.source.key(self.frame)}-{crop}.jpg"


def choose_photos(
    streams: Sequence[CameraStream], tree_of_box: Sequence[np.ndarray]
) -> list[TreePhoto]:
    """For each tree in turn, the view in which it is large, plain to see and least cut off."""
    best: dict[int, tuple[float, TreePhoto]] = {}
    for stream, trees in zip(streams, tree_of_box):
        seen = stream.detections
        crops, merit = frame_trees(seen.box, seen.size)
        merit = merit * seen.confidence**2
        boxes = np.argsort(-merit, kind="stable")
        for tree, first in zip(*np.unique(trees[boxes], return_index=True)):
            box = boxes[first]
            if tree >= 0 and (tree not in best or merit[box] > best[tree][0]):
                part, frame = locate(stream.source, seen.number[seen.frame[box]])
                best[tree] = merit[box], TreePhoto(part, frame, tuple(crops[box].tolist()))
    return [best[tree][1] for tree in sorted(best)]


def frame_trees(trunks: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The crop that holds the whole tree above each trunk, and how good a view of it that is."""
    x0, y0, x1, y1 = trunks.T
    bottom = y1 + (y1 - y0) / 10
    top = bottom - TREE_HEIGHT * (y1 - y0)
    half = np.max([SHAPE * (bottom - np.maximum(top, 0)), CROWN * (y1 - y0), 3 * (x1 - x0)], 0) / 2
    ideal = np.column_stack([(x0 + x1) / 2 - half, top, (x0 + x1) / 2 + half, bottom])
    ideal = np.hstack([np.floor(ideal[:, :2]), np.floor(ideal[:, 2:]) + 1])
    crops = np.clip(ideal, 0, np.tile(size, 2))
    width, height = (crops[:, 2:] - crops[:, :2]).T
    shown_across, shown_up = width / (ideal[:, 2] - ideal[:, 0]), height / (bottom - top + 1)
    return crops.astype(int), height * shown_across**2 * np.sqrt(shown_up)


def by_source(photos: Sequence[TreePhoto]) -> list[list[TreePhoto]]:
    groups = defaultdict(list)
    for photo in photos:
        groups[id(photo.source)].append(photo)
    return list(groups.values())


def save_photos(photos: Sequence[TreePhoto], folder: Path, progress: Progress = SILENT) -> None:
    """Write those of one source's photos that the folder lacks."""
    missing = defaultdict(list)
    for photo in photos:
        if not (folder / photo.file_name).exists():
            missing[photo.frame].append(photo)
    source = photos[0].source
    for done, (index, whole) in enumerate(source.read(sorted(missing))):
        progress(done / len(missing))
        for photo in missing[index]:
            x0, y0, x1, y1 = photo.crop
            image = Image.fromarray(whole[y0:y1, x0:x1])
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            with replacing(folder / photo.file_name) as draft:
                image.save(draft, quality=90)
