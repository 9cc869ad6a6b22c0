"""What a word or code of an inventory must mean, going by the rows that carry it."""

from __future__ import annotations

import numpy as np

from .taxa import Taxa

LEAST_ROWS = 5  # with one value; fewer may lack a trunk size by chance
USUALLY = 0.9  # share of the identified trees that have a size, if its lack is to say anything
HARDLY = 0.05


def mostly(values: Taxa, rows: np.ndarray) -> np.ndarray:
    """The rows of each value that has at least half of its rows among these."""
    return np.append(_shares(values, rows) >= 0.5, False)[values.code]


def never_measured(values: Taxa, measured: np.ndarray, identified: np.ndarray) -> np.ndarray:
    """The rows of each value that goes with neither a trunk nor a genus, where trees have both."""
    if not identified.any() or measured[identified].mean() < USUALLY:
        return np.zeros(len(measured), bool)
    empty = (_shares(values, measured | identified) <= HARDLY) & (values.counts() >= LEAST_ROWS)
    return np.append(empty, False)[values.code] & ~measured & ~identified


def _shares(values: Taxa, rows: np.ndarray) -> np.ndarray:
    among = np.bincount(values.code[rows] + 1, minlength=len(values.names) + 1)[1:]
    return among / np.maximum(values.counts(), 1)
