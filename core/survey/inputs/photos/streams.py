"""A folder of photos to camera streams, and why some photos are in none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ....cameras.camera import AROUND, Camera
from ....cameras.lenses import LENSES, PANORAMA, Lens
from ....compute.parallel import parallel_map
from ....errors import UserError
from ....media.equirectangular import Placement, Projection, projection_of
from ....media.photo_sequence import Photo, PhotoSequence, photo_digest
from ....media.photo_tags import PhotoTags
from ....media.pictures import UnreadablePicture, read_photo_tags
from ....photos.paths import list_pictures
from ....progress import SILENT, Progress
from ...capture import CameraStream
from .sequences import Shot, sort_into_sequences
from .timing import fixes_of, frame_times, start_of, steps_m

MAX_PHOTOS = 1_000_000
PHOTOS_A_TASK = 2000
NAMED_IN_SUMMARY, NAMED_IN_LOG = 5, 2000
FEWEST_PHOTOS = 3  # a tree must be seen from several places
WIDEST_SPACING_M = 20.0
LEAST_ROUND_DEG = 270.0  # a panorama this wide sees each side of the road, however it is turned
EXIF_SIGMA = 0.05  # of a stated focal length, which is rounded, and may leave out a crop
ACTION_CAMERAS = ("gopro", "insta360", "arashi", "virb", "osmo action", "fdr-x", "hdr-as")
FISHEYE_UP_TO_MM = 18.0  # an action camera's longer settings keep lines straight

Skipped = dict[Path, str]


def open_folder(
    folder: Path,
    has_tracks: bool = False,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> tuple[list[CameraStream], Skipped]:
    """The sequences in a folder and its subfolders, earliest first, and the photos left out.

    With `has_tracks`, a photo needs only its time.
    """
    paths = list_pictures(folder)
    if len(paths) > MAX_PHOTOS:
        raise UserError(
            f"{folder} holds over {MAX_PHOTOS:,} photos. Count it district by district."
        )
    batches = [paths[n : n + PHOTOS_A_TASK] for n in range(0, len(paths), PHOTOS_A_TASK)]
    photos: dict[Path, PhotoTags] = {}
    skipped: Skipped = {}
    for batch, results in zip(batches, parallel_map(_read, batches, scheduler, progress)):
        for path, tags in zip(batch, results):
            if isinstance(tags, str):
                skipped[path] = tags
            elif reason := _unusable(tags, has_tracks):
                skipped[path] = reason
            else:
                photos[path] = tags
    skipped |= _take_out_copies(photos)
    streams = []
    for shots in sort_into_sequences(photos):
        if isinstance(stream := _stream(shots), str):
            skipped |= dict.fromkeys((shot.path for shot in shots), stream)
        else:
            streams.append(stream)
    if not streams:
        raise UserError(
            f"{folder} holds no sequence of photos to count from. {_summary(skipped, folder)} "
            "Photos need a position, or a time and the drive's track (GPS)."
        )
    progress.info(f"{len(paths) - len(skipped):,} photos make {len(streams):,} sequences.")
    if skipped:
        progress.warn(_summary(skipped, folder))
    if len(skipped) > NAMED_IN_SUMMARY:
        lines = (f"{path.relative_to(folder)} {reason}." for path, reason in skipped.items())
        progress.info("\n".join(islice(lines, NAMED_IN_LOG)))
    return sorted(streams, key=lambda stream: (stream.start or 0, stream.name)), skipped


def lens_of(tags: PhotoTags) -> Lens | None:
    """From the focal length, which is stated for a 3:2 frame 36 mm wide, or a 4:3 one as large."""
    by_action_camera = any(name in tags.camera.lower() for name in ACTION_CAMERAS)
    if not 8 <= tags.focal_mm <= 300:
        return replace(LENSES["action-wide"], sigma=0.15) if by_action_camera else None
    width_mm = 36.0 if abs(max(tags.size) / min(tags.size) - 1.5) < 0.05 else 34.6
    if by_action_camera and tags.focal_mm <= FISHEYE_UP_TO_MM:
        return Lens(min(math.degrees(width_mm / tags.focal_mm), 170), True, 2 * EXIF_SIGMA)
    return Lens(math.degrees(2 * math.atan(width_mm / 2 / tags.focal_mm)), sigma=EXIF_SIGMA)


def _read(paths: Sequence[Path], progress: Progress = SILENT) -> list[PhotoTags | str]:
    results: list[PhotoTags | str] = []
    for path in paths:
        try:
            results.append(read_photo_tags(path))
        except UnreadablePicture as error:
            results.append(error.reason)
    return results


def _unusable(tags: PhotoTags, has_tracks: bool) -> str | None:
    if tags.panorama and tags.panorama.extent[0] < LEAST_ROUND_DEG:
        return "shows only part of the horizon"
    if math.isfinite(tags.lon):
        return None
    if not has_tracks:
        return "has no position"
    return (
        "has no position or time" if math.isnan(tags.clock) and math.isnan(tags.gps_time) else None
    )


def _take_out_copies(photos: dict[Path, PhotoTags]) -> Skipped:
    """Files of one length with the same tags and picture are one photo."""
    alike: dict[str, list[Path]] = {}
    for path, tags in photos.items():
        alike.setdefault(f"{tags.lon}{tags.lat}{tags.clock}{tags.gps_time}", []).append(path)
    copies = {}
    for paths in (paths for paths in alike.values() if len(paths) > 1):
        first: dict[str, Path] = {}
        for path in sorted(paths, key=lambda path: (path.parent, len(path.name))):
            if first.setdefault(photo_digest(path), path) is not path:
                copies[path] = "is a copy of another"
                del photos[path]
    return copies


def _stream(shots: list[Shot]) -> CameraStream | str:
    """The stream, or why these photos make none."""
    if len(shots) < FEWEST_PHOTOS:
        return f"is not one of at least {FEWEST_PHOTOS} in a row"
    steps = steps_m(shots)
    if (steps > 0).any() and np.median(steps[steps >= 0]) > WIDEST_SPACING_M:
        return f"is over {WIDEST_SPACING_M:.0f} m from the next"
    tags, times = shots[0].tags, frame_times(shots)
    fixes = fixes_of(shots, times)
    if fixes is None and math.isnan(shots[0].time):
        return "has no position, and the same time as the others"
    photos = [Photo(shot.path, shot.tags.credit or None, shot.tags.panorama) for shot in shots]
    source = PhotoSequence.of(photos, tags.size, times)
    camera = Camera("auto", lens_of(tags))
    projection = Projection.EQUIRECTANGULAR if tags.panorama else projection_of(source)
    if projection is Projection.OTHER:
        return "is a 360° camera's raw picture: export it as an equirectangular panorama"
    if projection is Projection.EQUIRECTANGULAR:
        width = round(tags.size[0] * 180 / (tags.panorama or Placement()).extent[0]) * 2
        source = PhotoSequence.of(photos, (width, width // 2), times)
        camera = Camera(AROUND, PANORAMA)
    start, local_time = start_of(shots)
    compass = np.array([shot.tags.heading for shot in shots])
    return CameraStream(source, camera, start, local_time, fixes, compass)


def _summary(skipped: Skipped, folder: Path) -> str:
    """How many were left out for each reason, with the first few names."""
    names: dict[str, list[str]] = {}
    for path, reason in skipped.items():
        names.setdefault(reason.partition(" (")[0], []).append(path.relative_to(folder).as_posix())
    reasons = (
        f"{len(some):,} because each {reason} ({_first_few(some)})"
        for reason, some in names.items()
    )
    return f"{len(skipped):,} photos are left out: {'; '.join(reasons)}."


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:NAMED_IN_SUMMARY]) + (", …" if len(names) > NAMED_IN_SUMMARY else "")
