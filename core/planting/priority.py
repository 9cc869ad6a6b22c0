"""Where new trees are needed most."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..streets.categories import BREAKS, CATEGORIES

TARGETS = dict(zip(CATEGORIES[1:], BREAKS))  # the least trees per km of each category


def trees_needed(
    trees: np.ndarray, roadside_m: np.ndarray, pool: np.ndarray, target: str
) -> np.ndarray:
    """The fewest trees to plant on each line for its pool to reach the `target` category.

    A pool's trees go to its lines in proportion to what each one lacks. Lines that were not
    surveyed (no roadside, or NaN) get NaN.

    >>> trees_needed(np.array([0, 5, 9]), np.full(3, 200.0), np.array([1, 1, 1]), "Good").tolist()
    [7.0, 3.0, 0.0]
    """
    surveyed = (roadside_m > 0) & ~np.isnan(trees)
    lack = np.where(surveyed, TARGETS[target] * roadside_m / 1000 - trees, 0).round(6)
    pool = np.unique(pool, return_inverse=True)[1]
    total = np.ceil(np.bincount(pool, lack).round(6)).clip(0)
    lack = lack.clip(0)
    share = lack * (total / np.bincount(pool, lack).clip(1e-9))[pool]
    whole = np.floor(share)
    # The largest remainders take what rounding down has left over.
    order = np.lexsort([-roadside_m, (whole - share).round(6), pool])
    place = np.arange(len(pool)) - np.searchsorted(pool[order], pool[order])
    whole[order] += place < (total - np.bincount(pool, whole))[pool[order]]
    return np.where(surveyed, whole, np.nan)


def weight(need: np.ndarray) -> np.ndarray:
    """From 1/2 for the least need to 2 for the most, by rank, so that units do not matter.

    >>> weight(np.array([31.5, 29.0, np.nan, 40.0])).tolist()
    [1.0, 0.5, 1.0, 2.0]
    """
    known = np.sort(need[~np.isnan(need)])
    below, above = np.searchsorted(known, need), len(known) - np.searchsorted(known, need, "right")
    return np.where(np.isnan(need), 1, 2.0 ** ((below - above) / max(len(known) - 1, 1)))


def priorities(
    needed: np.ndarray,
    roadside_m: np.ndarray,
    needs: Sequence[np.ndarray] = (),
    budget: int | None = None,
    last_resort: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Rank the lines that need trees, and spend the `budget` from the first rank down.

    Of two lines with the same priority the shorter is the barer, and comes first. What ties
    remain are settled by `last_resort`, lowest first.
    """
    priority = np.prod([needed, *map(weight, needs)], axis=0).round(6)
    ties = np.arange(len(needed)) if last_resort is None else last_resort
    order = np.lexsort([ties, roadside_m, -priority])[: np.count_nonzero(needed > 0)]
    rank, plant = np.full(len(needed), np.nan), needed.copy()
    rank[order] = np.arange(len(order)) + 1
    if budget is not None:
        plant[order] = np.diff(np.cumsum(needed[order]).clip(max=budget), prepend=0)
    return {"trees_needed": needed, "priority": priority, "rank": rank, "plant": plant}
