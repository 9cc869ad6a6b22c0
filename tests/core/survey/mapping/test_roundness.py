"""The lens from exact trunks beside a dead straight road."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.detections import Detections
from streettrees.survey.diameters.edges import ROWS, Edges
from streettrees.survey.mapping.focal_length import with_likeliest_lens
from streettrees.survey.mapping.parameters import FITTED
from streettrees.survey.mapping.rays import Poses
from streettrees.survey.mapping.roundness import read_roundness
from tests.core.passes import motion, route_along

SIZE = (1920, 1080)
TIME, PLACE = motion((0, 0), (15, 150), fps=7)
POSES = replace(
    Poses.along(route_along(TIME, PLACE), TIME, FITTED.noise), adjusted=np.ones(len(TIME), bool)
)
TRUNKS = np.arange(30, 125, 6) + 1j * np.resize([-4, 6, -5, 7], 16)
HEIGHTS = np.linspace(2.5, 0, ROWS)


def camera(facing, degrees):
    return CameraModel.nominal(Camera(facing, Lens(degrees)), SIZE)


def filmed(model, margin_px=0.0, flat=False):
    """Trunks of 25 to 60 cm, traced to half a pixel; and each box's trunk."""
    rng, sight = np.random.default_rng(0), TRUNKS - PLACE[:, None]
    in_view = np.abs(np.angle(sight * np.exp(-1j * model.yaw))) < 0.95 * model.half_view
    frame, trunk = np.nonzero(in_view & (np.abs(sight) < 30))
    sight = sight[frame, trunk, None]
    half = np.arcsin(rng.uniform(0.25, 0.6, len(TRUNKS))[trunk, None] / 2 / np.abs(sight))
    if flat:
        half *= np.cos(np.angle(sight) - model.yaw)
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


def read(true, guess, margin_px=0.0):
    seen, trunk = filmed(true, margin_px)
    return read_roundness(seen, POSES, guess, trunk, FITTED)


@settings(max_examples=15)
@given(
    st.sampled_from(["forward", "right", "rear"]),
    st.floats(50, 115),
    st.floats(-0.25, 0.25),
    st.floats(-0.5, 0.5),
)
def test_the_lens_is_read_within_its_error(facing, degrees, log_zoom, margin_px):
    true = camera(facing, degrees)
    mean, sigma, _ = read(true, true.zoomed(np.exp(log_zoom)), margin_px)
    assert abs(mean - np.log(true.focal)) < 2 * sigma


def test_a_wide_lens_is_found_and_a_narrow_one_owns_that_it_shows_less():
    wide, narrow = camera("forward", 105), camera("forward", 55)
    mean, sigma, _ = read(wide, camera("forward", 88))
    assert mean == pytest.approx(np.log(wide.focal), abs=0.07)
    assert sigma < 0.11 < 0.14 < read(narrow, narrow).sigma


def test_a_camera_above_the_forks_reads_the_trunks_below_it():
    true = camera("forward", 100)._replace(height_m=3.2)
    mean, sigma, _ = read(true, true.zoomed(1.2))
    assert abs(mean - np.log(true.focal)) < sigma < 0.15


def side_lens(degrees, flat):
    """The logarithm of the focal length that is found over the true one, and its error."""
    true, guess = camera("right", degrees), camera("right", 88)
    seen, trunk = filmed(true, flat=flat)
    misfit = read_roundness(seen, POSES, guess, trunk, FITTED).misfit()
    found = with_likeliest_lens(guess, None, misfit, FITTED.focal_length)
    return np.log(found.focal / true.focal), found.focal_sigma


@pytest.mark.parametrize("degrees", [75, 88, 100])
def test_trunks_that_never_swell_are_no_proof_of_a_long_lens(degrees):
    miss, sigma = side_lens(degrees, flat=True)
    assert abs(miss) < 1.5 * sigma


@pytest.mark.parametrize("degrees", [55, 70, 100])
def test_round_trunks_show_a_side_cameras_lens(degrees):
    miss, sigma = side_lens(degrees, flat=False)
    assert abs(miss) < sigma < 0.2


def test_hidden_trunks_say_nothing():
    (seen, trunk), guess = filmed(camera("forward", 110)), camera("forward", 88)
    seen.edges[..., Edges._fields.index("clear")] = 0
    assert read_roundness(seen, POSES, guess, trunk, FITTED) is None


def test_faint_boxes_say_nothing():
    (seen, trunk), guess = filmed(camera("forward", 110)), camera("forward", 88)
    assert read_roundness(replace(seen, threshold=1.1), POSES, guess, trunk, FITTED) is None
