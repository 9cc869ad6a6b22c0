"""Which of the trees that a survey lacks are really not there, and which it may have missed.

Each run of absent trees gets a p-value under the miss rate, and the false discovery rate is
controlled over all of them (Benjamini and Hochberg 1995).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

FALSE_DISCOVERY_RATE = 0.15  # the expected share of chance runs among those called a change
HIDDEN_M = 12.0  # one parked lorry hides this much roadside, so misses within it are one miss
CLASS_SIZE = 300  # trees needed to measure a miss rate of their own


@dataclass(frozen=True)
class Presence:
    """One survey's trees in order along each roadside, and which the other survey lacks."""

    absent: np.ndarray
    along: np.ndarray
    confidence: np.ndarray

    def miss_rate(self, breaks: np.ndarray) -> np.ndarray:
        """For each class of confidence, the share absent of the trees that follow a present one.

        A cleared row thus counts as one miss, and cannot hide behind the rate that it raises.
        """
        after_present = np.append(True, ~self.absent)[:-1]
        level = np.searchsorted(breaks, self.confidence[after_present])
        missed = np.bincount(level[self.absent[after_present]], minlength=len(breaks) + 1)
        tried = np.bincount(level, minlength=len(breaks) + 1)
        return (missed + 0.5) / (tried + 1)  # Jeffreys' prior


def beyond_chance(presence: Presence, known_rate: float | None) -> np.ndarray:
    """Which trees are in a run of absences that misses do not explain.

    Unless it is known, the miss rate is measured on these trees. Scattered absences are then
    never a change: that the other survey missed none says nothing of this one.
    """
    if not presence.absent.any():
        return presence.absent
    classes = np.clip(len(presence.absent) // CLASS_SIZE, 1, 3)
    breaks = np.quantile(presence.confidence, np.arange(1, classes) / classes)
    rate = presence.miss_rate(breaks) if known_rate is None else np.full(classes, known_rate)

    begins = np.diff(presence.absent, prepend=False)[presence.absent]
    run, along = np.cumsum(begins) - 1, presence.along[presence.absent]
    level, size = np.searchsorted(breaks, presence.confidence[presence.absent]), np.bincount(run)
    strides = np.where(begins, 0, np.abs(np.diff(along, prepend=0)).clip(max=HIDDEN_M))
    misses = 1 + np.bincount(run, strides) / HIDDEN_M
    chance = (np.bincount(run, rate[level]) / size) ** misses
    changed = presence.absent.copy()
    changed[presence.absent] = _benjamini_hochberg(chance, len(presence.absent))[run]
    return changed


def _benjamini_hochberg(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, for the smallest p-values of so many tests."""
    ordered = np.sort(p)
    passing = ordered[ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / tests]
    return p <= passing.max(initial=-1)
