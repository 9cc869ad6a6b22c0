"""Each step of mapping alone, with numbers that can be checked on paper."""

import numpy as np
import pytest

from streettrees.cameras.model import CameraModel
from streettrees.survey.mapping import tracker
from streettrees.survey.mapping.fragments import join_fragments
from streettrees.survey.mapping.multi_view import (
    PHOTOS,
    Support,
    associate_views,
    hypotheses,
    select,
)
from streettrees.survey.mapping.parameters import FITTED
from streettrees.survey.mapping.rays import Poses, Rays
from streettrees.survey.mapping.tree_filter import track_confidence
from streettrees.survey.mapping.triangulation import triangulate
from tests.core.passes import drive_past, motion


def rays_past(trunks):
    capture = drive_past(trunks, *motion((0, 0), (6, 60)))
    stream = capture.streams[0]
    poses = Poses.along(capture.trajectory, stream.detections.time, FITTED.noise)
    model = CameraModel.nominal(stream.camera, stream.detections.size)
    return Rays.through(stream.detections, poses, model, FITTED.noise), poses


def tracks_at(*bearings, inverse_range=0.2):
    tracks = np.zeros(len(bearings), tracker.TRACK)
    tracks["bearing"], tracks["inverse_range"], tracks["boxes"] = bearings, inverse_range, 1
    tracks["covariance"], tracks["shape"] = np.diag([0.01**2, 0.02**2]), (-0.3, 0.2, 0.06)
    return tracks


def test_a_foot_on_level_ground_gives_the_range():
    rays, _ = rays_past([30 - 5j])
    assert 1 / rays.inverse_range == pytest.approx(abs(30 - 5j - rays.origin), rel=0.01)


def test_predict_moves_a_trunk_as_geometry_does():
    tracks = tracks_at(np.arctan2(3, 4))  # 4 m east and 3 m north
    tracker.predict(tracks, 4 + 0j, 0.0, FITTED.tracking)
    assert (tracks["bearing"][0], tracks["inverse_range"][0]) == pytest.approx((np.pi / 2, 1 / 3))
    assert tracks["shape"][0] == pytest.approx([-0.5, 1 / 3, 0.1])


def test_the_innovation_takes_the_short_way_round():
    residual, variance = tracker.innovation(tracks_at(3.1), tracks_at(-3.1))
    assert (residual[0], variance[0]) == pytest.approx((2 * np.pi - 6.2, 2e-4))


def test_update_meets_an_equally_sure_box_half_way():
    track = tracker.update(tracks_at(1.0), tracks_at(1.02), FITTED.tracking)[0]
    assert (track["bearing"], track["covariance"][0, 0]) == pytest.approx((1.01, 0.5e-4))


def test_association_allows_for_a_sway_wider_than_the_trunks_spacing():
    tracks, boxes = tracks_at(0, 0.08, 0.3), tracks_at(0.1, 0.18, 0.4)
    old, new, sway = tracker.associate(tracks, boxes, 0.05, FITTED.tracking)
    assert (old.tolist(), new.tolist(), sway) == ([0, 1, 2], [0, 1, 2], pytest.approx(0.1))


def test_triangulation_passes_over_a_stray_box():
    rays, _ = rays_past([30 - 5j])
    rays.bearing[2] += 0.5
    fit = triangulate(rays, np.zeros(len(rays.frame), int), FITTED.noise)
    assert fit.place == pytest.approx([30 - 5j], abs=0.1)


def test_the_halves_of_a_broken_track_are_joined_but_not_to_a_neighbour():
    rays, poses = rays_past([20 - 5j, 40 - 5j])
    track = np.digitize(rays.origin.real, [20, 30])
    fit = triangulate(rays, track, FITTED.noise)
    joined = join_fragments(rays, track, fit, poses.distance, FITTED.merging)
    assert joined.tolist() == np.digitize(rays.origin.real, [30]).tolist()


@pytest.mark.parametrize(("frames", "confidence"), [(20, 0.8), (15, 0.8), (0, 0)])
def test_a_trunk_may_be_hidden_for_part_of_its_passing(frames, confidence):
    by_frame, ones = np.where(np.arange(20) < frames, 0.8, 0), np.ones(20)
    found = track_confidence(by_frame, 5 * ones, ones > 0, ones, FITTED.filtering)
    assert found == pytest.approx(confidence)


def test_two_rays_that_cross_are_a_hypothesis_at_the_nearer_ones_range():
    rays, _ = rays_past([30 - 5j])
    seed, range_m = hypotheses(rays, np.arange(len(rays.frame)), reach=2)
    assert range_m == pytest.approx(abs(30 - 5j - rays.origin[seed]), abs=0.02)
    assert 0 not in seed  # every other camera is nearer


def test_the_best_hypothesis_takes_its_boxes_and_the_next_keeps_what_is_left():
    boxes, gains = [0, 1, 2, 3, 2, 4, 5, 1], [0, 9, 9, 0, 8, 5, 0, 7]
    support = Support(np.array(boxes), np.array(gains, float), size=np.array([3, 3, 2]))
    assert select(support, 6, FITTED.multi_view).tolist() == [0, 0, 0, 1, 1, 2]


def test_a_single_box_is_a_track_of_its_own():
    rays, _ = rays_past([64.3 - 5j])
    assert associate_views(rays, PHOTOS, FITTED.multi_view).tolist() == [0]
