"""Moran's I, global and local, with row-standardised weights.

Features without a value, and then those without a neighbour, are left out of everything.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..progress import SILENT, Progress
from .permutations import EQUAL, local_p_values, shuffled_products
from .weights import Weights

QUADRANTS = ("High-High", "Low-Low", "High-Low", "Low-High")
CLUSTERS = (*QUADRANTS, "Not significant", "Isolated", "Undefined")
MAX_PERMUTATIONS = 99_999


class Untestable(UserError):
    """The values or their neighbours are too few or too alike for a test."""


@dataclass(frozen=True)
class GlobalMoran:
    i: float
    expected: float
    z_score: float  # under randomisation
    p_value: float  # two-sided
    simulated: np.ndarray  # I for each permutation
    count: int


@dataclass(frozen=True)
class LocalMoran:
    """One entry for each feature; the numbers are NaN for those left out."""

    z: np.ndarray  # the value, standardised
    lag: np.ndarray  # the mean `z` of the neighbours
    i: np.ndarray
    p_raw: np.ndarray
    p_value: np.ndarray
    cluster: np.ndarray

    @classmethod
    def undefined(cls, count: int) -> LocalMoran:
        z, lag, i, p_raw, p_value = np.full((5, count), np.nan)
        return cls(z, lag, i, p_raw, p_value, np.full(count, "Undefined", object))


def global_moran(
    values: np.ndarray,
    weights: Weights,
    permutations: int = 999,
    seed: int = 0,
    progress: Progress = SILENT,
) -> GlobalMoran:
    """Whether neighbours are more alike than chance. Without permutations, p comes from z."""
    _, z, weights = _usable(values, weights)
    progress(0)
    n, share = len(z), 1 / weights.neighbours
    strength = share[weights.first] * weights.forward + share[weights.second] * weights.backward
    i, expected = float(np.mean(z * weights.sums(z) * share)), -1 / (n - 1)
    variance = _mean_square(z, weights, strength) - expected**2
    if variance < 1e-9 * expected**2:
        raise Untestable(
            "Moran's I would be the same however the values were arranged, as when every feature "
            "is a neighbour of every other. Choose fewer neighbours or a shorter distance."
        )
    z_score = (i - expected) / math.sqrt(variance)
    simulated = shuffled_products(z, weights, strength / n, permutations, seed, progress)
    # The simulation is in single precision, and a tie counts against significance.
    as_far = np.abs(simulated - expected) >= abs(i - expected) - 1e-4 * math.sqrt(variance)
    p_value = (int(as_far.sum()) + 1) / (permutations + 1)
    if not permutations:
        p_value = math.erfc(abs(z_score) / math.sqrt(2))
    return GlobalMoran(i, expected, z_score, p_value, simulated, n)


def local_moran(
    values: np.ndarray,
    weights: Weights,
    permutations: int = 999,
    seed: int = 0,
    significance: float = 0.05,
    correct: bool = True,
    progress: Progress = SILENT,
) -> LocalMoran:
    """Each feature's local I and its cluster, with p-values corrected for false discovery."""
    used, z, weights = _usable(values, weights)
    sums = weights.sums(z)
    lag = sums / weights.neighbours
    p_raw = local_p_values(z, sums, weights.neighbours, permutations, seed, progress)
    p_raw[np.abs(z) < EQUAL] = 1  # at the mean, local I is 0 whatever the neighbours
    p_value = false_discovery(p_raw) if correct else p_raw
    high, among_high = z > 0, lag > 0
    in_quadrant = [high & among_high, ~high & ~among_high, high & ~among_high, ~high & among_high]
    quadrant = np.argmax(in_quadrant, axis=0)  # in the order of QUADRANTS
    kind = np.where(np.isfinite(values), CLUSTERS.index("Isolated"), CLUSTERS.index("Undefined"))
    kind[used] = np.where(p_value <= significance, quadrant, CLUSTERS.index("Not significant"))
    numbers = np.full((5, len(values)), np.nan)
    numbers[:, used] = z, lag, z * lag * (len(z) - 1) / len(z), p_raw, p_value
    z, lag, i, p_raw, p_value = numbers
    return LocalMoran(z, lag, i, p_raw, p_value, np.array(CLUSTERS, object)[kind])


def false_discovery(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values.

    >>> false_discovery(np.array([0.01, 0.5, 0.02, 0.025])).round(3).tolist()
    [0.033, 0.5, 0.033, 0.033]
    """
    n, order = len(p_values), np.argsort(-p_values)
    adjusted = np.empty(n)
    adjusted[order] = np.minimum.accumulate(p_values[order] * (n / np.arange(n, 0, -1)))
    return adjusted


def _usable(values: np.ndarray, weights: Weights) -> tuple[np.ndarray, np.ndarray, Weights]:
    """The features that take part, their standardised values and their weights."""
    known = np.isfinite(values)
    used, weights = np.flatnonzero(known), weights.among(known)
    if len(used) < 4:
        raise Untestable(
            f"Moran's I needs at least 4 features with a number and a geometry, and there are "
            f"{len(used)}. Choose another field, or select more features."
        )
    while not (linked := weights.neighbours > 0).all():
        used, weights = used[linked], weights.among(linked)
    if len(used) < 4:
        raise Untestable(
            f"Moran's I needs at least 4 features with a neighbour, and there are {len(used)}. "
            "Choose nearest neighbours (knn) or a longer distance."
        )
    values = values[used]
    if np.ptp(values) <= 1e-14 * np.abs(values).max():
        raise Untestable(
            f"The field is constant ({values[0]:g} wherever there is a neighbour), so it has no "
            "pattern to measure. Choose a field whose values vary."
        )
    deviations = (values - values.min()) / np.ptp(values)
    deviations -= deviations.mean()
    return used, deviations / deviations.std(), weights


def _mean_square(z: np.ndarray, weights: Weights, strength: np.ndarray) -> float:
    """The mean of I squared over all permutations (Cliff and Ord), where the weights sum to n."""
    n, kurtosis = float(len(z)), np.mean(np.square(z * z))
    totals = sum(np.bincount(end, strength, len(z)) for end in (weights.first, weights.second))
    s1, s2 = np.square(strength).sum(), np.square(totals).sum()
    plain = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * n * n)
    tails = kurtosis * ((n * n - n) * s1 - 2 * n * s2 + 6 * n * n)
    return float((plain - tails) / ((n - 1) * (n - 2) * (n - 3) * n * n))
