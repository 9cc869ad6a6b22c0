"""A side camera whose far scenery flows backwards, as it does inside a bend."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.turned_away import outcome
from simulation.render import film
from simulation.sample import save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.sync.blind import BLIND, turned_away
from streettrees.telemetry.trajectory import smooth_route, within


@pytest.fixture(scope="module", params=[0, 3, 4])
def bend(request, tmp_path_factory):
    """The motion, the route, and which probes lack the usual flow."""
    rng = np.random.default_rng(request.param)
    street = make_street(rng, 150, {RIGHT: 6, LEFT: 6}, corners=1)
    trip = make_trip(rng, street.centre, 10, stops={}, fps=10)
    side = "left" if trip.heading[-1] > trip.heading[0] else "right"
    pictures = film(rng, street, trip, CameraModel.nominal(Camera(side, Lens(55))), (320, 180))
    fixes = gps_fixes(rng, trip, 1, 1.5, 0.3)
    video, _ = save_drive(tmp_path_factory.mktemp("bend") / "drive", pictures, 10, *fixes)
    motion = open_streams([video], None, CameraSettings())[0][0].motion
    return motion, smooth_route(*fixes), motion.onward < BLIND.least_onward


def test_the_inside_of_a_bend_is_surveyed(bend):
    motion, route, unusual = bend
    assert unusual.sum() >= 2
    assert not len(turned_away(motion, route))


@pytest.mark.parametrize(("speed", "onward"), [(1, -1), (0, 0)], ids=["swung round", "blocked"])
def test_a_camera_that_is_blind_only_in_a_bend_is_known(bend, speed, onward):
    motion, route, unusual = bend
    blind = replace(
        motion,
        speed=np.where(unusual, speed, motion.speed),
        onward=np.where(unusual, onward, motion.onward),
    )
    assert within(motion.time[unusual], turned_away(blind, route)).all()


@pytest.mark.parametrize("seed", [102, 2150], ids=["open country", "swing across a bend"])
def test_road_is_unsurveyed_only_while_the_camera_is_turned_away(tmp_path, seed):
    steady_loses_road, swing_is_found = outcome(seed, tmp_path)
    assert not steady_loses_road
    assert swing_is_found
