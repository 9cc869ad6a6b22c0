import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streettrees.change.by_street import compared_length
from streettrees.geometry.linear_referencing import Lines
from streettrees.streets import map_matching
from streettrees.streets.density_index import street_index
from tests.core.streets.test_index import NO_TREES, lines, route, row, streets, table

ELM, OAK = [(0, 0), (1000, 0)], [(0, 22), (1000, 22)]


def drive(corners, error, *cuts):
    """Along these corners, off by `error(metres)`; in pieces that are listed backwards."""
    path = Lines(lines(corners))
    along = np.arange(0, path.length[0] + 1, 5)
    xy = path.at(np.zeros(len(along), int), along) + error(along)
    marks = [0, *cuts, len(xy) - 1]
    parts = [xy[start : end + 1] for start, end in zip(marks, marks[1:])][::-1]
    return route(*parts, seen=["both"] * len(parts))


def northwards(metres):
    return lambda along: np.outer(np.interp(along, [100, 300, 700, 900], [0, 1, 1, 0]), [0, metres])


def surveyed_m(index):
    return np.bincount(index.street, index.fields["length_m"] * (index.fields["sides"] > 0))


@pytest.mark.parametrize("window", [1000, 7])
@pytest.mark.parametrize("metres", [13, 20])
def test_a_route_and_its_trees_do_not_hop_to_a_parallel_street(metres, window, monkeypatch):
    monkeypatch.setattr(map_matching, "WINDOW", window)
    trees, error = np.vstack([row(6, 0, 1000, 45), row(-6, 0, 1000, 25)]), northwards(metres)
    trees += error(trees[:, 0])
    surveyed = drive(ELM, error, 70, 130)
    index = street_index(trees, streets(ELM, OAK), surveyed, from_drive=True)
    assert table(index, "length_m", "sides", "trees_left", "trees_right") == [
        (1000, 2, 45, 25),
        (1000, 0, 0, 0),
    ]


def test_two_drives_are_compared_on_the_street_that_both_followed():
    routes = [drive(ELM, northwards(metres)) for metres in (0, 16)]
    assert compared_length(lines(ELM, OAK), routes) == pytest.approx([1000, 0])


def test_an_inventorys_trees_stay_where_they_are():
    trees = np.vstack([row(-6, 0, 1000, 25), row(18, 0, 1000, 45)])
    index = street_index(trees, streets(ELM, OAK), drive(ELM, northwards(16)))
    assert table(index, "trees", "sides") == [(25, 2), (0, 0)]


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_it_matters_not_how_the_streets_are_split_or_whether_they_meet(seed):
    rng = np.random.default_rng(seed)
    marks = np.r_[0, np.sort(rng.choice(np.arange(30, 1000, 30), 8, replace=False)), 1000]
    parts = [
        [(start + 1, y), (end - 1, y)][:: rng.choice([1, -1])]
        for y in (0, 22)
        for start, end in zip(marks, marks[1:])
    ]
    index = street_index(NO_TREES, streets(*parts), drive(ELM, northwards(17)))
    assert (index.fields["sides"] > 0).tolist() == [True] * 9 + [False] * 9


def test_an_earlier_turn_shows_a_steady_offset():
    approach = [(-300, -300), (0, -300), (0, 0)]
    town = streets([*approach, (0, 300)], ELM, OAK)
    index = street_index(NO_TREES, town, drive([*approach, (1000, 0)], lambda _: [0, 15]))
    assert surveyed_m(index) == pytest.approx([600, 1000, 0], abs=10)


def test_a_route_that_does_change_streets_is_followed():
    town = streets(ELM, OAK, [(500, -100), (500, 100)])
    surveyed = drive([(0, 0), (500, 0), (500, 22), (1000, 22)], lambda _: [2, -3])
    assert surveyed_m(street_index(NO_TREES, town, surveyed)) == pytest.approx(
        [500, 500, 22], abs=12
    )


def test_a_way_that_the_streets_lack_is_not_drawn_onto_one():
    index = street_index(NO_TREES, streets(ELM), drive(ELM, lambda _: [0, 27]))
    assert surveyed_m(index).tolist() == [0]
