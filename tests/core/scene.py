"""A short rendered drive past four trees."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from simulation.photos import write_photo
from simulation.render import film
from simulation.sample import lonlat
from simulation.street import RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.telemetry.projection import ground_distance
from tests.core.films import NOON, encode, stamp, write_gpx

FPS = 10


@dataclass
class Scene:
    pictures: list
    track: np.ndarray  # time, longitude and latitude, for each picture
    trees: np.ndarray
    folder: Path

    def film(self, path, frames=slice(None), start=NOON, **options):
        tags = {"creation_time": stamp(start)} if start else {}
        return encode(path, self.pictures[frames], FPS, tags=tags, **options)

    def photograph(self, folder, every=5, days_later=0):
        for n in range(0, len(self.pictures), every):
            time, *place = self.track[n]
            write_photo(folder / f"{n}.jpg", self.pictures[n], place, time + 86400 * days_later)
        return folder

    @property
    def files(self):
        return self.folder / "drive.mp4", self.folder / "drive.gpx"

    def assert_found(self, survey, trees=None):
        trees = self.trees if trees is None else trees
        assert len(survey) == len(trees)
        assert all(ground_distance(survey.lonlat, tree).min() < 2.5 for tree in trees)


def make_scene(folder, facing="right", size=(480, 270)):
    rng = np.random.default_rng(3)
    street = make_street(rng, 60, {RIGHT: 4})
    trip = make_trip(rng, street.centre, 8, stops={}, fps=FPS)
    pictures = list(film(rng, street, trip, CameraModel.nominal(Camera(facing)), size))
    time, xy = gps_fixes(rng, trip, FPS, 0, 0.05)
    track = np.c_[NOON + time, lonlat(xy)]
    scene = Scene(pictures, track, lonlat(street.trees()), folder)
    scene.film(scene.files[0], sound=True)
    write_gpx(scene.files[1], track)
    return scene
