"""What the detector found in a stream."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True)
class Detections:
    """The trunk boxes in the frames that the detector saw, ordered by frame."""

    size: tuple[int, int]  # width and height of the upright picture, in the boxes' pixels
    time: np.ndarray  # of every frame seen, with boxes or not, on the trajectory's clock
    frame: np.ndarray  # of each box, as an index into `time`
    box: np.ndarray  # x0, y0, x1, y1
    confidence: np.ndarray
    threshold: float = 0.5  # the confidence from which the detector trusts a box on its own
    # Of every frame seen, in its source. Empty if there is no source.
    number: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    # Of every frame seen, its `clear_halves`. Empty if all are clear.
    clear: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    edges: np.ndarray | None = None  # of each box's trunk, by `diameters.edges.trace_edges`

    @classmethod
    def none(cls) -> Detections:
        return cls((0, 0), np.zeros(0), np.zeros(0, int), np.zeros((0, 4)), np.zeros(0))

    def of_frames(self, frames: np.ndarray) -> Detections:
        """Only these frames, which are increasing indices into `time`."""
        kept = np.isin(self.frame, frames)
        return replace(
            self,
            time=self.time[frames],
            frame=np.searchsorted(frames, self.frame[kept]),
            box=self.box[kept],
            confidence=self.confidence[kept],
            number=self.number[frames] if len(self.number) else self.number,
            clear=self.clear[frames] if len(self.clear) else self.clear,
            edges=None if self.edges is None else self.edges[kept],
        )
