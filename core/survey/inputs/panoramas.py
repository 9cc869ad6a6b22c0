"""360° video as a source of panoramas."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

from ...cameras.camera import AROUND, Camera
from ...cameras.lenses import PANORAMA
from ...errors import UserError
from ...media.container import open_container
from ...media.equirectangular import Projection, projection_of
from ...media.gopro_max import OVERLAPS, MaxVideo
from ...media.source import FrameSource
from ...media.video import Video, open_video, read_frames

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
