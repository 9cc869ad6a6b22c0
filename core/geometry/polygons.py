"""Which polygons hold which points, and where shapes have their centres."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..progress import SILENT, Progress
from .shapes import Shapes, ranges
from .spatial_index import batches, points_in_boxes


def containing(polygons: Shapes, points: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """The first feature that holds each point, or -1."""
    holder = np.full(len(points), polygons.count)
    for feature, point in pairs_inside(polygons, points, progress):
        np.minimum.at(holder, point, feature)
    return np.where(holder < polygons.count, holder, -1)


def pairs_inside(
    polygons: Shapes, points: np.ndarray, progress: Progress = SILENT
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Chunks of (feature, point) for every polygon that holds a point, by ray casting.

    A point on a border belongs to the polygon to its east or, failing that, to its north.
    """
    start, end, owner = polygons.edges()
    # Edges point north, so that two polygons do the same arithmetic on the edge between them.
    falls = (start[:, 1] > end[:, 1])[:, None]
    south, north = np.where(falls, end, start), np.where(falls, start, end)
    features, first, sides = np.unique(owner, return_index=True, return_counts=True)
    low = np.minimum.reduceat(np.minimum(start, end), first)
    high = np.maximum.reduceat(np.maximum(start, end), first)
    by_northing = np.argsort(points[:, 1])
    northing_rank = np.empty(len(points), np.int64)
    northing_rank[by_northing] = np.arange(len(points))
    south_rank, north_rank = np.searchsorted(points[by_northing, 1], [south[:, 1], north[:, 1]])
    for box, point in points_in_boxes(low, high, points, progress):
        # Sorted by box and then from south to north, the points level with an edge are one run.
        keys = box.astype(np.int64) * len(points) + northing_rank[point]
        order = np.argsort(keys)
        keys, box, point = keys[order], box[order], point[order]
        boxes = np.unique(box)
        edges = ranges(first[boxes], sides[boxes])
        box_key = np.repeat(boxes, sides[boxes]).astype(np.int64) * len(points)
        begin = np.searchsorted(keys, box_key + south_rank[edges])
        level = np.searchsorted(keys, box_key + north_rank[edges]) - begin
        crossings = np.zeros(len(point), np.int64)
        for batch in batches(level):
            edge, pair = np.repeat(edges[batch], level[batch]), ranges(begin[batch], level[batch])
            along, to_point = north[edge] - south[edge], points[point[pair]] - south[edge]
            to_the_east = along[:, 0] * to_point[:, 1] > along[:, 1] * to_point[:, 0]
            np.add.at(crossings, pair[to_the_east], 1)
        inside = crossings % 2 == 1
        yield features[box[inside]], point[inside]


def centroids(shapes: Shapes) -> np.ndarray:
    """Each feature's centre of area, of length or of its points; NaN without geometry."""
    vertices = _mean_by(shapes.vertex_owner(), shapes.xy, np.ones(len(shapes.xy)), shapes.count)
    if shapes.dimension == 0:
        return vertices
    start, end, owner = shapes.edges()
    start, end = start - vertices[owner], end - vertices[owner]
    if shapes.dimension == 1:
        middle, mass = (start + end) / 2, np.hypot(*(end - start).T)
    else:
        middle, mass = (start + end) / 3, start[:, 0] * end[:, 1] - start[:, 1] * end[:, 0]
        ring = np.repeat(np.arange(len(shapes.owner)), np.diff(shapes.starts) - 1)
        turning = np.sign(np.bincount(ring, mass, len(shapes.owner)))
        mass *= np.where(_holes(shapes), -turning, turning)[ring]
    return vertices + np.nan_to_num(_mean_by(owner, middle, mass, shapes.count))


def _mean_by(group: np.ndarray, xy: np.ndarray, mass: np.ndarray, count: int) -> np.ndarray:
    total = np.bincount(group, mass, count)
    sums = np.column_stack([np.bincount(group, axis * mass, count) for axis in xy.T])
    return sums / np.where(total > 0, total, np.nan)[:, None]


def _holes(polygons: Shapes) -> np.ndarray:
    """Which rings lie inside an odd number of their feature's other rings."""
    owner, first = polygons.owner, polygons.starts[:-1]
    depth = np.zeros(len(owner), np.int64)
    asked = np.flatnonzero(np.bincount(owner)[owner] > 1)
    if len(asked):
        rings = replace(polygons, owner=np.arange(len(owner)), count=len(owner))
        # A ring may touch another at a vertex, but not along an edge.
        probes = (polygons.xy[first[asked]] + polygons.xy[first[asked] + 1]) / 2
        for ring, probe in pairs_inside(rings, probes):
            inner = asked[probe]
            np.add.at(depth, inner[(owner[ring] == owner[inner]) & (ring != inner)], 1)
    return depth % 2 == 1
