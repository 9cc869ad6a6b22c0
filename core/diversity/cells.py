"""Which trees lie in which grid cell or zone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..geometry.polygons import pairs_inside
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from .indices import Tally
from .vectors import renumber

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])


@dataclass(frozen=True)
class Cells:
    """Tree `tree[i]` lies in cell `cell[i]`. Where zones overlap, a tree lies in several."""

    tree: np.ndarray
    cell: np.ndarray
    count: int

    def tally(self, taxon: np.ndarray) -> Tally:
        """Count the trees, given the taxon of each."""
        return Tally.of(self.cell, taxon[self.tree], self.count)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each cell's mean of a value of its trees; 0 without trees."""
        sizes = np.bincount(self.cell, minlength=self.count)
        return np.bincount(self.cell, values[self.tree], self.count) / np.maximum(sizes, 1)

    def among(self, chosen: np.ndarray) -> Cells:
        """The same cells, with only the trees in a mask."""
        entries = chosen[self.tree]
        return Cells(self.tree[entries], self.cell[entries], self.count)

    def scored(self, usable: np.ndarray, fewest: int) -> tuple[Cells, np.ndarray]:
        """The cells with at least `fewest` usable trees, and only those; and their numbers."""
        inside = usable[self.tree]
        enough = np.bincount(self.cell[inside], minlength=self.count) >= fewest
        if not enough.any():
            raise UserError(
                f"No cell holds {fewest} trees that can be compared. Check the taxon fields, "
                "use larger cells, or ask for fewer trees in a cell."
            )
        return self._only(inside & enough[self.cell]), np.flatnonzero(enough)

    def sample(self, trees: int, seed: int) -> Cells:
        """Whole cells at random, until they hold about this many trees."""
        order = np.random.default_rng(seed).permutation(self.count)
        sizes = np.bincount(self.cell, minlength=self.count)[order]
        return self._only(np.isin(self.cell, order[np.cumsum(sizes) - sizes < trees]))

    def _only(self, entries: np.ndarray) -> Cells:
        cell = renumber(self.cell[entries])
        return Cells(self.tree[entries], cell, int(cell.max()) + 1)


def grid(xy: np.ndarray, size: float) -> tuple[Cells, Shapes]:
    """The squares that hold trees, row by row. Their edges are multiples of `size`."""
    tree = np.flatnonzero(np.isfinite(xy[:, 0] + xy[:, 1]))
    column, row = np.floor(xy[tree] / size).astype(np.int64).T
    left, bottom = column.min(initial=0), row.min(initial=0)
    width = column.max(initial=0) - left + 1
    keys, cell = np.unique((row - bottom) * width + column - left, return_inverse=True)
    corners = np.column_stack([keys % width + left, keys // width + bottom])
    return Cells(tree, cell, len(keys)), Shapes.of_parts(2, (corners[:, None] + _CORNERS) * size)


def zones(xy: np.ndarray, polygons: Shapes, progress: Progress = SILENT) -> Cells:
    """One cell for each polygon, with or without trees."""
    cell, tree = np.hstack([np.empty((2, 0), int), *pairs_inside(polygons, xy, progress)])
    return Cells(tree, cell, polygons.count)
