"""Move a drive's route onto the streets that it followed, and its trees with it.

Newson and Krumm (2009) keep a route from hopping between streets by the distance through the
network, which needs noded lines. Here the hidden state is the GPS's offset instead: a hop would be
a leap in it, and each turn shows it along both axes. So it matters not how the lines are split.
"""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions, Lines, cosine, divide
from ..geometry.offsets import OffsetModel, gaussian
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from . import network
from .coverage import PARALLEL, SIDE_NAMES, Surveyed, side_of

# Set on simulated drives through Cambridge.
STATION_M = 20.0
GPS = OffsetModel(reach_m=30, cell_m=2, sigma_m=8, step_m=2.0, reset=1e-5, unrelated=0.1)
LANE_M = 2.0  # the usual distance of a route from the centre line, with the offset removed
ON_A_STREET = 4.0  # the likelihood there, against 1 for a way that the streets lack,
ASTRAY = 0.2  # and that of a station away from them all, as on a corner
LASTING_M = 21.0, 25.0  # a route that keeps further than this from a street is on another way
DRAWN_M = 0.1  # a line this close to the streets is a copy of them, and no GPS track
WINDOW, MARGIN = 1000, 100  # stations that are solved at a time, and more on either side
APART_M = 20_000.0  # between lines that do not meet: too far to share an offset
DETAIL_M = 4.0  # between the vertices of the moved route


class MatchedRoute:
    """A route, and the offset that leads from each place on it to its street."""

    def __init__(self, streets: Lines, route: Surveyed, progress: Progress = SILENT) -> None:
        self._given, (lines, self._sides) = route, route.driven()
        line, along = lines.stations(STATION_M)
        on_streets = streets.locate(lines.at(line, along), DRAWN_M).point
        self._lines, self._tracked = lines, np.isin(range(len(lines)), np.delete(line, on_streets))
        if self._tracked.any():
            self._start, self._backwards = network.chainage(lines, APART_M)
            order = np.argsort(self._walked(line, along))
            line, along = (values[order][self._tracked[line[order]]] for values in (line, along))
            places, walked = lines.at(line, along), self._walked(line, along)
            offset = _offsets(streets, places, lines.heading(line, along), walked, progress)
            self._known = walked, offset

    def route(self) -> Surveyed:
        """The route on its streets."""
        if not self._tracked.any():
            return self._given
        lines = self._lines
        edges = np.ceil(lines.length / DETAIL_M).clip(1).astype(int)
        line, along, _ = divide(lines.length * (1 + 1 / edges), edges + 1)
        xy = lines.at(line, along) + self._offset(line, along)
        moved = Shapes(1, xy, np.append(0, np.cumsum(edges + 1)), np.arange(len(lines)), len(lines))
        return Surveyed(moved, np.array(SIDE_NAMES, object)[self._sides])

    def carried(self, trees: np.ndarray, reach: float) -> np.ndarray:
        """The drive's trees, each moved with the part of the route that saw it."""

        def unseen(feet: LinePositions) -> np.ndarray:
            return np.where(self._sides[feet.line] & side_of(feet.left) > 0, 0, reach / 2)

        if not self._tracked.any():
            return trees
        feet, moved = self._lines.locate(trees, reach, unseen), trees.astype(float)
        moved[feet.point] += self._offset(feet.line, feet.along)
        return moved

    def _walked(self, line: np.ndarray, along: np.ndarray) -> np.ndarray:
        return self._start[line] + np.where(self._backwards[line], -along, along)

    def _offset(self, line: np.ndarray, along: np.ndarray) -> np.ndarray:
        walked, offset = self._known
        # Beyond a walk's last station, the next walk is too far off to count.
        offset = np.interp(self._walked(line, along), walked, offset).round(1) * self._tracked[line]
        return np.column_stack([offset.real, offset.imag])


def _offsets(
    streets: Lines, places: np.ndarray, heading: np.ndarray, walked: np.ndarray, progress: Progress
) -> np.ndarray:
    """What to add to the stations of a route, which are in the order `walked`."""
    station, start, end = streets.edges_near(places, GPS.reach_m)
    parallel = np.abs(cosine(end - start, heading[station])) > PARALLEL * np.abs(end - start)
    station, start, end = station[parallel], start[parallel], end[parallel]
    number = np.cumsum(np.round(np.diff(walked, prepend=0) / STATION_M).clip(1))
    offset = np.zeros(len(places), complex)
    for first in progress.each(range(0, len(places), WINDOW)):
        low, high = max(first - MARGIN, 0), min(first + WINDOW + MARGIN, len(places))
        near = slice(*np.searchsorted(station, [low, high]))
        likelihood = _likelihood(high - low, station[near] - low, start[near], end[near])
        posterior = GPS.posterior(likelihood, number[low:high])[first - low :][:WINDOW]
        related = posterior.sum(axis=(1, 2)) > 0.5
        offset[first : first + WINDOW] = np.where(related, GPS.likeliest(posterior), 0)
    return offset


def _likelihood(count: int, station: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How near each offset brings each station to one of its edges, whose ends are from it."""
    length = np.abs(end - start)
    back = ((end - start) / length).conj().astype(np.complex64)
    local = (GPS.grid.ravel() - start.astype(np.complex64)[:, None]) * back[:, None]
    past = local.real - np.clip(local.real, 0, length.astype(np.float32)[:, None])
    squared = np.full((count, GPS.grid.size), np.inf, np.float32)
    stations, firsts = np.unique(station, return_index=True)
    squared[stations] = np.minimum.reduceat(past**2 + local.imag**2, firsts)
    plausible = np.interp(np.abs(GPS.grid), LASTING_M, [ON_A_STREET, 0.5]).astype(np.float32)
    fit = gaussian(np.sqrt(squared), LANE_M).reshape(count, *GPS.grid.shape)
    return ASTRAY + fit * plausible
