"""Boxes as rows of x0, y0, x1, y1, which a confidence may follow."""

from __future__ import annotations

import numpy as np


def areas(boxes: np.ndarray) -> np.ndarray:
    """The area of each box."""
    return (boxes[:, 2:4] - boxes[:, :2]).prod(axis=1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each box of `a` shares with each box of `b`."""
    sides = np.minimum(a[:, None, 2:4], b[:, 2:4]) - np.maximum(a[:, None, :2], b[:, :2])
    return sides.clip(0).prod(axis=2)


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection over union of each box of `a` with each box of `b`."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)


def hull(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The boxes that hold both. A box of NaN counts for nothing."""
    return np.hstack([np.fmin(a, b)[..., :2], np.fmax(a, b)[..., 2:]])
