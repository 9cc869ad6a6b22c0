"""The evidence that a series from the pictures follows one from the GPS.

It is a regression whose errors are a Gaussian process: partly each probe's own, and partly shared
for some seconds. Their size and their mixture are unknown, and are integrated out. So a close fit
of small changes counts, and a chance likeness of two slow curves does not.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

SHARED = np.array([0.2, 0.5, 0.8, 0.95])  # the shares of the errors' variance that may be shared


@dataclass(frozen=True)
class Cue:
    """One quantity that both the pictures and the GPS measure."""

    gain: tuple[float, float]  # the least and the most that the pictures' is of the GPS's
    gps_noise: float  # changes of this size in the GPS's need not show in the pictures
    noise: float  # that usually remains where they agree,
    noise_weight: float  # which counts for as much as this many probes
    misfit: float  # the share of a change that the two never agree on, as of a rounded corner
    outlier: float  # a greater difference counts only as much
    shared_s: float  # for which an error lasts


@dataclass(frozen=True)
class Reflections:
    """Off buildings, they throw fixes aside for some seconds, which passes for a swerve."""

    odds: float = 0.5  # that the track's sharpest changes are theirs:
    share: float = 0.1  # this much of its time,
    seconds: float = 4.0  # and so many seconds more


REFLECTIONS = Reflections()


class Regression:
    """Of one series, `seen` at some times, on any number of others."""

    def __init__(self, cue: Cue, time: np.ndarray, seen: np.ndarray, error: np.ndarray) -> None:
        """`error` is in any unit: it says only which probes are the better ones."""
        self._cue, self._valid = cue, np.isfinite(seen)
        time, self._seen, error = (values[self._valid] for values in (time, seen, error))
        every_s = np.median(np.diff(time)) if len(time) > 1 else np.inf
        self._reflected = round(REFLECTIONS.share * len(time) + REFLECTIONS.seconds / every_s)
        self._trust = np.median(error) / error if len(error) else error
        # On the covariance's eigenvectors, the errors are independent in every mixture.
        shared = np.exp(-np.abs(time[:, None] - time) / cue.shared_s)
        # The two series have no common zero, so a constant difference is projected out.
        free = np.linalg.svd(self._trust[:, None])[0][:, 1:] if len(time) else shared
        values, vectors = np.linalg.eigh(free.T @ shared @ free)
        self._basis = (self._trust[:, None] * free @ vectors).astype(np.float32)
        self._variance = 1 - SHARED + SHARED * values[:, None]

    def support(self, tracked: np.ndarray) -> np.ndarray:
        """For each row, the log Bayes factor against no connection. NaN is a gap in the track."""
        tracked = tracked[:, self._valid]
        if tracked.shape[1] < 4:
            return np.zeros(len(tracked))
        change = np.nan_to_num(np.abs(tracked - mean(tracked, np.isfinite(tracked))))
        last = max(tracked.shape[1] - self._reflected - 1, 0)
        calm = np.where(change <= np.partition(change, last)[:, [last]], tracked, np.nan)
        either = np.logaddexp(self._fit(tracked), np.log(REFLECTIONS.odds) + self._fit(calm))
        return either - np.log1p(REFLECTIONS.odds)

    def _fit(self, tracked: np.ndarray) -> np.ndarray:
        known, cue = np.isfinite(tracked), self._cue
        weight = known * self._trust**2
        x, y = (np.where(known, v - mean(v, weight), 0) for v in (tracked, self._seen))
        variance = mean(x**2, weight)
        least = cue.gain[0] * np.maximum(0, 1 - cue.gps_noise**2 / (variance + 1e-12))
        gain = np.clip(mean(x * y, weight) / (variance + 1e-12), least, cue.gain[1])
        count = np.maximum(known.sum(axis=1, keepdims=True) - 1, 0)
        floor = cue.noise_weight * cue.noise**2 + count * cue.misfit**2 * mean(y**2, weight)
        return self._likelihood(y - gain * x, count, floor) - self._likelihood(y, count, floor)

    def _likelihood(self, error: np.ndarray, count: np.ndarray, floor: np.ndarray) -> np.ndarray:
        """Student's t: the variance has an inverse gamma prior."""
        cue = self._cue
        error = error.clip(-cue.outlier, cue.outlier).astype(np.float32)
        squares = (error @ self._basis) ** 2 @ (1 / self._variance)
        spread = np.log(squares + floor) * (count + cue.noise_weight)
        return logsumexp(-(spread + count * np.log(self._variance).mean(axis=0)) / 2, axis=1)


def mean(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Of each row, as a column."""
    total = (np.where(weight > 0, values, 0) * weight).sum(axis=1, keepdims=True)
    return total / np.maximum(weight.sum(axis=1, keepdims=True), 1e-9)
