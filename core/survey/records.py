"""What the steps of a count hand to each other. Needs numpy only."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..cameras.camera import FACINGS, Camera
from ..telemetry.trajectory import Trajectory
from .detections import Detections

__all__ = ["FACINGS", "Camera", "Detections", "Drive", "Trees"]


@dataclass(frozen=True)
class Drive:
    """One recording, with its chapters end to end."""

    route: Trajectory
    detections: Detections
    camera: Camera


@dataclass(frozen=True)
class Trees:
    """Counted trees, in the order in which they were first passed."""

    xy: np.ndarray
    side: np.ndarray  # "left" or "right" of the direction of travel when first passed
    offset_m: np.ndarray  # distance from the route
    error_m: np.ndarray  # standard error of the position, the GPS's included
    confidence: np.ndarray  # 0 to 1
    tree_of_box: list[np.ndarray]  # for each drive, the tree that each box shows, or -1

    def __len__(self) -> int:
        return len(self.xy)
