"""360° video as a source of panoramas, and looking for trunks all round the horizon."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ..cameras.camera import AROUND, Camera
from ..cameras.lenses import PANORAMA
from ..detection.detector import Detector
from ..errors import UserError
from ..media.equirectangular import Projection, projection_of
from ..media.gopro_max import OVERLAPS, MaxVideo
from ..media.source import FrameSource
from ..media.video import Video, open_container, open_video, read_frames

# Trunks cross the horizon. This shows the foot of one 3.2 m from a camera 2.5 m up.
ABOVE_DEG, BELOW_DEG = 22.0, 38.0
WRAP_DEG = 6.0  # repeated beyond each edge, so that a trunk on the seam is seen whole

_STITCHERS = {
    ".insv": "Insta360 Studio",
    ".osv": "DJI Studio",
    ".360": "GoPro Player",  # of a MAX 2
}


def as_panorama(video: Video) -> tuple[FrameSource, Camera] | None:
    """None for an ordinary video. 360° video that is not stitched is refused."""
    camera, suffix = Camera(AROUND, PANORAMA), video.path.suffix.lower()
    if video.size in OVERLAPS:
        with open_container(video.path) as container:
            tracks = [s.index for s in container.streams.video if (s.width, s.height) == video.size]
        if len(tracks) == 2:
            return MaxVideo(video, open_video(video.path, track=tracks[1])), camera
    projection = None if suffix in _STITCHERS else _stated_projection(video) or projection_of(video)
    if projection is Projection.FLAT:
        return None
    if projection is Projection.EQUIRECTANGULAR:
        return replace(video, height=video.width // 2), camera
    program = _STITCHERS.get(suffix, "the camera maker's app")
    raise UserError(
        f"{video.name} is 360° video in the camera's own layout. Export it from {program} as "
        "equirectangular 360° video (MP4, 2:1), with its GPS or with a GPX track."
    )


def _stated_projection(video: Video) -> Projection | None:
    """By the Spherical Video tags, of either version, which FFmpeg hands on with each frame."""
    with closing(read_frames(video, [0])) as frames:
        for _, frame in frames:
            if (mapping := frame.side_data.get("SPHERICAL")) is not None:
                whole = int.from_bytes(bytes(mapping)[:4], "little") == 0
                in_3d = video.width <= video.height
                return Projection.EQUIRECTANGULAR if whole and not in_3d else Projection.OTHER
    return None


@dataclass(frozen=True)
class AroundDetector:
    """A `Detector` for whole panoramas. A box on the seam reaches beyond the picture's edge."""

    model: Detector

    @property
    def threshold(self) -> float:
        return self.model.threshold

    @property
    def fingerprint(self) -> str:
        return f"{self.model.fingerprint}-around-{ABOVE_DEG}-{BELOW_DEG}-{WRAP_DEG}"

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        degree = width / 360
        band = round((360 + 2 * WRAP_DEG) * degree), round((ABOVE_DEG + BELOW_DEG) * degree)
        half = round(height * self.model.input_size(*band)[0] / band[0])
        return 2 * half, half

    def detect(
        self, pictures: Sequence[np.ndarray], min_confidence: float | None = None
    ) -> list[np.ndarray]:
        if not len(pictures):
            return []
        width = pictures[0].shape[1]
        top, bottom, wrap = (
            round(d * width / 360) for d in (90 - ABOVE_DEG, 90 + BELOW_DEG, WRAP_DEG)
        )
        bands = [
            np.pad(rgb[top:bottom], ((0, 0), (wrap, wrap), (0, 0)), "wrap") for rgb in pictures
        ]
        found = [
            boxes + np.array([-wrap, top, -wrap, top, 0])
            for boxes in self.model.detect(bands, min_confidence)
        ]
        return [boxes[np.abs(boxes[:, 0] + boxes[:, 2] - width) <= width] for boxes in found]
