"""Reading chosen frames of a video without decoding more than they need."""

from __future__ import annotations

import hashlib
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from ..errors import UserError
from ..progress import SILENT, Progress
from .colours import HLG, from_hlg
from .container import decode, open_container, pictures_stream, read_packets
from .source import Origin

_PACKET = np.dtype([("stamp", float), ("key", bool), ("hidden", bool), ("bytes", np.int32)])
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Video:
    """A video file as a `FrameSource`, its frames numbered in the order in which they are shown."""

    path: Path
    width: int  # of the upright picture
    height: int
    times: np.ndarray  # seconds from the first frame
    packets: np.ndarray  # of each frame: its place in the file
    keys: np.ndarray  # of each frame: the place from which decoding must start to reach it
    sizes: np.ndarray  # of each frame: its bytes
    tags: dict[str, str]
    fingerprint: str  # of the pictures, whatever the file's name and date
    cut_off: bool  # the file holds fewer frames than it announces
    track: int | None = None  # the index of its stream, if that is not the file's main one
    stills = False

    @property
    def frame_s(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff(self.times)))

    @property
    def duration_s(self) -> float:
        return float(self.times[-1]) + self.frame_s

    def frames_at(self, times: np.ndarray) -> np.ndarray:
        """The frames nearest to the times, each once and in order."""
        return np.unique(nearest(self.times, times))

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def key_frames(self) -> np.ndarray:
        return np.flatnonzero(self.keys == self.packets)

    def key(self, frame: int) -> int:
        return int(frame)

    def origin(self, frame: int) -> Origin:
        return Origin(self.path, float(self.times[frame]))

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        for index, frame in read_frames(self, frames):
            yield index, picture(frame, size or self.size)

    def parts(self) -> tuple[Video]:
        return (self,)


def nearest(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index of the nearest of the increasing `values` to each wanted one."""
    return np.searchsorted((values[:-1] + values[1:]) / 2, wanted)


def fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """A width and height, reduced so that neither is over `longest`."""
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def open_video(path: Path | str, progress: Progress = SILENT, track: int | None = None) -> Video:
    """Index a video in one pass that decodes only its first frame."""
    path = Path(path)
    with open_container(path) as container:
        stream = pictures_stream(container, path, track)
        digest, rows, first = hashlib.sha256(), [], None
        for packet in read_packets(container, stream):
            progress((packet.pos or 0) / (container.size or 1))
            digest.update(packet)
            first = first or next(iter(decode(stream, packet)), None)
            hidden = packet.is_discard or packet.is_corrupt
            stamp = packet.dts if container.format.name == "avi" else packet.pts
            rows.append(
                (np.nan if stamp is None else stamp, packet.is_keyframe, hidden, packet.size)
            )
        first = first or next(iter(decode(stream, None)), None)
        index = np.array(rows, _PACKET)
        if container.format.name == "avi" and stream.codec_context.has_b_frames:
            index["stamp"] = _stamps_by_decoding(path, track, index["stamp"])
        packets, keys = _showing_order(index["stamp"], index["key"], index["hidden"])
        if first is None or len(packets) < 2:
            raise UserError(f"{path.name} holds no moving pictures that can be decoded.")
        if (np.diff(index["stamp"][index["key"]]) <= 0).any():
            raise UserError(
                f"The clock of {path.name} starts again part-way, as in clips that were joined. "
                "Give the camera's original files instead."
            )
        size = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        width, height = size[::-1] if _quarter_turns(first) % 2 else size
        digest.update(packets.tobytes() + bytes([_quarter_turns(first)]))
        stamps = index["stamp"][packets]
        span = np.ptp(stamps) + np.median(np.diff(stamps))
        return Video(
            path=path,
            width=width,
            height=height,
            times=(stamps - stamps[0]) * float(stream.time_base or 0),
            packets=packets,
            keys=keys,
            sizes=index["bytes"][packets],
            tags={**stream.metadata, **container.metadata},
            fingerprint=digest.hexdigest(),
            cut_off=stream.frames > len(rows) + 1 and span < 0.99 * (stream.duration or 0),
            track=track,
        )


def _stamps_by_decoding(path: Path, track: int | None, stamps: np.ndarray) -> np.ndarray:
    """An AVI file stamps its frames in decoding order. Only a decoder knows their real order."""
    shown = []
    with open_container(path) as container:
        stream = pictures_stream(container, path, track)
        stream.thread_type = "AUTO"
        for place, packet in enumerate(read_packets(container, stream)):
            packet.pts = place
            shown += [frame.pts for frame in decode(stream, packet)]
        shown += [frame.pts for frame in decode(stream, None)]
    places = [place for place in dict.fromkeys(shown) if place is not None]
    result = np.full(len(stamps), np.nan)
    result[places] = np.sort(stamps[places])
    return result


def read_frames(
    video: Video, indices: Iterable[int] | None = None
) -> Generator[tuple[int, av.VideoFrame]]:
    """The chosen frames (by default all) in order, with their numbers. Damaged ones are missing."""
    wanted = range(len(video.times)) if indices is None else indices
    index_of = {int(video.packets[index]): int(index) for index in wanted}
    needed = np.zeros(max(index_of, default=0) + 2, bool)
    for place, index in index_of.items():
        needed[video.keys[index] : place + 1] = True
    with open_container(video.path) as container:
        stream = pictures_stream(container, video.path, video.track)
        stream.thread_type = "AUTO"
        decoder = stream.codec_context
        # HEVC's "non-reference" frames may still be needed by a higher temporal layer.
        can_skip = decoder.name == "h264"
        for place, packet in zip(range(len(needed) - 1), read_packets(container, stream)):
            if not needed[place]:
                continue
            packet.pts = place  # the decoder hands this on to the frame
            decoder.skip_frame = "NONREF" if can_skip and place not in index_of else "DEFAULT"
            frames = decode(stream, packet)
            if not needed[place + 1]:
                frames += decode(stream, None)
                decoder.flush_buffers()
            yield from ((index_of[frame.pts], frame) for frame in frames if frame.pts in index_of)


def picture(frame: av.VideoFrame, size: tuple[int, int] | None = None) -> np.ndarray:
    """The frame as an upright RGB array, scaled to `size` (width, height) if that is given."""
    turns = _quarter_turns(frame)
    width, height = (None, None) if size is None else size[:: -1 if turns % 2 else 1]
    rgb = frame.to_ndarray(
        width=width, height=height, format="rgb24", interpolation="AREA", threads=1
    )
    rgb = from_hlg(rgb) if frame.color_trc == HLG else rgb
    return cv2.rotate(rgb, _TURNS[turns]) if turns else np.ascontiguousarray(rgb)


def _showing_order(
    stamps: np.ndarray, is_key: np.ndarray, is_hidden: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The packet of each frame that can be shown, and that of the key frame before it."""
    keys = np.flatnonzero(is_key)
    shown = np.flatnonzero(~is_hidden & (stamps >= stamps[keys].min(initial=np.inf)))
    packets = shown[np.unique(stamps[shown], return_index=True)[1]]
    return packets, keys[np.searchsorted(stamps[keys], stamps[packets], side="right") - 1]


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4
