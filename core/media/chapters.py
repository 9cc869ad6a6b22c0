"""Frame sources made of others: files joined end to end, and a file set right."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from .source import FrameSource, Origin, by_part, first_frames, locate


@dataclass(frozen=True)
class Chapters:
    """The files into which a camera split one recording."""

    chapters: tuple[FrameSource, ...]
    times: np.ndarray

    @classmethod
    def joining(cls, earlier: FrameSource, later: FrameSource, at_s: float) -> Chapters:
        """`later` begins `at_s` into `earlier`, whose frames from then on are dropped."""
        if at_s <= earlier.times[-1]:
            earlier = Adjusted(earlier, earlier.times[earlier.times < at_s])
        return cls((*earlier.parts(), *later.parts()), np.r_[earlier.times, later.times + at_s])

    @property
    def name(self) -> str:
        return self.chapters[0].name

    @property
    def size(self) -> tuple[int, int]:
        return self.chapters[0].size

    @property
    def stills(self) -> bool:
        return self.chapters[0].stills

    @property
    def key_frames(self) -> np.ndarray:
        parts = zip(first_frames(self), self.chapters)
        return np.concatenate([first + part.key_frames for first, part in parts])

    @property
    def fingerprint(self) -> str:
        return "+".join(f"{part.fingerprint}:{len(part.times)}" for part in self.chapters)

    def key(self, frame: int) -> int:
        return int(frame)

    def origin(self, frame: int) -> Origin:
        part, own = locate(self, frame)
        return part.origin(own)

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        for part, first, own in by_part(self, np.unique(np.fromiter(frames, int))):
            if len(own):
                yield from ((first + index, rgb) for index, rgb in part.read(own.tolist(), size))

    def parts(self) -> Sequence[FrameSource]:
        return self.chapters


@dataclass(frozen=True)
class Adjusted:
    """A source with its real times, as of a time-lapse, and without the frames beyond those."""

    source: FrameSource
    times: np.ndarray
    upside_down: bool = False  # the camera was, so its pictures are turned back
    mirrored: bool = False  # likewise

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def size(self) -> tuple[int, int]:
        return self.source.size

    @property
    def stills(self) -> bool:
        return self.source.stills

    @property
    def key_frames(self) -> np.ndarray:
        keys = self.source.key_frames
        return keys[keys < len(self.times)]

    @property
    def fingerprint(self) -> str:
        return "turned" * self.upside_down + "mirrored" * self.mirrored + self.source.fingerprint

    def key(self, frame: int) -> int | str:
        return self.source.key(frame)

    def origin(self, frame: int) -> Origin:
        return self.source.origin(frame)

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        down, across = (-1) ** self.upside_down, (-1) ** (self.upside_down != self.mirrored)
        for index, rgb in self.source.read(frames, size):
            yield index, np.ascontiguousarray(rgb[::down, ::across])

    def parts(self) -> Sequence[FrameSource]:
        return self._parts

    @cached_property
    def _parts(self) -> list[FrameSource]:
        if len(self.source.parts()) == 1:
            return [self]
        return [
            replace(self, source=part, times=self.times[first + own] - self.times[first])
            for part, first, own in by_part(self.source, np.arange(len(self.times)))
            if len(own)
        ]


def chapter_of(path: Path) -> tuple[str, int] | None:
    """The recording that a GoPro file belongs to, and its chapter, counted from 0.

    >>> [chapter_of(Path(name))[1] for name in ("GX020042.MP4", "GOPR0042.MP4", "GP010042.MP4")]
    [1, 0, 1]
    """
    match = re.fullmatch(r"G(?:OPR|([HXLPS])(\d\d))(\d{4})", path.stem.upper())
    if not match:
        return None
    kind, chapter = match[1] or "P", int(match[2] or 0)
    return str(path.with_name(kind + match[3])), chapter - (kind != "P")
