"""Where streets leave the area that an inventory covers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..geometry.linear_referencing import Lines
from .coverage import stretches

Beyond = Callable[[np.ndarray], np.ndarray]  # which places of a whole network lie outside

SEARCH_M, STEP_M = 100.0, 10.0  # every line is tried coarsely, and those at the edge finely
LEAST_M = 30.0  # a line is not cut for less


def stretches_beyond(
    lines: Lines, asked: np.ndarray, beyond: Beyond | None
) -> tuple[np.ndarray, bool]:
    """What lies outside of the `asked` lines: its starts and ends in turn, as chainage.

    Also whether any line does wholly. If none does, the streets may be the inventory's own.
    """
    if beyond is None or not len(asked):
        return np.empty(0), False
    line, along = lines.stations(SEARCH_M, asked)
    line = np.concatenate([line, asked, asked])
    places = lines.at(line, np.concatenate([along, np.zeros(len(asked)), lines.length[asked]]))
    outside = beyond(places)
    some, rest = (np.bincount(line[at], minlength=len(lines)) > 0 for at in (outside, ~outside))
    limits = [lines.start[some & ~rest], (lines.start + lines.length)[some & ~rest]]
    if (some & rest).any():
        line, along = lines.stations(STEP_M, np.flatnonzero(some & rest))
        steps = beyond(np.vstack([lines.at(line, along), places[outside]]))[: len(line)]
        limits.append(stretches(lines, line[steps], along[steps], STEP_M, LEAST_M))
    return np.sort(np.concatenate(limits)), bool((some & ~rest).any())
