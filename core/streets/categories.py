"""The tree-count density index: five categories of trees per km of roadside, and their colours."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import UserError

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


def parse_limits(text: str | None) -> tuple[float, ...]:
    """The four densities at which the categories above Very Low begin; for no text, the paper's.

    >>> parse_limits("10, 20, 35.5, 60"), parse_limits("7,5; 15; 30; 45")[0], parse_limits("")[0]
    ((10.0, 20.0, 35.5, 60.0), 7.5, 20.0)
    """
    if not text or not text.strip():
        return BREAKS
    parts = text.replace(",", ".").split(";") if ";" in text else text.replace(",", " ").split()
    try:
        limits = tuple(map(float, parts))
    except ValueError:
        limits = ()
    if len(limits) != len(BREAKS) or not (np.diff([0, *limits, 1e9]) > 0).all():
        raise UserError(
            f"The class limits “{text[:60]}” are not four rising numbers above 0, like 20,30,40,50."
        )
    return limits


def limits_text(limits: Sequence[float]) -> str:
    """The text that `parse_limits` reads."""
    return ",".join(f"{limit:.10g}" for limit in limits)


def categorise(density: np.ndarray, limits: Sequence[float] = BREAKS) -> np.ndarray:
    """The category of each density in trees per km, and None for NaN.

    >>> categorise(np.array([19.9, 20, 50, np.nan])).tolist()
    ['Very Low', 'Low', 'Very Good', None]
    """
    # Rounding keeps a density that lies on a break in one class, whatever the layer's CRS.
    level = np.searchsorted(limits, np.round(density, 6), side="right")
    return np.array([*CATEGORIES, None], object)[np.where(np.isnan(density), -1, level)]
