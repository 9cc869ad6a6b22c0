"""The camera's height above the road, from the points that it goes on to drive over."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from .bundle import MOUNT_YAW, POSITION, UP, Bundle

SUBSTEPS = 10  # places on the path from each frame to the next
LANE = 2.0  # the camera's heights to either side of its path, within which lies mostly road
ALONG = 0.5  # the cosine of the yaw, below which a camera sees none of its path
FLAT_RATIO, FEWEST_POINTS = 0.1, 6  # so many, and half of all, must lie so near one level


def height_above_road(bundle: Bundle) -> float | None:
    """None if no road shows, as to a side camera."""
    if abs(np.cos(bundle.shared[MOUNT_YAW])) < ALONG:
        return None
    cameras = bundle.poses[:, POSITION]
    path = np.linspace(cameras[:-1], cameras[1:], SUBSTEPS, endpoint=False).reshape(-1, 3)
    aside, nearest = KDTree(path[:, :UP]).query(bundle.points[:, :UP])
    below = path[nearest, UP] - bundle.points[:, UP]
    below = below[aside < LANE * below]
    if len(below) < FEWEST_POINTS:
        return None
    height = float(np.median(below))
    level = np.count_nonzero(np.abs(below - height) < FLAT_RATIO * height)
    return height if level >= max(FEWEST_POINTS, len(below) / 2) else None
