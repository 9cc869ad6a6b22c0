"""How the lines of a street layer belong together: repeats, divided roads and pools.

Streets are told apart by `name`, a whole number: 0 for those without one, and
`PLACEHOLDER` for those whose name only says so.
"""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import LinePositions, Lines, cosine
from ..geometry.spatial_index import pairs_within
from ..progress import SILENT, Progress
from .coverage import PARALLEL, side_of
from .kinds import is_placeholder

PLACEHOLDER = -1
TOUCH_M = 1.0  # ends this close are joined, and lines this close are not two carriageways
NAMED_TWIN_M = 30.0  # carriageways of one name lie at most this far apart
UNNAMED_TWIN_M = 18.0  # without a name, only lines too close to have houses between them
SHORT_POOL_M = 299  # one tree can change the category of a shorter pool
SCALE_ERROR = 0.002  # three pieces of 100 m make 300 m in any CRS that is true to the ground


def name_numbers(names: np.ndarray) -> np.ndarray:
    """A number for each name, whatever its letter case and spacing; 0 for a blank or a placeholder.

    >>> name_numbers(np.array(["Elm St", None, "elm  st ", " ", "Oak St", "Unnamed"])).tolist()
    [1, 0, 1, 0, 2, 0]
    """
    numbers, spellings = {"": 0}, dict.fromkeys(names.tolist(), 0)
    for name in filter(None, spellings):
        tidied = "" if is_placeholder(str(name)) else " ".join(str(name).casefold().split())
        spellings[name] = numbers.setdefault(tidied, len(numbers))
    return np.array([spellings[name] for name in names.tolist()], int)


def repeats(lines: Lines) -> np.ndarray:
    """Which lines lie on an earlier one, as where a routing network has one for each direction."""
    order = lines.order
    first, last = lines.ends().reshape(-1, 2, 2)[order].swapaxes(0, 1)
    middle = lines.middles[order]

    def same(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.hypot(*(a[1:] - b[:-1]).T) < 0.01

    same_ends = same(first, first) & same(last, last) | same(first, last) & same(last, first)
    repeated = np.zeros(len(lines), bool)
    repeated[order[1:]] = same(middle, middle) & same_ends
    return repeated


def carriageways(
    lines: Lines, name: np.ndarray, progress: Progress = SILENT, side: np.ndarray | None = None
) -> np.ndarray:
    """Which lines have another line of the same street beside them for most of their length.

    With `side`, a bit mask for each line, only those that have it on that side.
    """
    line, along = lines.stations(60.0, None if side is None else np.flatnonzero(side))
    heading = lines.heading(line, along)

    def not_a_twin(other: LinePositions) -> np.ndarray:
        own = name[line[other.point]]
        agreement = cosine(other.heading, heading[other.point])
        parallel = np.abs(agreement) > PARALLEL
        beside = (other.distance > TOUCH_M) & ((own > 0) | (other.distance < UNNAMED_TWIN_M))
        if side is not None:
            beside &= side[line[other.point]] & side_of(other.left != (agreement > 0)) > 0
        twin = parallel & beside & other.abeam & (name[other.line] == own) & (own != PLACEHOLDER)
        return np.where(twin, 0, np.inf)

    twinned = lines.locate(lines.at(line, along), NAMED_TWIN_M, not_a_twin, progress).point
    votes = np.bincount(line[twinned], minlength=len(lines))
    return 2 * votes > np.bincount(line, minlength=len(lines))


def pools(
    lines: Lines, name: np.ndarray, least_m: float, progress: Progress = SILENT
) -> np.ndarray:
    """Number the lines by pool: connected pieces of one street, `least_m` long where it can be."""
    links = _links(lines, name, progress.part(0, 0.5))
    pool, least_m = np.arange(len(lines)), least_m * (1 - SCALE_ERROR)
    # Short pools first join each other, so that none grows needlessly; leftovers join a neighbour.
    for both_short in progress.part(0.5, 1).each([True, False]):
        metres = np.bincount(pool, lines.length, len(lines))
        a, b = pool[links]
        open_links = (a != b) & (np.minimum(metres[a], metres[b]) < least_m)
        pool = _union_find(a[open_links], b[open_links], metres, least_m, both_short)[pool]
    return np.unique(lines.rank[pool], return_inverse=True)[1]


def _union_find(
    firsts: np.ndarray, seconds: np.ndarray, lengths: np.ndarray, least_m: float, both_short: bool
) -> np.ndarray:
    """Each pool's root after linked pools have joined in turn, if both or either is short."""
    parent, metres = list(range(len(lengths))), lengths.tolist()
    for a, b in zip(firsts.tolist(), seconds.tolist()):
        while parent[a] != a:
            a = parent[a]
        while parent[b] != b:
            b = parent[b]
        first_short, second_short = metres[a] < least_m, metres[b] < least_m
        if a != b and (first_short and second_short if both_short else first_short or second_short):
            parent[b] = a
            metres[a] += metres[b]
    root = np.array(parent, int)
    while (root[root] != root).any():
        root = root[root]
    return root


def chainage(lines: Lines, gap_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Walk the lines end to end, straight on where possible, leaving `gap_m` between walks.

    Returns how far the walker has come at each line's start, and whether it is walked backwards.
    """
    a, b, bend = joints(lines)
    onward: dict[int, list[int]] = {}
    for joint in np.lexsort([lines.rank[b // 2], bend.round(3)]):
        onward.setdefault(a[joint], []).append(b[joint])
    ends = (2 * lines.order[:, None] + [0, 1]).ravel()
    start, backwards, walked = np.full(len(lines), np.nan), np.zeros(len(lines), bool), 0.0
    for first in sorted(ends, key=onward.__contains__):  # loose ends first
        ways = [first]
        while ways := [end for end in ways if np.isnan(start[end // 2])]:
            line, far = divmod(ways[0], 2)
            start[line], backwards[line] = walked + far * lines.length[line], far
            walked += lines.length[line]
            ways = onward.get(ways[0] ^ 1, [])
        walked += gap_m
    return start, backwards


def joints(lines: Lines, progress: Progress = SILENT) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ends that meet, both ways round, and the cosine between them: -1 is straight on.

    End `2 * line` is a line's start, and the next its end.
    """
    line, far = np.divmod(np.arange(2 * len(lines)), 2)
    ends = lines.ends()
    outwards = lines.heading(line, lines.length[line] * far, 20) * (2 * far - 1)
    a, b, _ = all_pairs(ends, ends, TOUCH_M, progress)
    a, b = a[a != b], b[a != b]
    return a, b, cosine(outwards[a], outwards[b])


def all_pairs(
    queries: np.ndarray, points: np.ndarray, distance: float, progress: Progress = SILENT
) -> list[np.ndarray]:
    """The chunks of `pairs_within`, joined."""
    none = np.empty(0, int)
    chunks = pairs_within(queries, points, distance, progress)
    return [np.concatenate(column) for column in zip((none, none, none), *chunks)]


def _links(lines: Lines, name: np.ndarray, progress: Progress) -> np.ndarray:
    """(2, n) lines that meet and share a name or, with none, a direction; in their own order."""
    a, b, bend = joints(lines, progress)
    a, b, name = a // 2, b // 2, np.maximum(name, 0)
    linked = (name[a] == name[b]) & ((bend < -PARALLEL) | (name[a] > 0))
    pairs = np.stack([a, b])[:, linked & (lines.rank[a] < lines.rank[b])]
    return pairs[:, np.lexsort(lines.rank[pairs])]
