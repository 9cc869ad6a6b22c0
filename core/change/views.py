"""Where trees stand in the view of a drive."""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions
from ..progress import Progress
from ..streets import network
from ..streets.coverage import BOTH, Coverage, Surveyed, side_of

APART_M = 5000.0  # between stretches of route that do not meet: too far to share a GPS offset


def shared(
    xy: np.ndarray, own: Surveyed, other: Surveyed, reach: float, progress: Progress
) -> np.ndarray:
    """The trees of a drive, with NaN for those on a roadside that the `other` did not see."""
    lines, sides = own.driven()

    def unseen(feet: LinePositions) -> np.ndarray:
        return np.where(sides[feet.line] & side_of(feet.left) > 0, 0, reach)

    feet = lines.locate(xy, reach, unseen, progress)
    side = np.where(sides[feet.line] == BOTH, side_of(feet.left), sides[feet.line])
    seen = feet.point[Coverage(lines, other, progress).sides(feet.line, feet.along) & side > 0]
    kept = np.full(xy.shape, np.nan)
    kept[seen] = xy[seen]
    return kept


def on_route(
    xy: np.ndarray, route: Surveyed | None, reach: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """How far along the whole route each tree stands, and whether on its left."""
    along, left = np.full(len(xy), -APART_M), np.zeros(len(xy), bool)
    if route is not None:
        lines = route.driven()[0]
        start, backwards = network.chainage(lines, APART_M)
        feet = lines.locate(xy, reach, progress=progress)
        along[feet.point] = start[feet.line] + np.where(backwards[feet.line], -1, 1) * feet.along
        left[feet.point] = feet.left != backwards[feet.line]
    return along, left


def margin(xy: np.ndarray, route: Surveyed | None, reach: float, progress: Progress) -> np.ndarray:
    """How far inside the route's view each place lies; negative outside."""
    if route is None:
        return np.full(len(xy), np.inf)
    lines, sides = route.driven()

    def unseen(feet: LinePositions) -> np.ndarray:
        return np.where(sides[feet.line] & side_of(feet.left) > 0, 0, np.inf)

    feet = lines.locate(xy, reach, unseen, progress)
    to_ends = np.column_stack([feet.along, lines.length[feet.line] - feet.along])
    continued = np.isin(2 * feet.line[:, None] + [0, 1], network.joints(lines)[0])
    to_end = np.where(continued, np.inf, to_ends).min(axis=1) - np.where(feet.abeam, 0, 1)
    inside = np.full(len(xy), -1.0)
    inside[feet.point] = np.minimum(reach - feet.distance, to_end)
    return inside
