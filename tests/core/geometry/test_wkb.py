import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from streettrees.geometry import wkb
from streettrees.geometry.shapes import Shapes

SQUARE, HOLE = "(0 0, 9 0, 9 9, 0 9, 0 0)", "(1 1, 2 1, 2 2, 1 1)"
CASES = [
    (0, ["POINT (1 2)", None, "POINT EMPTY", "MULTIPOINT Z (3 4 9, 5 6 9)"], [0, 3, 3]),
    (0, ["POINT (1 2)", "POINT EMPTY", "POINT (3 4)"], [0, 2]),
    (
        1,
        ["LINESTRING ZM (0 0 1 1, 1 1 2 2)", "MULTILINESTRING ((0 1, 2 3), (4 5, 6 7))"],
        [0, 1, 1],
    ),
    (2, ["POLYGON EMPTY", f"POLYGON ({SQUARE}, {HOLE})", f"MULTIPOLYGON (({HOLE}))"], [1, 1, 2]),
    (2, [], []),
]


@pytest.mark.parametrize("byte_order", [0, 1])
@pytest.mark.parametrize(("dimension", "texts", "owners"), CASES)
def test_decoding_agrees_with_shapely(dimension, texts, owners, byte_order):
    geometries = shapely.from_wkt(np.array(texts, object))
    axes = 4 if hasattr(shapely, "has_m") else 3  # shapely has M from 2.1
    blobs = shapely.to_wkb(geometries, byte_order=byte_order, flavor="iso", output_dimension=axes)
    shapes = wkb.decode([blob or b"" for blob in blobs], dimension)
    assert shapes.xy.tolist() == shapely.get_coordinates(geometries).tolist()
    assert (shapes.owner.tolist(), shapes.count) == (owners, len(texts))


def test_the_old_flag_for_z_is_read():
    blob = shapely.to_wkb(shapely.LineString([(1, 2, 3), (4, 5, 6)]), flavor="extended")
    assert wkb.decode([blob], 1).xy.tolist() == [[1, 2], [4, 5]]


coordinates = st.floats(-1e7, 1e7)


@given(st.lists(st.lists(st.tuples(coordinates, coordinates), min_size=2, max_size=5), max_size=5))
def test_lines_survive_a_round_trip(lines):
    _, blobs = wkb.encode(Shapes.of_parts(1, [np.array(line) for line in lines]))
    assert [list(map(tuple, part)) for part in wkb.decode(blobs, 1).parts()] == lines
