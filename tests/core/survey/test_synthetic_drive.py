import numpy as np
import pytest

from simulation.sample import GROUND, sample_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import make_trip
from streettrees.survey.counting import count_trees


@pytest.mark.parametrize("seed", range(3))
def test_street_trees_are_as_many_as_asked_and_near_the_road(seed):
    street = make_street(np.random.default_rng(seed), 600, {RIGHT: 70, LEFT: 3}, corners=2)
    assert (len(street.trees((RIGHT,))), len(street.trees((LEFT,)))) == (70, 3)
    offsets = {"tree": [], "park tree": []}
    for thing in street.things:
        offsets.get(thing.kind, []).append(np.abs(street.centre - thing.place).min())
    assert max(offsets["tree"]) < 12 < 18 < min(offsets["park tree"])


def test_a_trip_waits_at_its_stops():
    rng = np.random.default_rng(0)
    trip = make_trip(rng, make_street(rng, 300, {}).centre, 10, {100: 5, 100.5: 3}, fps=10)
    speed = np.abs(np.diff(trip.place)) * 10
    assert np.sum(speed == 0) / 10 == pytest.approx(8, abs=0.3)
    assert speed.max() == pytest.approx(10, rel=0.2)


def test_the_built_in_detector_counts_the_sample_drive(tmp_path):
    drive = sample_drive(tmp_path)
    survey = count_trees(drive.video, drive.gpx)
    assert len(survey) == pytest.approx(len(drive.trees), rel=0.1)
    found, true = (np.dot([1, 1j], GROUND(*points.T)) for points in (survey.lonlat, drive.trees))
    assert np.median(np.abs(found[:, None] - true).min(axis=1)) < 3.5  # the GPS is 2.6 m out
