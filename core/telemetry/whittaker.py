"""A robust, adaptive Whittaker smoother for GPS fixes.

It is penalised least squares on second differences (Whittaker 1923; Eilers 2003), solved by
iterative reweighting: fixes far from the path lose weight (Geman-McClure), and the penalty eases
where the path accelerates. So it is stiff on straights and supple where the vehicle turns.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.ndimage import median_filter, uniform_filter1d

MAD_TO_SIGMA = 1.48


@dataclass(frozen=True)
class SmoothingParameters:
    """Set by hand on simulated drives."""

    step_s: float = 0.2  # between the path's nodes
    sway_m: float = 0.3  # the error of a fix even in a track without jitter
    outlier_sigmas: float = 3.0  # a fix has a quarter of its weight at so many sigmas
    outlier_m: float = 1.0  # plus this
    least_variance: float = 0.01  # of the acceleration, in (m/s²)²
    window_s: float = 2.0  # over which that variance is estimated
    iterations: int = 6


SMOOTHING = SmoothingParameters()


def whittaker_smooth(
    time: np.ndarray, xy: np.ndarray, jitter_m: float, params: SmoothingParameters = SMOOTHING
) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced times, and the path at them, from fixes that scatter by `jitter_m`."""
    count = int(np.ceil((time[-1] - time[0]) / params.step_s)) + 1
    grid, step = np.linspace(time[0], time[-1], max(count, 3), retstep=True)
    at_fixes = _interpolation_matrix(grid, float(step), time)
    shape = (len(grid) - 2, len(grid))
    acceleration = sparse.diags_array([1.0, -2, 1], offsets=[0, 1, 2], shape=shape) / step**2

    sigma = np.hypot(jitter_m, params.sway_m)
    outlier_m = params.outlier_sigmas * sigma + params.outlier_m
    # Fixes within a second of each other share their errors, so together they count as one.
    weight = min(1.0, (time[-1] - time[0]) / len(time)) / sigma**2
    variance, local = np.ones(shape[0]), xy - xy[0]
    expected = median_filter(local, (5, 1), mode="nearest")
    for _ in range(params.iterations):
        robust_weight = 1 / (1 + (np.hypot(*(expected - local).T) / outlier_m) ** 2) ** 2
        weighted = at_fixes.T * (weight * robust_weight)
        penalty = (acceleration.T * (step / variance)) @ acceleration
        system = weighted @ at_fixes + penalty
        bands = [np.pad(system.diagonal(k), (0, k)) for k in range(3)]
        path = solveh_banded(bands, weighted @ local, lower=True)
        expected = at_fixes @ path
        squared = ((acceleration @ path) ** 2).sum(axis=1)
        window = round(params.window_s / params.step_s)
        variance = params.least_variance + uniform_filter1d(squared, window)
    return grid, path + xy[0]


def jitter_of(time: np.ndarray, xy: np.ndarray) -> float:
    """The scatter of fixes on each axis, from third differences, which driving leaves small."""
    ticks = np.arange(time[0], time[-1], max(1.0, float(np.median(np.diff(time)))))
    if len(ticks) < 5:
        return 0.0
    third = np.diff(interpolate(ticks, time, xy), 3, axis=0)
    return float(MAD_TO_SIGMA * np.median(np.abs(third)) / np.sqrt(1 + 9 + 9 + 1))


def interpolate(where: np.ndarray, along: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """`np.interp` for each column."""
    return np.column_stack([np.interp(where, along, axis) for axis in xy.T])


def _interpolation_matrix(grid: np.ndarray, step: float, time: np.ndarray) -> sparse.csr_array:
    """It takes values at the grid's nodes to values at the times."""
    node = np.minimum(((time - grid[0]) / step).astype(int), len(grid) - 2)
    share = (time - grid[node]) / step
    weights, columns = np.c_[1 - share, share].ravel(), np.c_[node, node + 1].ravel()
    row_starts = range(0, 2 * len(time) + 1, 2)
    return sparse.csr_array((weights, columns, row_starts), shape=(len(time), len(grid)))
