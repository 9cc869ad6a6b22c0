"""Street lines cut into the segments that are classed, and why the others are not."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.linear_referencing import HAIR_M, Lines, divide
from ..geometry.shapes import Shapes
from ..progress import Progress
from .coverage import BOTH, Coverage, Surveyed
from .edges import Beyond, stretches_beyond
from .map_matching import MatchedRoute
from .network import SCALE_ERROR
from .overlaps import overlaps

LONG = 3  # a line of this many segment lengths is cut; a shorter one stays the user's own row
SLIVER_M = 5.0

# Why a line has no category
NOT_A_STREET = "not a street"
REPEAT = "repeat"
STRAY = "stray vertex"
BRIDGE = "bridge"
BEYOND = "beyond the inventory"
NOT_SEEN = "not seen"
MEDIAN = "only the median seen"


@dataclass(frozen=True)
class Streets:
    """Street lines, and whatever is known of each feature."""

    lines: Shapes
    names: np.ndarray | None = None
    sides: np.ndarray | None = None  # NaN: two, or one on a carriageway of a divided road
    is_street: np.ndarray | None = None  # False for a footway, a driveway, a tunnel and the like
    bridge: np.ndarray | None = None
    stray: np.ndarray | None = None  # it had a vertex far from the rest, so its course is unknown
    may_overlap: bool = False  # not so a drive's segments, whose passes lie side by side


@dataclass(frozen=True)
class Segments:
    lines: Lines
    street: np.ndarray  # the feature that each is cut from
    seen: np.ndarray  # roadsides, as a bit mask
    excluded: np.ndarray  # the reason for which it takes no part at all, or ""
    outside: np.ndarray  # the inventory's area
    matched: MatchedRoute | None


def cut_streets(
    streets: Streets,
    route: Surveyed | None,
    beyond: Beyond | None,
    segment_length: float,
    progress: Progress,
) -> Segments:
    """Cut where a repeat, the survey or the inventory begins or ends, and where a line is long."""
    lines, street, excluded = _without_repeats(streets, progress.part(0, 0.5))
    eligible = excluded == ""
    matched = coverage = None
    if route is not None:
        matched = MatchedRoute(lines.take(np.flatnonzero(eligible)), route, progress.part(0.5, 0.8))
        coverage = Coverage(lines, matched.route(), progress.part(0.8, 1), eligible)
    edges, carry_on = stretches_beyond(lines, np.flatnonzero(eligible), beyond)
    marks = np.empty(0) if coverage is None else coverage.limits()
    marks = np.append(marks, edges) if carry_on else marks
    line, start, end = _split(lines, marks, (lines.length > HAIR_M) | (excluded == STRAY))
    seen = np.full(len(line), BOTH) if coverage is None else coverage.sides(line, (start + end) / 2)
    seen = np.where(eligible[line], seen, 0)
    steps = (end - start) / (segment_length or np.inf)
    long = (steps > LONG * (1 - SCALE_ERROR)) & (seen > 0)
    piece, first, last = divide(end - start, np.where(long, np.floor(steps + 0.49), 1))
    line, start = line[piece], start[piece]
    cut = lines.take(line) if np.diff(line).all() else lines.cut(line, start + first, start + last)
    outside = _within(edges, lines, line, start + first, start + last)
    return Segments(cut, street[line], seen[piece], excluded[line], outside, matched)


def _without_repeats(streets: Streets, progress: Progress) -> tuple[Lines, np.ndarray, np.ndarray]:
    """The lines cut where they begin or cease to repeat others, their features and exclusions."""
    lines = Lines(_welded(streets.lines))
    street = lines.shapes.owner
    excluded = np.full(len(lines), "", object)
    if streets.is_street is not None:
        excluded[~streets.is_street[street]] = NOT_A_STREET
    if streets.stray is not None:
        excluded[streets.stray[street]] = STRAY
    if not streets.may_overlap:
        return lines, street, excluded
    repeating, start, end = overlaps(lines, excluded == "", progress)
    if not len(repeating):
        return lines, street, excluded
    marks = (lines.start[repeating] + [start, end]).T.ravel()
    line, start, end = _split(lines, marks, np.ones(len(lines), bool))
    repeated = _within(marks, lines, line, start, end)
    return lines.cut(line, start, end), street[line], np.where(repeated, REPEAT, excluded[line])


def _within(
    limits: np.ndarray, lines: Lines, line: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Which pieces lie in the stretches that start and end in turn at these limits of chainage."""
    return np.searchsorted(limits, lines.start[line] + (start + end) / 2) % 2 == 1


def _welded(lines: Shapes) -> Shapes:
    """A part that starts where its feature's last part ended carries that part on."""
    first = lines.starts[1:-1]
    joined = (np.diff(lines.owner) == 0) & (lines.xy[first] == lines.xy[first - 1]).all(axis=1)
    part = np.flatnonzero(joined) + 1
    return replace(lines, starts=np.delete(lines.starts, part), owner=np.delete(lines.owner, part))


def _split(
    lines: Lines, marks: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The line, start and end of the pieces of the `kept` lines between marks of chainage."""
    marks = np.sort(marks)
    line = np.searchsorted(lines.start, marks + HAIR_M) - 1
    along = marks - lines.start[line]
    inner = (along > HAIR_M) & (along < lines.length[line] - HAIR_M)
    inner &= np.diff(marks, prepend=-np.inf) > SLIVER_M
    real = np.flatnonzero(kept)
    line, start = np.append(real, line[inner]), np.append(np.zeros(len(real)), along[inner])
    order = np.argsort(line, kind="stable")
    line, start = line[order], start[order]
    following = np.roll(start, -1)
    return line, start, np.where(following > 0, following, lines.length[line])
