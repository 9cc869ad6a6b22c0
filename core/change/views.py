"""Where trees stand in the view of a drive, or the area of an inventory."""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions
from ..geometry.spatial_index import nearest
from ..inventory.area import MARGIN_M, Area
from ..progress import Progress
from ..streets import network
from ..streets.coverage import BOTH, Coverage, Surveyed, side_of

APART_M = 5000.0  # between stretches of route that do not meet: too far to share a GPS offset
SAME_SITE_M = 3.0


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


def beyond(xy: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Which trees stand outside the area of an inventory with these sites.

    The area has a margin, so that trees felled at the end of a row are within it. Where the trees
    carry on past that margin, it is another district's, and the area ends at the last site.

    >>> row = np.column_stack([np.arange(0, 200, 20.0), np.zeros(10)])
    >>> beyond(row[4:7], row[:5]).tolist(), beyond(row[4:], row[:5]).tolist()
    ([False, False, False], [False, True, True, True, True, True])
    """
    if not len(xy) or not np.isfinite(sites).any():
        return np.zeros(len(xy), bool)
    outside = ~Area.of(sites).contains(xy)
    if not outside.any():
        return outside
    outsider, apart = (column[:, 0] for column in nearest(xy, xy[outside], 1))
    clear_m = nearest(xy[outside], sites, 1)[1][:, 0].clip(max=2 * MARGIN_M)
    return outside | (apart < clear_m[outsider] - SAME_SITE_M)
