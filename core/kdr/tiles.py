"""A raster cut into tiles, and which of their pixels lie in discs and polygons.

Positions on a raster are (column, row), with whole numbers at the pixels' centres.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..geometry.shapes import Shapes, ranges
from ..geometry.spatial_index import batches, points_in_boxes

TILE = 512


@dataclass(frozen=True)
class Raster:
    west: float
    north: float
    pixel: float
    columns: int
    rows: int

    @classmethod
    def over(cls, low: np.ndarray, high: np.ndarray, pixel: float) -> Raster:
        """The raster that covers a box. Pixel edges are multiples of the size, so runs line up."""
        (west, south), (east, north) = np.floor(low / pixel), np.floor(high / pixel) + 1
        return cls(west * pixel, north * pixel, pixel, int(east - west), int(north - south))

    def locate(self, xy: np.ndarray) -> np.ndarray:
        """Map coordinates as positions on the raster."""
        return np.column_stack([xy[:, 0] - self.west, self.north - xy[:, 1]]) / self.pixel - 0.5

    def touched(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """For each tile, by row and column, whether any of the boxes of positions reaches it."""
        rows, columns = -(-self.rows // TILE), -(-self.columns // TILE)
        left, right, top, bottom = (
            np.clip((edge[:, axis] + 0.5) / TILE, 0, count - 1).astype(np.int64)
            for axis, count in enumerate((columns, rows))
            for edge in (low, high)
        )
        corners = np.zeros((rows + 1) * (columns + 1), np.int64)
        for row, down in (top, 1), (bottom + 1, -1):
            for column, across in (left, 1), (right + 1, -1):
                np.add.at(corners, row * (columns + 1) + column, down * across)
        return corners.reshape(rows + 1, -1).cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0


class Area:
    """Surveyed polygons, or the corridors along surveyed lines, on a raster."""

    def __init__(self, shapes: Shapes, corridor: float, raster: Raster) -> None:
        start, end, self.owner = shapes.edges()
        self.start, self.end = raster.locate(start), raster.locate(end)
        self.polygons, self.reach = shapes.dimension == 2, max(corridor / raster.pixel, 1)
        if not self.polygons:  # a corridor is a row of discs
            along = self.end - self.start
            steps = (np.hypot(*along.T) / (self.reach / 3)).astype(np.int64) + 2
            edge = np.repeat(np.arange(len(steps)), steps)
            share = ranges(np.zeros_like(steps), steps) / (steps[edge] - 1)
            self.centres = self.start[edge] + share[:, None] * along[edge]

    def boxes(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.polygons:
            return self.centres - self.reach, self.centres + self.reach
        first = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.minimum.reduceat(self.start, first), np.maximum.reduceat(self.start, first)

    def mask(self, corner: np.ndarray) -> np.ndarray:
        if self.polygons:
            return _in_polygons(self.start - corner, self.end - corner, self.owner)
        return in_discs(self.centres - corner, self.reach)


def near_squares(
    corners: np.ndarray, side: float, points: np.ndarray, reach: float
) -> Iterator[tuple[int, np.ndarray]]:
    """Each square that has points within `reach` of it along both axes, with those points."""
    for square, point in points_in_boxes(corners - reach, corners + side + reach, points):
        first = np.flatnonzero(np.diff(square, prepend=-1))
        yield from zip(square[first], np.split(point, first[1:]))


def near_tile(positions: np.ndarray, reach: float) -> np.ndarray:
    """The positions within `reach`, along both axes, of the tile that begins at (0, 0)."""
    x, y = np.abs(positions.T - (TILE - 1) / 2) <= (TILE - 1) / 2 + reach
    return np.flatnonzero(x & y)


def in_discs(centres: np.ndarray, radius: float) -> np.ndarray:
    """Which pixels of the tile at (0, 0) are nearer than `radius` to a centre."""
    x, y = centres[near_tile(centres, radius)].T.astype(np.float32)
    height = min(int(2 * radius) + 1, TILE)
    top = np.clip(np.ceil(y - radius), 0, TILE - height)
    spans = _Spans()
    for batch in batches(np.full(len(x), height), 1 << 15):
        rows = top[batch, None] + np.arange(height, dtype=np.float32)
        half = np.sqrt(np.maximum(radius**2 - (rows - y[batch, None]) ** 2, 0))
        spans.add(rows, np.floor(x[batch, None] - half) + 1, np.ceil(x[batch, None] + half))
    return spans.mask()


def _in_polygons(start: np.ndarray, end: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """Which pixels of the tile at (0, 0) are inside any of the polygons that have these edges."""
    ends = np.clip(np.ceil([start[:, 1], end[:, 1]]), 0, TILE).astype(np.int64)
    heights = np.abs(ends[1] - ends[0])
    edge, rows = np.repeat(np.arange(len(owner)), heights), ranges(ends.min(axis=0), heights)
    (x, y), (dx, dy) = start[edge].T, (end[edge] - start[edge]).T
    crossings = np.ceil(x + (rows - y) / dy * dx)
    order = np.lexsort((crossings, owner[edge] * TILE + rows))
    spans = _Spans()
    spans.add(rows[order[::2]], crossings[order[::2]], crossings[order[1::2]])
    return spans.mask()


class _Spans:
    """The union of runs of pixels along the rows of a tile."""

    def __init__(self) -> None:
        self.stop = np.zeros(TILE * (TILE + 1), np.int16)  # of the longest run from each pixel

    def add(self, rows: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
        first = (rows * (TILE + 1) + np.clip(starts, 0, TILE)).astype(np.intp)
        np.maximum.at(self.stop, first.ravel(), np.clip(stops, 0, TILE).astype(np.int16).ravel())

    def mask(self) -> np.ndarray:
        furthest = np.maximum.accumulate(self.stop.reshape(TILE, -1)[:, :TILE], axis=1)
        return furthest > np.arange(TILE, dtype=np.int16)
