import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.geometry.shapes import Shapes
from streettrees.streets.coverage import Surveyed
from streettrees.streets.density_index import Streets, street_index

NO_TREES = np.empty((0, 2))


def lines(*parts):
    return Shapes.of_parts(1, [np.array(part, float) for part in parts])


def streets(*parts, names=None, sides=None):
    return Streets(
        lines(*parts), names and np.array(names, object), sides and np.array(sides, float)
    )


def route(*parts, seen):
    return Surveyed(lines(*parts), np.array(seen, object))


def row(y, start, end, count):
    """Trees spread evenly beside a street that runs east."""
    x = start + (np.arange(count) + 0.5) * (end - start) / count
    return np.column_stack([x, np.full(count, float(y))])


def pieces(*marks):
    return [[(a, 0), (b, 0)] for a, b in zip(marks, marks[1:])]


def table(index, *names):
    return list(zip(*(index.fields[name].tolist() for name in names)))


def test_sides_are_counted_apart_and_park_trees_left_out():
    trees = np.vstack([row(6, 0, 1000, 45), row(-15, 0, 1000, 15), row(15.1, 0, 1000, 9)])
    index = street_index(trees, streets(*pieces(0, 1000)))
    assert table(index, *list(index.fields)[:8]) == [(60, 45, 15, 1000, 2, "both", 30, "Moderate")]
    assert index.tree_category.tolist() == ["Moderate"] * 60 + [None] * 9


def test_a_corner_tree_counts_for_one_street():
    trees = np.array([(5, 4), (4, 5), (5, 5), (np.nan, np.nan)])
    index = street_index(trees, streets([(0, 0), (400, 0)], [(0, 0), (0, 400)]))
    assert index.tree_line[[0, 1, 3]].tolist() == [0, 1, -1]
    assert index.fields["trees"].sum() == 3


@pytest.mark.parametrize(
    ("apart", "names", "sides"),
    [
        (12, None, 1),
        (25, None, 2),
        (25, ["Elm Ave", "ELM  AVE"], 1),
        (12, ["Elm Ave", "Oak St"], 2),
        (60, ["Elm Ave", "Elm Ave"], 2),
    ],
)
def test_a_divided_road_has_two_sides_in_all(apart, names, sides):
    trees = np.vstack([row(-5, 0, 500, 20), row(apart + 5, 0, 500, 20)])
    road = streets([(0, 0), (500, 0)], [(500, apart), (0, apart)], names=names)
    assert table(street_index(trees, road), "sides", "trees_per_km") == [(sides, 40 / sides)] * 2


def test_given_sides_overrule_and_blanks_do_not():
    road = streets([(0, 0), (500, 0)], [(500, 12), (0, 12)], sides=[2, np.nan])
    assert street_index(NO_TREES, road).fields["sides"].tolist() == [2, 1]


def test_a_line_drawn_once_for_each_direction_counts_once():
    index = street_index(row(5, 0, 500, 40), streets([(500, 0), (0, 0)], [(0, 0), (500, 0)]))
    assert table(index, "trees", "sides", "category") == [(0, 0, None), (40, 2, "Good")]


def test_short_pieces_share_a_category_and_keep_their_counts():
    index = street_index(row(5, 0, 100, 15), streets(*pieces(0, 100, 200, 300)))
    assert table(index, "trees", "trees_per_km", "pool_m") == [(n, 25, 300) for n in (15, 0, 0)]


@given(st.lists(st.floats(5, 400), min_size=1, max_size=40))
def test_pools_are_long_enough_and_not_much_longer(lengths):
    index = street_index(NO_TREES, streets(*pieces(0, *np.cumsum(lengths))))
    assert index.fields["pool_m"].min() >= min(299, sum(lengths) - 1)
    assert index.fields["pool_m"].max() < 3 * 300 + max(lengths)


@pytest.mark.parametrize(
    ("names", "pooled_with"), [(None, [1]), (["A", "B", "A"], [2]), (["A", None, "C"], [])]
)
def test_pools_follow_the_name_or_else_go_straight_on(names, pooled_with):
    tee = streets(*pieces(0, 100, 200), [(100, 0), (100, 100)], names=names)
    pool = street_index(NO_TREES, tee).fields["pool"]
    assert np.flatnonzero(pool == pool[0]).tolist() == [0, *pooled_with]


def test_a_long_line_is_cut_so_that_its_bare_half_shows():
    index = street_index(row(5, 0, 1000, 100), streets([(0, 0), (700, 0), (2000, 0)]))
    assert table(index, "length_m", "trees_per_km") == [(500, 50)] * 2 + [(500, 0)] * 2
    assert index.lines.parts()[1].tolist() == [[500, 0], [700, 0], [1000, 0]]
    assert index.street.tolist() == [0] * 4


def test_only_the_length_and_side_seen_count():
    trees = np.vstack([row(6, 0, 1000, 50), row(-6, 0, 1000, 25)])
    town = streets(
        *pieces(0, 1000), [(200, -300), (200, 300)], [(0, 19), (1000, 19)], names=[*"ABC"]
    )
    westward = route([(400, 2), (0, 2)], seen=["right"])
    index = street_index(trees, town, westward)
    assert table(index, "length_m", "sides", "seen", "trees", "category") == [
        (400, 1, "left", 20, "Very Good"),
        (600, 0, None, 0, None),
        (600, 0, None, 0, None),
        (1000, 0, None, 0, None),
    ]


def test_there_and_back_sees_both_sides_and_twice_adds_nothing():
    there, back = [(0, -2), (500, -2)], [(500, 2), (0, 2)]
    for passes, expected in ([there, back], (2, "both")), ([there, there], (1, "right")):
        index = street_index(NO_TREES, streets(there), route(*passes, seen=["right"] * 2))
        assert table(index, "sides", "seen") == [expected]


def test_a_drives_trees_count_although_the_gps_put_them_across_the_street_or_round_a_corner():
    town = streets(*pieces(0, 500), [(250, 0), (250, -300)])
    trees = np.vstack([row(1, 0, 500, 10), (253, -8)])
    index = street_index(trees, town, route([(0, 5), (500, 5)], seen=["right"]), from_drive=True)
    assert table(index, "trees", "trees_right", "sides") == [(11, 11, 1), (0, 0, 0)]


def test_the_far_side_of_a_divided_road_is_not_added_to_the_side_driven():
    road = streets(*pieces(0, 500), [(500, 8), (0, 8)])
    trees = np.vstack([row(-4, 0, 500, 20), row(12, 0, 500, 20)])
    index = street_index(trees, road, route(*pieces(0, 500), seen=["both"]), from_drive=True)
    assert table(index, "trees", "sides", "category") == [(20, 1, "Good"), (0, 0, None)]


@pytest.mark.parametrize("from_drive", [True, False])
@pytest.mark.parametrize("drawn", [1, -1])
@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ("right", (10, "Low", None)),
        ("left", (0, None, "only the median seen")),
        ("both", (40, "Very Good", None)),
    ],
)
def test_a_carriageway_is_not_classed_by_its_median_alone(seen, expected, drawn, from_drive):
    road = streets([(0, 0), (500, 0)][::drawn], [(500, 16), (0, 16)], names=["Elm Ave"] * 2)
    trees = [row(-5, 0, 500, 10)] * (seen != "left") + [row(7, 0, 500, 30)] * (seen != "right")
    drive = route([(0, -1), (500, -1)], seen=[seen])
    index = street_index(np.vstack(trees), road, drive, from_drive=from_drive)
    assert table(index, "trees", "category", "reason") == [expected, (0, None, "not seen")]


def test_a_drives_own_segments_keep_the_sides_that_face_each_other():
    passes = [(0, 0), (500, 0)], [(500, 16), (0, 16)]
    drive = route(*passes, seen=["left"] * 2)
    index = street_index(row(4, 0, 500, 20), streets(*passes), drive, from_drive=True)
    assert table(index, "trees", "seen") == [(20, "left"), (0, "left")]


@pytest.mark.parametrize(("near_route", "counted"), [(True, 20), (False, 0)])
def test_the_trees_of_a_pass_count_for_the_line_that_stands_for_it(near_route, counted):
    line, trees = pieces(0, 500), row(11 + 7, 0, 500, 20)
    drive = route(*line, seen=["both"])
    index = street_index(trees, streets(*line), drive, from_drive=True, near_route=near_route)
    assert table(index, "trees") == [(counted,)]


@given(st.integers(0, 999))
def test_a_drives_own_segments_come_back_whole_with_all_its_trees(seed):
    rng = np.random.default_rng(seed)
    heading = np.cumsum(rng.normal(0, 0.05, 300))
    path = np.cumsum(4 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    segments = path[:126], path[125:251], path[250:]
    seen = rng.choice(["left", "right", "both"], 3).tolist()
    trees = path[::7] + rng.uniform(-8, 8, (43, 2))
    index = street_index(trees, streets(*segments), route(*segments, seen=seen), from_drive=True)
    assert table(index, "length_m", "seen") == list(zip([500, 500, 196], seen))
    assert index.lines.xy == pytest.approx(np.vstack(segments))
    assert index.fields["trees"].sum() == 43


@given(st.integers(0, 999))
def test_each_tree_goes_to_the_line_that_shapely_finds_nearest(seed):
    rng = np.random.default_rng(seed)
    parts, trees = rng.uniform(0, 500, (12, 3, 2)), rng.uniform(0, 500, (300, 2))
    index = street_index(trees, streets(*parts))
    distance = shapely.distance(shapely.points(trees)[:, None], shapely.linestrings(parts))
    nearest, counted = distance.min(axis=1), index.tree_line >= 0
    assert counted.tolist() == (nearest <= 15.001).tolist()
    assert distance[counted, index.tree_line[counted]] == pytest.approx(nearest[counted], abs=0.001)


@given(st.integers(0, 999))
def test_row_order_and_projection_change_nothing(seed):
    rng = np.random.default_rng(seed)
    blocks = np.array([[(x, y), (x + 80, y)] for x in range(0, 800, 80) for y in range(0, 800, 80)])
    parts = np.vstack([blocks, blocks[:, :, ::-1]]).astype(float)
    trees = rng.integers(0, 200, (3000, 2)) * 4.0  # many are as near to one street as to another
    turn = rng.uniform(-0.03, 0.03)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    order = rng.permutation(len(parts))
    plain = street_index(trees, streets(*parts))
    other = street_index(trees[::-1] @ rotation + 4e6, streets(*parts[order] @ rotation + 4e6))
    for name in ("trees", "trees_left", "category", "pool_m"):
        assert other.fields[name].tolist() == plain.fields[name][order].tolist()


@pytest.mark.parametrize("parts", [[], [[(1, 1), (1, 1)]]])
@pytest.mark.parametrize("surveyed", [None, route(seen=[]), route(*pieces(0, 9), seen=["left"])])
def test_no_streets_give_no_lines(parts, surveyed):
    index = street_index(np.ones((1, 2)), streets(*parts), surveyed)
    assert (index.lines.count, index.tree_category.tolist()) == (0, [None])


def test_an_unknown_side_is_refused():
    with pytest.raises(UserError, match="north"):
        street_index(NO_TREES, streets(*pieces(0, 9)), route(*pieces(0, 9), seen=["North"]))
