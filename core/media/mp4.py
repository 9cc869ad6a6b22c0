"""The boxes of an MP4 or QuickTime file, for what FFmpeg does not hand on."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

MAX_BOX_BYTES = 64 << 20


def read_boxes(path: Path, *names: bytes) -> list[bytes]:
    """The content of each box at a path such as `b"moov", b"udta"`. Other formats have none."""
    with path.open("rb") as file:
        return list(_find(file, 0, path.stat().st_size, names))


def children(data: bytes) -> list[tuple[bytes, bytes]]:
    r"""The name and content of each box in `data`.

    >>> children(b"\0\0\0\x0afreeab")
    [(b'free', b'ab')]
    """
    return [(name, data[start:end]) for name, start, end in _walk(BytesIO(data), 0, len(data))]


def _find(file: BinaryIO, start: int, end: int, names: tuple[bytes, ...]) -> Iterator[bytes]:
    if not names:
        file.seek(start)
        yield file.read(min(end - start, MAX_BOX_BYTES))
        return
    for name, first, last in _walk(file, start, end):
        if name == names[0]:
            yield from _find(file, first, last, names[1:])


def _walk(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each box on one level, and where its content starts and ends."""
    while start + 8 <= end:
        file.seek(start)
        size, name, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        size, header_size = (long_size, 16) if size == 1 else (size, 8)
        if not header_size <= size <= end - start:
            return
        yield name, start + header_size, start + size
        start += size
