"""Diversity indices of every cell at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..inventory.names.taxa import Taxa

SAMPLE = 10  # `shannon_std` is the expected Shannon index of this many of a cell's trees
BREAKS = (1.0, 1.4, 1.7, 1.9)  # where each of its classes after the first begins


@dataclass(frozen=True)
class Tally:
    """How many trees each taxon has in each cell: one entry for each that occurs, by cell.

    The indices of a cell without trees are NaN.

    >>> tally = Tally.of(np.array([0, 0, 0, 0, 1]), np.array([7, 7, 8, 9, 7]), cells=3)
    >>> tally.trees().tolist(), tally.simpson().tolist()
    ([4, 1, 0], [0.625, 0.0, nan])
    """

    cell: np.ndarray
    taxon: np.ndarray
    count: np.ndarray
    cells: int

    @classmethod
    def of(cls, cell: np.ndarray, taxon: np.ndarray, cells: int) -> Tally:
        """Count trees from the number of each one's cell and taxon. Taxon -1 is left out."""
        base = int(taxon.max(initial=0)) + 1
        keys, count = np.unique((cell * np.int64(base) + taxon)[taxon >= 0], return_counts=True)
        return cls(keys // base, keys % base, count, cells)

    def trees(self) -> np.ndarray:
        return np.bincount(self.cell, self.count, self.cells).astype(int)

    def richness(self) -> np.ndarray:
        return np.bincount(self.cell, minlength=self.cells)

    def shares(self) -> np.ndarray:
        """Each entry's share of its cell."""
        return self.count / self.trees()[self.cell]

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of each cell's entries."""
        return np.where(self.richness() > 0, np.bincount(self.cell, values, self.cells), np.nan)

    def shannon(self) -> np.ndarray:
        shares = self.shares()
        return self.total(shares * np.log(1 / shares))

    def simpson(self) -> np.ndarray:
        return 1 - self.total(self.shares() ** 2)

    def shannon_std(self) -> np.ndarray:
        """The mean Shannon index over all sets of `SAMPLE` trees; NaN for a smaller cell.

        Unlike the plain index, its expected value does not depend on the size of the cell.
        """
        trees = self.trees()
        entropy = _sampled_entropy(self.count, trees[self.cell])
        return np.where(trees >= SAMPLE, self.total(entropy), np.nan)

    def dominant(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's commonest taxon (the lowest among equals, -1 for none) and its share."""
        order = np.lexsort((-self.count, self.cell))
        first = order[np.diff(self.cell, prepend=-1) > 0]
        taxon, share = np.full(self.cells, -1), np.full(self.cells, np.nan)
        taxon[self.cell[first]], share[self.cell[first]] = self.taxon[first], self.shares()[first]
        return taxon, share


def describe(tally: Tally, names: np.ndarray) -> dict[str, np.ndarray]:
    """The fields that every diversity map has. `names` holds the name of each taxon."""
    dominant, share = tally.dominant()
    return {
        "trees": tally.trees(),
        "richness": tally.richness(),
        "shannon": tally.shannon(),
        "simpson": tally.simpson(),
        "shannon_std": tally.shannon_std(),
        "dominant": Taxa(dominant, names).labels(),
        "dominant_share": share,
    }


def from_mates(cell: np.ndarray, mates: np.ndarray, cells: int) -> dict[str, np.ndarray]:
    """The indices from each tree's cell and the number of others there that share its taxon.

    A fraction counts as a mix of the whole numbers on either side.

    >>> fields = from_mates(np.zeros(4, int), np.array([1.0, 1, 0, 0]), cells=1)
    >>> fields["richness"].tolist(), fields["simpson"].tolist()
    ([3], [0.625])
    """
    sizes = np.bincount(cell, minlength=cells)
    fewer = np.floor(mates)
    cell, weight = np.tile(cell, 2), np.concatenate([1 - (mates - fewer), mates - fewer])
    trees = sizes[cell]
    count = np.minimum(np.concatenate([fewer + 1, fewer + 2]), trees)  # the tree and its mates

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, weight * values, cells) / np.where(sizes, sizes, np.nan)

    standard = mean(_sampled_entropy(count, trees) * trees / count)
    return {
        "richness": np.round(np.bincount(cell, weight / count, cells)).astype(int),
        "shannon": mean(np.log(trees / count)),
        "simpson": mean(1 - count / trees),
        "shannon_std": np.where(sizes >= SAMPLE, standard, np.nan),
    }


def largest_values(trees: np.ndarray) -> dict[str, np.ndarray]:
    """The indices of cells in which every tree is a taxon of its own."""
    trees = np.maximum(trees, 1)
    return {
        "shannon": np.log(trees),
        "simpson": 1 - 1 / trees,
        "shannon_std": np.full(len(trees), np.log(SAMPLE)),
    }


def _sampled_entropy(count: np.ndarray, trees: np.ndarray) -> np.ndarray:
    """The mean of -p ln p over all samples, for a taxon with `count` of a cell's `trees`."""
    total, drawn = np.maximum(trees, SAMPLE), np.arange(1, SAMPLE + 1)
    ways = _choose(count)[drawn] * _choose(total - count)[SAMPLE - drawn]
    return (drawn / SAMPLE * np.log(SAMPLE / drawn)) @ ways / _choose(total)[SAMPLE]


def _choose(n: np.ndarray) -> np.ndarray:
    """Row k holds the number of ways to choose k of n, for k up to `SAMPLE`."""
    k = np.arange(SAMPLE)[:, None]
    return np.cumprod(np.vstack([np.ones(len(n)), np.maximum(n - k, 0) / (k + 1)]), axis=0)
