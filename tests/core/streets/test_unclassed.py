"""Lines that get no category, and rows of trees beyond the usual distance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.geometry.shapes import Shapes
from streettrees.inventory.area import Area
from streettrees.streets.categories import parse_limits
from streettrees.streets.coverage import Surveyed
from streettrees.streets.density_index import Streets, street_index

MAIN = [(0, 0), (600, 0)]


def lines(*parts):
    return Shapes.of_parts(1, [np.array(part, float) for part in parts])


def streets(*parts, **known):
    return Streets(lines(*parts), may_overlap=True, **{k: np.array(v) for k, v in known.items()})


def row(y, count, start=0, end=600):
    x = start + (np.arange(count) + 0.5) * (end - start) / count
    return np.column_stack([x, np.full(count, float(y))])


def outcome(index):
    return [reason or category for reason, category in zip(*map(index.fields.get, OUTCOME))]


OUTCOME = ("reason", "category")
AVENUE = np.vstack([row(6, 30), row(-6, 30)])


def test_footways_take_neither_the_trees_nor_a_drive():
    town = streets(MAIN, [(0, 7), (600, 7)], [(0, -7), (600, -7)], is_street=[True, False, False])
    route = Surveyed(lines([(0, -5), (600, -5)]), np.array(["both"], object))
    for surveyed in None, route:
        assert outcome(street_index(AVENUE, town, surveyed)) == ["Very Good", *["not a street"] * 2]


@given(st.floats(0, 2), st.floats(30, 570), st.booleans())
def test_copies_and_halves_of_a_line_change_nothing(offset, cut, reverse):
    copies = [
        [(0, offset), (cut, offset)],
        [(cut, offset), (600, offset)],
        [(0, 0.05), (600, 0.05)],
    ]
    index = street_index(AVENUE, streets(*(c[::-1] if reverse else c for c in copies), MAIN))
    assert sorted(outcome(index)) == ["Very Good", "repeat", "repeat", "repeat"]
    assert index.fields["trees"].max() == 60


def test_a_partial_overlap_counts_once_and_a_fork_stays_whole():
    town = streets([(0, 0), (400, 0)], [(250, 0.3), (600, 0.3)], [(100, 0), (300, -30)])
    index = street_index(row(6, 60), town)
    assert outcome(index) == ["Very Good", "repeat", "Very Good", "Very Low"]
    assert index.fields["length_m"][:3] == pytest.approx([400, 150, 200], abs=2)


@pytest.mark.parametrize("apart", [12, 25])
def test_lines_that_share_a_placeholder_are_not_one_divided_road(apart):
    town = streets(MAIN, [(0, apart), (600, apart)], names=["Unnamed Road"] * 2)
    assert street_index(AVENUE, town).fields["sides"].tolist() == [2, 2]


def test_a_bridge_is_classed_only_if_it_has_trees():
    town = streets(MAIN, [(0, 99), (600, 99)], bridge=[True, True])
    assert outcome(street_index(AVENUE, town)) == ["Very Good", "bridge"]


@pytest.mark.parametrize(
    ("trees", "counted"),
    [
        (np.vstack([row(18, 40), row(-18, 40)]), 80),
        (row(15, 40) + np.resize([(0, 0.7), (0, -0.7)], (40, 2)), 40),
        (np.vstack([row(6, 40), row(20, 40)]), 40),  # a second row, behind the street's own
        (np.vstack([row(y, 75) for y in range(18, 60, 8)]), 0),  # an orchard
        (np.repeat(row(18, 2), 20, axis=0), 0),  # geocoded to two addresses
        (row(18, 6), 0),
        (row(28, 40), 0),
    ],
)
def test_only_a_plain_first_row_counts_beyond_the_usual_distance(trees, counted):
    assert street_index(trees, streets(MAIN), row_distance=25).fields["trees"].sum() == counted


def test_garden_trees_seldom_pass_for_a_row():
    gardens = np.random.default_rng(0).uniform((0, 15.1), (20_000, 60), (4000, 2))
    index = street_index(gardens, streets([(0, 0), (20_000, 0)]), row_distance=25)
    assert index.fields["trees"].sum() < 0.05 * np.sum(gardens[:, 1] < 25)


@pytest.mark.parametrize("hole", [100, 400, 900])
def test_streets_beyond_the_area_are_unsurveyed_and_a_bare_quarter_within_is_not(hole):
    corners = np.mgrid[0:5000:100, 0:3000:100].reshape(2, -1).T.astype(float)
    middles = corners + np.array([50, 0])
    in_town = middles[:, 0] < 3000
    planted = in_town & (np.abs(middles - 1500).max(axis=1) > hole)
    trees = np.vstack([corners[planted] + (x, 6) for x in range(5, 100, 10)])
    town = streets(*np.stack([corners, corners + np.array([100, 0])], axis=1))
    index = street_index(trees, town, beyond=Area.of(trees).beyond)
    found = np.array(outcome(index))
    in_town, planted = in_town[index.street], planted[index.street]
    assert "beyond the inventory" not in found[in_town]
    assert (index.fields["length_m"][~in_town & (found != "beyond the inventory")] <= 20).all()
    assert "Very Low" in found[in_town & ~planted]


def test_a_street_is_classed_up_to_where_the_inventory_ends():
    across = [[(-600, y), (600, y)] for y in (0, 100, 200)]
    trees = np.vstack([row(y + side, 40, -600, 0) for y in (0, 100, 200) for side in (-6, 6)])
    town = streets(*across, [(35, 10), (35, 190)])
    index = street_index(trees, town, beyond=Area.of(trees).beyond)
    assert outcome(index) == ["Very Good", "beyond the inventory"] * 3 + ["beyond the inventory"]
    assert index.fields["length_m"][:6] == pytest.approx([600] * 6, abs=15)


def test_gaps_between_the_trees_of_a_street_at_the_edge_are_surveyed():
    town, trees = streets(MAIN, [(300, -20), (300, -900)]), row(6, 7, -50, 650)
    index = street_index(trees, town, beyond=Area.of(trees).beyond)
    assert outcome(index) == ["Very Low", "beyond the inventory"]


def test_a_lone_street_with_trees_at_one_end_stays_whole():
    trees = row(6, 20, 0, 100)
    assert outcome(street_index(trees, streets(MAIN), beyond=Area.of(trees).beyond)) == ["Very Low"]


def test_the_outskirts_of_a_towns_own_streets_are_classed():
    town = streets(MAIN, [(0, 200), (600, 200)], [(0, 5000), (600, 5000)])
    index = street_index(AVENUE, town, beyond=Area.of(AVENUE).beyond)
    assert outcome(index) == ["Very Good", "Very Low", "beyond the inventory"]


@given(st.integers(0, 999))
def test_an_area_holds_its_own_rows_and_nothing_far_off(seed):
    rows = np.random.default_rng(seed).normal(4e6, 300, (50, 2))
    area = Area.of(np.vstack([rows, [np.nan, np.nan]]))
    assert area.contains(rows).all()
    assert not area.contains(np.array([rows.max(axis=0) + 100, [np.nan, np.nan]])).any()


@pytest.mark.parametrize("text", ["10,20,30", "10,30,20,40", "0,1,2,3", "a,b,c,d", "1,2,3,nan"])
def test_class_limits_are_four_rising_numbers(text):
    with pytest.raises(UserError, match="four rising numbers"):
        parse_limits(text)
