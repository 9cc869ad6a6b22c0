"""Points of the scene that can be found again in the next frame: the input of bundle adjustment.

Video is tracked by pyramidal Lucas-Kanade on Shi-Tomasi corners, with a forward-backward check.
Photos are too far apart for that, and are matched by SIFT with Lowe's ratio test.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .affine import refined

CORNERS = 120
GRID = 6, 3  # columns and rows of cells that share the corners, so that they spread out
WINDOW, LEVELS = (11, 11), 4  # pixels, and halvings
RETURN_PX = 0.5  # how near its start a corner must come when tracked back
REFINED_PX = 1.5  # and how near its end when that is refined
KEYPOINTS, RATIO = 1500, 0.8
MOST_MATCHES = 150
PANORAMA_BAND = 0.3, 0.6  # of its height: 36° up to 18° down, without the sky and the vehicle
NO_MATCHES = np.zeros((0, 4), np.float32)


@dataclass(frozen=True)
class Picture:
    """A grey frame. Its keypoints are found once, although it is in two pairs."""

    grey: np.ndarray
    panoramic: bool = False

    @cached_property
    def rows(self) -> slice:
        top, bottom = PANORAMA_BAND if self.panoramic else (0, 1)
        return slice(round(top * len(self.grey)), round(bottom * len(self.grey)))

    @cached_property
    def keypoints(self) -> tuple[np.ndarray, np.ndarray]:
        """Places and descriptors. They are upright, as street pictures are."""
        sift, band = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02), self.grey[self.rows]
        upright = {point.pt: point for point in sift.detect(band)}
        for point in upright.values():
            point.angle = 0
        points, descriptors = sift.compute(band, list(upright.values()))
        if not points:
            return np.zeros((0, 2), np.float32), np.zeros((0, 128), np.float32)
        # RootSIFT (Arandjelović and Zisserman 2012)
        descriptors = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
        return cv2.KeyPoint.convert(points) + np.array(
            [0, self.rows.start], np.float32
        ), descriptors


def match_keypoints(before: Picture, after: Picture) -> np.ndarray:
    """Rows of a point's x and y in the one picture and in the other."""
    (start, ours), (end, theirs) = before.keypoints, after.keypoints
    if min(len(start), len(end)) < 2:
        return NO_MATCHES
    squared = 2 - 2 * ours @ theirs.T
    rows, best = np.arange(len(start)), squared.argmin(axis=1)
    mutual, least = squared.argmin(axis=0)[best] == rows, squared[rows, best]
    squared[rows, best] = np.inf
    ratio = np.where(mutual, least / squared.min(axis=1).clip(1e-6), np.inf)
    kept = np.argsort(ratio, kind="stable")[: min(np.sum(ratio < RATIO**2), MOST_MATCHES)]
    return np.c_[start[kept], end[best[kept]]]


def track_corners(before: Picture, after: Picture, earlier: np.ndarray = NO_MATCHES) -> np.ndarray:
    """Rows as from `match_keypoints`. The points of the `earlier` pair's rows are carried on."""
    start = _topped_up(before, earlier[:, 2:].astype(np.float32))
    if not len(start):
        return NO_MATCHES
    options = {"winSize": WINDOW, "maxLevel": LEVELS}
    end, found, _ = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, start, np.empty(0), **options)
    back, _, _ = cv2.calcOpticalFlowPyrLK(after.grey, before.grey, end, np.empty(0), **options)
    kept = (found[:, 0] > 0) & (np.hypot(*(back - start).T) < RETURN_PX)
    exact = refined(before.grey, after.grey, start, end)
    inside = ((exact >= 0) & (exact < after.grey.shape[::-1])).all(axis=1)
    return np.c_[start, exact][kept & inside & (np.hypot(*(exact - end).T) < REFINED_PX)]


def _topped_up(picture: Picture, points: np.ndarray) -> np.ndarray:
    """The points, and new corners in the cells that have too few."""
    band, spacing = picture.grey[picture.rows], picture.grey.shape[1] // 80 + 1
    free = np.full(band.shape, 255, np.uint8)
    for x, y in points.astype(int).tolist():
        cv2.circle(free, (x, y - picture.rows.start), spacing, 0, -1)
    corners = cv2.goodFeaturesToTrack(band, 5 * CORNERS, 0.003, spacing, mask=free)
    if corners is not None:
        points = np.r_[points, corners[:, 0] + np.array([0, picture.rows.start], np.float32)]
    column, row = ((points - [0, picture.rows.start]) / band.shape[::-1] * GRID).astype(int).T
    cell = row * GRID[0] + column
    order = np.argsort(cell, kind="stable")
    rank = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    return points[order[np.argsort(rank, kind="stable")[:CORNERS]]]
