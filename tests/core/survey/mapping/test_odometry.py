"""The lens and the poses from feature tracks: simulated ones, and those of rendered pictures."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.drives import Faults, scanned, with_stream
from simulation.render import film
from simulation.scenarios import SIZE, Recording
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import Trip, gps_fixes, make_trip
from streettrees.cameras.camera import AROUND, Camera
from streettrees.cameras.lenses import LENSES, PANORAMA, Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.mapping.locating import locate_trees
from streettrees.survey.mapping.odometry.feature_tracks import FeatureTracks
from streettrees.survey.mapping.odometry.features import Picture, match_keypoints, track_corners
from streettrees.survey.mapping.odometry.orientation import (
    contradicted,
    mounting,
    travel_directions,
)
from streettrees.survey.mapping.rays import wrapped
from tests.core.passes import drive_past, motion

FLAWLESS = Faults(trunk=5, lookalike=-9, twins=0, phantoms=0, small=5)
STREET = make_street(np.random.default_rng(0), 120, {LEFT: 6, RIGHT: 6}, corners=1)
TRIP = make_trip(np.random.default_rng(0), STREET.centre, 8, {}, fps=10)


def survey(facing, lens, spacing=None, askew=0.1):
    rng, model = np.random.default_rng(1), CameraModel.nominal(Camera(facing, lens), SIZE)
    model = model._replace(yaw=model.yaw + askew, pitch=0.05, height_m=1.8)
    recording = Recording(TRIP, facing, model, gps_fixes(rng, TRIP, 5, 0.3, 0.1))
    return scanned(rng, STREET, recording, FLAWLESS, spacing), model


@pytest.mark.parametrize(
    ("facing", "lens"),
    [("forward", Lens(62)), ("right", Lens(108)), ("rear", Lens(120, fisheye=True))],
)
def test_an_unknown_lens_and_mount_are_found(facing, lens):
    capture, true = survey(facing, lens)
    found = locate_trees([capture]).cameras[0].model
    assert found.field_of_view == pytest.approx(lens.field_of_view, abs=4)
    assert abs(np.log(found.focal / true.focal)) < 2 * found.focal_sigma < 0.15
    assert wrapped(found.yaw - true.yaw) == pytest.approx(0, abs=0.03)
    assert found.height_m == pytest.approx(1.8, abs=0.2)


def test_the_pictures_overrule_a_phones_usual_lens():
    capture, _ = survey("right", LENSES["phone-ultrawide"])
    trees = locate_trees([with_stream(capture, camera=Camera("right", LENSES["phone"]))])
    assert trees.cameras[0].model.field_of_view == pytest.approx(102, abs=3)
    assert len(trees) == 6


@pytest.mark.parametrize("facing", ["forward", "left", "rear"])
def test_photos_need_no_heading_and_a_wrong_one_does_no_harm(facing):
    capture, _ = survey(facing, Lens(90), spacing=5)
    trees = locate_trees([with_stream(capture, compass=np.full(len(TRIP.time), 123.0))])
    true = STREET.trees((LEFT,) if facing == "left" else (LEFT, RIGHT))
    apart = np.abs((trees.xy @ [1, 1j])[:, None] - true @ [1, 1j])
    assert trees.cameras[0].model.facing == facing
    assert len(trees) >= len(true) - 1
    assert apart.min(axis=1).max() < 1.5


def test_the_compass_stands_in_where_photos_have_nothing_in_common():
    capture, true = survey("left", Lens(90), spacing=5, askew=0)
    compass = 90 - np.degrees(TRIP.heading + true.yaw)
    trees = locate_trees([with_stream(capture, features=FeatureTracks(), compass=compass)])
    assert (trees.cameras[0].model.facing, len(trees)) == ("left", 6)


def test_an_unsure_clock_or_lens_widens_the_error():
    capture, _ = survey("right", Lens(90))
    sure = locate_trees([capture]).error_m
    assert np.median(locate_trees([with_stream(capture, clock_sigma_s=2.0)]).error_m) > 10
    guessed = locate_trees([with_stream(capture, features=FeatureTracks())]).error_m
    assert np.median(guessed) > np.median(sure)


def test_a_panorama_locked_to_north_turns_against_its_vehicle():
    heading = np.linspace(0, 4, 30)
    yaw = np.where(np.arange(30) % 3, wrapped(1 - heading), np.nan)
    usual, turns = mounting(yaw, heading)
    assert wrapped(heading + usual + turns) == pytest.approx(1, abs=0.01)


def test_false_directions_among_like_windows_leave_a_camera_mounted():
    yaw = np.array([2.7, 2.7, -1.6, -1.5, -1.6, 1.6, -1.5, 1.5, -0.7, -1.6, 1.6, -1.6])
    usual, turns = mounting(yaw, np.zeros(12))
    assert (usual, turns.any()) == (pytest.approx(-1.6), False)


def test_a_sideways_move_is_false_on_a_straight_road_but_not_at_a_corner():
    yaw = np.array([np.nan, 0, 0, 1.0, 0, np.pi, 0, 0.8, 0, 0])
    heading = np.where(np.arange(10) < 7, 0, np.pi / 2)
    assert np.flatnonzero(contradicted(yaw, heading)).tolist() == [3, 5]


def rendered(camera, size, frames):
    model = CameraModel.nominal(camera, size)._replace(yaw=2.0)
    trip = Trip(*(values[frames] for values in vars(TRIP).values()))
    pictures = film(np.random.default_rng(0), STREET, trip, model, size)
    return model, [Picture(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), model.panoramic) for p in pictures]


@pytest.mark.parametrize(
    ("camera", "size", "match", "frames"),
    [
        (Camera("left", LENSES["gopro-wide"]), (480, 270), track_corners, [20, 22]),
        (Camera(AROUND, PANORAMA), (1280, 640), match_keypoints, [20, 26]),
    ],
)
def test_two_pictures_show_which_way_the_camera_moved(camera, size, match, frames):
    model, pictures = rendered(camera, size, frames)
    tracks = FeatureTracks.linked([0, 1], [match(*pictures)])
    assert travel_directions(tracks, model, 2)[0] == pytest.approx([-2, -2], abs=0.15)


def test_a_held_frame_is_passed_over_and_its_points_are_followed_on():
    _, (first, held, last) = rendered(Camera("left"), (480, 270), [20, 21, 22])
    matches = [track_corners(first, held)]
    matches.append(track_corners(held, replace(held), matches[-1]))
    matches.append(track_corners(held, last, matches[-1]))
    tracks = FeatureTracks.linked([0, 1, 2, 3], matches)
    assert tracks.repeats.tolist() == [2]
    assert set(tracks.sightings[["first_frame", "frame"]].tolist()) == {(0, 1), (0, 3), (1, 3)}


def test_blank_pictures_have_no_matches():
    blank = Picture(np.zeros((100, 200), np.uint8))
    assert len(track_corners(blank, blank)) == len(match_keypoints(blank, blank)) == 0


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([None, 5]))
def test_matches_that_are_all_false_leave_the_camera_on_its_route(seed, spacing):
    capture = drive_past([30 - 5j], *motion((0, 0), (6, 60), fps=10 / (spacing or 1.5)))
    seen, rng = capture.streams[0].detections, np.random.default_rng(seed)
    frames = np.arange(len(seen.time))
    matches = [rng.uniform(0, 500, (40, 2)) @ np.eye(2, 4) for _ in frames[1:]]
    for rows in matches:
        rows[:, 2:] = rows[:, :2] + rng.normal(0, 30, (40, 2))
    features = FeatureTracks.linked(frames.tolist(), matches)
    capture = with_stream(capture, detections=replace(seen, number=frames), features=features)
    assert locate_trees([capture]).xy @ [1, 1j] == pytest.approx([30 - 5j], abs=1)


def test_a_flat_house_front_does_not_turn_a_side_camera():
    rng, model = np.random.default_rng(0), CameraModel((480, 270), focal=1.0)
    starts = rng.uniform(0, (380, 270), (30, 60, 2))  # on a wall 12 m off, passed in steps of 5 m
    matches = [np.c_[xy, rng.normal(xy + np.array([100, 0]), 0.5)] for xy in starts]
    heading = np.zeros(31)
    travel, _ = travel_directions(FeatureTracks.linked(range(31), matches), model, 31)
    usual, turns = mounting(-travel, heading)
    assert usual == pytest.approx(-np.pi / 2, abs=0.15)
    assert not turns.any()
