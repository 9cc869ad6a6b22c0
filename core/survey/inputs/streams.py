"""Every kind of imagery to camera streams, with what the user says of the cameras."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...cameras.camera import FACINGS, Camera
from ...cameras.lenses import LENSES, Lens
from ...compute.parallel import parallel_map
from ...errors import UserError
from ...progress import SILENT, Progress
from ..capture import CameraStream
from ..sync.facing import with_motion
from .levelling import upright
from .photos.motion import photo_motion
from .photos.streams import Skipped, open_folder
from .videos import open_videos, without_borrowed_starts

FIELDS_OF_VIEW = (10.0, 200.0)  # degrees
TYPED_SIGMA = 0.02  # relative error of a focal length from a maker's rounded angle
FISHEYE_FROM = 110.0  # degrees: wider lenses that keep lines straight are rare


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UserError(f"The {name} “{value}” is not one of {', '.join(choices)}.")


@dataclass(frozen=True)
class CameraSettings:
    """They override what the files say, except for panoramas."""

    facing: str = "auto"
    lens: Lens | str = "auto"
    field_of_view: float | None = None

    def __post_init__(self) -> None:
        check_choice("camera", self.facing, ["auto", *FACINGS])
        if isinstance(self.lens, str):
            check_choice("lens", self.lens, ["auto", *LENSES])
        least, most = FIELDS_OF_VIEW
        if self.field_of_view is not None and not least <= self.field_of_view <= most:
            raise UserError(f"The field of view must be from {least:g} to {most:g} degrees.")

    def applied_to(self, stream: CameraStream) -> CameraStream:
        lens = (
            LENSES.get(self.lens) if isinstance(self.lens, str) else self.lens
        ) or stream.camera.lens
        if (angle := self.field_of_view) is not None:
            fisheye = lens.fisheye if lens and angle < 150 else angle >= FISHEYE_FROM
            lens = Lens(angle, fisheye, TYPED_SIGMA)
        return replace(stream, camera=Camera(self.facing, lens))


def open_streams(
    videos: Sequence[Path],
    folder: Path | None,
    settings: CameraSettings,
    has_tracks: bool = False,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> tuple[list[CameraStream], Skipped]:
    """The streams of the videos and of the folder's photos, and the photos that are in none."""
    photos, skipped = (
        open_folder(folder, has_tracks, scheduler, progress.part(0, 0.3)) if folder else ([], {})
    )
    opened = [*open_videos(videos, scheduler, progress.part(0.3, 0.5)), *photos]
    panoramas = [stream for stream in opened if stream.all_round]
    level = iter(list(parallel_map(upright, panoramas, scheduler, progress.part(0.5, 0.6))))
    streams = [next(level) if s.all_round else settings.applied_to(s) for s in opened]
    filmed = [stream for stream in streams if not stream.source.stills]
    filmed = without_borrowed_starts(with_motion(filmed, scheduler, progress.part(0.6, 0.9)))
    shot = [stream for stream in streams if stream.source.stills]
    unplaced = [stream for stream in shot if not stream.fixes]
    motions = iter(list(parallel_map(photo_motion, unplaced, scheduler, progress.part(0.9, 1))))
    return [*filmed, *(s if s.fixes else replace(s, motion=next(motions)) for s in shot)], skipped
