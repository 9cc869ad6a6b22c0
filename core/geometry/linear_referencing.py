"""Linear referencing: measuring along lines, cutting them, and locating points on them.

A "line" here is one part of a `Shapes`, and "along" is the measure from its start in metres.
Directions are unit vectors held as complex numbers, so that a product is a rotation.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..progress import SILENT, Progress
from .shapes import Shapes, ranges
from .spatial_index import points_in_boxes

HAIR_M = 0.001  # distances closer than this are equal: reprojection must not decide a tie
BOX_M = 250.0  # a long diagonal edge is searched in stretches, or its box would hold a city


@dataclass(frozen=True)
class LinePositions:
    """Where points meet lines at their closest."""

    point: np.ndarray
    line: np.ndarray
    along: np.ndarray
    distance: np.ndarray
    left: np.ndarray  # the point lies to the left of the line
    abeam: np.ndarray  # it lies square to the line there, not round a corner or past an end
    heading: np.ndarray  # of the line, as a complex number of size 1

    def take(self, rows: np.ndarray) -> LinePositions:
        return LinePositions(**{name: values[rows] for name, values in vars(self).items()})

    def followed_by(self, more: LinePositions) -> LinePositions:
        return LinePositions(*map(np.append, vars(self).values(), vars(more).values()))


class Lines:
    """All the parts of some shapes, with one chainage that runs through them in turn."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self._z = shapes.xy[:, 0] + 1j * shapes.xy[:, 1]
        edge_lengths = np.abs(np.diff(self._z, prepend=0))
        edge_lengths[shapes.starts[:-1]] = 1  # a gap parts one line's end from the next's start
        self._chainage = np.cumsum(edge_lengths)
        self.start = self._chainage[shapes.starts[:-1]]
        self.length = self._chainage[shapes.starts[1:] - 1] - self.start

    def __len__(self) -> int:
        return len(self.length)

    def at(self, line: np.ndarray, along: np.ndarray | float) -> np.ndarray:
        """The (n, 2) places so far along these lines, stopping at their ends."""
        if not len(line):
            return np.empty((0, 2))
        z = np.interp(
            self.start[line] + np.clip(along, 0, self.length[line]), self._chainage, self._z
        )
        return np.column_stack([z.real, z.imag])

    def ends(self) -> np.ndarray:
        """The start and then the end of each line, as (2 n, 2)."""
        starts = self.shapes.starts
        return self.shapes.xy[np.column_stack([starts[:-1], starts[1:] - 1]).ravel()]

    @cached_property
    def middles(self) -> np.ndarray:
        """The place halfway along each line."""
        return self.at(np.arange(len(self)), self.length / 2)

    def heading(self, line: np.ndarray, along: np.ndarray, span: float = 10.0) -> np.ndarray:
        """The direction over `span` metres around each place, as a complex number of size 1."""
        dx, dy = (self.at(line, along + span / 2) - self.at(line, along - span / 2)).T
        return np.exp(1j * np.arctan2(dy, dx))

    def stations(
        self, spacing: float, of: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The line and the middle of equal steps, none over `spacing`, `of` some lines or all."""
        of = np.arange(len(self)) if of is None else of
        line, start, end = divide(self.length[of], np.ceil(self.length[of] / spacing))
        return of[line], (start + end) / 2

    def cut(self, line: np.ndarray, start: np.ndarray, end: np.ndarray) -> Lines:
        """The stretches of these lines from `start` to `end`, one feature each."""
        first = np.searchsorted(self._chainage, self.start[line] + start + HAIR_M)
        stop = np.searchsorted(self._chainage, self.start[line] + end - HAIR_M)
        sizes = np.maximum(stop - first, 0) + 2
        xy = self.shapes.xy.take(ranges(first - 1, sizes), axis=0, mode="clip")
        starts = np.append(0, np.cumsum(sizes))
        xy[starts[:-1]], xy[starts[1:] - 1] = self.at(line, start), self.at(line, end)
        return Lines(Shapes(1, xy, starts, np.arange(len(line)), len(line)))

    def take(self, line: np.ndarray) -> Lines:
        """These lines, one feature each."""
        every = np.arange(self.shapes.count)
        if np.array_equal(line, every) and np.array_equal(self.shapes.owner, every):
            return self  # with all that it has worked out
        return self.cut(line, np.zeros(len(line)), self.length[line])

    @cached_property
    def order(self) -> np.ndarray:
        """The lines from the centre outwards: an order that owes nothing to rows or CRS."""
        if not len(self):
            return np.empty(0, int)
        centre = self.middles.mean(axis=0) + np.array([0.37, 0.13])  # askew, as grids are symmetric
        outwards = np.hypot(*(self.middles - centre).T).round(4)
        return np.lexsort([*self.ends()[::2].T, outwards])

    @cached_property
    def rank(self) -> np.ndarray:
        """Each line's place in `order`."""
        return np.argsort(self.order)

    @cached_property
    def _edges(self) -> _Edges:
        return _Edges(self)

    def locate(
        self,
        points: np.ndarray,
        reach: float,
        penalty: Callable[[LinePositions], np.ndarray] | None = None,
        progress: Progress = SILENT,
    ) -> LinePositions:
        """Project each point on the nearest line within `reach`, if any, in the points' order.

        `penalty` gives metres to add to the distance of candidates; infinity rules one out.
        """
        edges = self._edges
        boxed, low, high = edges.boxes(reach + HAIR_M)
        best, found = np.full(len(points), np.inf), []
        for box, point in points_in_boxes(low, high, points, progress):
            edge = boxed[box]
            candidates = edges.project(edge, point, points)
            cost = (
                candidates.distance
                if penalty is None
                else candidates.distance + penalty(candidates)
            )
            near = np.flatnonzero((candidates.distance <= reach + HAIR_M) & (cost < np.inf))
            point, edge, cost = point[near], edge[near], cost[near]
            np.minimum.at(best, point, cost)
            found.append((point, edge, cost))
        winner = np.full(len(points), len(edges.line))
        for point, edge, cost in found:
            tied = cost <= best[point] + HAIR_M
            np.minimum.at(winner, point[tied], edge[tied])
        point = np.flatnonzero(best < np.inf)
        return edges.project(winner[point], point, points)

    def edges_near(self, points: np.ndarray, reach: float) -> tuple[np.ndarray, ...]:
        """The straight edges within `reach` of each point, in the points' order.

        Gives the point, and the edge's start and end as complex numbers from there.
        """
        edges = self._edges
        boxed, low, high = edges.boxes(reach)
        pairs = [np.empty((2, 0), int)]
        for box, point in points_in_boxes(low, high, points):
            near = edges.project(boxed[box], point, points).distance <= reach
            pairs.append(np.stack([point[near], boxed[box[near]]]))
        point, edge = np.hstack(pairs)
        order = np.argsort(point)
        point, edge = point[order], edge[order]
        start = edges.origin[edge] - points[point] @ [1, 1j]
        return point, start, start + edges.heading[edge] * edges.length[edge]


class _Edges:
    """The straight edges of some lines, in the lines' own `order`, which settles ties."""

    def __init__(self, lines: Lines) -> None:
        counts = np.diff(lines.shapes.starts)[lines.order] - 1
        vertex = ranges(lines.shapes.starts[lines.order], counts)
        vector = lines._z[vertex + 1] - lines._z[vertex]
        real = vector != 0
        vertex, vector = vertex[real], vector[real]
        self.line = np.repeat(lines.order, counts)[real]
        self.origin, self.length = lines._z[vertex], np.abs(vector)
        self.heading = vector / self.length
        self.along = lines._chainage[vertex] - lines.start[self.line]

    def boxes(self, margin: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        edge, *span = divide(self.length, np.ceil(self.length / BOX_M))
        ends = self.origin[edge] + self.heading[edge] * span
        xy = np.stack([ends.real, ends.imag], axis=-1)
        return edge, xy.min(axis=0) - margin, xy.max(axis=0) + margin

    def project(self, edge: np.ndarray, point: np.ndarray, points: np.ndarray) -> LinePositions:
        heading = self.heading[edge]
        z = points.take(point, axis=0).view(complex)[:, 0]
        local = (z - self.origin[edge]) * heading.conj()  # real: ahead; imaginary: to the left
        ahead = np.clip(local.real, 0, self.length[edge])
        past_the_end = local.real - ahead
        return LinePositions(
            point=point,
            line=self.line[edge],
            along=self.along[edge] + ahead,
            distance=np.sqrt(past_the_end**2 + local.imag**2),
            left=local.imag > HAIR_M,
            abeam=np.abs(past_the_end) <= HAIR_M,
            heading=heading,
        )


def cosine(heading: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The cosine of the angle between directions.

    >>> cosine(np.array([1j, 1j]), np.array([-1j, 1])).tolist()
    [-1.0, 0.0]
    """
    return (heading * other.conj()).real


def divide(length: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each length in so many equal steps: whose step it is, its start and its end.

    >>> [column.tolist() for column in divide(np.array([6.0, 1.0]), np.array([2, 1]))]
    [[0, 0, 1], [0.0, 3.0, 0.0], [3.0, 6.0, 1.0]]
    """
    steps = steps.astype(int)
    owner = np.repeat(np.arange(len(length)), steps)
    number, size = ranges(np.zeros_like(steps), steps), length[owner] / steps[owner]
    return owner, number * size, (number + 1) * size
