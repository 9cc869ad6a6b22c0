"""Which points lie near which, in bounded memory. Rows with NaN match nothing."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..progress import SILENT, Progress
from .shapes import ranges

CHUNK = 1 << 17  # candidate pairs at a time: few enough to stay in the processor's cache
STEPS = 1 << 30  # coordinates are sorted as whole numbers up to this


def batches(sizes: np.ndarray, limit: int = CHUNK) -> Iterator[slice]:
    """Consecutive slices whose sizes add up to at most `limit` and one more item.

    >>> [(batch.start, batch.stop) for batch in batches(np.array([2, 2, 9, 1]), 4)]
    [(0, 2), (2, 3), (3, 4)]
    """
    before = np.cumsum(sizes, dtype=np.int64) - sizes
    starts = np.flatnonzero(np.diff(before // limit, prepend=-1)).tolist()
    return map(slice, starts, [*starts[1:], len(sizes)])


def points_in_boxes(
    low: np.ndarray, high: np.ndarray, points: np.ndarray, progress: Progress = SILENT
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Chunks of (box, point) for the points in or on each box. No box spans two chunks."""
    for boxes, counts, point, axes in _candidates(low, high, points, progress):
        inside = np.ones(len(point), bool)
        for axis, at in enumerate(axes):
            inside &= at >= np.repeat(low[boxes, axis], counts)
            inside &= at <= np.repeat(high[boxes, axis], counts)
        kept = np.flatnonzero(inside)
        yield np.repeat(boxes, counts)[kept], point[kept]


def pairs_within(
    queries: np.ndarray,
    points: np.ndarray,
    distance: float | np.ndarray,
    progress: Progress = SILENT,
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Chunks of (query, point, their distance), up to one `distance` or each query's own.

    A query's pairs come one after another, in one chunk.
    """
    reach = np.broadcast_to(distance, len(queries))
    low, high = queries - reach[:, None], queries + reach[:, None]
    for boxes, counts, point, (x, y) in _candidates(low, high, points, progress):
        dx = x - np.repeat(queries[boxes, 0], counts)
        dy = y - np.repeat(queries[boxes, 1], counts)
        apart = np.sqrt(dx * dx + dy * dy)
        near = np.flatnonzero(apart <= np.repeat(reach[boxes], counts))
        yield np.repeat(boxes, counts)[near], point[near], apart[near]


def nearest(
    queries: np.ndarray, points: np.ndarray, k: int, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each query's `k` nearest points, nearest first, and their distances.

    Where there are too few points, the rest is -1 and infinity.
    """
    index, distance = np.full((len(queries), k), -1), np.full((len(queries), k), np.inf)
    kept, asked = _thin_stacks(points, k), _finite(queries)
    if not len(kept) or not len(asked):
        return index, distance
    queries, points, k = queries[asked], points[kept], min(k, len(kept))
    reach = _reach_of_k(queries, points, k, progress.part(0, 0.2)) * (1 + 1e-9) + 1e-12
    for query, point, apart in pairs_within(queries, points, reach, progress.part(0.2, 1)):
        begins = np.diff(query, prepend=-1) != 0
        order = np.argsort(np.cumsum(begins) + apart / reach[query] / 2)
        first = np.flatnonzero(begins)
        best, rows = order[first[:, None] + np.arange(k)], asked[query[first]]
        index[rows, :k], distance[rows, :k] = kept[point[best]], apart[best]
    return index, distance


def distinct(points: np.ndarray) -> np.ndarray:
    """Each position once, sorted by x and then by y.

    >>> distinct(np.array([[2.0, 1], [1, 5], [2, 0], [1, 5]])).tolist()
    [[1.0, 5.0], [2.0, 0.0], [2.0, 1.0]]
    """
    points = points.take(np.argsort(points[:, 0]), axis=0)
    # Sorting by both axes is slow, so only the points that share an x are sorted again.
    same_x = np.diff(points[:, 0]) == 0
    tied = np.flatnonzero(np.append(same_x, False) | np.append(False, same_x))
    points[tied, 1] = points[tied[np.lexsort(points.take(tied, axis=0).T[::-1])], 1]
    return points.compress(np.append(True, ~same_x | (np.diff(points[:, 1]) != 0)), axis=0)


def _finite(xy: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isfinite(xy[:, 0] + xy[:, 1]))


class Lattice:
    """Whole-number coordinates over the extent of some points; others are moved to its rim."""

    def __init__(self, points: np.ndarray) -> None:
        self.origin = np.array([axis.min() for axis in points.T])
        self.step = (max(np.ptp(axis) for axis in points.T) or 1.0) / (STEPS - 1)

    def __call__(self, xy: np.ndarray) -> list[np.ndarray]:
        steps = ((axis - start) / self.step for axis, start in zip(xy.T, self.origin))
        return [np.clip(axis, 0, STEPS - 1).astype(np.int64) for axis in steps]

    def keys(self, xy: np.ndarray) -> np.ndarray:
        """One number for each position."""
        x, y = self(xy)
        return y * STEPS + x


def _candidates(
    low: np.ndarray, high: np.ndarray, points: np.ndarray, progress: Progress
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]]:
    """Chunks of (boxes, each one's number of candidates, the candidate points, their x and y).

    With the points sorted by strip and then by x, a box covers one run in each strip that it
    touches. Boxes of like height share strips of about that height.
    """
    usable, valid = _finite(points), np.flatnonzero((low <= high).all(axis=1))
    if not len(usable):
        return
    placed = points if len(usable) == len(points) else points.take(usable, axis=0)
    lattice = Lattice(placed)
    (x, y), (left, bottom), (right, top) = map(lattice, (placed, low[valid], high[valid]))
    level = np.frexp(top - bottom)[1] // 2 * 2
    if len(level) and np.ptp(level) <= 4:  # one sort of the points then serves all boxes
        level[:] = np.median(level) // 2 * 2
    done = 0
    for bits in np.flatnonzero(np.bincount(level)):
        shift = max(bits - 1, 0)
        keys = (y >> shift) * STEPS + x
        order = np.argsort(keys)
        keys, members = keys[order], usable[order]
        axes = points.take(members, axis=0).T.copy()  # in this order, a run is close in memory
        alike = np.flatnonzero(level == bits)
        # Searching in order is several times quicker.
        alike = alike[np.argsort((bottom[alike] >> shift) * STEPS + left[alike])]
        for block in np.array_split(alike, len(alike) // CHUNK + 1):
            first, last = bottom[block] >> shift, top[block] >> shift
            strips = first + np.arange((last - first).max() + 1)[:, None]
            starts = np.searchsorted(keys, strips * STEPS + left[block])
            stops = np.searchsorted(keys, strips * STEPS + right[block], "right")
            lengths = np.where(strips <= last, stops - starts, 0)
            counts = lengths.sum(axis=0)
            for batch in batches(counts):
                progress((done + batch.start) / len(valid))
                runs = ranges(starts[:, batch].T.ravel(), lengths[:, batch].T.ravel())
                yield valid[block[batch]], counts[batch], members[runs], [a[runs] for a in axes]
            done += len(block)


def _thin_stacks(points: np.ndarray, k: int) -> np.ndarray:
    """The first `k` points at each position: no others can be among anyone's `k` nearest."""
    usable = _finite(points)
    order = usable[np.lexsort(points[usable].T)]
    buried = np.zeros(len(order), bool)
    buried[k:] = (points[order[k:]] == points[order[:-k]]).all(axis=1)
    return order[~buried]


def z_order(points: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """Each point's place on a Morton curve over the points of `extent`."""
    axes = Lattice(extent)(points)
    for bits in (16, 8, 4, 2, 1):
        mask = (2**64 - 1) // (2**bits + 1)  # runs of so many ones and as many zeros
        axes = [(axis | axis << bits) & mask for axis in axes]
    return axes[0] | axes[1] << 1


def _reach_of_k(queries: np.ndarray, points: np.ndarray, k: int, progress: Progress) -> np.ndarray:
    """A distance within which each query has `k` points, found among its fellows on the curve."""
    keys = z_order(points, points)
    order = np.argsort(keys)
    x, y = points[order].T.copy()
    width = min(2 * k + 4, len(points))
    place = np.searchsorted(keys[order], z_order(queries, points))
    first = np.clip(place - width // 2, 0, len(points) - width)
    reach = np.empty(len(queries))
    for batch in progress.each(list(batches(np.full(len(queries), width)))):
        window = first[batch, None] + np.arange(width)
        squares = (x[window] - queries[batch, :1]) ** 2 + (y[window] - queries[batch, 1:]) ** 2
        reach[batch] = np.partition(squares, k - 1)[:, k - 1]
    return np.sqrt(reach)
