"""GoPro MAX's .360: an equi-angular cube map (EAC) on two video tracks, read as panoramas.

Track 1 holds the left, front and right faces, and track 2 the down, back and up faces, turned.
The outer faces are wider, because each holds what both lenses saw, overlapping in its middle.
The layout is that of Paul Bourke's max2sphere.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from .equirectangular import rays
from .source import Origin
from .video import Video

OVERLAPS = {(4096, 1344): 64, (2272, 736): 32}  # in pixels, by a track's size: 5.6K and 3K

RIGHT, AHEAD, UP = np.eye(3, dtype="f4")
# For each face in the order of the file, the directions through its centre, across it and down it.
_FACES = np.array(
    [
        (-RIGHT, AHEAD, -UP),
        (AHEAD, RIGHT, -UP),
        (RIGHT, -AHEAD, -UP),
        (-UP, -AHEAD, -RIGHT),
        (-AHEAD, UP, -RIGHT),
        (UP, AHEAD, -RIGHT),
    ]
)


@dataclass(frozen=True)
class MaxVideo:
    """A `FrameSource`."""

    first: Video
    second: Video
    stills = False

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def size(self) -> tuple[int, int]:
        return 4 * self.first.height, 2 * self.first.height

    @property
    def times(self) -> np.ndarray:
        return self.first.times

    @property
    def key_frames(self) -> np.ndarray:
        return self.first.key_frames

    @property
    def fingerprint(self) -> str:
        return f"{self.first.fingerprint}-stitched"

    def key(self, frame: int) -> int:
        return int(frame)

    def origin(self, frame: int) -> Origin:
        return self.first.origin(frame)

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        size = size or self.size
        wanted = [frame for frame in frames if frame < len(self.second.times)]
        shrink = next((k for k in (8, 4, 2) if self.size[0] >= k * size[0]), 1)
        track_size = self.first.width // shrink, self.first.height // shrink
        overlap = OVERLAPS[self.first.size] // shrink
        seconds = self.second.read(wanted, track_size)
        number, second = -1, np.empty(0)
        for frame, first in self.first.read(wanted, track_size):
            while number < frame:  # either track may lack a damaged frame
                number, second = next(seconds, (len(self.times), second))
            if number == frame:
                yield frame, stitch(first, second, overlap, size)

    def parts(self) -> tuple[MaxVideo]:
        return (self,)


def stitch(
    first: np.ndarray, second: np.ndarray, overlap: int, size: tuple[int, int]
) -> np.ndarray:
    """The equirectangular panorama of `size`, from a picture of each track."""
    tracks = np.vstack([first, second])
    height, width = first.shape[:2]
    half = (width - height) // 4  # of an outer face
    share = ((np.arange(overlap) + 0.5) / overlap)[:, None]
    for seam in (half, width - half):
        before, after = tracks[:, seam - overlap : seam], tracks[:, seam : seam + overlap]
        before[:] = after[:] = (1 - share) * before + share * after + 0.5
    return cv2.remap(tracks, *_pixel_map((width, height), overlap, size), cv2.INTER_LINEAR)


@lru_cache(2)
def _pixel_map(
    track_size: tuple[int, int], overlap: int, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Where each pixel of the panorama is in the two tracks, one above the other."""
    width, height = track_size
    outer = (width - height) // 2
    directions = rays(size)
    nearest_face = (directions @ _FACES[:, 0].T).argmax(axis=-1)
    x, y = np.empty((2, *nearest_face.shape), "f4")
    for face, axes in enumerate(_FACES):
        track, slot = divmod(face, 3)
        depth, *offsets = axes @ directions[nearest_face == face].T
        across, down = 0.5 + 2 / np.pi * np.arctan(offsets / depth)
        if slot == 1:
            start, room, column = outer, height, across * height
        else:
            start, room = (outer + height if slot else 0), outer
            column = across * (outer - overlap) + np.where(across > 0.5, overlap, 0)
        x[nearest_face == face] = start + np.clip(column - 0.5, 0, room - 1)
        y[nearest_face == face] = track * height + np.clip(down * height - 0.5, 0, height - 1)
    return cv2.convertMaps(x, y, cv2.CV_16SC2)
