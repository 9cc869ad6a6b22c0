"""The density index of a drive's segments, after its trees have been corrected."""

from __future__ import annotations

import numpy as np

from ..streets.categories import categorise, trees_per_km
from ..streets.coverage import Surveyed
from ..streets.density_index import Streets, street_index


def recount(
    trees: np.ndarray,
    segments: Surveyed,
    sides: np.ndarray,
    length_m: np.ndarray,
    pool: np.ndarray,
    max_distance: float,
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The fields that depend on the trees, and each tree's category.

    The segments keep their own sides, lengths and pools, so that only a correction changes them.
    """
    index = street_index(
        trees,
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
    fields["category"] = categorise(fields["trees_per_km"])
    return fields, np.append(fields["category"][index.street], [None])[index.tree_line]
