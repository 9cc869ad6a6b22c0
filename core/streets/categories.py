"""The tree-count density index: five categories of trees per km of roadside, and their colours."""

from __future__ import annotations

import numpy as np

CATEGORIES = ("Very Low", "Low", "Moderate", "Good", "Very Good")
BREAKS = (20.0, 30.0, 40.0, 50.0)  # where each category after the first begins
PALETTES = {
    "paper": ("#000000", "#e31a1c", "#1f5fd0", "#4cbb3c", "#0b5d1e"),
    "colour-blind": ("#000000", "#d55e00", "#e69f00", "#56b4e9", "#005a9c"),
}


def trees_per_km(trees: np.ndarray, length_m: np.ndarray, sides: np.ndarray | int) -> np.ndarray:
    """Trees per km of one roadside; NaN where no roadside was seen."""
    roadside_m = np.asarray(length_m * sides, float)
    return 1000 * trees / np.where(roadside_m > 0, roadside_m, np.nan)


def categorise(density: np.ndarray) -> np.ndarray:
    """The category of each density in trees per km, and None for NaN.

    >>> categorise(np.array([19.9, 20, 50, np.nan])).tolist()
    ['Very Low', 'Low', 'Very Good', None]
    """
    # Rounding keeps a density that lies on a break in one class, whatever the layer's CRS.
    level = np.searchsorted(BREAKS, np.round(density, 6), side="right")
    return np.array([*CATEGORIES, None], object)[np.where(np.isnan(density), -1, level)]
