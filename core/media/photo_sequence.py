"""Photos taken one after another along a way, as a frame source."""

from __future__ import annotations

import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from .equirectangular import Placement
from .pictures import UnreadablePicture, read_pixels
from .source import Origin

PHOTOS_A_TASK = 250
DECODING_THREADS = 4  # each holds a whole picture
_SAMPLE_BYTES = 16384


class Photo(NamedTuple):
    path: Path
    credit: str | None = None
    panorama: Placement | None = None


@dataclass(frozen=True)
class PhotoSequence:
    """A `FrameSource`. Panoramas come whole and level, whatever part of the sphere they show."""

    photos: tuple[Photo, ...]
    size: tuple[int, int]
    times: np.ndarray
    fingerprint: str
    stills = True

    @classmethod
    def of(cls, photos: Sequence[Photo], size: tuple[int, int], times: np.ndarray) -> PhotoSequence:
        return cls(
            tuple(photos), size, times, f"{photo_digest(photos[0].path)}-{size[0]}x{size[1]}"
        )

    @property
    def name(self) -> str:
        first = self.photos[0].path
        return f"{first.parent.name}/{first.name} to {self.photos[-1].path.name}"

    @property
    def key_frames(self) -> np.ndarray:
        return np.arange(len(self.photos))

    def key(self, frame: int) -> str:
        return photo_digest(self.photos[frame].path)

    def origin(self, frame: int) -> Origin:
        photo = self.photos[frame]
        return Origin(photo.path, 0.0, photo.credit)

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        threads = min(os.cpu_count() or 1, DECODING_THREADS)
        waiting = deque(sorted(set(map(int, frames))))
        decoding: deque[tuple[int, Future]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            while waiting or decoding:
                while waiting and len(decoding) < threads:
                    frame = waiting.popleft()
                    photo = self.photos[frame]
                    decoding.append((frame, pool.submit(read_photo, photo, size or self.size)))
                frame, picture = decoding.popleft()
                if not isinstance(picture.exception(), UnreadablePicture):
                    yield frame, picture.result()

    def parts(self) -> list[PhotoSequence]:
        return self._parts

    @cached_property
    def _parts(self) -> list[PhotoSequence]:
        cuts = [slice(n, n + PHOTOS_A_TASK) for n in range(0, len(self.photos), PHOTOS_A_TASK)]
        if len(cuts) == 1:
            return [self]
        return [
            replace(self, photos=self.photos[cut], times=self.times[cut] - self.times[cut.start])
            for cut in cuts
        ]


def read_photo(photo: Photo, size: tuple[int, int]) -> np.ndarray:
    """As an RGB array of `size`."""
    own = photo.panorama.pixels(size) if photo.panorama else size
    rgb = read_pixels(photo.path, min(own))  # under twice the size, so it won't alias
    if rgb.shape[1::-1] != own:
        rgb = cv2.resize(rgb, own, interpolation=cv2.INTER_LINEAR)
    return photo.panorama.whole(rgb, size) if photo.panorama else rgb


def photo_digest(path: Path) -> str:
    """Of a file's length, start and middle: that tells photos apart without reading them."""
    try:
        with path.open("rb") as file:
            start, length = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
            file.seek(length // 2)
            return hashlib.sha256(
                b"%d%b%b" % (length, start, file.read(_SAMPLE_BYTES))
            ).hexdigest()[:16]
    except OSError:
        return "missing"
