"""Which of the trees that a survey lacks are really not there, and which it may have missed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

FALSE_ALARMS = 0.15  # the expected share of chance runs among those called a change
HIDDEN_M = 12.0  # one parked lorry hides this much roadside, so misses within it are one miss
MOST_SCATTERED = 0.05  # more single trees than this do not come or go: the survey was poorer
CLASS_SIZE = 300  # trees needed to measure a miss rate of their own


@dataclass(frozen=True)
class Roll:
    """One survey's trees in order along each roadside, and which the other survey lacks."""

    absent: np.ndarray
    along: np.ndarray
    confidence: np.ndarray

    def miss_rate(self, breaks: np.ndarray) -> np.ndarray:
        """For each class of confidence, the share absent of the trees that follow a present one.

        A cleared row thus counts as one miss, and cannot hide behind the rate that it raises.
        """
        fresh = np.append(True, ~self.absent)[:-1]
        level = np.searchsorted(breaks, self.confidence[fresh])
        missed, tried = (np.bincount(level, w, len(breaks) + 1) for w in (self.absent[fresh], None))
        return (missed + 0.5) / (tried + 1)


def beyond_chance(roll: Roll, reverse: Roll | None, known_rate: float | None) -> np.ndarray:
    """Which trees are in a run of absences that misses do not explain.

    Unless it is known, the miss rate is measured on the roll itself. Only the `reverse` roll, of
    a like survey, can then show that single trees are absent too often to have been missed.
    """
    if not roll.absent.any():
        return roll.absent
    classes = np.clip(len(roll.absent) // CLASS_SIZE, 1, 3)
    breaks = np.quantile(roll.confidence, np.arange(1, classes) / classes)
    rate = single = roll.miss_rate(breaks)
    if known_rate is not None:
        rate = single = np.full(classes, known_rate)
    elif reverse is not None:
        single = reverse.miss_rate(breaks).clip(rate - MOST_SCATTERED, rate)

    begins = np.diff(roll.absent, prepend=False)[roll.absent]
    run, along = np.cumsum(begins) - 1, roll.along[roll.absent]
    level, size = np.searchsorted(breaks, roll.confidence[roll.absent]), np.bincount(run)
    strides = np.where(begins, 0, np.abs(np.diff(along, prepend=0)).clip(max=HIDDEN_M))
    further_misses = np.bincount(run, strides) / HIDDEN_M
    first, further = (np.bincount(run, chance[level]) / size for chance in (single, rate))
    changed = roll.absent.copy()
    changed[roll.absent] = _discoveries(first * further**further_misses, len(roll.absent))[run]
    return changed


def _discoveries(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, for the smallest p-values of so many tests."""
    ordered = np.sort(p)
    passing = ordered[ordered <= FALSE_ALARMS * np.arange(1, len(p) + 1) / tests]
    return p <= passing.max(initial=-1)
