"""Trees and street lines to the tree-count density index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.linear_referencing import HAIR_M, LinePositions
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from ..schema import SEGMENT_LENGTH_M, STREET_DISTANCE_M
from . import network
from .categories import BREAKS, categorise, trees_per_km
from .coverage import BOTH, LEFT, SIDE_NAMES, Surveyed, side_of
from .edges import Beyond
from .kinds import is_placeholder
from .segments import BEYOND, BRIDGE, MEDIAN, NOT_SEEN, REPEAT, Segments, Streets, cut_streets
from .setback import in_first_row

__all__ = ["StreetIndex", "Streets", "street_index"]

POOL_LENGTH_M = 300.0
SAME_STREET_M = 12.0  # parallel passes this close are one line: a street's width plus GPS error


@dataclass(frozen=True)
class StreetIndex:
    """The streets in their own order, cut where they are long or the survey begins or ends."""

    lines: Shapes
    street: np.ndarray  # the feature that each line comes from
    fields: dict[str, np.ndarray]
    tree_line: np.ndarray  # -1 for a tree that counts for no line

    @property
    def tree_category(self) -> np.ndarray:
        """The category of each tree's line, or None."""
        return np.append(self.fields["category"], [None])[self.tree_line]


def street_index(
    trees: np.ndarray,
    streets: Streets,
    route: Surveyed | None = None,
    *,
    from_drive: bool = False,
    near_route: np.ndarray | bool = True,
    max_distance: float = STREET_DISTANCE_M,
    segment_length: float = SEGMENT_LENGTH_M,
    pool_length: float = POOL_LENGTH_M,
    row_distance: float = 0,
    beyond: Beyond | None = None,
    limits: Sequence[float] = BREAKS,
    progress: Progress = SILENT,
) -> StreetIndex:
    """Count each tree for one street, and class the streets by trees per km of roadside seen.

    Without a `route` every roadside was seen. With one, the trees of an inventory count only on
    the roadsides that it saw, whereas trees `from_drive` were seen wherever its GPS put them.
    Those that it found `near_route` may be further from the line, as it may be another pass's.
    A row that follows a street counts up to `row_distance`. Segments without trees are not classed
    if they are bridges, or lie `beyond` the inventory.
    """
    segments = cut_streets(streets, route, beyond, segment_length, progress.part(0, 0.2))
    lines, street, seen = segments.lines, segments.street, segments.seen
    name = _names(streets)[street]
    usual = _usual_sides(segments, name, progress.part(0.2, 0.4))
    sides = np.full(len(lines), np.nan) if streets.sides is None else streets.sides[street]
    sides = np.where(np.isnan(sides) | (usual == 0), usual, sides)
    median = np.zeros(len(lines), bool)
    if route is not None and not np.array_equal(route.lines.xy, streets.lines.xy):
        median = _face_the_median(segments, name, sides == 1)
    seen = np.where(median, 0, seen)
    sides = np.where(seen == BOTH, sides, np.minimum(sides, np.where(seen > 0, 1, 0)))
    seen = np.where(sides > 0, seen, 0)

    def penalty(located: LinePositions) -> np.ndarray:
        """A drive's tree prefers a roadside that was seen, unless it is across a divided road."""
        view, kind = seen[located.line], usual[located.line]
        if not from_drive:
            return np.where(kind == 0, np.inf, 0)
        unseen_street = (view == 0) & (kind != 1)
        unseen_side = (view > 0) & (view & side_of(located.left) == 0)
        allowed = np.broadcast_to(near_route, len(trees))[located.point] & ~unseen_street
        too_far = (located.distance > max_distance + HAIR_M) & ~allowed
        return np.select(
            [(kind == 0) | too_far, unseen_street, unseen_side],
            [np.inf, 2 * max_distance, max_distance],
        )

    reach = max_distance + (SAME_STREET_M if from_drive else 0)
    if from_drive and segments.matched:
        trees = segments.matched.carried(trees, reach)
    located = lines.locate(trees, reach, penalty, progress.part(0.4, 0.8))
    if row_distance > max_distance:
        others = np.delete(np.arange(len(trees)), located.point)
        further = lines.locate(trees[others], row_distance, penalty)
        further = replace(further, point=others[further.point])
        located = located.followed_by(further.take(in_first_row(trees, further)))
    view, side = seen[located.line], side_of(located.left)
    side = np.where(view == BOTH, side, view) if from_drive else view & side
    counts = side > 0
    tree_line = np.full(len(trees), -1)
    tree_line[located.point[counts]] = located.line[counts]
    count = np.bincount(located.line[counts], minlength=len(lines))
    left = np.bincount(located.line[counts & (side == LEFT)], minlength=len(lines))

    reason = _reasons(streets, segments, usual == 0, seen == 0, count == 0)
    reason[median] = MEDIAN
    classed = np.flatnonzero(reason == "")
    sides, seen = (np.where(reason == "", values, 0) for values in (sides, seen))
    pool = np.zeros(len(lines), int)
    pooling = progress.part(0.8, 1)
    pool[classed] = network.pools(lines.take(classed), name[classed], pool_length, pooling) + 1
    fields = _fields(count, left, lines.length.round(2), sides, seen, pool, limits)
    reason[classed] = None
    fields["reason"] = reason
    return StreetIndex(lines.shapes, street, fields, tree_line)


def _names(streets: Streets) -> np.ndarray:
    """Each feature's name as a number."""
    if streets.names is None:
        return np.zeros(streets.lines.count, int)
    numbers = network.name_numbers(streets.names)
    nameless = np.flatnonzero(numbers == 0)
    placeholder = [bool(name) and is_placeholder(str(name)) for name in streets.names[nameless]]
    numbers[nameless[np.array(placeholder, bool)]] = network.PLACEHOLDER
    return numbers


def _usual_sides(segments: Segments, name: np.ndarray, progress: Progress) -> np.ndarray:
    """Two roadsides for a street, one for a carriageway, and none for any other line."""
    eligible = np.flatnonzero(segments.excluded == "")
    lines = segments.lines.take(eligible)
    divided = network.carriageways(lines, name[eligible], progress)
    sides = np.zeros(len(name), int)
    sides[eligible] = np.select([network.repeats(lines), divided], [0, 1], 2)
    return sides


def _face_the_median(segments: Segments, name: np.ndarray, one_sided: np.ndarray) -> np.ndarray:
    """The carriageways that were seen only on the side of their twin, and so not their kerb."""
    eligible = np.flatnonzero(segments.excluded == "")
    side = np.where(one_sided & (segments.seen != BOTH), segments.seen, 0)[eligible]
    median = np.zeros(len(name), bool)
    median[eligible] = network.carriageways(
        segments.lines.take(eligible), name[eligible], side=side
    )
    return median


def _reasons(
    streets: Streets,
    segments: Segments,
    sideless: np.ndarray,
    unseen: np.ndarray,
    treeless: np.ndarray,
) -> np.ndarray:
    """Why each segment is not classed, or ""."""
    reason = segments.excluded.copy()
    reason[(reason == "") & sideless] = REPEAT
    reason[(reason == "") & unseen] = NOT_SEEN
    reason[(reason == "") & treeless & segments.outside] = BEYOND
    if streets.bridge is not None:
        reason[(reason == "") & treeless & streets.bridge[segments.street]] = BRIDGE
    return reason


def _fields(
    trees: np.ndarray,
    left: np.ndarray,
    length: np.ndarray,
    sides: np.ndarray,
    seen: np.ndarray,
    pool: np.ndarray,
    limits: Sequence[float],
) -> dict[str, np.ndarray]:
    """The index fields. Pool 0 holds the lines that were not surveyed."""

    def pooled(values: np.ndarray) -> np.ndarray:
        return np.bincount(pool, values)[pool]

    density = trees_per_km(pooled(trees), pooled(length * sides), 1).round(6)
    return {
        "trees": trees,
        "trees_left": left,
        "trees_right": trees - left,
        "length_m": length,
        "sides": sides.astype(int),
        "seen": np.array(SIDE_NAMES, object)[seen],
        "trees_per_km": density,
        "category": categorise(density, limits),
        "pool": pool,
        "pool_m": np.where(pool > 0, pooled(length).round(2), np.nan),
    }
