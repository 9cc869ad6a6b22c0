from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.counting import Conditions, simulate
from simulation.drives import with_stream
from streettrees.cameras.lenses import Lens
from streettrees.survey.mapping.locating import locate_trees
from tests.core.passes import drive_past, motion, route_along

RIGHT_ROW = np.arange(20, 100, 8) - 5j
LEFT_ROW = RIGHT_ROW.conj() + 3
EASTWARD = motion((0, 0), (12, 120))
WESTWARD = motion((0, 120 + 3j), (12, 3j))


def places(*drives, **options):
    return locate_trees(list(drives), **options).xy @ [1, 1j]


def with_boxes(drive, rows, **changes):
    seen = drive.streams[0].detections
    columns = {name: getattr(seen, name)[rows] for name in ("frame", "box", "confidence")}
    return with_stream(drive, detections=replace(seen, **columns | changes))


@pytest.mark.parametrize("km_h", [4, 15, 50])
@pytest.mark.parametrize("facing", ["right", "forward", "rear"])
def test_each_tree_once_and_in_its_place_at_any_speed(km_h, facing):
    seconds = 120 / (km_h / 3.6)
    drive = drive_past(RIGHT_ROW, *motion((0, 0), (seconds, 120), fps=max(3, 80 / seconds)), facing)
    trees = locate_trees([drive])
    assert trees.xy @ [1, 1j] == pytest.approx(RIGHT_ROW, abs=0.2)
    assert trees.offset_m == pytest.approx(5, abs=0.2)
    assert set(trees.side) == {"right"}
    assert set(trees.tree_of_box[0]) == set(range(10))


def test_a_forward_camera_tells_the_sides_apart():
    trees = locate_trees([drive_past([*RIGHT_ROW, *LEFT_ROW], *EASTWARD, "forward")])
    assert trees.side.tolist() == ["right", "left"] * 10


def test_a_long_stop_beside_a_tree_with_a_wandering_gps():
    time, place = motion((0, 0), (4, 40), (8, 52), (68, 52), (72, 64), (78, 120), fps=5)
    wander = np.clip(time - 8, 0, 60) * (0.05 + 0.04j)
    assert len(places(drive_past(RIGHT_ROW, time, place, gps=wander))) == 10


def test_a_van_hides_the_middle_of_every_track():
    drive = drive_past(RIGHT_ROW - 4j, *EASTWARD)
    open_view = np.abs(drive.streams[0].detections.box[:, 0] - 500) > 200
    assert places(with_boxes(drive, open_view)) == pytest.approx(RIGHT_ROW - 4j, abs=0.3)


def test_trees_beyond_the_street_distance_and_shrubs_are_left_out():
    drive = drive_past([30 - 5j, 50 - 20j, 70 - 6j], *EASTWARD, heights=[2.5, 2.5, 0.7])
    assert places(drive) == pytest.approx([30 - 5j], abs=0.3)
    assert places(drive, street_distance=25) == pytest.approx([30 - 5j, 50 - 20j], abs=0.5)


def test_what_is_left_out_is_listed_once_with_its_reason():
    drive = drive_past([30 - 5j, 50 - 20j, 70 - 6j, 90 - 5j], *EASTWARD, heights=[2.5, 2.5, 0.7, 2])
    last = locate_trees([drive]).tree_of_box[0] == 1
    drive = with_boxes(drive, slice(None), confidence=np.where(last, 0.3, 0.9))
    left_out = locate_trees([drive, drive]).left_out
    assert left_out.reason.tolist() == ["too far", "shrub", "too faint"]
    assert left_out.xy @ [1, 1j] == pytest.approx([50 - 20j, 70 - 6j, 90 - 5j], abs=0.5)
    assert set(left_out.tree_of_box[1][last]) == {2}


def test_the_calibrated_camera_and_each_boxs_range_lead_to_its_tree():
    drive = drive_past(RIGHT_ROW, *EASTWARD, askew=10)
    seen, trees = drive.streams[0].detections, locate_trees([drive])
    path, x = trees.cameras[0], seen.box[:, [0, 2]].mean(axis=1)
    azimuth, _ = path.model_at(seen.frame).directions(x, seen.box[:, 3])
    sight = trees.range_of_box[0] * np.exp(1j * (path.heading[seen.frame] + azimuth))
    found = path.xy[seen.frame] @ [1, 1j] + sight
    assert found == pytest.approx(RIGHT_ROW[trees.tree_of_box[0]], abs=0.3)


def test_stems_from_one_base_are_one_tree_but_close_neighbours_are_two():
    assert len(places(drive_past([30 - 5j, 30.6 - 5j, 60 - 5j, 62 - 5j], *EASTWARD))) == 3


@given(st.floats(0, 1), st.floats(0.3, 0.55), st.sampled_from(["right", "forward"]))
def test_a_sapling_and_its_stakes_are_one_tree(turn, radius, facing):
    stakes = radius * np.exp(2j * np.pi * (turn + np.arange(3) / 3))
    found = places(drive_past(60 - 4j + np.append(stakes, 0), *EASTWARD, facing))
    assert found == pytest.approx([60 - 4j], abs=1)


@pytest.mark.parametrize(("confidence", "trees"), [(0.6, 1), (0.9, 2)])
def test_a_fainter_box_that_stays_beside_a_trunk_is_no_second_tree(confidence, trees):
    trunks = [60 - 4j, 63.5 - 5.4j]  # too far apart to be joined as stems
    drive = drive_past(trunks, *EASTWARD, "forward")
    stake = locate_trees([drive]).tree_of_box[0] == 1
    near = drive.streams[0].detections.box[:, 0] < 760  # the rest of the way is hidden
    drive = with_boxes(drive, near, confidence=np.where(stake, confidence, 0.9)[near])
    assert places(drive) == pytest.approx(trunks[:trees], abs=0.5)


def test_a_side_camera_leaves_out_the_roadside_that_it_glimpses_at_a_corner():
    time, place = motion((0, 0), (6, 60), (12, 60 - 60j))
    assert places(drive_past([40 - 5j, 64 - 12j], time, place)) == pytest.approx([40 - 5j], abs=0.5)


def test_weak_or_fleeting_boxes_are_no_trees():
    drive = drive_past(RIGHT_ROW, *EASTWARD)
    assert not len(
        places(
            with_boxes(drive, slice(None), confidence=drive.streams[0].detections.confidence / 3)
        )
    )
    assert not len(places(with_boxes(drive, slice(None, None, 11))))


@pytest.mark.parametrize(("confidence", "trees"), [(0.47, 1), (0.6, 2)])
def test_a_doubtful_trunk_counts_only_if_it_was_passed(confidence, trees):
    drive = drive_past([60 - 5j, 130 - 5j], *EASTWARD, "forward")
    confidences = np.full(len(drive.streams[0].detections.box), confidence)
    assert len(places(with_boxes(drive, slice(None), confidence=confidences))) == trees


def test_a_drive_without_trunks():
    trees = locate_trees([drive_past([], *EASTWARD)])
    assert (trees.xy.shape, trees.tree_of_box[0].shape) == ((0, 2), (0,))


@pytest.mark.parametrize("facing", ["right", "forward"])
@pytest.mark.parametrize("askew", [-20, 15])
def test_a_crooked_mount_is_found(facing, askew):
    drive = drive_past(RIGHT_ROW, *EASTWARD, facing, askew=askew)
    assert places(drive) == pytest.approx(RIGHT_ROW, abs=0.4)


def test_a_camera_that_looks_up_counts_short_trunks_whose_feet_it_never_sees():
    drive = drive_past(RIGHT_ROW + 1j, *EASTWARD, fov=66, lens=Lens(66), horizon=530, heights=1.8)
    assert places(drive) == pytest.approx(RIGHT_ROW + 1j, abs=0.5)


def test_a_known_lens_gives_true_offsets():
    drive = drive_past(RIGHT_ROW, *EASTWARD, fov=60, lens=Lens(60))
    assert places(drive) == pytest.approx(RIGHT_ROW, abs=0.2)


def test_corners_reveal_an_unknown_lens():
    time = np.arange(0, 60, 0.2)
    heading = np.pi / 2 * np.interp(time % 30, [0, 10, 13, 25, 28], [0, 0, 1, 1, 0])
    place = np.cumsum(1.2 * np.exp(1j * heading))
    beside = place - 1j * np.exp(1j * heading) * np.resize([6, 10], len(time))
    trunks = beside[10:-10:9]
    assert places(drive_past(trunks, time, place, fov=66, lens=None)) == pytest.approx(
        trunks, abs=1
    )


@given(st.complex_numbers(max_magnitude=3.5))
def test_a_second_drive_adds_no_trees_whatever_its_gps_error(error):
    drives = [drive_past(RIGHT_ROW, *EASTWARD, gps=gps) for gps in (0, error)]
    trees = locate_trees(drives)
    assert trees.xy @ [1, 1j] == pytest.approx(RIGHT_ROW + error / 2, abs=0.3)
    assert trees.tree_of_box[0].tolist() == trees.tree_of_box[1].tolist()


@pytest.mark.parametrize("error", [6, -7, 11j, 8 - 6j, 17, -20j, 15 + 18j])
def test_a_row_is_recognised_by_its_gaps_when_the_gps_shifts_it_by_a_tree(error):
    row = np.cumsum([15, 7, 10, 6, 13, 8, 16, 6, 11, 7]) - 5j
    trees = locate_trees([drive_past(row, *EASTWARD, gps=gps) for gps in (0, error)])
    assert trees.xy @ [1, 1j] == pytest.approx(row + error / 2, abs=0.3)


@pytest.mark.parametrize("facing", ["right", "forward"])
def test_there_and_back_finds_both_rows_once(facing):
    trunks = [*RIGHT_ROW, *(LEFT_ROW + 3j)]
    there, back = (
        drive_past(trunks, *EASTWARD, facing),
        drive_past(trunks, *WESTWARD, facing, gps=-3j),
    )
    assert len(places(there, back)) == 20


def test_the_facing_rows_of_a_narrow_avenue_stay_two():
    there = drive_past(RIGHT_ROW + 2.5j, *EASTWARD)
    back = drive_past(RIGHT_ROW + 9j, *motion((0, 120 + 1j), (12, 1j)))
    assert len(places(there, back)) == 20


def test_drives_that_overlap_along_an_even_row_share_only_the_overlap():
    row = np.arange(10, 200, 10) - 5j
    first, second = (motion((0, start), (12, start + 120)) for start in (5, 75))
    assert places(drive_past(row, *first), drive_past(row, *second)) == pytest.approx(row, abs=0.3)


@pytest.mark.parametrize(("score", "trees"), [(0.55, 9), (0.9, 10)])
def test_a_second_drive_overrules_only_a_doubtful_tree(score, trees):
    drive = drive_past(RIGHT_ROW, *EASTWARD)
    last = locate_trees([drive]).tree_of_box[0] == 9
    drive = with_boxes(drive, slice(None), confidence=np.where(last, score, 0.9))
    assert len(places(drive)) == 10
    assert len(places(drive, drive_past(RIGHT_ROW[:9], *EASTWARD))) == trees


def test_three_laps_in_one_recording():
    time = np.arange(0, 3 * 2 * np.pi * 5, 0.15)
    trunks = 56 * np.exp(2j * np.pi * np.arange(30) / 30)
    assert len(places(drive_past(trunks, time, 50 * np.exp(0.2j * time), gps=0.05 * time))) == 30


def test_trees_in_a_gps_gap_are_not_placed():
    time, place = motion((0, 0), (40, 120), fps=3)
    drive, fixed = drive_past(RIGHT_ROW, time, place), (time <= 13) | (time >= 27)
    found = places(replace(drive, trajectory=route_along(time[fixed], place[fixed])))
    assert found == pytest.approx(RIGHT_ROW[[0, 1, 2, 8, 9]], abs=0.3)


@pytest.mark.parametrize(("facing", "metres"), [("right", 10), ("forward", 5), ("rear", 5)])
def test_an_even_row_in_photos(facing, metres):
    row = RIGHT_ROW - 1j
    drive = drive_past(row, *motion((0, 0), (12, 120), fps=10 / metres), facing, lens=Lens(88))
    assert places(drive) == pytest.approx(row, abs=0.6)


@given(st.floats(0, 2 * np.pi), st.complex_numbers(max_magnitude=5e6))
def test_the_result_turns_and_moves_with_the_map(angle, origin):
    turn, (time, place) = np.exp(1j * angle), EASTWARD
    drive = drive_past(RIGHT_ROW * turn + origin, time, place * turn + origin)
    assert (places(drive) - origin) / turn == pytest.approx(RIGHT_ROW, abs=0.2)


def test_simulated_kilometres_are_counted_better_than_by_the_band():
    outcomes = [
        simulate(seed, Conditions(plain=True, no_features=True)) for seed in range(500, 506)
    ]
    ours, band = np.mean([np.abs([o.counted - o.true, o.paper - o.true]) for o in outcomes], axis=0)
    assert ours <= min(2.5, band / 2)
