"""Imagery for the width benchmark: `python -m benchmarks.rendering KIND METRES PATH`."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

from simulation import photos, render, sample, street, trip
from streettrees.cameras.camera import AROUND, Camera
from streettrees.cameras.lenses import PANORAMA
from streettrees.cameras.model import CameraModel

SIDE = CameraModel.nominal(Camera("right"))


def video(length_m: int, stem: Path) -> None:
    rng = np.random.default_rng(9)
    scene = street.make_street(rng, length_m, {street.RIGHT: length_m // 15, street.LEFT: 1})
    drive = trip.make_trip(rng, scene.centre, 25 / 3.6, stops={}, fps=15)
    pictures = render.film(rng, scene, drive, SIDE, (640, 360))
    sample.save_drive(stem, pictures, 15, *trip.gps_fixes(rng, drive, 1, 1, 0.2))


def sequence(length_m: int, folder: Path) -> None:
    photos.photo_drive(SIDE, (1280, 720), length_m, 4, seed=9).save(folder)


def panoramas(length_m: int, folder: Path) -> None:
    model = CameraModel.nominal(Camera(AROUND, PANORAMA))
    photos.photo_drive(model, (2048, 1024), length_m, 5, seed=9).save(folder, pano={})


if __name__ == "__main__":
    kind, metres, path = sys.argv[1:]
    {"video": video, "sequence": sequence, "panoramas": panoramas}[kind](int(metres), Path(path))
