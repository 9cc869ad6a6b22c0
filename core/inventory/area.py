"""The area that an inventory covers, judged from where its rows lie.

A place is inside if a row is close by, or if rows surround it: a local convex hull, as ecologists
draw home ranges. So the area follows a town's edge, and has no holes where trees are lacking.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.spatial_index import pairs_within

MARGIN_M = 50.0  # the area reaches this far beyond its outermost rows
# Rows surround a place if those within a radius (m) leave no wider angle (degrees) empty.
HULL = (500.0, 185.0)  # a little over 180, so that a gap in a single row of trees is inside
ENCLOSURE = (2500.0, 75.0)  # under 90, so that the corner of a neighbouring town is not
FRINGE_M = 300.0  # streets that end this near the area are the town's own outskirts
# Where they carry on into a neighbour's area, it ends at the last rows, short gaps in them apart.
EDGE_M = 15.0
EDGE_HULLS = ((150.0, 190.0), (500.0, 178.0))


@dataclass(frozen=True)
class Area:
    rows: np.ndarray  # positions in ground metres, thinned

    @classmethod
    def of(cls, xy: np.ndarray) -> Area:
        """The area of these rows, vacant sites included. Rows with NaN are ignored."""
        return cls(_thinned(xy.compress(np.isfinite(xy[:, 0] + xy[:, 1]), axis=0), MARGIN_M / 5))

    def contains(self, xy: np.ndarray) -> np.ndarray:
        """Which places are inside. Those with NaN are not.

        >>> block = Area.of(np.array([[0.0, 0], [400, 0], [0, 400], [400, 400]]))
        >>> block.contains(np.array([[200.0, 200], [430, 0], [600, 200]])).tolist()
        [True, True, False]
        """
        return self._reaches(xy, MARGIN_M, HULL)

    def beyond(self, xy: np.ndarray) -> np.ndarray:
        """Which places on a street network lie beyond the area.

        By hysteresis: a place outside counts only where the network carries on well past the area.
        """
        far = xy[~_near(xy, _thinned(self.rows, FRINGE_M / 3), FRINGE_M / 2)]  # a quick sieve
        far = far[~_near(far, _thinned(self.rows, MARGIN_M / 2), FRINGE_M)]
        far = far[~self.contains(far)]
        beyond = _near(xy, _thinned(far, MARGIN_M), 1.5 * FRINGE_M)
        beyond[beyond] = ~self._reaches(xy[beyond], EDGE_M, *EDGE_HULLS)
        return beyond

    def _reaches(self, xy: np.ndarray, margin: float, *hulls: tuple[float, float]) -> np.ndarray:
        inside = _near(xy, self.rows, margin)
        for radius, angle in *hulls, ENCLOSURE:
            asked = np.flatnonzero(~inside)
            if len(asked):
                gaps = _widest_gap(xy[asked], _thinned(self.rows, radius / 20), radius)
                inside[asked] = gaps <= np.radians(angle)
        return inside


def _thinned(xy: np.ndarray, cell: float) -> np.ndarray:
    """The middle of each square of a grid that holds a position."""
    if not len(xy):
        return xy
    column, row = (np.floor(axis / cell).astype(np.int64) for axis in xy.T)
    west, south, rows = column.min(), row.min(), np.ptp(row) + 1
    squares = np.sort((column - west) * rows + row - south)
    squares = squares[np.append(True, squares[1:] != squares[:-1])]
    return (np.column_stack([squares // rows + west, squares % rows + south]) + 0.5) * cell


def _near(xy: np.ndarray, rows: np.ndarray, reach: float) -> np.ndarray:
    near = np.zeros(len(xy), bool)
    for place, _, _ in pairs_within(xy, rows, reach):
        near[place] = True
    return near


def _widest_gap(xy: np.ndarray, rows: np.ndarray, radius: float) -> np.ndarray:
    """The widest angle around each place in which no row lies within the radius."""
    widest = np.full(len(xy), 2 * np.pi)
    for place, row, _ in pairs_within(xy, rows, radius):
        if not len(place):
            continue
        bearing = np.arctan2(*(rows[row] - xy[place]).T)
        order = np.lexsort([bearing, place])
        place, bearing = place[order], bearing[order]
        first = np.flatnonzero(np.diff(place, prepend=-1))
        last = np.append(first[1:], len(place)) - 1
        gaps = np.diff(bearing, prepend=0)
        gaps[first] = bearing[first] + 2 * np.pi - bearing[last]
        widest[place[first]] = np.maximum.reduceat(gaps, first)
    return widest
