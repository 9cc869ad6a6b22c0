"""Planting rows: who stands next to whom, and how much that says about a tree's taxon."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.spatial_index import nearest
from ...progress import Progress
from ..vectors import blockwise, renumber, sample_of, unit

NEIGHBOURS, MATES = 16, 4
DOMINANT = 0.45  # the share of the trees from which one taxon drags the mean to itself
IN_ROWS, AT_RANDOM = 0.25, 0.03  # repetitions that are plainly by design, and plainly not
SAME_PICTURE = 0.6  # a cosine between fine details that only two views of one scene reach


@dataclass(frozen=True)
class Rows:
    """Each tree's neighbours, nearest first."""

    neighbours: np.ndarray
    sharing: float  # how many trees show one picture, on average

    @classmethod
    def of(cls, xy: np.ndarray, details: np.ndarray, progress: Progress) -> Rows:
        """Neighbours that show the same picture go last, or each picture would pass for a row."""
        count = min(NEIGHBOURS, len(xy) - 1)
        found = nearest(xy, xy, count + 1, progress.part(0, 0.7))[0]
        # Among trees at one coordinate, a tree need not be its own nearest.
        own = found == np.arange(len(xy))[:, None]
        own[~own.any(axis=1), -1] = True
        neighbours, details = found[~own].reshape(len(xy), count), unit(details)

        def cosines(block: slice) -> np.ndarray:
            return np.einsum("ij,ikj->ik", details[block], details[neighbours[block]])

        copy = blockwise(cosines, len(xy), progress.part(0.7, 1)) > SAME_PICTURE
        ordered = np.take_along_axis(neighbours, copy.argsort(kind="stable"), axis=1)
        return cls(ordered, 1 + copy[:, :MATES].sum() / len(xy))

    @property
    def mates(self) -> np.ndarray:
        """The few neighbours that are likely to be in the same row."""
        return self.neighbours[:, :MATES]

    def join_counts(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often trees of each two groups are mates, and how often chance would have it.

        These are join-count statistics, of pairs of pictures: copies add no evidence.
        """
        sizes = np.bincount(group)
        count = len(sizes)
        pairs = group[:, None] * count + group[self.mates]
        joins = np.bincount(pairs.ravel(), minlength=count**2).reshape(count, count)
        expected = np.outer(sizes, sizes) * pairs.size / len(group) ** 2
        return (joins + joins.T) / 2 / self.sharing**2, expected / self.sharing**2

    def influence(self, taxon: np.ndarray) -> np.ndarray:
        """The chance that a tree repeats its first, second, ... neighbour, fitted by EM.

        Otherwise it is a draw from the whole city. Without rows, the chances tend to 0.
        """
        own = sample_of(taxon)
        repeats = (taxon[sample_of(self.neighbours)] == own[:, None]).astype(float)
        common = np.bincount(taxon)[own] / len(taxon)
        chances = np.full(repeats.shape[1], 0.5 / repeats.shape[1])
        for _ in range(30):
            likelihood = repeats @ chances + (1 - chances.sum()) * common
            chances *= (1 / likelihood) @ repeats / (len(own) + 1)
        return chances.astype(np.float32)


def repetition(taxon: np.ndarray, joins: np.ndarray, expected: np.ndarray) -> float:
    """How much less often than by chance different taxa are row mates; 0 unless it is clear.

    `taxon` is that of each group in `Rows.join_counts`.
    """
    apart = taxon[:, None] != taxon
    chance, together = expected[apart].sum(), expected[~apart].sum()
    shortfall = chance - joins[apart].sum()
    return shortfall / chance if shortfall > 3 * np.sqrt(2 * min(chance, together)) else 0


def pooled(taxon: np.ndarray, joins: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Where some taxa stand in rows and the bulk mix at random, that bulk as one taxon."""
    member = np.eye(taxon.max() + 1)[taxon]
    own, chance = ((member * (pairs @ member)).sum(axis=0) for pairs in (joins, expected))
    mates = joins.sum(axis=1) @ member
    in_rows = own - chance > np.maximum(3 * np.sqrt(2 * chance + 1), IN_ROWS * (mates - chance))
    loose = ~in_rows[taxon]
    if not in_rows.any() or mates[~in_rows].sum() <= DOMINANT * mates.sum():
        return taxon
    mixing, by_chance = (
        np.average(taxon[loose, None] != taxon[loose], weights=pairs[np.ix_(loose, loose)] + 1e-9)
        for pairs in (joins, expected)
    )
    at_random = mixing > (1 - AT_RANDOM) * by_chance
    return renumber(np.where(loose, 0, taxon + 1)) if at_random else taxon
