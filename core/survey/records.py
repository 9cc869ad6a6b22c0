"""What the steps of a count hand to each other. Needs numpy only."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..cameras.lenses import Lens
from ..telemetry.trajectory import Trajectory

FACINGS = {"forward": 0.0, "left": 90.0, "right": -90.0}  # degrees anticlockwise from ahead


@dataclass(frozen=True)
class Detections:
    """The trunk boxes in the frames that the detector saw, ordered by frame."""

    size: tuple[int, int]  # width and height of the upright picture, in the boxes' pixels
    time: np.ndarray  # of every frame seen, with boxes or not, on the route's clock; increasing
    frame: np.ndarray  # of each box, as an index into `time`
    box: np.ndarray  # x0, y0, x1, y1
    score: np.ndarray
    threshold: float = 0.5  # the score from which the detector trusts a box on its own

    def of_frames(self, frames: np.ndarray) -> Detections:
        """Only these frames, which are in order."""
        kept = np.isin(self.frame, frames)
        frame = np.searchsorted(frames, self.frame[kept])
        box, score = self.box[kept], self.score[kept]
        return replace(self, time=self.time[frames], frame=frame, box=box, score=score)


@dataclass(frozen=True)
class Camera:
    facing: str  # a key of FACINGS
    lens: Lens | None = None  # None if unknown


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
