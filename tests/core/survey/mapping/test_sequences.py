"""Several cameras on one vehicle, and several days on one street."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from simulation.drives import with_stream
from streettrees.survey.mapping.locating import locate_trees
from tests.core.passes import drive_past, motion

ROW = np.cumsum([20, 7, 10, 6, 13, 8, 16, 6]) - 5j
EASTWARD = motion((0, 0), (12, 120))


def rig(*drives):
    return replace(drives[0], streams=tuple(drive.streams[0] for drive in drives))


def on(day, trunks, way=EASTWARD, facing="right", gps=0):
    return replace(drive_past(trunks, *way, facing, gps=gps), date=date(*day))


def test_cameras_on_one_vehicle_give_each_tree_once_and_no_better_gps():
    drives = [drive_past(ROW, *EASTWARD, facing) for facing in ("forward", "right", "rear")]
    trees = locate_trees([rig(*drives)])
    assert trees.xy @ [1, 1j] == pytest.approx(ROW, abs=0.3)
    assert all(set(boxes) == set(range(8)) for boxes in trees.tree_of_box)
    assert trees.error_m.min() > 2.5 > locate_trees(drives).error_m.max()


def test_neighbours_that_each_camera_sees_alone_stay_two():
    one, other = drive_past([50 - 5j], *EASTWARD), drive_past([56 - 5j], *EASTWARD, "forward")
    assert len(locate_trees([rig(one, other)])) == 2


def test_an_unsure_clock_does_not_join_the_two_sides_of_a_vehicle():
    sides = drive_past(ROW, *EASTWARD), drive_past(ROW.conj(), *EASTWARD, "left")
    assert len(locate_trees([rig(*(with_stream(s, clock_sigma_s=3.0) for s in sides))])) == 16


def test_weeks_apart_a_tree_that_one_pass_missed_still_counts():
    assert len(locate_trees([on((2024, 6, 1), ROW), on((2024, 8, 1), ROW[1:], gps=2)])) == 8


@pytest.mark.parametrize("order", [1, -1])
def test_years_apart_the_newest_imagery_decides(order):
    trees = locate_trees([on((2019, 6, 1), ROW[:-1]), on((2024, 6, 1), ROW[1:], gps=1)][::order])
    assert np.sort(trees.xy[:, 0]) == pytest.approx(ROW[1:].real, abs=1.2)
    assert trees.left_out.reason.tolist() == ["gone in newer imagery"]
    assert trees.left_out.xy @ [1, 1j] == pytest.approx(ROW[:1], abs=0.3)


def test_a_street_that_lost_every_tree():
    assert not len(locate_trees([on((2019, 6, 1), ROW), on((2024, 6, 1), [])]))


def test_old_imagery_stands_where_the_new_did_not_look():
    old = on((2019, 6, 1), ROW)
    assert len(locate_trees([old, on((2024, 6, 1), [], facing="left")])) == 8
    assert len(locate_trees([old, on((2024, 6, 1), [], motion((0, 40j), (12, 120 + 40j)))])) == 8
