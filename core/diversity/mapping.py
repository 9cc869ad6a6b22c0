"""From trees with pseudo-taxa to the fields of a diversity map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..inventory.names.taxa import Taxa
from .cells import Cells
from .indices import SAMPLE, Tally, largest_values

Z_95 = 1.96


def within_cells(labels: np.ndarray, cells: Cells, trees: int) -> tuple[Tally, Taxa]:
    """Taxa from the labels of the entries of `cells`, which mean nothing outside their cell.

    They are named "cell.rank" from the commonest down. A tree in several zones takes the first's.
    """
    tally = Tally.of(cells.cell, labels, cells.count)
    entry = np.unique(cells.cell * (labels.max() + 1) + labels, return_inverse=True)[1]
    order = np.lexsort((-tally.count, tally.cell))
    ranks = np.arange(len(order)) - np.searchsorted(tally.cell, tally.cell)
    names = [
        f"Cell {cell + 1} taxon {rank + 1}"
        for cell, rank in zip(tally.cell.tolist(), ranks.tolist())
    ]
    taxon = np.argsort(order)[entry]
    code = np.full(trees, len(names))
    np.minimum.at(code, cells.tree, taxon)
    code[code == len(names)] = -1
    return Tally.of(cells.cell, taxon, cells.count), Taxa(code, np.array(names, object))


def intervals(tally: Tally, alternatives: Sequence[Tally] = ()) -> dict[str, np.ndarray]:
    """95% intervals for the indices of hard taxa.

    The variance adds that of sampling the cell's trees, that of one tree in a taxon of its own, and
    the mean squared difference from other plausible groupings.
    """
    trees, shares = np.maximum(tally.trees(), 1), tally.shares()

    def interval(index: str, effect: np.ndarray, stray: np.ndarray) -> dict[str, np.ndarray]:
        value, most = getattr(tally, index)(), largest_values(trees)[index]
        sampling = tally.total(shares * effect**2) - tally.total(shares * effect) ** 2
        grouping = sum((getattr(other, index)() - value) ** 2 for other in alternatives)
        margin = Z_95 * np.sqrt(sampling / trees + stray**2 + grouping / max(len(alternatives), 1))
        return {
            f"{index}_low": np.maximum(value - margin, 0),
            f"{index}_high": np.minimum(value + margin, np.maximum(most, value)),
        }

    return {
        **interval("shannon", np.log(shares), (1 + np.log(trees)) / trees),
        **interval("simpson", 2 * shares, 2 / trees),
        **interval("shannon_std", np.log(shares + 1 / SAMPLE), (1 + np.log(SAMPLE)) / trees),
    }
