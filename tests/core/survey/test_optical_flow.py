"""Corners followed through pairs of pictures."""

import numpy as np
import pytest

from simulation.render import film
from simulation.sample import save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.sync.blind import turned_away
from streettrees.survey.sync.facing import find_facing
from streettrees.survey.sync.optical_flow import compare
from tests.core.passes import route_along


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_facades_that_slide_by_a_window_a_frame_do_not_turn_the_camera_round(tmp_path, seed):
    rng, model = np.random.default_rng(seed), CameraModel.nominal(Camera("right", Lens(55)))
    street = make_street(rng, 130, {RIGHT: 10, LEFT: 7})
    trip = make_trip(rng, street.centre, 9, stops={}, fps=6)
    pictures = film(rng, street, trip, model, (320, 180))
    video, _ = save_drive(tmp_path / "drive", pictures, 6, *gps_fixes(rng, trip, 1, 1.5, 0.3))
    motion = open_streams([video], None, CameraSettings())[0][0].motion
    assert find_facing(motion, "drive") == "right"
    assert not len(turned_away(motion, route_along(trip.time, trip.place)))


@pytest.mark.parametrize("grey", [0, 255])
def test_nothing_is_followed_into_a_blank_picture(grey):
    rng, model = np.random.default_rng(0), CameraModel.nominal(Camera("right"))
    street = make_street(rng, 60, {RIGHT: 4})
    trip = make_trip(rng, street.centre, 9, stops={}, fps=1)
    picture = list(film(rng, street, trip, model, (320, 180)))[2]
    row = compare(picture, np.full_like(picture, grey))
    assert row["followed"] == 0
    assert np.isnan(row["end"]).all()
