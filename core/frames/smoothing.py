"""Running means and shifts along one axis of a picture."""

from __future__ import annotations

import numpy as np


def running_mean(values: np.ndarray, size: int, axis: int) -> np.ndarray:
    """Over an odd `size`, with the ends repeated. It is NaN near values that are not finite.

    >>> running_mean(np.array([0, 3, 6, 9, np.nan]), 3, 0).tolist()
    [1.0, 3.0, 6.0, nan, nan]
    """
    at = np.arange(-(size // 2) - 1, values.shape[axis] + size // 2)
    padded = np.moveaxis(values, axis, 0).take(at, 0, mode="clip")
    known = np.isfinite(padded)
    sums, gaps = np.where(known, padded, 0).cumsum(0), (~known).cumsum(0, np.int32)
    means = (sums[size:] - sums[:-size]) / size
    means[gaps[size:] > gaps[:-size]] = np.nan
    return np.moveaxis(means, 0, axis)


def widened(flags: np.ndarray, size: int) -> np.ndarray:
    """Where any is set within an odd `size` around.

    >>> widened(np.array([False, False, True]), 3).tolist()
    [False, True, True]
    """
    return running_mean(flags.astype(float), size, 0) > 0


def either_side(values: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The values so many steps before and after each, along the last axis; NaN beyond the ends."""
    beyond = np.full((*values.shape[:-1], steps), np.nan, values.dtype)
    padded = np.concatenate([beyond, values, beyond], axis=-1)
    return padded[..., : -2 * steps], padded[..., 2 * steps :]
