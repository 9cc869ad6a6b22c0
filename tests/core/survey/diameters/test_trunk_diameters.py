from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.unmeasurable import labelled_trunks, note
from streettrees.cameras.model import CameraModel
from streettrees.survey.counting import count_trees
from streettrees.survey.diameters import dbh
from streettrees.survey.diameters.edges import ROWS, SHAPE, Edges, trace_edges
from streettrees.survey.diameters.views import Views, measure_views

SIZE = (1920, 1080)
PINHOLE = CameraModel(SIZE, focal=1.0)
MODELS = [
    PINHOLE,
    PINHOLE._replace(distortion=1.0, pitch=0.1, roll=0.05),
    CameraModel((4000, 2000), focal=1 / np.pi, panoramic=True),
]
HEIGHTS = np.linspace(2.5, 0, ROWS)


def cylinder(model, diameter, range_m, azimuth, lean=0.0):
    """The exact edges of a trunk, seen from 1.5 m up."""
    middle = azimuth + lean * (HEIGHTS - 1.3) / range_m
    half = np.arcsin(diameter * np.hypot(1, lean) / 2 / range_m)
    rise = (HEIGHTS - 1.5) / range_m
    (left, y), (right, _) = (model.pixels(middle + side * half, rise) for side in (1, -1))
    (width, height), ones = model.size, np.ones(ROWS)
    columns = y / height, left / width, right / width, ones / width, ones, *np.zeros((3, ROWS))
    return Edges(*(column[None] for column in columns))


def measured(edges, model=PINHOLE, range_m=8.0):
    return measure_views(edges, model, *np.array([[range_m], [0.1], [1.5]]))


def views(diameters, **changes):
    ones = np.ones(len(diameters))
    plain = Views(np.array(diameters), 0.01 * ones, 0.02 * ones, *np.outer([0] * 4, ones), ones)
    return plain._replace(**{name: value * ones for name, value in changes.items()})


@given(
    st.sampled_from(MODELS),
    st.floats(0.05, 1.2),
    st.floats(4, 20),
    st.floats(-0.7, 0.7),
    st.floats(-0.25, 0.25),
)
def test_a_cylinder_measures_true_through_any_lens(model, diameter, range_m, azimuth, lean):
    found = measured(cylinder(model, diameter, range_m, azimuth, lean), model, range_m)
    assert found.diameter_m == pytest.approx([diameter], rel=0.025)


def test_it_is_measured_at_breast_height():
    cone = cylinder(PINHOLE, 0.6 - 0.2 * HEIGHTS, 8, 0.3)
    assert measured(cone).diameter_m == pytest.approx([0.34], abs=0.003)


def test_a_trunk_that_shows_only_above_a_van_is_hidden():
    edges = cylinder(PINHOLE, 0.3, 8, 0.3)
    found = measured(edges._replace(clear=np.where(HEIGHTS > 1.8, 1.0, 0)[None]))
    assert dbh.combine_views(found)[2] == dbh.HIDDEN


@pytest.mark.parametrize("yaw", [0, np.pi / 2])
@pytest.mark.parametrize("off_axis", [0.2, 0.7])
def test_the_lens_error_is_what_a_wrong_focal_length_does(yaw, off_axis):
    """The range is triangulated, through the wrong lens, from here and from 2 m back."""
    true = PINHOLE._replace(focal_sigma=0.03, yaw=yaw)
    wrong, azimuth = true._replace(focal=1.03), yaw + off_axis
    earlier = np.arctan2(8 * np.sin(azimuth), 8 * np.cos(azimuth) + 2)
    now, before = wrong.directions(*true.pixels(np.array([azimuth, earlier]), np.zeros(2)))[0]
    edges = cylinder(true, 0.4, 8, azimuth)
    diameter = measured(edges, wrong, 2 * np.sin(before) / np.sin(now - before)).diameter_m
    assert abs(diameter / 0.4 - 1) == pytest.approx(measured(edges, true).lens_sigma, abs=0.002)


@pytest.mark.parametrize("wrong", [0.42, 0.06])
def test_a_view_that_traced_a_pole_too_or_instead_is_outvoted(wrong):
    seen = views([0.30, 0.31, 0.29, 0.30, wrong], edge_sigma_m=[0.02] * 4 + [wrong / 15])
    diameter, _, reason = dbh.combine_views(seen)
    assert (diameter, reason) == (pytest.approx(0.30, abs=0.002), None)


def test_many_views_do_not_average_away_what_they_share():
    exact = replace(dbh.ERRORS, shape=0, scale=0)
    _, error, _ = dbh.combine_views(views([0.5] * 100, range_sigma=0.06, lens_sigma=0.08), exact)
    assert error == pytest.approx(0.05, rel=0.02)


@pytest.mark.parametrize(
    ("seen", "reason"),
    [
        (views([0.08] * 3, staked=0.8), dbh.STAKED),
        (views([0.5, np.nan, np.nan], forked=[0.1, 0.9, 0.9]), dbh.MANY_STEMMED),
        (views([0.5] * 9, forked=[0.9] * 3 + [0] * 6, range_m=range(20, 2, -2)), dbh.MANY_STEMMED),
        (views([0.6] * 3, staked=0.15, forked=0.25), dbh.MANY_STEMMED),
        (views([0.6] * 3, covered=[0.5, np.nan, 0.7], forked=0.2), dbh.COVERED),
        (views([0.1, np.nan, np.nan], covered=[0.7, 0, 0], staked=[0, 0.6, 0.6]), dbh.STAKED),
        (views([np.nan] * 3), dbh.HIDDEN),
        (views([0.4] * 3, range_sigma=0.3), dbh.UNCERTAIN),
        (views([0.2, 0.2, 0.5, 0.5]), dbh.UNCERTAIN),
        (views([1.2] * 3, range_sigma=0.2), dbh.UNCERTAIN),
        (views([]), dbh.UNCERTAIN),
    ],
)
def test_what_cannot_be_measured_is_unknown(seen, reason):
    diameter, error, given_reason = dbh.combine_views(seen)
    assert (np.isnan([diameter, error]).all(), given_reason) == (True, reason)


def test_a_stout_trunk_beside_what_may_be_a_stake_is_measured():
    assert dbh.combine_views(views([0.4] * 3, staked=0.25))[0] == pytest.approx(0.4)


@pytest.mark.parametrize("covered", [[0, 1, 1], np.nan])
def test_a_trunk_that_a_bush_hides_at_times_or_that_was_never_searched_is_measured(covered):
    seen = views([0.4, np.nan, np.nan], covered=covered)
    assert dbh.combine_views(seen)[0] == pytest.approx(0.4)


def painted(*stems):
    """Brown stems from (x, y) to (x, y) of a width, on a mottled lawn of 400 x 300 pixels."""
    rng = np.random.default_rng(0)
    lawn, bark = (cv2.resize(rng.normal(1, 0.12, s), (1600, 1200)) for s in [(30, 40), (40, 300)])
    mask = np.zeros(lawn.shape, np.uint8)
    for x0, y0, x1, y1, width in stems:
        half = width / 2
        corners = [(x0 - half, y0), (x0 + half - 0.25, y0), (x1 + half - 0.25, y1), (x1 - half, y1)]
        cv2.fillPoly(mask, [np.int32(np.multiply(corners, 4))], 1)
    fine = np.where(
        mask[..., None], bark[..., None] * (80, 65, 50), lawn[..., None] * (120, 150, 90)
    )
    return cv2.resize(fine.astype(np.uint8), (400, 300), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("width", [9.5, 16, 41])
@pytest.mark.parametrize("slack", [0.8, 1.0, 1.4])
def test_edges_are_traced_to_a_pixel_whatever_the_box(width, slack):
    picture, reach = painted((200, 250, 200, 0, width)), slack * width / 2
    box = np.array([[201 - reach, 250 - 5.5 * width, 201 + reach, 250]])
    edges = Edges.of(trace_edges(picture, box)[0, 5:11])
    assert edges.clear.min() > 0.5
    assert 400 * (edges.right - edges.left).mean() == pytest.approx(width, abs=max(1, width / 25))


def test_two_stems_from_one_base_are_seen_as_forked():
    picture = painted((196, 250, 160, 60, 16), (204, 250, 240, 60, 16))
    edges = Edges.of(trace_edges(picture, np.array([[165.0, 120, 235, 250]]))[0, 3:8])
    assert edges.forked.mean() > 0.5


def test_a_sapling_is_seen_as_staked():
    picture = painted((200, 250, 200, 0, 6), (180, 250, 180, 130, 5), (220, 250, 220, 130, 5))
    picture[140:144, 178:222] = picture[200, 200]
    edges = Edges.of(trace_edges(picture, np.array([[195.0, 110, 205, 250]]))[0, 5:11])
    assert edges.staked.mean() > 0.5


def test_a_trunk_is_seen_as_covered_only_in_leaves():
    picture, box = painted((200, 250, 200, 0, 30)), np.array([[180.0, 90, 220, 250]])
    bare, rng = Edges.of(trace_edges(picture, box)[0, 5:11]), np.random.default_rng(0)
    for x, y, turn, light in rng.uniform((178, 0, 0, 0.4), (222, 250, 180, 1.6), (1200, 4)):
        cv2.ellipse(picture, ((x, y), (7, 4), turn), light * np.array([45, 80, 35]), -1)
    in_ivy = Edges.of(trace_edges(picture, box)[0, 5:11])
    assert bare.covered.mean() < dbh.DOUBT
    assert in_ivy.covered.mean() > 0.9


@pytest.mark.parametrize(("size", "searched"), [((1080, 1920), [2, 3, 4]), ((360, 640), [4])])
def test_the_nearest_sure_boxes_are_searched_as_far_as_a_frames_size_allows(size, searched):
    tops, confidences = [200, 0, 100, 150, 50], [0.9, 0.1, 0.9, 0.9, 0.9]
    boxes = np.array([[190, top, 210, 250, own] for top, own in zip(tops, confidences)])
    covered = Edges.of(trace_edges(np.zeros((*size, 3), np.uint8), boxes)).covered
    assert np.flatnonzero(np.isfinite(covered[:, 0])).tolist() == searched


def test_most_real_obstacles_get_no_diameter_and_most_plain_trunks_do(data):
    nulls = defaultdict(list)
    for trunk in labelled_trunks():
        if trunk.set != "held out":
            nulls[trunk.kind].append(note(trunk) is not None)
    assert np.mean(nulls.pop("plain")) < 0.12
    assert np.concatenate(list(nulls.values())).mean() > 2 / 3
    assert min(map(np.mean, nulls.values())) > 1 / 2


@pytest.mark.parametrize(
    ("clip", "track", "reason"),
    [
        ("kitti-saplings", ["kitti-saplings.gpx"], dbh.STAKED),
        ("gopro-max-walk", [], dbh.MANY_STEMMED),
    ],
)
def test_real_stakes_and_stems_get_no_diameter(data, clip, track, reason):
    video = data / "drives" / f"{clip}.mp4"
    survey = count_trees(video, [video.with_name(name) for name in track])
    assert np.isnan(survey.fields["dbh_cm"]).all()
    assert set(survey.fields["dbh_note"][survey.fields["offset_m"] < 10]) == {reason}


def test_ivy_and_stakes_on_a_real_drive_are_told_apart(data):
    drive = data / "drives" / "kitti-odo00"  # with two staked saplings, and ivy round the corner
    notes = count_trees(drive / "video.mp4", drive / "track.gpx").fields["dbh_note"]
    assert set(notes) - {None, dbh.UNCERTAIN, dbh.HIDDEN} == {dbh.STAKED, dbh.COVERED}


def test_a_trunk_that_the_border_cuts_has_no_clear_row():
    picture = painted((5, 250, 5, 0, 30))
    assert not Edges.of(trace_edges(picture, np.array([[0.0, 100, 20, 250]]))).clear.any()


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4), st.integers(1, 200), st.integers(1, 200))
def test_any_box_in_any_picture_can_be_traced(fractions, width, height):
    box = (np.sort(np.reshape(fractions, (2, 2)), axis=0) * (width, height)).reshape(1, 4)
    traced = trace_edges(np.zeros((height, width, 3), np.uint8), box)
    assert traced.shape == (1, *SHAPE)
    assert np.isfinite(traced).all() or np.isnan(traced).all()
