"""Match features between the frames of a scan as it decodes them. The matches are cached."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from ....compute.array_cache import ArrayCache, open_cache
from ....media.source import FrameSource
from .feature_tracks import FeatureTracks
from .features import NO_MATCHES, Picture, match_keypoints, track_corners

VERSION = 3  # raise it whenever two pictures would give other matches
FLAT_PIXELS, PANORAMA_PIXELS = 130_000, 800_000  # of a picture when compared; more gave no more


class Matcher:
    """Show it the `wanted` frames in order, at `size` or larger; then ask for its `tracks`."""

    def __init__(
        self, source: FrameSource, frames: np.ndarray, cache: ArrayCache, far: bool, panoramic: bool
    ) -> None:
        width, height = source.size
        zoom = min(np.sqrt((PANORAMA_PIXELS if panoramic else FLAT_PIXELS) / (width * height)), 1)
        self.size = max(round(width * zoom), 1), max(round(height * zoom), 1)
        self._pixel, self._far, self._panoramic = width / self.size[0], far, panoramic
        self._cache, self._frames = cache, frames.tolist()
        self._before = dict(zip(self._frames[1:], self._frames))
        self._keys = {n: f"{source.key(m)} {source.key(n)}" for n, m in self._before.items()}
        self._new = {frame for frame, key in self._keys.items() if key not in cache}
        self.wanted = self._new | {self._before[frame] for frame in self._new}
        self._last: dict[int, Picture] = {}
        self._unsaved: dict[str, np.ndarray] = {}

    def see(self, frame: int, rgb: np.ndarray) -> None:
        if frame not in self.wanted:
            return
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        picture = Picture(
            cv2.resize(grey, self.size, interpolation=cv2.INTER_AREA), self._panoramic
        )
        if frame in self._new and (before := self._last.get(self._before[frame])):
            if self._far:
                rows = match_keypoints(before, picture)
            else:
                rows = track_corners(before, picture, self._matches(self._before[frame]))
            self._unsaved[self._keys[frame]] = rows
        self._last = {frame: picture}

    def save(self) -> None:
        self._cache.add(self._unsaved)
        self._unsaved = {}

    def tracks(self) -> FeatureTracks:
        self.save()
        matches = [self._matches(frame) for frame in self._frames[1:]]
        return FeatureTracks.linked(self._frames, matches, self._pixel, self._far)

    def _matches(self, frame: int) -> np.ndarray:
        key = self._keys.get(frame, "")
        if key in self._unsaved:
            return self._unsaved[key]
        return self._cache[key].reshape(-1, 4) if key in self._cache else NO_MATCHES


@contextmanager
def open_matcher(
    source: FrameSource, frames: np.ndarray, far: bool, panoramic: bool
) -> Iterator[Matcher]:
    """`far` is for photos, and frames that are as far apart."""
    with open_cache("features", source.fingerprint, far, panoramic, VERSION) as cache:
        yield Matcher(source, frames, cache, far, panoramic)
