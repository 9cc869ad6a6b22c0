"""Lines that lie on others, wholly or in part, as where two sources were merged."""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions, Lines, cosine
from ..progress import SILENT, Progress

REPEAT_M = 2.5  # no two roadways have their centre lines this close
ALIGNED = 0.97  # the cosine of 14 degrees
SEARCH_M, STEP_M = 100.0, 2.0  # every line is tried coarsely, and the suspects finely
MOSTLY = 0.8  # of a line; the rest of it goes too, if it is shorter than LEAST_M
LEAST_M = 50.0  # a shorter overlap is a fork


def overlaps(
    lines: Lines, eligible: np.ndarray, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The line, start and end of each stretch that repeats a longer line. Both are `eligible`."""
    precedence = np.argsort(np.lexsort([lines.rank, -lines.length.round(1)]))

    def covered(line: np.ndarray, along: np.ndarray) -> np.ndarray:
        def not_beneath(other: LinePositions) -> np.ndarray:
            own = line[other.point]
            beneath = (
                other.abeam & eligible[other.line] & (precedence[other.line] < precedence[own])
            )
            at = np.flatnonzero(beneath)
            heading = lines.heading(own[at], along[other.point[at]], STEP_M)
            beneath[at] = np.abs(cosine(other.heading[at], heading)) > ALIGNED
            return np.where(beneath, 0, np.inf)

        return lines.locate(lines.at(line, along), REPEAT_M, not_beneath, progress).point

    line, along = lines.stations(SEARCH_M, np.flatnonzero(eligible))
    suspects = np.unique(line[covered(line, along)])
    if not len(suspects):
        return suspects, np.empty(0), np.empty(0)
    line, along = lines.stations(STEP_M, suspects)
    steps = covered(line, along)
    return _stretches(lines, line[steps], along[steps])


def _stretches(
    lines: Lines, line: np.ndarray, along: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Steps in order, joined across the short gaps that bends and junctions leave."""
    begins = (np.diff(line, prepend=-1) != 0) | (np.diff(along, prepend=0) > 5 * STEP_M)
    line, start, end = line[begins], along[begins], along[np.roll(begins, -1)]
    length = lines.length[line]
    start = np.where(start < 5 * STEP_M, 0, start - STEP_M / 2)
    end = np.where(length - end < 5 * STEP_M, length, end + STEP_M / 2)
    whole = (end - start >= MOSTLY * length) & (length - (end - start) < LEAST_M)
    kept = whole | (end - start >= LEAST_M)
    return line[kept], np.where(whole, 0, start)[kept], np.where(whole, length, end)[kept]
