"""The focal length on a straight road: its clues together, and a rendered drive with a phone."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulation.render import film
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import LENSES, USUAL_FOCALS, Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.mapping.focal_length import (
    Reading,
    camera_misfit,
    likeliest_distortion,
    with_likeliest_lens,
)
from streettrees.survey.mapping.odometry.bundle import Bundle, shared_of
from streettrees.survey.mapping.odometry.feature_tracks import FeatureTracks
from streettrees.survey.mapping.odometry.features import NO_MATCHES, Picture, track_corners
from streettrees.survey.mapping.odometry.road import height_above_road
from streettrees.survey.mapping.odometry.windows import fit_lens
from streettrees.survey.mapping.parameters import FITTED
from streettrees.survey.mapping.rays import Poses
from tests.core.passes import route_along

P = FITTED.focal_length


def camera(lens, facing="forward", height_m=1.5):
    return CameraModel.nominal(Camera(facing, lens), (480, 270))._replace(height_m=height_m)


def found(true, *readings, stated=None):
    """From a guess that takes the same pictures along a straight road."""
    guess = true.zoomed(camera(stated).focal / true.focal)
    misfit = camera_misfit(guess, True, P) + sum(reading.misfit() for reading in readings)
    return with_likeliest_lens(guess, stated, misfit, P)


@given(st.floats(-0.5, 1), st.floats(0.01, 2), st.floats(-0.5, 1), st.floats(0.05, 0.5))
def test_a_reading_is_freed_of_the_prior_of_its_fit(mean, sigma, start, start_sigma):
    variance = 1 / (sigma**-2 + start_sigma**-2)
    end = variance * (mean / sigma**2 + start / start_sigma**2)
    reading = Reading.of_fit(start, start_sigma, end, np.sqrt(variance))
    assert reading[:2] == pytest.approx((mean, sigma), abs=1e-6)


def test_errors_hold_the_truth_as_often_as_they_claim():
    rng, misses = np.random.default_rng(0), []
    for _ in range(400):
        focal, height_m = np.exp(
            rng.uniform(*np.log([[USUAL_FOCALS[0], 1], [USUAL_FOCALS[1], 2.5]]))
        )
        sigma = rng.uniform(0.1, 0.5)
        true = CameraModel((16, 9), focal, height_m=height_m)
        model = found(true, Reading(rng.normal(np.log(focal), sigma), sigma))
        misses.append(abs(np.log(model.focal / focal)) / model.focal_sigma)
    assert np.mean(np.less(misses, 1)) == pytest.approx(0.68, abs=0.07)
    assert np.mean(np.less(misses, 2)) == pytest.approx(0.95, abs=0.03)


def test_the_height_shows_the_lens_of_a_camera_that_looks_along_the_road():
    ahead, behind, aside = (found(camera(Lens(60), way)) for way in ("forward", "rear", "right"))
    assert [ahead.field_of_view, behind.field_of_view] == pytest.approx([62, 62], abs=3)
    assert ahead.focal_sigma < 0.28 < 0.3 < aside.focal_sigma


def test_a_fisheye_is_not_narrow_however_high_it_is():
    true = camera(LENSES["dashcam"], height_m=2.5)
    assert abs(np.log(found(true).focal / true.focal)) < 0.1


@pytest.mark.parametrize("height_m", [0.7, 3.2])
def test_an_odd_height_alone_does_not_overrule_a_stated_lens(height_m):
    lens = Lens(80, sigma=0.02)
    model = found(camera(lens, height_m=height_m), stated=lens)
    assert (model.field_of_view, model.focal_sigma) == pytest.approx((80, 0.02), rel=0.02)


@pytest.mark.parametrize(("degrees", "expected"), [(70, 68), (102, 101)])
def test_a_preset_is_overruled_only_by_another_lens_altogether(degrees, expected):
    true = camera(Lens(degrees))
    model = found(true, Reading(np.log(true.focal), 0.12), stated=LENSES["phone"])
    assert model.field_of_view == pytest.approx(expected, abs=3)


def test_turns_find_a_lens_beyond_the_usual_ones():
    true = camera(Lens(25))
    assert found(true, Reading(np.log(true.focal), 0.03)).field_of_view == pytest.approx(
        25, abs=0.5
    )


@pytest.mark.parametrize(
    ("fitted", "sigma", "expected"),
    [(0.1, 0.12, 0), (-0.1, 0.12, 0), (0.2, 0.02, 0.2), (0.9, 0.2, 0.9)],
)
def test_a_distortion_is_none_unless_it_is_clear(fitted, sigma, expected):
    assert likeliest_distortion(fitted, sigma, P) == pytest.approx(expected, abs=0.025)


def test_corners_keep_to_their_points_as_the_scene_grows():
    noise = np.random.default_rng(0).uniform(0, 255, (270, 480)).astype(np.float32)
    before = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)
    growth = cv2.getRotationMatrix2D((240, 135), 0, 1.08)
    after = cv2.warpAffine(0.9 * before, growth, (480, 270), flags=cv2.INTER_CUBIC)
    rows = track_corners(*(Picture(grey.clip(0, 255).astype(np.uint8)) for grey in (before, after)))
    slips = np.hypot(*(rows[:, :2] @ growth[:, :2].T + growth[:, 2] - rows[:, 2:]).T)
    assert len(rows) > 40
    assert np.median(slips) < 0.1


def test_the_road_is_the_level_under_the_path_and_clutter_has_none():
    rng, poses = np.random.default_rng(0), np.zeros((20, 6))
    poses[:, 0] = np.arange(20) * 5
    poses[:, 2] = 0.05 * poses[:, 0]  # uphill

    def height(*points, yaw=0):
        points = np.vstack(points)
        points[:, 2] += 0.05 * points[:, 0]
        shared = shared_of(camera(None)._replace(yaw=yaw))
        return height_above_road(Bundle(poses, shared, np.zeros(5), np.zeros(20), points))

    road = rng.uniform((0, -3, -1.85), (90, 3, -1.75), (30, 3))
    clutter = rng.uniform((0, -10, -4), (90, 10, 3), (100, 3))
    assert height(road, clutter) == pytest.approx(1.8, abs=0.04)
    assert height(clutter) is height(road[:3]) is height(road[:0]) is None
    assert height(road, yaw=np.pi / 2) is None


@pytest.mark.parametrize(("facing", "degrees"), [("forward", 55), ("rear", 62)])
def test_a_narrow_lens_is_found_in_pictures_of_a_straight_road(facing, degrees):
    rng, true = np.random.default_rng(0), camera(Lens(degrees), facing, height_m=1.7)
    street = make_street(rng, 70, {LEFT: 3, RIGHT: 3})
    trip = make_trip(rng, street.centre, 9, {}, fps=6)
    colours = film(rng, street, trip, true, true.size)
    pictures, matches = (
        [Picture(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY)) for p in colours],
        [NO_MATCHES],
    )
    for before, after in zip(pictures, pictures[1:]):
        matches.append(track_corners(before, after, matches[-1]))
    tracks = FeatureTracks.linked(range(len(pictures)), matches[1:])
    poses = Poses.along(route_along(trip.time, trip.place), trip.time, FITTED.noise)
    model, *_ = fit_lens(tracks, poses, camera(None, facing), None, FITTED)
    assert abs(np.log(model.focal / true.focal)) < model.focal_sigma < 0.25
    assert model.height_m * model.focal == pytest.approx(1.7 * true.focal, rel=0.07)
