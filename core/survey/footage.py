"""A counted drive with the frames behind it: what pictures of its trees are made from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .recordings import Recording
from .records import Detections


@dataclass(frozen=True)
class Footage:
    recording: Recording
    detections: Detections
    frame: np.ndarray  # of each box, in the recording's numbers
    tree: np.ndarray  # that each box shows, or -1
