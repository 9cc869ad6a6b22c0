"""What a word or code of an inventory must mean, going by the rows that carry it."""

from __future__ import annotations

import numpy as np

from ..names.taxa import Taxa

LEAST_ROWS = 3  # with one value
USUALLY = 0.75  # share of the trees that show a sign, if its lack is to say anything
HARDLY = 0.05
BY_CHANCE = 0.001  # how seldom so many trees may all lack it


def mostly(values: Taxa, rows: np.ndarray, share: float = 0.5) -> np.ndarray:
    """The rows of each value that has at least a share of its rows among these."""
    return np.append(_shares(values, rows) >= share, False)[values.code]


def never_shown(values: Taxa, shown: np.ndarray, trees: np.ndarray) -> np.ndarray:
    """The rows of each value that does not go with a sign of a tree, which other trees show.

    `trees` says of some rows that are known to be trees whether they show it.
    """
    lacking = (np.sum(~trees) + 1) / (len(trees) + 2)  # Laplace's rule of succession
    if lacking > 1 - USUALLY:
        return np.zeros(len(shown), bool)
    least = max(LEAST_ROWS, np.log(BY_CHANCE) / np.log(lacking))
    empty = (_shares(values, shown) <= HARDLY) & (values.counts() >= least)
    return np.append(empty, False)[values.code] & ~shown


def _shares(values: Taxa, rows: np.ndarray) -> np.ndarray:
    among = np.bincount(values.code[rows] + 1, minlength=len(values.names) + 1)[1:]
    return among / np.maximum(values.counts(), 1)
