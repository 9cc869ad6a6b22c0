"""Two surveys of the same streets: which trees were kept, which lost and which are new."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.linear_referencing import LinePositions, Lines
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from ..schema import STREET_DISTANCE_M
from ..streets import network
from ..streets.coverage import BOTH, STEP_M, Coverage, Surveyed
from . import drift, views
from .absences import Presence, beyond_chance

STATUSES = ("kept", "lost", "new", "uncertain")
GATE_M = (3.0, 6.0)  # partners lie within twice their joint error, kept between these limits
AMBIGUOUS = 1.5  # a tree without a partner this many gates away may be the same tree, badly placed
DOUBLE = 0.5  # and one this near a matched tree may be that tree, counted twice
FRINGE_M = 2.0  # this near the limit of a drive's view, a tree may have fallen outside it


@dataclass(frozen=True)
class Survey:
    """Trees, and the route that saw them. Without a route they are a complete inventory."""

    xy: np.ndarray
    error_m: np.ndarray
    confidence: np.ndarray
    route: Surveyed | None = None


@dataclass(frozen=True)
class Comparison:
    """The trees where both surveys looked, at their later position if they have one."""

    xy: np.ndarray
    status: np.ndarray
    before: np.ndarray  # the tree's row in that survey, or -1
    after: np.ndarray
    shift_m: np.ndarray  # the offset between the surveys there


@dataclass(frozen=True)
class _Trees:
    """One survey's trees in order along each roadside, set against the other survey."""

    row: np.ndarray
    xy: np.ndarray
    error_m: np.ndarray
    confidence: np.ndarray
    along: np.ndarray
    shift: np.ndarray  # onto the other survey
    margin: np.ndarray  # metres inside the view of both surveys; negative outside


def compare(
    before: Survey,
    after: Survey,
    max_distance: float = STREET_DISTANCE_M,
    miss_rate: float | None = None,
    progress: Progress = SILENT,
) -> Comparison:
    """Match the trees, and judge those without a partner. `miss_rate` is measured if not given."""
    route = after.route or before.route
    if before.route and after.route:
        # Else the rows on opposite sides of an avenue would pass for one row and a GPS offset.
        reach, start = max_distance + drift.MAX_OFFSET_M, progress.part(0, 0)
        earlier = views.shared(before.xy, before.route, after.route, reach, start)
        later = views.shared(after.xy, after.route, before.route, reach, start)
        before, after = replace(before, xy=earlier), replace(after, xy=later)
    old = _aligned(before, after, route, max_distance, progress.part(0, 0.4))
    new = _aligned(after, before, route, max_distance, progress.part(0.4, 0.8))
    (was, now), ambiguous = _match(old, new, progress.part(0.8, 1))
    (old_clear, old_presence), (new_clear, new_presence) = map(
        _presence, (old, new), (was, now), ambiguous
    )
    alike = before.route and after.route
    miss_rate = 0 if miss_rate is None and route is None else miss_rate
    lost = old_clear[beyond_chance(old_presence, new_presence if alike else None, miss_rate)]
    planted = new_clear[beyond_chance(new_presence, old_presence if alike else None, miss_rate)]
    return _joined(old, new, was, now, lost, planted)


def change_by_line(
    comparison: Comparison,
    streets: Shapes,
    routes: list[Surveyed],
    max_distance: float = STREET_DISTANCE_M,
    progress: Progress = SILENT,
) -> dict[str, np.ndarray]:
    """Each street's trees by status. The counts are NaN where the surveys share no roadside."""
    lines = Lines(streets)
    line, along = lines.stations(STEP_M) if routes else (np.arange(len(lines)), lines.length / 2)
    shared = np.full(len(line), BOTH)
    for route in routes:
        shared &= Coverage(lines, route, progress.part(0, 0.5)).sides(line, along)
    step = (lines.length / np.bincount(line, minlength=len(lines)).clip(1))[line]
    metres = np.bincount(streets.owner[line], step * (shared > 0), streets.count)

    def not_compared(feet: LinePositions) -> np.ndarray:
        return np.where(metres[streets.owner[feet.line]] > 0, 0, np.inf)

    reach = max_distance + (comparison.shift_m.max(initial=0) if routes else 0)
    feet = lines.locate(comparison.xy, reach, not_compared, progress.part(0.5, 1))
    street, status = streets.owner[feet.line], comparison.status[feet.point]
    counts = {
        name: np.where(metres > 0, np.bincount(street, status == name, streets.count), np.nan)
        for name in STATUSES
    }
    return {**counts, "change": counts["new"] - counts["lost"], "compared_m": metres.round(2)}


def _aligned(
    survey: Survey, other: Survey, route: Surveyed | None, reach: float, progress: Progress
) -> _Trees:
    row = np.flatnonzero(np.isfinite(survey.xy).all(axis=1))
    along, left = views.on_route(
        survey.xy[row], route, reach + drift.MAX_OFFSET_M, progress.part(0, 0.1)
    )
    order = np.lexsort([*survey.xy[row].T, along, left])
    row, along = row[order], along[order]
    xy = survey.xy[row]
    shift = drift.offsets(xy, other.xy, along // drift.STATION_M, progress.part(0.1, 0.8))
    margin = np.minimum(
        views.margin(xy, survey.route, reach, progress.part(0.8, 0.9)),
        views.margin(xy + shift, other.route, reach, progress.part(0.9, 1)),
    )
    error, confidence = np.nan_to_num([survey.error_m[row], survey.confidence[row]], nan=1)
    return _Trees(row, xy, error, confidence, along, shift, margin)


def _match(
    old: _Trees, new: _Trees, progress: Progress
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The partners in each survey, closest pairs first, and the trees that nearly had one."""
    a, b, apart = network.all_pairs(
        old.xy + old.shift, new.xy, AMBIGUOUS * GATE_M[1], progress.part(0, 0.5)
    )
    gates = apart / np.clip(2 * np.hypot(old.error_m[a], new.error_m[b]), *GATE_M)
    order = np.lexsort([b, a, apart])
    a, b, gates = a[order], b[order], gates[order]
    partners, free = np.empty((2, 0), int), np.ones(len(a), bool)
    while (waiting := np.flatnonzero(free & (gates <= 1))).size:
        progress(1 - len(waiting) / len(a) / 2)
        best_a, best_b = (np.unique(tree[waiting], return_index=True)[1] for tree in (a, b))
        mutual = waiting[np.intersect1d(best_a, best_b)]
        partners = np.hstack([partners, [a[mutual], b[mutual]]])
        free &= ~np.isin(a, a[mutual]) & ~np.isin(b, b[mutual])
    ambiguous = (gates <= DOUBLE) | free & (gates <= AMBIGUOUS)
    return list(partners), [a[ambiguous], b[ambiguous]]


def _presence(
    trees: _Trees, matched: np.ndarray, ambiguous: np.ndarray
) -> tuple[np.ndarray, Presence]:
    """The trees that are clearly present or clearly absent in the other survey."""
    absent, clear = np.ones(len(trees.row), bool), trees.margin >= FRINGE_M
    absent[matched] = False
    clear[ambiguous] &= ~absent[ambiguous]
    return np.flatnonzero(clear), Presence(
        absent[clear], trees.along[clear], trees.confidence[clear]
    )


def _joined(
    old: _Trees,
    new: _Trees,
    was: np.ndarray,
    now: np.ndarray,
    lost: np.ndarray,
    planted: np.ndarray,
) -> Comparison:
    """The earlier trees and then the later. Of the partners `was` and `now`, the later is shown."""
    both = len(old.row)
    status = np.full(both + len(new.row), None)
    status[np.append(old.margin, new.margin) >= 0] = "uncertain"
    status[was], status[both + now] = None, "kept"
    status[lost], status[both + planted] = "lost", "new"
    earlier = np.append(old.row, np.full(len(new.row), -1))
    earlier[both + now] = old.row[was]
    shown = status.astype(bool)
    return Comparison(
        xy=np.vstack([old.xy, new.xy])[shown],
        status=status[shown],
        before=earlier[shown],
        after=np.append(np.full(both, -1), new.row)[shown],
        shift_m=np.hypot(*np.vstack([old.shift, new.shift])[shown].T),
    )
