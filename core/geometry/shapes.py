"""Points, lines and polygons as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Shapes:
    """The geometries of `count` features.

    A part is a point, a line or a closed ring (outer or hole: use the even-odd rule). Part `p`
    has the vertices `xy[starts[p]:starts[p + 1]]` and belongs to feature `owner[p]`. Parts are
    never empty and are ordered by feature; a feature without geometry has none.
    """

    dimension: int  # 0 for points, 1 for lines, 2 for polygons
    xy: np.ndarray
    starts: np.ndarray
    owner: np.ndarray
    count: int

    @classmethod
    def of_points(cls, xy: np.ndarray) -> Shapes:
        """One feature for each row of `xy`; a row with NaN has no geometry."""
        xy = np.asarray(xy, float).reshape(-1, 2)
        rows = np.arange(len(xy) + 1)
        return cls(0, np.ascontiguousarray(xy), rows, rows[:-1], len(xy)).finite()

    @classmethod
    def of_parts(cls, dimension: int, parts: Sequence[np.ndarray] | np.ndarray) -> Shapes:
        """One feature for each line or closed ring."""
        xy = np.concatenate([np.empty((0, 2)), *parts])
        starts = np.cumsum([0, *map(len, parts)])
        return cls(dimension, xy, starts, np.arange(len(parts)), len(parts))

    def finite(self) -> Shapes:
        """The same features without the parts that have a NaN or infinite coordinate."""
        if np.isfinite(self.xy).all():
            return self
        keep = np.logical_and.reduceat(np.isfinite(self.xy).all(axis=1), self.starts[:-1])
        lengths = np.diff(self.starts)
        xy, starts = self.xy[np.repeat(keep, lengths)], np.append(0, np.cumsum(lengths[keep]))
        return Shapes(self.dimension, xy, starts, self.owner[keep], self.count)

    def parts(self) -> list[np.ndarray]:
        """The vertices of each part."""
        return [self.xy[start:end] for start, end in zip(self.starts[:-1], self.starts[1:])]

    def vertex_owner(self) -> np.ndarray:
        """The feature of each vertex."""
        return np.repeat(self.owner, np.diff(self.starts))

    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The start, the end and the feature of each straight edge, in order."""
        continues = np.ones(len(self.xy), bool)
        continues[self.starts[1:] - 1] = False
        first = np.flatnonzero(continues)
        return self.xy[first], self.xy[first + 1], self.vertex_owner()[first]


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each pair, end to end.

    >>> ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    before = np.cumsum(lengths) - lengths
    return np.repeat(starts - before, lengths) + np.arange(lengths.sum())
