import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from streettrees.geometry.polygons import containing, pairs_inside
from streettrees.geometry.shapes import Shapes
from streettrees.geometry.spatial_index import CHUNK, nearest, pairs_within, points_in_boxes

seeds = st.integers(0, 10_000)


def uneven(rng, count):
    """Points at scales from a centimetre to 100 km, some of them stacked."""
    points = rng.normal(size=(count, 2)) * 10.0 ** rng.integers(-2, 6, (count, 1)) + 4e6
    return points[rng.integers(0, count, count)]


def pairs(chunks):
    return sorted(pair for first, second, *_ in chunks for pair in zip(first, second))


@given(seeds, st.sampled_from([0, 0.05, 30, 1e7]))
def test_pairs_are_those_of_a_full_table(seed, distance):
    points = uneven(np.random.default_rng(seed), 150)
    points[3] = np.nan
    expected = list(zip(*np.nonzero(cdist(points[:60], points) <= distance)))
    assert pairs(pairs_within(points[:60], points, distance)) == expected


@given(seeds)
def test_boxes_of_any_size(seed):
    rng = np.random.default_rng(seed)
    points, (low, high) = uneven(rng, 150), np.sort([uneven(rng, 50), uneven(rng, 50)], axis=0)
    inside = ((points >= low[:, None]) & (points <= high[:, None])).all(axis=2)
    assert pairs(points_in_boxes(low, high, points)) == list(zip(*np.nonzero(inside)))


@given(seeds, st.integers(1, 12))
def test_nearest_are_those_of_a_full_table(seed, k):
    rng = np.random.default_rng(seed)
    queries, points = uneven(rng, 80), uneven(rng, 200)
    index, distance = nearest(queries, points, k)
    table = cdist(queries, points)
    assert distance == pytest.approx(np.sort(table)[:, :k])
    assert np.take_along_axis(table, index, 1) == pytest.approx(distance)
    assert all(len(set(row)) == k for row in index)


def test_too_few_points_or_none():
    queries = np.array([[0.0, 0], [np.nan, 0]])
    index, distance = nearest(queries, np.array([[3.0, 4]]), 2)
    assert index.tolist() == [[0, -1], [-1, -1]]
    assert distance[0].tolist() == [5, np.inf]
    assert (nearest(queries, np.empty((0, 2)), 1)[0] == -1).all()
    assert pairs(pairs_within(queries, np.empty((0, 2)), 1)) == []
    assert pairs(pairs_within(np.empty((0, 2)), queries, 1)) == []


def test_a_huge_stack_stays_small_in_memory():
    stack = np.zeros((100_000, 2))
    assert (nearest(stack, stack, 3)[1] == 0).all()
    assert len(next(pairs_within(stack, stack, 1))[0]) <= CHUNK + len(stack)


@given(seeds)
def test_points_in_overlapping_polygons_with_holes(seed):
    rng = np.random.default_rng(seed)
    centres, points = shapely.points(rng.uniform(0, 50, (8, 2))), rng.uniform(0, 50, (300, 2))
    washers = shapely.difference(shapely.buffer(centres, 12), shapely.buffer(centres, 5))
    rings, owner = shapely.get_rings(washers, return_index=True)
    parts = Shapes.of_parts(2, [shapely.get_coordinates(ring) for ring in rings])
    polygons = Shapes(2, parts.xy, parts.starts, owner, 8)
    inside = shapely.contains_xy(washers[:, None], *points.T)
    assert pairs(pairs_inside(polygons, points)) == list(zip(*np.nonzero(inside)))
    assert (containing(polygons, points) == np.where(inside.any(0), inside.argmax(0), -1)).all()


def test_a_point_on_a_border_is_in_one_polygon():
    square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    cells = Shapes.of_parts(2, square + np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[:, None])
    points = np.array([[1, 0.5], [0.5, 1], [1, 1], [3, 3]])
    assert pairs(pairs_inside(cells, points)) == [(1, 0), (2, 1), (3, 2)]
    assert containing(Shapes.of_parts(2, []), points).tolist() == [-1] * 4
