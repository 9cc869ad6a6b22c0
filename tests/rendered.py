"""A short rendered street, as a video and as photos, for tests that need no outside data.

QGIS's Python cannot render, so the fixture `rendered` runs this in the vision runtime.
"""

import json
import sys
from pathlib import Path

import numpy as np

from simulation import render, sample, street, trip
from simulation.photos import write_photo
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel

FPS, SPEED = 10, 10  # a frame every metre
FRAMES_A_PHOTO = 3


def main(folder):
    rng = np.random.default_rng(9)
    scene = street.make_street(rng, 70, {street.RIGHT: 5, street.LEFT: 1})
    drive = trip.make_trip(rng, scene.centre, SPEED, stops={}, fps=FPS)
    camera = CameraModel.nominal(Camera("right"))
    frames = list(render.film(rng, scene, drive, camera, (640, 360)))
    sample.save_drive(folder / "drive", frames, FPS, *trip.gps_fixes(rng, drive, 1, 0.3, 0.1))

    (folder / "photos").mkdir()
    places = sample.lonlat(np.column_stack([drive.place.real, drive.place.imag]))
    for number in range(0, len(frames), FRAMES_A_PHOTO):
        time = sample.START.timestamp() + number / FPS
        write_photo(folder / f"photos/{number:03}.jpg", frames[number], places[number], time)
    trees = sample.lonlat(scene.trees((street.RIGHT,)))
    (folder / "trees.json").write_text(json.dumps(trees.tolist()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
