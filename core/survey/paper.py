"""The paper's Algorithm 1: count a trunk as it crosses a band in the middle of the picture."""

from __future__ import annotations

import numpy as np

from .capture import Capture, each_stream
from .detections import Detections
from .mapping.results import Trees

BAND = 0.04  # of the picture's width
MEMORY = 7  # frames
SAME_SIZE = 0.5  # IoU


def count_in_band(captures: list[Capture]) -> Trees:
    """Trees at the vehicle's position. The detections must hold every frame of the video."""
    sides: list[str] = []
    places, confidences, tree_of_box = [], [], []
    for capture, stream in each_stream(captures):
        seen, facing = stream.detections, stream.camera.facing
        vehicle = capture.trajectory.xy_at(seen.time[seen.frame])
        tree, counted = _crossings(seen, np.isfinite(vehicle[:, 0]))
        tree_of_box.append(np.where(tree < 0, -1, tree + len(sides)))
        places.append(vehicle[counted])
        confidences.append(seen.confidence[counted])
        for x0, _, x1, _ in seen.box[counted]:
            half = "left" if x0 + x1 < seen.size[0] else "right"
            sides.append(_side(facing, half))
    unknown = np.full(len(sides), np.nan)
    xy, confidence = np.concatenate(places), np.concatenate(confidences)
    return Trees(xy, np.array(sides, object), unknown, unknown, confidence, tree_of_box)


def _side(facing: str, half: str) -> str:
    if facing == "rear":
        return "right" if half == "left" else "left"
    return facing if facing in ("left", "right") else half


def _crossings(seen: Detections, located: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """The tree of each box, and the box at which each tree was counted."""
    off_centre = np.abs((seen.box[:, 0] + seen.box[:, 2]) / 2 / seen.size[0] - 0.5)
    sizes = seen.box[:, 2:] - seen.box[:, :2]
    tree = np.full(len(sizes), -1)
    counted: list[int] = []
    remembered: list[int] = []
    in_band = (off_centre <= BAND / 2) & (seen.confidence >= seen.threshold) & located
    for box in np.flatnonzero(in_band).tolist():
        remembered = [old for old in remembered if seen.frame[box] - seen.frame[old] < MEMORY]
        alike = [old for old in remembered if _size_iou(sizes[box], sizes[old]) >= SAME_SIZE]
        if alike:
            tree[box] = tree[alike[0]]
        else:
            tree[box] = len(counted)
            counted.append(box)
            remembered.append(box)
    return tree, counted


def _size_iou(a: np.ndarray, b: np.ndarray) -> float:
    """The IoU of two boxes moved to one centre."""
    shared = np.minimum(a, b).prod()
    return shared / (a.prod() + b.prod() - shared)
