"""What a count needs of any kind of imagery: numbered frames that can be read on demand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np


class Origin(NamedTuple):
    """Where a frame came from."""

    path: Path
    time_s: float  # in that file; 0 for a photo
    credit: str | None = None  # the author and licence of open imagery


class FrameSource(Protocol):
    """Upright pictures of one size from one camera, numbered from 0 in order of time.

    Sources are sent to Dask workers, so they hold no open file.
    """

    @property
    def name(self) -> str:
        """For messages."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of a frame."""

    @property
    def times(self) -> np.ndarray:
        """Real seconds from the first frame; strictly increasing."""

    @property
    def stills(self) -> bool:
        """Whether the frames are photos, too far apart for optical flow."""

    @property
    def key_frames(self) -> np.ndarray:
        """The frames that can be read without decoding others: of photos, all."""

    @property
    def fingerprint(self) -> str:
        """With a frame's `key`, it names that picture in caches, whatever its file is called."""

    def key(self, frame: int) -> int | str:
        """See `fingerprint`."""

    def origin(self, frame: int) -> Origin:
        """The file that holds a frame."""

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """The frames in order, with their numbers, as RGB of `size`. Damaged ones are missing."""

    def parts(self) -> Sequence[FrameSource]:
        """The source in consecutive pieces, each a task for one worker; or just itself."""


@dataclass(frozen=True)
class NoPictures:
    """A source of which only the size and the times are known."""

    size: tuple[int, int]
    times: np.ndarray
    name: str = "The capture"
    fingerprint: str = ""
    stills: bool = False

    @property
    def key_frames(self) -> np.ndarray:
        return np.arange(len(self.times))

    def key(self, frame: int) -> int:
        return int(frame)

    def origin(self, frame: int) -> Origin:
        return Origin(Path(), float(self.times[frame]))

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        return iter(())

    def parts(self) -> tuple[NoPictures]:
        return (self,)


def first_frames(source: FrameSource) -> np.ndarray:
    """The number of each part's first frame."""
    return np.cumsum([0, *(len(part.times) for part in source.parts()[:-1])])


def by_part(source: FrameSource, frames: np.ndarray) -> list[tuple[FrameSource, int, np.ndarray]]:
    """Each part, the number of its first frame, and its share of the increasing `frames`.

    That share is in the part's own numbers.
    """
    parts, firsts = source.parts(), first_frames(source)
    shares = np.split(frames, np.searchsorted(frames, firsts[1:]))
    return [(part, int(first), share - first) for part, first, share in zip(parts, firsts, shares)]


def locate(source: FrameSource, frame: int) -> tuple[FrameSource, int]:
    """The part that holds a frame, and the frame's number in it."""
    for part in source.parts():
        if frame < len(part.times):
            return part, int(frame)
        frame -= len(part.times)
    raise IndexError(f"{source.name} has no such frame")


def frame_s(source: FrameSource) -> float:
    """The usual time between frames."""
    return float(np.median(np.diff(source.times))) if len(source.times) > 1 else 0.0


def duration_s(source: FrameSource) -> float:
    """Until the last frame ends."""
    return float(source.times[-1]) + frame_s(source)
