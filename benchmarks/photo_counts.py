"""Counts from photos: the real drives thinned to stills, and rendered panoramas."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL.ExifTags import GPS

from simulation.photos import PANORAMIC, photo_drive, write_photo
from simulation.sample import GROUND, START
from streettrees.media.video import open_video
from streettrees.survey.counting import count_trees

from .harness import print_table
from .real_drives import HEADERS, NAMES, RealDrive, Score, match, total

SPACINGS_M = 5, 10
PANORAMA_SIZE, STREET_M = (2048, 1024), 160


def save_as_photos(
    drive: RealDrive, folder: Path, spacing: float, start_m: float, wrong_headings: bool
) -> None:
    """With no lens in their tags, and no heading or a random one."""
    video, rng = open_video(drive.folder / "video.mp4"), np.random.default_rng(0)
    place = np.interp(video.times, drive.route_s, drive.route)
    driven = np.cumsum(np.r_[0, np.abs(np.diff(place))])
    marks = np.arange(start_m, driven[-1], spacing)
    for frame, picture in video.read(np.unique(np.abs(driven[:, None] - marks).argmin(axis=0))):
        lonlat = drive.ground(place[frame].real, place[frame].imag, inverse=True)
        heading = {GPS.GPSImgDirection: rng.uniform(0, 360)} if wrong_headings else None
        time = START.timestamp() + video.times[frame]
        write_photo(folder / f"{frame}.jpg", picture, lonlat, time, gps=heading)


def real(starts: int) -> None:
    """`starts` is how many sets of photos each drive gives. Every other has wrong headings."""

    def scores(spacing: float) -> Iterator[Score]:
        for number, drive in enumerate(map(RealDrive.named, NAMES)):
            for start in range(starts):
                with tempfile.TemporaryDirectory() as folder:
                    start_m, wrong = spacing * start / starts, (number + start) % 2 == 1
                    save_as_photos(drive, Path(folder), spacing, start_m, wrong)
                    yield drive.score(count_trees(folder=folder).lonlat)

    _print("Real photos", {spacing: scores(spacing) for spacing in SPACINGS_M})


def panoramas(streets: int, first_seed: int) -> None:
    def scores(spacing: float) -> Iterator[Score]:
        for seed in range(first_seed, first_seed + streets):
            model = PANORAMIC._replace(yaw=np.random.default_rng(seed).uniform(-np.pi, np.pi))
            drive = photo_drive(model, PANORAMA_SIZE, STREET_M, spacing, seed, corners=seed % 2)
            with tempfile.TemporaryDirectory() as folder:
                survey = count_trees(folder=drive.save(Path(folder), pano={}))
            found, true = (
                np.column_stack(GROUND(*lonlat.T)) @ [1, 1j]
                for lonlat in (survey.lonlat, drive.trees)
            )
            right = match(found, true)
            yield Score(
                errors_m=[abs(found[row] - true[tree]) for row, tree in right.items()],
                false=[row for row in range(len(found)) if row not in right],
                missed=[str(tree) for tree in range(len(true)) if tree not in right.values()],
            )

    _print("Rendered panoramas", {spacing: scores(spacing) for spacing in SPACINGS_M})


def _print(title: str, scores: dict[int, Iterator[Score]]) -> None:
    rows = ([f"{spacing} m apart", *total(list(own)).row()] for spacing, own in scores.items())
    print_table([title, *HEADERS], rows)
