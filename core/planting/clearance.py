"""Where a new tree may not stand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..geometry.linear_referencing import LinePositions, Lines, cosine
from ..geometry.polygons import containing
from ..geometry.shapes import Shapes
from ..geometry.spatial_index import pairs_within
from ..streets.coverage import PARALLEL

NEAR_TREE, NEAR_JUNCTION, NEAR_OBSTACLE = "near a tree", "near a junction", "near an obstacle"
EXCLUDED, ON_BRIDGE, ON_A_WAY = "in an excluded area", "on a bridge", "on a road or path"
KERB_M = 1.0  # a row stands about this far behind its kerb
BORDER_M = 0.5  # half a tree pit


@dataclass(frozen=True)
class Distances:
    """Least distances in metres, rounded up from the rules of Los Angeles and Syracuse."""

    spacing: float = 8.0  # to another tree: 25 ft
    junction: float = 10.0  # to the kerb of a crossing street: 30 ft
    point: float = 6.1  # to a point obstacle: 20 ft, as for a street light
    edge: float = 3.1  # to a line or an area: 10 ft, as for a driveway


@dataclass(frozen=True)
class Obstacle:
    """A layer to keep away from, by each feature's own distance, or where it is NaN the usual."""

    shapes: Shapes
    clearance: np.ndarray | None = None


@dataclass(frozen=True)
class Ground:
    """What stands beside the streets. Only the first two are required."""

    trees: np.ndarray  # with the stumps and the sites that are recorded as unsuitable
    pits: np.ndarray  # the trees and sites that show where the rows are: none in parks
    counted: np.ndarray | None = None  # the trees that the index counts
    vacant: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    obstacles: Sequence[Obstacle] = ()
    excluded: Sequence[Shapes] = ()
    distances: Distances = field(default_factory=Distances)


@dataclass(frozen=True)
class Places:
    """Would-be sites, each beside a stroke."""

    xy: np.ndarray
    stroke: np.ndarray
    heading: np.ndarray  # of the stroke there
    offset: np.ndarray  # from its centre line

    def take(self, rows: np.ndarray) -> Places:
        return Places(self.xy[rows], self.stroke[rows], self.heading[rows], self.offset[rows])


@dataclass(frozen=True)
class Ways:
    """The lines that a site must keep off."""

    roads: Lines  # the strokes
    street: np.ndarray  # of each of them
    half_width: np.ndarray  # of each, to the kerb
    forks: np.ndarray  # where three roads or more meet
    paths: Lines  # footways and driveways
    bridges: Lines


Rule = Callable[[Places], np.ndarray]  # which places break it


def rules(ground: Ground, ways: Ways, surveyed: bool = False) -> list[tuple[str, Rule]]:
    """Each rule with the reason that it gives, those that are quick and catch most first.

    Sites that were `surveyed` on the ground are known to be off the roads and paths.
    """
    metres = ground.distances
    usual_width = float(np.median(ways.half_width)) if len(ways.half_width) else 0.0
    bridge_m = max(metres.junction, 2 * usual_width)
    found: list[tuple[str, Rule]] = [
        (NEAR_TREE, lambda at: near_points(at.xy, ground.trees, metres.spacing)),
        (ON_BRIDGE, lambda at: _near_lines(at.xy, ways.bridges, at.offset + bridge_m / 2)),
        (NEAR_JUNCTION, lambda at: near_points(at.xy, ways.forks, metres.junction + usual_width)),
        (NEAR_JUNCTION, partial(_near_roads, ways, metres.junction, surveyed)),
    ]
    found += [(EXCLUDED, partial(_near, Obstacle(area), BORDER_M)) for area in ground.excluded]
    for obstacle in ground.obstacles:
        usual = metres.edge if obstacle.shapes.dimension else metres.point
        found.append((NEAR_OBSTACLE, partial(_near, obstacle, usual)))
    if not surveyed:
        found.append((ON_A_WAY, partial(_on_paths, ways.paths, metres.edge)))
    return found


def first_broken(places: Places, checks: Sequence[tuple[str, Rule]]) -> np.ndarray:
    """The number of the first rule that each place breaks, or -1 for a free place."""
    broken, free = np.full(len(places.xy), -1), np.arange(len(places.xy))
    for number, (_, breaks) in enumerate(checks):
        caught = breaks(places)
        if caught.any():
            broken[free[caught]] = number
            free, places = free[~caught], places.take(np.flatnonzero(~caught))
    return broken


def near_points(xy: np.ndarray, points: np.ndarray, metres: float | np.ndarray) -> np.ndarray:
    """Which of `xy` lie within one distance of any of the points, or within that point's own."""
    near = np.zeros(len(xy), bool)
    if len(points) and len(xy):
        reach = np.broadcast_to(metres, len(points))
        low, high = xy.min(axis=0) - reach.max(), xy.max(axis=0) + reach.max()
        around = ((points >= low) & (points <= high)).all(axis=1)
        for _, place, _ in pairs_within(points[around], xy, reach[around]):
            near[place] = True
    return near


def spaced(xy: np.ndarray, metres: float) -> np.ndarray:
    """Which points to keep so that none is near another. Earlier ones win."""
    keep = np.zeros(len(xy), bool)
    distinct = np.sort(np.unique(xy.round(1), axis=0, return_index=True)[1])  # stacks are many
    keep[distinct] = True
    pairs = [np.empty((2, 0), int)]
    for one, other, _ in pairs_within(xy[distinct], xy[distinct], metres):
        pairs.append(distinct[np.stack([one, other])[:, one < other]])
    earlier, later = np.concatenate(pairs, axis=1)
    order = np.argsort(earlier)
    for winner, loser in zip(earlier[order].tolist(), later[order].tolist()):
        if keep[winner]:
            keep[loser] = False
    return keep


def _near(obstacle: Obstacle, usual: float, places: Places) -> np.ndarray:
    shapes, own = obstacle.shapes, obstacle.clearance
    metres = np.full(shapes.count, usual) if own is None else np.where(np.isnan(own), usual, own)
    metres = metres[shapes.owner]
    if shapes.dimension == 0:
        return near_points(places.xy, shapes.xy, metres)
    near = _caught(places.xy, Lines(shapes), metres, lambda at: at.distance <= metres[at.line])
    return near | (containing(shapes, places.xy) >= 0) if shapes.dimension == 2 else near


def _near_lines(xy: np.ndarray, lines: Lines, metres: np.ndarray) -> np.ndarray:
    """Which places are within their own distance of a line."""
    return _caught(xy, lines, metres, lambda at: at.distance <= metres[at.point])


def _near_roads(ways: Ways, junction_m: float, surveyed: bool, places: Places) -> np.ndarray:
    """Near a street that crosses, whether or not the lines share a node, or in a carriageway."""

    def too_near(at: LinePositions) -> np.ndarray:
        own, half_width = places.stroke[at.point], ways.half_width[at.line]
        crosses = ways.street[at.line] != ways.street[own]
        crosses &= np.abs(cosine(at.heading, places.heading[at.point])) < PARALLEL
        at_junction = crosses & (at.distance < half_width + junction_m)
        if surveyed:
            return at_junction
        kerb = np.where(at.line == own, places.offset[at.point] - KERB_M, half_width + BORDER_M)
        return at_junction | (at.distance < kerb)

    return _caught(places.xy, ways.roads, ways.half_width + junction_m + BORDER_M, too_near)


def _on_paths(paths: Lines, edge_m: float, places: Places) -> np.ndarray:
    """Beside a driveway or a crossing. A pavement alongside needs only room for the pit."""

    def too_near(at: LinePositions) -> np.ndarray:
        alongside = np.abs(cosine(at.heading, places.heading[at.point])) > PARALLEL
        return at.distance < np.where(alongside, BORDER_M, edge_m)

    return _caught(places.xy, paths, np.array([edge_m, BORDER_M]), too_near)


def _caught(
    xy: np.ndarray, lines: Lines, reach: np.ndarray, test: Callable[[LinePositions], np.ndarray]
) -> np.ndarray:
    """Which places pass `test` with some line that lies within the greatest `reach`."""
    caught = np.zeros(len(xy), bool)
    if len(lines) and len(xy):
        found = lines.locate(xy, reach.max(), lambda at: np.where(test(at), 0, np.inf))
        caught[found.point] = True
    return caught
