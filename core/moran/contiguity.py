"""Which lines or polygons touch.

Most neighbours share vertices, which one sort finds. Geometry is needed only for the edges that
no two polygons share: T-junctions, overlaps and crossings.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..geometry.shapes import Shapes, ranges
from ..geometry.spatial_index import Lattice, batches, pairs_within
from ..progress import Progress

# The widest gap that counts as touching, as a share of the edge or, if that is less, of the
# typical feature. Rounding and reprojection move a vertex off an edge by less than this.
GAP = 1e-3

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]


def touching(shapes: Shapes, by_edge: bool, vertices_only: bool, progress: Progress) -> Pairs:
    """Chunks of features that share a point or, `by_edge`, a stretch. Pairs may repeat."""
    if not len(shapes.xy):
        return
    owner = shapes.vertex_owner()
    order, begins = _groups(Lattice(shapes.xy).keys(shapes.xy))
    node = np.empty(len(order), np.int64)
    node[order] = np.cumsum(begins)
    is_edge = np.append(node[:-1] != node[1:], False)
    is_edge[shapes.starts[1:] - 1] = False
    edges = np.flatnonzero(is_edge)
    if not by_edge:
        yield from _sharing(owner[order], begins, progress.part(0, 0.3))
    if shapes.dimension == 2:
        ends = node[edges], node[edges + 1]
        order, begins = _groups(np.minimum(*ends) * len(node) + np.maximum(*ends))
        if by_edge:
            yield from _sharing(owner[edges[order]], begins, progress.part(0, 0.3))
        edges = edges[order[begins & np.roll(begins, -1)]]
    if len(edges) and not vertices_only:
        plane = shapes.xy[:, 0] + 1j * shapes.xy[:, 1]
        start, end, size = plane[edges], plane[edges + 1], _typical_size(shapes)
        yield from _meeting(start, end, owner[edges], size, by_edge, progress.part(0.3, 1))


def _groups(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts the keys, and where in that order each new key begins."""
    order = np.argsort(keys)
    return order, np.diff(keys[order], prepend=-1) != 0


def _sharing(features: np.ndarray, begins: np.ndarray, progress: Progress) -> Pairs:
    """Every two features of each group."""
    first = np.flatnonzero(begins)
    sizes = np.diff(first, append=len(features))
    following = np.arange(1, len(features) + 1)
    later = np.repeat(first + sizes, sizes) - following
    for batch in batches(later):
        progress(batch.start / len(features))
        partners = features[ranges(following[batch], later[batch])]
        yield np.repeat(features[batch], later[batch]), partners


def _typical_size(shapes: Shapes) -> float:
    """The median, over the parts, of the longer side of the bounding box."""
    first = shapes.starts[:-1]
    spans = [np.maximum.reduceat(a, first) - np.minimum.reduceat(a, first) for a in shapes.xy.T]
    return float(np.median(np.maximum(*spans)))


def _meeting(
    start: np.ndarray,
    end: np.ndarray,
    owner: np.ndarray,
    size: float,
    by_edge: bool,
    progress: Progress,
) -> Pairs:
    """The owners of edges that meet. Positions are complex numbers."""
    length = np.abs(end - start)
    gap = GAP * np.minimum(length, size)
    # Long edges are searched piece by piece, lest they gather everything in a wide circle.
    cuts = np.ceil(length / (2 * length.mean())).astype(np.int64)
    edge = np.repeat(np.arange(len(cuts)), cuts)
    share = (ranges(np.zeros_like(cuts), cuts) + 0.5) / cuts[edge]
    middles = (start[edge] + share * (end - start)[edge]).view(float).reshape(-1, 2)
    for one, other, _ in pairs_within(middles, middles, (length / cuts + 2 * gap)[edge], progress):
        one, other = edge[one], edge[other]
        apart = owner[one] != owner[other]
        one, other = one[apart], other[apart]
        swap = length[one] < length[other]
        long, short = np.where(swap, other, one), np.where(swap, one, other)
        # In this frame the longer edge runs along the real axis from 0.
        turn = length[long] / (end[long] - start[long])
        a, b = (start[short] - start[long]) * turn, (end[short] - start[long]) * turn
        meets = _meets_axis(a, b, length[long], gap[long], by_edge)
        yield owner[long[meets]], owner[short[meets]]


def _meets_axis(
    a: np.ndarray, b: np.ndarray, length: np.ndarray, gap: np.ndarray, by_edge: bool
) -> np.ndarray:
    """Whether the edges from `a` to `b` come within `gap` of the real axis from 0 to `length`."""
    rise = b.imag - a.imag
    reaches = (np.minimum(a.imag, b.imag) <= gap) & (np.maximum(a.imag, b.imag) >= -gap)
    # Where along the axis the edge enters and leaves the band around it.
    shares = (np.stack([-gap, gap]) - a.imag) / np.where(rise == 0, gap * 1e-9, rise)
    along = a.real + np.clip(shares, 0, 1) * (b.real - a.real)
    overlap = np.minimum(along.max(axis=0), length) - np.maximum(along.min(axis=0), 0)
    if by_edge:
        return reaches & (overlap > 2 * gap) & (np.abs(rise) <= 2 * gap)
    return reaches & (overlap >= -gap)


def across_antimeridian(shapes: Shapes, world: float) -> Shapes:
    """Join up shapes that lie at both ends of a map that is `world` wide."""
    x, y = shapes.xy.T
    if len(x) and np.ptp(x) > world / 2 > np.ptp(x % world):
        return replace(shapes, xy=np.column_stack([x % world, y]))
    return shapes
