"""Trace the two edges of each boxed trunk in a full-size frame, to a fraction of a pixel.

A small network (`scripts/training/edge_network.py`) regresses them on some rows of a window round
the box. It runs while the frame is at hand for the detector, so that none is decoded twice.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...compute.onnx_runtime import cpu_session, onnxruntime
from ...detection.detector import resized
from ...digests import file_digest
from . import obstacles

NETWORK = Path(__file__).with_name("edges.onnx")
SIDE, ROWS = 64, 16  # the pixels across a window as the network sees it, and the rows it answers on
NARROWEST_PX = 5.0  # of a box that is worth tracing
# A search for obstacles takes far longer than a tracing, so a picture gets only a few.
MOST_SEARCHES, PIXELS_PER_SEARCH = 3, 450_000
OUTSIDE = 128  # the grey beyond the picture


class Edges(NamedTuple):
    """The columns of `trace_edges`. Lengths are fractions of the picture's width or height."""

    y: np.ndarray
    left: np.ndarray
    right: np.ndarray
    sigma: np.ndarray  # of the width
    # The probabilities of what the row shows. The rest is that of a hidden edge, or of no trunk.
    clear: np.ndarray
    staked: np.ndarray  # or in a guard
    forked: np.ndarray  # into several stems
    covered: np.ndarray  # by ivy or shoots, though it may seem clear; NaN if not searched

    @classmethod
    def of(cls, traced: np.ndarray) -> Edges:
        return cls(*np.moveaxis(traced.astype(float), -1, 0))


SHAPE = ROWS, len(Edges._fields)  # of one box's result


@cache
def fingerprint() -> str:
    """For caches of traced edges."""
    return file_digest(NETWORK)[:16] + file_digest(obstacles.NETWORK)[:16]


def trace_edges(picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each box in the RGB picture's pixels, ROWS rows of `Edges`, top first; or NaN."""
    traced = np.full((len(boxes), *SHAPE), np.nan, np.float32)
    wide = np.flatnonzero(boxes[:, 2] - boxes[:, 0] >= NARROWEST_PX)
    if not len(wide):
        return traced
    windows = np.array([window(box) for box in boxes[wide, :4]])
    crops = np.stack([cut(picture, own, SIDE) for own in windows])
    left, right, sigma, clear, staked, forked = _session().run(None, {"crops": crops})[0]
    height, width = picture.shape[:2]
    covered = np.full_like(clear, np.nan)
    for row in _to_search(boxes[wide], height * width):
        found = obstacles.find_obstacles(cut(picture, windows[row], obstacles.SIDE))
        covered[row] = found[2]
        # The two networks err on different trunks, and the first may take leaves for either.
        first = (1 - covered[row]) * np.array([staked[row], forked[row]])
        staked[row], forked[row] = (first + found[:2]) / 2
    x0, y0, x1, y1 = (windows / (width, height, width, height)).T[..., None]
    y = y0 + (y1 - y0) * (np.arange(ROWS) + 0.5) / ROWS
    left, right = x0 + (x1 - x0) * left, x0 + (x1 - x0) * right
    margin = 2 / width  # an edge at the border may be the picture's and not the trunk's
    inside = (margin < left) & (left < right) & (right < 1 - margin) & (y > 0) & (y < 1)
    clear = np.where(inside, clear, 0)
    edges = Edges(y, left, right, (x1 - x0) * sigma, clear, staked, forked, covered)
    traced[wide] = np.stack(edges, axis=-1)
    return traced


def _to_search(boxes: np.ndarray, pixels: int) -> np.ndarray:
    """The tallest boxes, by their confidence if they have one: most trees come nearest in turn."""
    nearest = np.argsort((boxes[:, 1] - boxes[:, 3]) * boxes[:, 4:].prod(axis=1))
    return nearest[: np.clip(pixels // PIXELS_PER_SEARCH, 1, MOST_SEARCHES)]


def window(box: np.ndarray) -> np.ndarray:
    """The whole pixels round the lower part of a box: enough to show a sapling's stakes.

    >>> window(np.array([100, 50, 120, 150]))
    array([ 80,  40, 140, 160])
    """
    x0, y0, x1, y1 = box
    height = min(y1 - y0, 20 * (x1 - x0))
    middle, reach = (x0 + x1) / 2, max(1.5 * (x1 - x0), height / 5, 1)
    low = np.floor([middle - reach, y1 - height - height / 10])
    return np.r_[low, np.ceil([middle + reach, y1 + max(height / 10, 1)])].astype(int)


def cut(picture: np.ndarray, corners: np.ndarray, side: int) -> np.ndarray:
    """A window of the picture, squeezed into a square."""
    x0, y0, x1, y1 = corners
    crop = np.full((y1 - y0, x1 - x0, 3), OUTSIDE, np.uint8)
    shown = picture[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]
    crop[max(-y0, 0) :, max(-x0, 0) :][: shown.shape[0], : shown.shape[1]] = shown
    if len(crop) > side:  # one axis at a time, as the other may have to grow
        crop = cv2.resize(crop, (crop.shape[1], side), interpolation=cv2.INTER_AREA)
    return resized(crop, (side, side))


@cache
def _session() -> onnxruntime.InferenceSession:
    return cpu_session(NETWORK)
