"""Dense predictions: each cell of the network's grid scores itself and regresses its trunk's box.

The scheme is anchor-free, as in FCOS (Tian et al. 2019).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .boxes import hull

PATCH = 14  # pixels on a side of the backbone's patches
STRETCH = 1.6  # pictures are widened so much: telling thin trunks apart takes columns, not rows
COLUMNS = 4  # cells across one patch: trunks are thin, so cells are tall and narrow
MIN_SCORE = 0.05  # cells that score less predict nothing
BROAD_CELLS = (3, 12)  # rows and columns that only a very near trunk fills
BROAD_SCORE = 0.35  # from which a cell may be part of such an area


@dataclass(frozen=True)
class DensePredictions:
    """What the cells that may lie on a trunk say, in a picture's pixels."""

    box: np.ndarray
    score: np.ndarray
    cell: np.ndarray  # the x and y of its centre

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: np.ndarray) -> DensePredictions:
        return DensePredictions(self.box[rows], self.score[rows], self.cell[rows])


def cell_centres(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and the y of every cell of the grid, in pixels."""
    y, x = np.indices((rows, columns), np.float32) + 0.5
    return x * PATCH / COLUMNS, y * PATCH


def decode(grid: np.ndarray, size: tuple[int, int], mirrored: bool = False) -> DensePredictions:
    """The predictions in a picture of `size`, of which the network may have seen the mirror image.

    The five planes of `grid` are a logit, then in patches: the step to the trunk's middle, and
    the logarithms of its width and of the distances to its top and its foot.
    """
    logit, step, *log_lengths = grid[..., ::-1] if mirrored else grid
    if mirrored:
        step = -step
    scores = (1 + np.tanh(logit / 2)) / 2  # the sigmoid, which never overflows so
    kept = scores > MIN_SCORE
    x, y = (centres[kept] for centres in cell_centres(*scores.shape))
    middle = x + PATCH * step[kept]
    width, up, down = (PATCH * np.exp(plane[kept]) for plane in log_lengths)
    boxes = np.column_stack([middle - width / 2, y - up, middle + width / 2, y + down])
    boxes = hull(boxes, _broad_boxes(scores)[kept])
    rows, columns = scores.shape
    seen = np.array([columns * PATCH / COLUMNS, rows * PATCH])
    return DensePredictions(
        box=(boxes / np.tile(seen, 2)).clip(0, 1) * np.tile(size, 2),
        score=scores[kept].astype(float),
        cell=np.column_stack([x, y]) / seen * size,
    )


def _broad_boxes(scores: np.ndarray) -> np.ndarray:
    """For each cell, the box of the broad area of trunk that it lies in, or NaN.

    A cell cannot see the edges of a trunk that fills the picture, so it predicts only a part.
    """
    area, _ = ndimage.label(ndimage.binary_opening(scores > BROAD_SCORE, np.ones(BROAD_CELLS)))
    cells = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(area)]
    centres = np.add([[np.nan] * 4, *cells], (0.5, 0.5, -0.5, -0.5))
    return (centres * np.tile([PATCH / COLUMNS, PATCH], 2))[area]
