"""How many trees each street needs, and which streets come first."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..streets.categories import BREAKS, CATEGORIES
from .budget import place_in_group

TARGETS = CATEGORIES[1:]


def least_density(target: str, limits: Sequence[float] = BREAKS) -> float:
    """The trees per km of roadside at which a category begins.

    >>> least_density("Good"), least_density("Low", (5, 10, 15, 20))
    (40.0, 5)
    """
    return limits[TARGETS.index(target)]


def shortfall(trees: np.ndarray, roadside_m: np.ndarray, per_km: float) -> np.ndarray:
    """The trees that each line lacks: below 0 where it has more, and 0 if it was not surveyed."""
    return np.where(roadside_m > 0, np.nan_to_num(per_km * roadside_m / 1000 - trees), 0).round(6)


def trees_needed(
    trees: np.ndarray, roadside_m: np.ndarray, pool: np.ndarray, per_km: float
) -> np.ndarray:
    """The fewest trees to plant on each line for its pool to have so many `per_km`.

    A pool's trees go to its lines in proportion to what each one lacks, by largest remainders.
    Lines that were not surveyed (no roadside, or NaN) get NaN.

    >>> trees_needed(np.array([0, 5, 9]), np.full(3, 200.0), np.array([1, 1, 1]), 40).tolist()
    [7.0, 3.0, 0.0]
    """
    lack = shortfall(trees, roadside_m, per_km)
    total = np.ceil(np.bincount(pool, lack).round(6)).clip(0)
    lack = lack.clip(0)
    share = lack * (total / np.bincount(pool, lack).clip(1e-9))[pool]
    whole = np.floor(share)
    left_over = total - np.bincount(pool, whole)
    order = np.lexsort([-roadside_m, (whole - share).round(6)])
    whole[order] += place_in_group(pool[order]) < left_over[pool[order]]
    return np.where((roadside_m > 0) & ~np.isnan(trees), whole, np.nan)


def weight(need: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """From 1/2 for the least need to 2 for the most, and 1 where it is unknown.

    It goes by the rank of a value among all `metres` of roadside, so units do not matter and an
    outlier cannot take the budget.

    >>> weight(np.array([31.5, 29.0, np.nan, 40.0]), np.ones(4)).tolist()
    [1.0, 0.5, 1.0, 2.0]
    """
    known = ~np.isnan(need) & (metres > 0)
    values, value = np.unique(need[known], return_inverse=True)
    weights = np.ones(len(need))
    if len(values) > 1:
        length = np.bincount(value, metres[known])
        middle = np.cumsum(length) - length / 2
        weights[known] = 2 ** np.interp(middle, middle[[0, -1]], [-1, 1])[value]
    return weights


def ranks(
    priority: np.ndarray, roadside_m: np.ndarray, last_resort: np.ndarray, needy: np.ndarray
) -> np.ndarray:
    """1 for the `needy` street of the highest priority, and NaN for those that are not needy.

    Of two streets with the same priority the shorter is the barer, and comes first.
    """
    order = np.lexsort([last_resort, roadside_m.round(), -priority.round(2)])
    order = order[needy[order]]
    rank = np.full(len(priority), np.nan)
    rank[order] = np.arange(len(order)) + 1
    return rank
