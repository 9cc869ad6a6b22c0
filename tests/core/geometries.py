"""Shapely geometries for the tests of weights and rasters."""

import numpy as np
import shapely

from streettrees.geometry.shapes import Shapes


def shapes_of(geometries):
    geometries = np.array([shapely.from_wkt(g) if isinstance(g, str) else g for g in geometries])
    dimension = int(shapely.get_dimensions(geometries).max())
    parts, owner = shapely.get_parts(geometries, return_index=True)
    if dimension == 2:
        parts, polygon = shapely.get_rings(parts, return_index=True)
        owner = owner[polygon]
    starts = np.cumsum([0, *shapely.get_num_coordinates(parts)])
    return Shapes(dimension, shapely.get_coordinates(parts), starts, owner, len(geometries))


def squares(side):
    x, y = np.divmod(np.arange(side * side), side)
    return shapely.box(x, y, x + 1, y + 1)
