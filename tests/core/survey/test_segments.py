from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulation.drives import with_stream
from streettrees.geometry.linear_referencing import Lines
from streettrees.survey.segments import cut_segments
from tests.core.passes import drive_past, motion, route_along


def drive(start, end, facing="right"):
    return drive_past([], *motion((0, start), (abs(end - start) / 10, end), fps=5), facing)


def cut(*drives, **options):
    segments = cut_segments(list(drives), **options)
    return Lines(segments.lines).length.tolist(), segments.seen.tolist()


@pytest.mark.parametrize(
    ("metres", "lengths"), [(12, [12]), (740, [740]), (1000, [500] * 2), (1530, [510] * 3)]
)
def test_no_short_stub_is_left(metres, lengths):
    assert cut(drive(0, metres)) == (pytest.approx(lengths), ["right"] * len(lengths))


@given(st.integers(3, 500), st.integers(20, 600))
def test_the_segments_add_up_to_the_route(half, length):
    assert sum(cut(drive(0, 2 * half), length=length)[0]) == pytest.approx(2 * half)


@pytest.mark.parametrize(
    ("second", "seen"),
    [
        (drive(3j, 400 + 3j), "right"),
        (drive(3j, 400 + 3j, "left"), "both"),
        (drive(400 + 6j, 6j), "both"),
        (drive(400 + 6j, 6j, "left"), "right"),
        (drive(400 + 6j, 6j, "forward"), "both"),
    ],
)
def test_a_street_driven_twice_is_one_line(second, seen):
    assert cut(drive(0, 400), second) == (pytest.approx([400]), [seen])


def test_a_partial_overlap_is_cut_where_the_sides_change():
    lengths, seen = cut(drive(0, 400), drive(600 + 4j, 300 + 4j))
    assert (lengths, seen) == (pytest.approx([300, 100, 200], abs=4), ["right", "both", "right"])


def test_a_u_turn_leaves_one_line():
    lengths, seen = cut(drive_past([], *motion((0, 0), (30, 300), (34, 304 + 7j), (64, 7j))))
    assert (lengths, seen) == (pytest.approx([305], abs=12), ["both"])


def test_crossing_and_parallel_streets_stay_apart():
    lengths, _ = cut(drive(0, 400), drive(200 - 200j, 200 + 200j), drive(40j, 400 + 40j))
    assert lengths == pytest.approx([400] * 3)


def test_gaps_in_the_gps_or_the_video_are_unsurveyed():
    time, place = motion((0, 0), (100, 1000))
    whole, kept = drive_past([], time, place), np.flatnonzero((time < 30.05) | (time > 59.95))
    for broken in (
        replace(whole, trajectory=route_along(time[kept], place[kept])),
        with_stream(whole, detections=whole.streams[0].detections.of_frames(kept)),
    ):
        assert cut(broken)[0] == pytest.approx([300, 400], abs=3)


def test_a_parked_vehicle_surveys_nothing():
    assert cut(drive_past([], *motion((0, 0), (10, 0)))) == ([], [])
