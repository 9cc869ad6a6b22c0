"""Choosing the fewest pictures. Streets run east along y = 0 unless stated."""

from datetime import datetime, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.geometry.shapes import Shapes
from streettrees.open_imagery.picture import Picture
from streettrees.open_imagery.selection import choose, split_into_runs, stations_of


def sequence(name, xy, day="2024-06-01", panorama=False, heading=None, lat=48.0):
    start = datetime.fromisoformat(day).replace(tzinfo=timezone.utc).timestamp()
    texts = {"small_url": "u", "full_url": "u", "author": "", "licence": "", "service": ""}
    return [
        (Picture(f"{name}{n}", name, n, start + n, 2, lat, heading, panorama, (0, 0), **texts), p)
        for n, p in enumerate(xy)
    ]


def east(start=0, end=300, step=4, y=0.0):
    return [(x, y) for x in np.arange(start, end, step if end > start else -step)]


def fetched(*sequences):
    """For each sequence that is needed, the positions of its chosen pictures."""
    pictures, xy = zip(*(pair for pairs in sequences for pair in pairs))
    runs = split_into_runs(pictures, np.array(xy, float))
    chosen = zip(runs, choose(runs)[0])
    return {run.pictures[0].sequence: run.xy[rows] for run, rows in chosen if len(rows)}


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ({"day": "2024-06-01"}, {"day": "2021-06-01"}),
        ({"day": "2023-07-01"}, {"day": "2024-01-15"}),  # in leaf
        ({"day": "2023-01-15", "lat": -37}, {"day": "2023-07-01", "lat": -37}),
        ({"day": "2023-06-01", "panorama": True}, {"day": "2024-06-01"}),
        ({"day": "2024-01-15"}, {"day": "2016-06-01", "panorama": True}),
    ],
)
def test_a_street_is_taken_once_from_its_best_sequence(better, worse):
    back = east(300, 0, y=4)
    assert set(fetched(sequence("worse", back, **worse), sequence("best", east(), **better))) == {
        "best"
    }


def test_pictures_far_apart_give_way_to_older_ones_close_together():
    sparse = sequence("sparse", east(step=20))
    assert set(fetched(sparse, sequence("dense", east(), day="2023-06-01"))) == {"dense"}


def test_an_older_sequence_fills_in_where_the_newer_ends():
    taken = fetched(sequence("new", east(0, 200)), sequence("old", east(0, 400), day="2020-06-01"))
    assert len(taken["new"]) == 50
    assert 170 <= taken["old"][:, 0].min() <= 200
    assert taken["old"][:, 0].max() == 396


def test_crossing_and_parallel_streets_are_all_taken_whole():
    north = [(150, y) for y in np.arange(-100, 100, 4)]
    streets = [sequence("a", east()), sequence("b", north), sequence("c", east(y=30))]
    assert {name: len(xy) for name, xy in fetched(*streets).items()} == {"a": 75, "b": 50, "c": 75}


def test_a_side_camera_covers_one_side():
    right = sequence("right", east(), heading=180)
    again = sequence("again", east(300, 0), heading=180, day="2023-06-01")
    other = sequence("other", east(300, 0), heading=1, day="2022-06-01")
    assert set(fetched(right, again, other)) == {"right", "other"}


def test_a_sequence_that_returns_is_taken_one_way_and_stops_are_dropped():
    there_and_back = [*east(0, 500, 1), *[(500, 0)] * 200, *east(500, 0, 1, y=3)]
    assert 100 <= len(fetched(sequence("a", there_and_back))["a"]) <= 120


def test_the_covered_share_counts_roadsides():
    pictures, xy = zip(*sequence("right", east(0, 500), heading=180))
    _, roadsides = choose(split_into_runs(pictures, np.array(xy, float)))
    places, course, metres = stations_of(Shapes.of_parts(1, [np.array([[1000.0, 2], [0, 2]])]))
    assert metres.sum() == pytest.approx(1000)
    assert roadsides.share_of(places, course).mean() == pytest.approx(0.25, abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(60, 400)), min_size=1, max_size=5))
def test_every_pictured_place_has_a_chosen_picture_nearby(stretches):
    sequences = [
        sequence(f"s{n}", east(start, start + length, 2, y=n), day=f"{2024 - n}-06-01")
        for n, (start, length) in enumerate(stretches)
    ]
    taken = np.concatenate(list(fetched(*sequences).values()))[:, 0]
    pictured = np.unique([xy[0] for pairs in sequences for _, xy in pairs])
    assert np.abs(pictured[:, None] - taken).min(axis=1).max() <= 35
    assert len(taken) <= np.ptp(pictured) / 4 + 25 * len(stretches)
