"""Which roadsides of which streets a drive has seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..geometry.linear_referencing import HAIR_M, LinePositions, Lines, cosine
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress

# Sets of roadsides are bit masks, and index their own names.
LEFT, RIGHT, BOTH = 1, 2, 3
SIDE_NAMES = (None, "left", "right", "both")

STEP_M = 2.0
ASTRAY_M = 20.0  # how far the lane and the GPS's error can put a route from the centre line
PARALLEL = 0.85  # the cosine of about 32 degrees
GAP_M = 20.0  # a vehicle cuts corners and swerves: gaps up to this were seen all the same


@dataclass(frozen=True)
class Surveyed:
    """Surveyed lines, and for each feature the roadsides `seen`: one of `SIDE_NAMES`."""

    lines: Shapes
    seen: np.ndarray

    def driven(self) -> tuple[Lines, np.ndarray]:
        """The lines from which something was seen, and their roadsides as bit masks."""
        names = [str(name or "").strip().lower() or None for name in self.seen]
        if unknown := set(names) - set(SIDE_NAMES):
            raise UserError(
                f"The surveyed lines have “{unknown.pop()}” in their field “seen”. "
                "Use left, right or both, or leave it empty where nothing was seen."
            )
        sides = np.array([SIDE_NAMES.index(name) for name in names], int)[self.lines.owner]
        return Lines(self.lines).take(np.flatnonzero(sides)), sides[sides > 0]


def side_of(left: np.ndarray) -> np.ndarray:
    """`LEFT` where true, and `RIGHT` elsewhere."""
    return np.where(left, LEFT, RIGHT)


class Coverage:
    """The stretches of some streets that a route has seen, for each roadside."""

    def __init__(
        self,
        streets: Lines,
        route: Surveyed,
        progress: Progress = SILENT,
        eligible: np.ndarray | None = None,
    ) -> None:
        self._streets = streets
        matched, sides = _map_match(streets, route, eligible, progress)
        self._limits = {
            side: stretches(
                streets, matched.line[sides & side > 0], matched.along[sides & side > 0]
            )
            for side in (LEFT, RIGHT)
        }

    def limits(self) -> np.ndarray:
        """Where the view of a roadside begins or ends, as the streets' chainage."""
        return np.concatenate(list(self._limits.values()))

    def sides(self, line: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The roadsides seen at these places, as a bit mask."""
        place = self._streets.start[line] + np.maximum(along, HAIR_M) - HAIR_M / 2  # ends included
        left, right = (np.searchsorted(ends, place) % 2 == 1 for ends in self._limits.values())
        return np.where(left, LEFT, 0) | np.where(right, RIGHT, 0)


def _map_match(
    streets: Lines, route: Surveyed, eligible: np.ndarray | None, progress: Progress
) -> tuple[LinePositions, np.ndarray]:
    """Each step of the route on the nearest street that runs its way, and the sides seen there."""
    driven, sides = route.driven()
    leg, along = driven.stations(STEP_M)
    heading = driven.heading(leg, along, STEP_M)

    def agreement(matched: LinePositions) -> np.ndarray:
        return cosine(matched.heading, heading[matched.point])

    def crossing(matched: LinePositions) -> np.ndarray:
        parallel = np.abs(agreement(matched)) > PARALLEL
        return np.where(
            parallel if eligible is None else parallel & eligible[matched.line], 0, np.inf
        )

    matched = streets.locate(driven.at(leg, along), ASTRAY_M, crossing, progress)
    sides = sides[leg[matched.point]]
    return matched, np.where(agreement(matched) > 0, sides, np.array([0, RIGHT, LEFT, BOTH])[sides])


def stretches(
    streets: Lines,
    line: np.ndarray,
    along: np.ndarray,
    step: float = STEP_M,
    least: float = GAP_M / 2,
) -> np.ndarray:
    """Steps joined into stretches: their starts and ends in turn, as chainage."""
    order = np.lexsort([along, line])
    line, along = line[order], along[order]
    begins = (np.diff(line, prepend=-1) != 0) | (np.diff(along, prepend=0) > GAP_M)
    line, start, end = line[begins], along[begins], along[np.roll(begins, -1)]
    length = streets.length[line]
    start, end = start - step / 2, end + step / 2
    # Crossing a junction brushes the streets that leave it, which is not surveying them.
    driven = end - start >= np.minimum(least, length / 2)
    start, end = (
        np.where(start < GAP_M / 2, 0, start),
        np.where(length - end < GAP_M / 2, length, end),
    )
    return (streets.start[line] + [start, end]).T[driven].ravel()
