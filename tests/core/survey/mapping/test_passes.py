"""Streets that were passed twice with a poor GPS, and neighbours that only look like one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streettrees.cameras.lenses import Lens
from streettrees.geometry.linear_referencing import Lines
from streettrees.streets.density_index import Streets
from streettrees.survey.mapping.locating import locate_trees
from streettrees.survey.mapping.repeats.alignment import align_passes
from streettrees.survey.segments import classed_segments, cut_segments
from streettrees.telemetry.projection import LocalProjections
from tests.core.passes import ROUGH, drive_past, motion
from tests.core.streets.test_index import lines

ROW = np.cumsum([15, 7, 10, 6, 23, 8, 16, 6, 11, 27, 9, 14, 6, 19, 8]) - 5j
OTHER_ROW = np.cumsum([21, 13, 6, 18, 9, 7, 25, 12, 8, 8, 17, 6, 22, 10]) - 5j
EVEN_ROW = np.arange(20, 190, 9) - 5j


def east(y=0):
    return motion((0, 1j * y), (20, 200 + 1j * y), fps=5)


def west(y=0):
    return motion((0, 200 + 1j * y), (20, 1j * y), fps=5)


def counted(*drives):
    return align_passes(drives, locate_trees(drives))


@settings(max_examples=10)
@given(st.complex_numbers(max_magnitude=24))
def test_a_pass_moves_with_its_route_its_camera_and_the_trees_that_only_it_saw(error):
    one, other = np.delete(ROW, 3), np.delete(ROW, 9)
    drives, trees = counted(drive_past(one, *east()), drive_past(other, *east(), gps=error))
    assert np.sort(trees.xy @ [1, 1j]) == pytest.approx(ROW + error / 2, abs=0.5)
    for camera in trees.cameras:
        assert camera.xy @ [1, 1j] == pytest.approx(east()[1] + error / 2, abs=0.5)
    assert Lines(cut_segments(drives).lines).length == pytest.approx([200], abs=2)


def test_an_offset_that_grows_and_fades_on_the_way_back():
    trunks, (time, place) = np.r_[ROW, OTHER_ROW + 13j], west(3)
    error = (6 + 14j) * np.sin(np.pi * (time + 10) / 40)
    there = drive_past(trunks, *east(), "forward")
    drives, trees = counted(there, drive_past(trunks, time, place, "forward", gps=error))
    assert len(trees) == len(trunks)
    assert Lines(cut_segments(drives).lines).length.sum() == pytest.approx(200, abs=15)


def test_what_was_left_out_moves_too():
    trunks, heights = np.r_[ROW, 120 - 6j], [*[2.5] * len(ROW), 0.7]
    _, trees = counted(
        drive_past(ROW, *east()), drive_past(trunks, *east(), gps=16j, heights=heights)
    )
    assert trees.left_out.xy @ [1, 1j] == pytest.approx([120 + 2j], abs=0.5)


def test_a_few_lone_trees():
    trunks = np.array([30, 110, 170]) - 5j
    assert len(counted(*(drive_past(trunks, *east(), gps=gps) for gps in (0, 9 + 12j)))[1]) == 3


@pytest.mark.parametrize("apart", [15, 20, 26])
@pytest.mark.parametrize(("one", "other"), [(ROW, OTHER_ROW), (EVEN_ROW, EVEN_ROW + 3)])
@pytest.mark.parametrize("lens", [ROUGH, Lens(88)])
def test_parallel_streets_stay_two(one, other, apart, lens):
    beside = drive_past(other + 1j * apart, *east(apart), lens=lens)
    drives, trees = counted(drive_past(one, *east(), lens=lens), beside)
    assert trees.xy @ [1, 1j] == pytest.approx(np.r_[one, other + 1j * apart], abs=0.3)
    assert len(cut_segments(drives).seen) == 2


@pytest.mark.parametrize("error", [0, -6j, -13j, -18j])
def test_opposite_sides_stay_two_rows_wherever_the_gps_puts_them(error):
    back = drive_past(OTHER_ROW + 13j, *west(3), gps=error)
    assert len(counted(drive_past(ROW, *east()), back)[1]) == len(ROW) + len(OTHER_ROW)


@pytest.mark.parametrize("facing", ["left", "forward"])
def test_two_carriageways_share_only_their_median(facing):
    median = OTHER_ROW + 14j
    trunks = np.r_[median, ROW, EVEN_ROW + 28j]
    there, back = drive_past(trunks, *east(), facing), drive_past(trunks, *west(18), facing, gps=2)
    drives, trees = counted(there, back)
    assert len(trees) == len(median if facing == "left" else trunks)
    assert len(cut_segments(drives).seen) == 2


def segments_of(streets):
    """Both kerbs of a divided road with carriageways 11 m apart."""
    projections = LocalProjections(((3.0, 0.0),))
    drives, trees = counted(drive_past(ROW, *east()), drive_past(OTHER_ROW + 22j, *west(11)))
    if streets is not None:
        streets = Streets(replace(streets, xy=projections.to_lonlat(streets.xy)))
    fields = classed_segments(trees.xy, drives, projections, streets, 500, 15).fields
    return list(zip(fields["trees"], fields["sides"]))


def test_close_carriageways_are_one_line_with_all_their_trees():
    assert segments_of(None) == [(29, 2)]


def test_a_street_layer_tells_close_carriageways_apart():
    assert segments_of(lines([(0, 0), (200, 0)], [(0, 11), (200, 11)])) == [(15, 1), (14, 1)]
