"""The trees kept, lost and new, summed on streets."""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions, Lines
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from ..streets.coverage import BOTH, STEP_M, Coverage, Surveyed
from ..streets.map_matching import MatchedRoute
from .statuses import LOST, NEW, STATUSES


def compared_length(
    streets: Shapes, routes: list[Surveyed], progress: Progress = SILENT
) -> np.ndarray:
    """The metres of each street along which all the routes saw a roadside in common."""
    lines = Lines(streets)
    line, along = lines.stations(STEP_M) if routes else (np.arange(len(lines)), lines.length / 2)
    shared = np.full(len(line), BOTH)
    for route in routes:
        shared &= Coverage(lines, MatchedRoute(lines, route).route(), progress).sides(line, along)
    step = (lines.length / np.bincount(line, minlength=len(lines)).clip(1))[line]
    return np.bincount(streets.owner[line], np.where(shared > 0, step, 0), streets.count)


def change_by_street(
    xy: np.ndarray,
    status: np.ndarray,
    streets: Shapes,
    compared: np.ndarray,
    reach: float,
    progress: Progress = SILENT,
) -> dict[str, np.ndarray]:
    """Each street's trees by status, and `change`. They are NaN where it was not `compared`."""

    def not_compared(feet: LinePositions) -> np.ndarray:
        return np.where(compared[streets.owner[feet.line]], 0, np.inf)

    feet = Lines(streets).locate(xy, reach, not_compared, progress)
    street, status = streets.owner[feet.line], status[feet.point]
    counts = {
        name: np.where(compared, np.bincount(street[status == name], None, streets.count), np.nan)
        for name in STATUSES
    }
    return {**counts, "change": counts[NEW] - counts[LOST]}
