"""The lens from exact trunks beside a dead straight road."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.detections import Detections
from streettrees.survey.diameters.edges import ROWS, Edges
from streettrees.survey.mapping.parameters import FITTED
from streettrees.survey.mapping.rays import Poses
from streettrees.survey.mapping.roundness import calibrate_lens
from tests.core.passes import motion, route_along

SIZE = (1920, 1080)
TIME, PLACE = motion((0, 0), (15, 150), fps=7)
POSES = replace(
    Poses.along(route_along(TIME, PLACE), TIME, FITTED.noise), adjusted=np.ones(len(TIME), bool)
)
TRUNKS = np.arange(30, 125, 6) + 1j * np.resize([-4, 6, -5, 7], 16)
HEIGHTS = np.linspace(2.5, 0, ROWS)


def camera(facing, degrees, fisheye=False, sigma=0.25):
    return CameraModel.nominal(Camera(facing, Lens(degrees, fisheye, sigma)), SIZE)


def filmed(model, margin_px=0.0):
    """Trunks of 25 to 60 cm, traced to half a pixel; and each box's trunk."""
    rng, sight = np.random.default_rng(0), TRUNKS - PLACE[:, None]
    in_view = np.abs(np.angle(sight * np.exp(-1j * model.yaw))) < 0.95 * model.half_view
    frame, trunk = np.nonzero(in_view & (np.abs(sight) < 30))
    sight = sight[frame, trunk, None]
    half = np.arcsin(rng.uniform(0.25, 0.6, len(TRUNKS))[trunk, None] / 2 / np.abs(sight))
    rise = (HEIGHTS - model.height_m) / np.abs(sight)
    (left, y), (right, _) = (model.pixels(np.angle(sight) + side * half, rise) for side in (1, -1))
    left, right = rng.normal([left - margin_px / 2, right + margin_px / 2], 0.5)
    ones = np.ones(y.shape)
    edges = Edges(*np.zeros((len(Edges._fields), *y.shape)))._replace(
        y=y / SIZE[1], left=left / SIZE[0], right=right / SIZE[0], sigma=ones / SIZE[0], clear=ones
    )
    box = np.c_[left.min(axis=1), y[:, 0], right.max(axis=1), y[:, -1]]
    seen = Detections(SIZE, TIME, frame, box, ones[:, 0], edges=np.stack(edges, axis=-1))
    return seen, np.unique(trunk, return_inverse=True)[1]


def calibrated(true, guess, margin_px=0.0):
    seen, trunk = filmed(true, margin_px)
    return calibrate_lens(seen, POSES, guess, trunk, FITTED)


@settings(max_examples=15)
@given(st.sampled_from(["forward", "right", "rear"]), st.floats(60, 115), st.floats(-0.5, 0.5))
def test_the_lens_is_found_within_its_error(facing, degrees, margin_px):
    assume(facing != "right" or degrees > 85)  # a narrow one sees a trunk from one angle only
    true = camera(facing, degrees)
    found = calibrated(true, camera(facing, 88), margin_px)
    assert abs(np.log(found.focal / true.focal)) < 2 * found.focal_sigma < 0.4


def test_a_false_distortion_is_not_taken_for_a_focal_length():
    found = calibrated(camera("forward", 105), camera("forward", 88)._replace(distortion=0.35))
    assert found.field_of_view == pytest.approx(105, abs=4)
    assert found.distortion == pytest.approx(0, abs=0.05)


def test_a_right_guess_stands_and_becomes_surer():
    guess = camera("forward", 88)
    found = calibrated(guess, guess)
    assert (found.focal, found.focal_sigma) == (guess.focal, pytest.approx(0.09, abs=0.02))


@pytest.mark.parametrize(("degrees", "expected"), [(70, 66), (102, 102)])
def test_a_preset_is_overruled_only_by_another_lens_altogether(degrees, expected):
    found = calibrated(camera("forward", degrees), camera("forward", 66, sigma=0.06))
    assert found.field_of_view == pytest.approx(expected, abs=6)


def test_hidden_trunks_say_nothing():
    (seen, trunk), guess = filmed(camera("forward", 110)), camera("forward", 88)
    seen.edges[..., Edges._fields.index("clear")] = 0
    assert calibrate_lens(seen, POSES, guess, trunk, FITTED) == guess
