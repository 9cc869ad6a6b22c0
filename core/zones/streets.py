"""Each zone's part of the streets, and of the figures that they carry."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..diversity.cells import Cells, zones
from ..geometry.linear_referencing import Lines
from ..geometry.shapes import Shapes
from ..schema import STREET_DISTANCE_M
from ..streets.categories import CATEGORIES, categorise, trees_per_km
from ..streets.roadsides import Roadsides

KM_FIELDS = ("km_verylow", "km_low", "km_moderate", "km_good", "km_verygood")


class Overlay:
    """Which share of which line lies in which zone."""

    def __init__(
        self, lines: Shapes, polygons: Shapes, roadsides: Roadsides, trees: np.ndarray | None
    ) -> None:
        """A line that crosses a border divides its trees as `trees` stand, or else by length."""
        self._lines, self._polygons = lines, polygons
        self.inside = inside = zones(roadsides.xy, polygons)
        keys = roadsides.line[inside.tree].astype(np.int64) * polygons.count + inside.cell
        self._keys, pair = np.unique(keys, return_inverse=True)
        self.line, self.zone = np.divmod(self._keys, polygons.count)
        self.share = np.bincount(pair, roadsides.share[inside.tree], len(self._keys))
        self.tree_share = self.share if trees is None else self._divide(trees)

    def total(self, amounts: np.ndarray, share: np.ndarray | None = None) -> np.ndarray:
        """Each zone's sum of an amount that the lines have. NaN counts as nothing."""
        parts = np.nan_to_num(amounts)[self.line] * (self.share if share is None else share)
        return np.bincount(self.zone, parts, self._polygons.count)

    def need_share(self, trees: np.ndarray, needed: np.ndarray) -> np.ndarray:
        """Like `share`, of the trees that the lines need: their barer parts need more."""
        had, wanted = np.nan_to_num(trees)[self.line], np.nan_to_num(needed)[self.line]
        lack = ((had + wanted) * self.share - had * self.tree_share).clip(0)
        layers = np.bincount(self.line, self.share)[self.line].clip(1)  # where zones overlap
        return lack / np.maximum(np.bincount(self.line, lack)[self.line] / layers, wanted).clip(
            1e-9
        )

    def _divide(self, trees: np.ndarray) -> np.ndarray:
        crosses = np.zeros(self._lines.count, bool)
        crosses[self.line[self.share < 0.999]] = True
        part = np.flatnonzero(crosses[self._lines.owner])
        at = Lines(self._lines).take(part).locate(trees, STREET_DISTANCE_M)
        line = self._lines.owner[part[at.line]].astype(np.int64)
        inside: Cells = zones(trees[at.point], self._polygons)
        keys = line[inside.tree] * self._polygons.count + inside.cell
        counts = np.ones(len(line), bool)  # not those in a zone that their line does not enter
        counts[inside.tree] = False
        counts[inside.tree[np.isin(keys, self._keys)]] = True
        keys.sort()
        in_zone = np.searchsorted(keys, self._keys, "right") - np.searchsorted(keys, self._keys)
        beside = np.bincount(line[counts], minlength=self._lines.count)[self.line]
        return np.where(beside > 0, in_zone / beside.clip(1), self.share)


def street_figures(
    overlay: Overlay,
    trees: np.ndarray,
    length_m: np.ndarray,
    sides: np.ndarray,
    category: np.ndarray,
    limits: Sequence[float],
) -> dict[str, np.ndarray]:
    """Street trees, density and the kilometres in each category. `category` is "" if unsurveyed."""
    surveyed, km = category != "", length_m / 1000
    count, roadside_m = (
        overlay.total(trees * surveyed, overlay.tree_share),
        overlay.total(length_m * sides * surveyed),
    )
    density = trees_per_km(count, roadside_m, 1)
    return {
        "street_trees": np.where(roadside_m > 0, whole_numbers(count), np.nan),
        "street_km": overlay.total(km * surveyed).round(3),
        "trees_per_km": density.round(4),
        "category": categorise(density, limits),
        **{f: overlay.total(km * (category == c)).round(3) for f, c in zip(KM_FIELDS, CATEGORIES)},
        "km_unsurveyed": overlay.total(km * ~surveyed).round(3),
    }


def whole_numbers(amounts: np.ndarray) -> np.ndarray:
    """Rounded by largest remainders, so that they still add up.

    >>> whole_numbers(np.array([1.5, 2.5, 4.0])).tolist()
    [2.0, 2.0, 4.0]
    """
    whole = np.floor(amounts.round(6))
    whole[np.argsort(whole - amounts, kind="stable")[: round(amounts.sum() - whole.sum())]] += 1
    return whole
