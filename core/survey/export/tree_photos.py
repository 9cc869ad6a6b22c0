"""Each tree's best picture, with as much of its crown as the frame shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ...media.video import Video, picture, read_frames
from ...progress import SILENT, Progress
from ...storage import replacing
from ..footage import Footage

TREE_HEIGHT, CROWN = 5.0, 1.6  # a tree's greatest height and least width, in trunk heights
SHAPE = 0.75  # a portrait's width over its height
LONGEST_SIDE = 1280


@dataclass(frozen=True)
class Portrait:
    video: Video
    frame: int
    crop: tuple[int, int, int, int]

    @property
    def time_s(self) -> float:
        return float(self.video.times[self.frame])

    @property
    def file_name(self) -> str:
        """It says what the picture shows, so a later run never puts another under this name."""
        crop = "-".join(map(str, self.crop))
        return f"{self.video.fingerprint[:10]}-{self.frame}-{crop}.jpg"


def choose_portraits(footage: Sequence[Footage]) -> list[Portrait]:
    """For each tree in turn, the view in which it is large, plain to see and least cut off."""
    best: dict[int, tuple[float, Portrait]] = {}
    for drive in footage:
        crops, merit = frame_trees(drive.detections.box, drive.detections.size)
        merit = merit * drive.detections.score**2
        boxes = np.argsort(-merit, kind="stable")
        for tree, first in zip(*np.unique(drive.tree[boxes], return_index=True)):
            box = boxes[first]
            if tree >= 0 and (tree not in best or merit[box] > best[tree][0]):
                video, frame = drive.recording.source(drive.frame[box])
                best[tree] = merit[box], Portrait(video, frame, tuple(crops[box].tolist()))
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


def by_video(portraits: Sequence[Portrait]) -> list[list[Portrait]]:
    groups = defaultdict(list)
    for portrait in portraits:
        groups[portrait.video.path].append(portrait)
    return list(groups.values())


def save_portraits(
    portraits: Sequence[Portrait], folder: Path, progress: Progress = SILENT
) -> None:
    """Write those of one video's portraits that the folder lacks."""
    missing = defaultdict(list)
    for portrait in portraits:
        if not (folder / portrait.file_name).exists():
            missing[portrait.frame].append(portrait)
    video = portraits[0].video
    for done, (index, frame) in enumerate(read_frames(video, missing)):
        progress(done / len(missing))
        whole = picture(frame, (video.width, video.height))
        for portrait in missing[index]:
            x0, y0, x1, y1 = portrait.crop
            image = Image.fromarray(whole[y0:y1, x0:x1])
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            with replacing(folder / portrait.file_name) as draft:
                image.save(draft, quality=90)
