"""The density index of a drive's segments, after its trees have been corrected."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..streets.categories import BREAKS, categorise, trees_per_km
from ..streets.coverage import Surveyed
from ..streets.density_index import Streets, street_index

TAKEN_IN_M = 60.0  # further than any count places a trunk


def recount(
    trees: np.ndarray,
    segments: Surveyed,
    sides: np.ndarray,
    length_m: np.ndarray,
    pool: np.ndarray,
    max_distance: float,
    taken_in: np.ndarray,
    limits: Sequence[float] = BREAKS,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The fields that depend on the trees, and each tree's category.

    The segments keep their own sides, lengths and pools, so that only a correction changes them.
    Trees that a reviewer has `taken_in` count although they stand too far from the line.
    """
    index = street_index(
        _within_reach(trees, taken_in, segments, max_distance),
        Streets(segments.lines, sides=sides),
        segments,
        from_drive=True,
        max_distance=max_distance,
        segment_length=0,
        pool_length=0,
    )
    fields = {
        name: np.bincount(index.street, index.fields[name], len(sides)).astype(int)
        for name in ("trees", "trees_left", "trees_right")
    }
    count, roadside_m = (
        np.bincount(pool, values)[pool] for values in (fields["trees"], length_m * sides)
    )
    fields["trees_per_km"] = trees_per_km(count, roadside_m, 1).round(6)
    fields["category"] = categorise(fields["trees_per_km"], limits)
    return fields, np.append(fields["category"][index.street], [None])[index.tree_line]


def _within_reach(
    trees: np.ndarray, chosen: np.ndarray, segments: Surveyed, reach: float
) -> np.ndarray:
    """The trees, with those chosen drawn in towards the nearest surveyed line."""
    rows, lines = np.flatnonzero(chosen), segments.driven()[0]
    if not len(rows):
        return trees
    feet = lines.locate(trees[rows], TAKEN_IN_M)
    rows, on_line = rows[feet.point], lines.at(feet.line, feet.along)
    share = 0.9 * reach / np.maximum(feet.distance, 0.9 * reach)
    moved = trees.copy()
    moved[rows] = on_line + share[:, None] * (trees[rows] - on_line)
    return moved
