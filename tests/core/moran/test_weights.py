from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from streettrees.geometry.polygons import centroids
from streettrees.geometry.shapes import Shapes
from streettrees.moran.contiguity import across_antimeridian
from streettrees.moran.weights import spatial_weights
from tests.core.geometries import shapes_of, squares

seeds = st.integers(0, 10_000)


def pairs(shapes, *arguments, **options):
    weights = spatial_weights(shapes, *arguments, **options)
    return set(zip(weights.first.tolist(), weights.second.tolist()))


def above_diagonal(matrix):
    return set(zip(*np.nonzero(np.triu(matrix, 1))))


def bricks(rng):
    """Rows of bricks of random whole lengths: mostly T-junctions, and some shared corners."""
    rows = (np.cumsum(rng.integers(1, 6, 7)) for _ in range(6))
    return np.concatenate([shapely.box(x[:-1], y, x[1:], y + 1) for y, x in enumerate(rows)])


@given(seeds, st.sampled_from([1e-5, 1, 1e4]))
def test_t_junctions_survive_turning_scaling_and_rounding(seed, scale):
    rng = np.random.default_rng(seed)
    wall = bricks(rng)
    shapes, turn = shapes_of(wall), np.exp(1j * rng.uniform(0, 7))
    xy = np.round((shapes.xy.view(complex) * turn).view(float), 4) * scale + 70
    contact = shapely.intersection(*np.meshgrid(wall, wall))
    assert pairs(replace(shapes, xy=xy), "queen") == above_diagonal(~shapely.is_empty(contact))
    assert pairs(replace(shapes, xy=xy), "rook") == above_diagonal(shapely.length(contact) > 0)


@given(seeds, st.sampled_from(["queen", "rook"]))
def test_lines_that_meet_end_on_or_cross(seed, kind):
    lines = shapely.linestrings(np.random.default_rng(seed).integers(0, 12, (14, 3, 2)))
    lines = lines[shapely.length(lines) > 0]
    found, apart = pairs(shapes_of(lines), kind), shapely.distance(*np.meshgrid(lines, lines))
    assert above_diagonal(apart < 1e-9) <= found <= above_diagonal(apart < 0.02)


def test_overlaps_touch_and_gaps_do_not():
    boxes = shapes_of(shapely.box([0, 9, 19.1], [0, 1, 0], [10, 19, 30], [10, 9, 10]))
    assert pairs(boxes) == {(0, 1)}
    assert pairs(boxes, vertices_only=True) == set()


def test_an_island_in_a_hole_and_a_part_of_a_multipolygon():
    island, far = shapely.box(2, 2, 4, 4), shapely.box(20, 0, 21, 1)
    lake = shapely.union(shapely.box(0, 0, 9, 9).difference(island), far)
    assert pairs(shapes_of([lake, island, shapely.box(21, 0, 22, 1)]), "rook") == {(0, 1), (0, 2)}


def test_cells_either_side_of_the_antimeridian():
    cells = shapes_of(shapely.box([179, -180, -179], 0, [180, -179, -178], 1))
    assert pairs(across_antimeridian(cells, 360)) == {(0, 1), (1, 2)}
    greenwich = shapes_of(shapely.box([-1, 0], 0, [0, 1], 1))
    assert across_antimeridian(greenwich, 360) is greenwich


def test_centroids_are_those_of_shapely():
    shapes = [
        [
            "POLYGON((0 0, 9 0, 9 9, 5 9, 0 9, 0 0), (0 0, 4 1, 4 4, 1 4, 0 0))",
            "MULTIPOLYGON(((0 0, 0 3, 3 3, 0 0)), ((10 0, 15 0, 15 5, 10 0)))",
        ],
        ["LINESTRING(0 0, 1 0, 1 9)", "MULTILINESTRING((0 0, 0 1), (5 5, 9 9))"],
        ["MULTIPOINT(0 0, 2 6)", "POINT(3 4)"],
    ]
    for texts in shapes:
        expected = shapely.get_coordinates(shapely.centroid(shapely.from_wkt(texts)))
        assert centroids(shapes_of(texts)) == pytest.approx(expected)


def test_ties_for_the_last_place_all_count():
    weights = spatial_weights(shapes_of(squares(3)), "knn", 3)
    assert weights.neighbours.tolist() == [3, 3, 3, 3, 4, 3, 3, 3, 3]
    stack = Shapes.of_points([[0, 0]] * 4 + [[5, 0]])
    assert spatial_weights(stack, "knn", 1).neighbours.tolist() == [3, 3, 3, 3, 4]


def test_the_default_distance_leaves_nobody_alone():
    points = Shapes.of_points([[0, 0], [1, 0], [2, 0], [9, 0], [np.nan, 0]])
    weights = spatial_weights(points, "distance")
    assert (weights.rule, weights.neighbours.tolist()) == ("those within 7 m", [2, 2, 3, 1, 0])
