"""Label assignment: what each cell of the grid should predict, and how much that counts."""

from __future__ import annotations

import numpy as np

from ..boxes import areas
from ..dense import COLUMNS, PATCH, cell_centres
from .examples import Example

# The planes of a target. The first five are those of the network's grid.
SCORE, STEP, LOG_WIDTH, LOG_UP, LOG_DOWN, SCORE_WEIGHT, BOX_WEIGHT = PLANES = range(7)
BOX = slice(STEP, LOG_DOWN + 1)


def targets(example: Example) -> np.ndarray:
    """The PLANES for a picture of whole patches."""
    width, height = example.picture.size
    x, y = cell_centres(height // PATCH, width // PATCH * COLUMNS)
    planes = np.zeros((len(PLANES), *x.shape), np.float32)
    planes[SCORE_WEIGHT] = 1
    for x0, y0, x1, y1 in example.ignore:
        planes[SCORE_WEIGHT, (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)] = 0
    for x0, y0, x1, y1 in example.trunks[np.argsort(-areas(example.trunks))]:
        step = (x0 + x1) / 2 - x
        across = np.abs(step) / max((x1 - x0) / 2, PATCH / COLUMNS)
        along = np.abs(y - (y0 + y1) / 2) - max(y1 - y0, PATCH) / 2
        near = (across <= 1.2) & (along <= PATCH / 2)
        core = (across <= 0.6) & (along <= 0)
        inside = near & (along <= 0)
        lengths = np.stack([np.full_like(x, x1 - x0), y - y0, y1 - y]).clip(PATCH / 4)
        planes[BOX, near] = np.stack([step / PATCH, *np.log(lengths / PATCH)])[:, near]
        # Loose edges count for nothing. A thin, far trunk counts nearly as much as a near one.
        planes[SCORE, near] = planes[SCORE_WEIGHT, near] = planes[BOX_WEIGHT, near] = 0
        planes[SCORE, core] = 1
        planes[SCORE_WEIGHT, core] = (20 / max(core.sum(), 4)) ** 0.7
        planes[BOX_WEIGHT, inside] = 1 / max(inside.sum(), 1)
    return planes
