"""Who is whose neighbour: the spatial weights of a layer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import UserError
from ..geometry.polygons import centroids
from ..geometry.shapes import Shapes
from ..geometry.spatial_index import nearest, pairs_within
from ..progress import SILENT, Progress
from .contiguity import Pairs, touching

CONTACTS = ("queen", "rook")
KINDS = (*CONTACTS, "knn", "distance")
MAX_NEIGHBOURS = 1000
MAX_LINKS = 20_000_000
TIE = 1 + 1e-7  # distances this close are equal but for rounding


@dataclass(frozen=True)
class Weights:
    """Each pair of neighbours among `count` features, once, ordered by `first`.

    `forward` says that `second` is a neighbour of `first`, and `backward` the reverse. Only with
    nearest neighbours do they differ.
    """

    count: int
    first: np.ndarray
    second: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    rule: str  # who the neighbours are, in words

    @cached_property
    def neighbours(self) -> np.ndarray:
        """How many neighbours each feature has."""
        return self.sums(np.ones(self.count)).astype(np.int64)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of the values of each feature's neighbours."""
        ahead = np.bincount(self.first, values[self.second] * self.forward, self.count)
        return ahead + np.bincount(self.second, values[self.first] * self.backward, self.count)

    def among(self, chosen: np.ndarray) -> Weights:
        """The weights of the features in a mask, numbered afresh."""
        if chosen.all():
            return self
        kept, number = chosen[self.first] & chosen[self.second], np.cumsum(chosen) - 1
        first, second = number[self.first[kept]], number[self.second[kept]]
        forward, backward = self.forward[kept], self.backward[kept]
        return Weights(int(chosen.sum()), first, second, forward, backward, self.rule)


def spatial_weights(
    shapes: Shapes,
    kind: str = "queen",
    neighbours: int = 8,
    distance: float | None = None,
    progress: Progress = SILENT,
    vertices_only: bool = False,
) -> Weights:
    """Neighbours by contact (`queen`, `rook`) or by the distance between centroids.

    Points cannot touch, so they take their nearest `neighbours` instead. Features as near as the
    last of these count too. `distance` defaults to the least that gives everyone a neighbour.
    With `vertices_only`, features touch only where they share vertices, as in PySAL and GeoDa.
    """
    if shapes.dimension and kind in CONTACTS:
        by_edge = kind == "rook" and shapes.dimension == 2
        contacts = touching(shapes, by_edge, vertices_only, progress)
        rule = "those that share a border (rook)" if by_edge else "those that touch (queen)"
        return _collect(shapes.count, contacts, rule, mutual=True)
    centres, finding = centroids(shapes), progress.part(0, 0.6)
    reach: float | np.ndarray
    if kind == "distance":
        reach = distance or _distance_to(1, centres, finding).max(initial=0)
        rule = f"those within {reach:,.6g} m"
    else:
        reach, rule = _distance_to(neighbours, centres, finding), f"the {neighbours} nearest (knn)"
    pairs = pairs_within(centres, centres, reach * TIE, progress.part(0.6, 1))
    return _collect(shapes.count, (pair[:2] for pair in pairs), rule, mutual=False)


def _distance_to(k: int, centres: np.ndarray, progress: Progress) -> np.ndarray:
    """How far each centre's `k`th neighbour is, or its last if it has fewer."""
    if k > MAX_NEIGHBOURS:
        raise UserError(f"{k:,} neighbours are too many. Choose {MAX_NEIGHBOURS:,} or fewer.")
    _check_links(k * len(centres))
    distances = nearest(centres, centres, k + 1, progress)[1]
    return distances.max(axis=1, where=np.isfinite(distances), initial=0)


def _check_links(links: int) -> None:
    if links > MAX_LINKS:
        raise UserError(
            f"The features have more than {MAX_LINKS:,} neighbours in all. Choose fewer "
            "neighbours or a shorter distance, and merge features that lie on top of each other."
        )


def _collect(count: int, pairs: Pairs, rule: str, mutual: bool) -> Weights:
    """Weights from chunks of (feature, its neighbour)."""
    chunks, links = [np.empty(0, np.int64)], 0
    for one, other in pairs:
        # One number holds the pair, and in its last bit the direction.
        low, high = np.minimum(one, other, dtype=np.int64), np.maximum(one, other, dtype=np.int64)
        keys = np.sort((low << 32 | high << 1 | (one > other))[one != other])
        chunks.append(keys[np.diff(keys, prepend=-1) != 0])
        links += len(chunks[-1])
        _check_links(links)
    keys = np.concatenate(chunks)
    keys.sort()
    begins = np.diff(keys >> 1, prepend=-1) != 0
    head, tail = keys[begins], keys[np.roll(begins, -1)]
    forward, backward = (head & 1 == 0) | mutual, (tail & 1 == 1) | mutual
    return Weights(count, head >> 32, head >> 1 & 0x7FFFFFFF, forward, backward, rule)
