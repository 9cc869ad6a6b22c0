"""The streets of a density index, as planting needs them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.linear_referencing import Lines
from ..geometry.shapes import Shapes
from ..streets.network import TOUCH_M, all_pairs, name_numbers
from .strokes import Strokes


@dataclass(frozen=True)
class Network:
    """Classed lines. Each array has a row for each feature."""

    shapes: Shapes
    names: np.ndarray
    trees: np.ndarray  # NaN where it was not surveyed
    length_m: np.ndarray
    sides: np.ndarray  # the roadsides that were counted
    seen: np.ndarray  # "left", "right" or "both"
    pool: np.ndarray  # numbered from 0
    is_road: np.ndarray  # it has a carriageway, whether or not it was surveyed
    is_path: np.ndarray  # a footway or a driveway
    is_bridge: np.ndarray

    @cached_property
    def roadside_m(self) -> np.ndarray:
        return np.nan_to_num(self.length_m * self.sides) * ~np.isnan(self.trees)

    @cached_property
    def _parts(self) -> Lines:
        return Lines(self.shapes)

    def lines(self, chosen: np.ndarray) -> tuple[Lines, np.ndarray]:
        """The parts of the chosen features, and the feature of each."""
        part = np.flatnonzero(chosen[self.shapes.owner] & (self._parts.length > 0))
        return self._parts.take(part), self.shapes.owner[part]

    @cached_property
    def _roads(self) -> tuple[Lines, np.ndarray]:
        return self.lines(self.is_road)

    @property
    def feature(self) -> np.ndarray:
        """The feature of each piece of the strokes."""
        return self._roads[1]

    @cached_property
    def strokes(self) -> Strokes:
        return Strokes(self._roads[0], name_numbers(self.names)[self.feature])

    @cached_property
    def street(self) -> np.ndarray:
        """Each feature's whole street. A feature that is no road is one by itself."""
        street = len(self.strokes.lines) + np.arange(self.shapes.count)
        street[self.feature] = self.strokes.street[self.strokes.of_pieces()]
        return np.unique(street, return_inverse=True)[1]

    def forks(self) -> np.ndarray:
        """Where three ends of roads or more meet."""
        ends = self._roads[0].ends()
        degree = np.bincount(all_pairs(ends, ends, TOUCH_M)[0], minlength=len(ends))
        return np.unique(ends[degree >= 3], axis=0)
