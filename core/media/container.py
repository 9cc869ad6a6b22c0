"""A video file as FFmpeg opens it: its streams and their packets, as far as they are intact."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Stream
from av.video.stream import VideoStream

from ..errors import UserError

MAX_PIXELS = 8192 * 4320
# Playlists and other formats that point to further files or to the network are left out.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,asf,flv"


def open_container(path: Path, **options: str) -> InputContainer:
    """The opened file, or a `UserError` that says why it is no video."""
    if not path.is_file():
        raise UserError(f"The video {path} does not exist. Check its name.")
    try:
        options["format_whitelist"] = _FORMATS
        return av.open(str(path.absolute()), options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise UserError(
            f"{path.name} cannot be read as a video ({error.strerror}). If the recording was cut "
            "off, say by a dead battery, it lacks its index: put the card back in the camera, "
            "which repairs it, or use a repair tool such as untrunc."
        ) from error


def pictures_stream(container: InputContainer, path: Path, track: int | None) -> VideoStream:
    streams = [s for s in container.streams.video if s.codec_context and track in (None, s.index)]
    if not streams:
        raise UserError(f"{path.name} holds no pictures. Choose the camera's video file.")
    stream = max(streams, key=lambda stream: (stream.frames, stream.width))  # not a thumbnail
    if stream.width * stream.height > MAX_PIXELS:
        raise UserError(
            f"{path.name} is {stream.width} × {stream.height} pixels, and the limit is 8K. "
            "Export it at a lower resolution."
        )
    return stream


def read_packets(container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
    """One stream's packets, as far as the file is intact."""
    for other in container.streams:
        if other is not stream:
            other.discard = Discard.all
    # PyAV ends with an IndexError if a stream turns up part-way, as the GPS does in a dashcam's TS.
    with suppress(av.InvalidDataError, av.EOFError, IndexError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def decode(stream: VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:  # a damaged frame costs only itself
        return []
