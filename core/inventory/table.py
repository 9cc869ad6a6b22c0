"""An inventory's table, and the sample of its rows from which fields are judged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .names.taxa import Taxa

SAMPLE = 5000  # rows
MOST_KINDS = 60  # values in a field of statuses or settings; free text has more
NEARLY_ALL = 0.95  # of the filled rows have those values; the rest may be slips and remarks
TRIED = 40  # values that stand for a field in a costly test
MOST_LOOKED_AT = 300  # values of free text
LONGEST_VALUE = 200  # letters
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


class Table(Protocol):
    """An inventory's columns as text, with "" for NULL."""

    @property
    def sample(self) -> Mapping[str, Sequence[str]]:
        """Every field in the `sample_rows`, which cost little to read."""

    def load(self, fields: Iterable[str]) -> None:
        """Read fields in one pass, ahead of their use."""

    def columns(self, fields: Iterable[str]) -> dict[str, Taxa]:
        """Whole fields."""

    def distinct_share(self, field: str) -> float:
        """The number of different values, for each row."""


@dataclass(frozen=True)
class Values:
    """The texts in a field, blanks apart, and how many rows have each. Row order has no part."""

    texts: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Values:
        column = Taxa.of(np.array(texts, object))
        filled = np.array([bool(text.strip()) for text in column.names], bool)
        return cls(column.names[filled], column.counts()[filled])

    @property
    def are_kinds(self) -> bool:
        """Whether they come from a short list, as statuses do."""
        return np.sort(self.counts)[-MOST_KINDS:].sum() >= NEARLY_ALL * self.counts.sum()

    @property
    def seldom_repeat(self) -> bool:
        """Whether they are like ids or measurements."""
        return len(self.texts) > max(MOST_KINDS, self.counts.sum() / 2)

    @property
    def are_words(self) -> bool:
        return any(map(str.isalpha, "".join(self.texts)))

    def commonest(self) -> np.ndarray:
        return self.texts[np.argsort(-self.counts, kind="stable")[:MOST_LOOKED_AT]]

    def often(self, test: Callable[[str], object], share: float = 0.3) -> bool:
        """Whether more than a share of the filled rows pass the test, going by an even sample."""
        rows = np.arange(0, self.counts.sum(), self.counts.sum() // TRIED + 1)
        some = self.texts[np.searchsorted(np.cumsum(self.counts), rows, "right")]
        passing = {text for text in set(some) if len(text) < LONGEST_VALUE and test(text)}
        return sum(text in passing for text in some) > share * len(some)


def sample_rows(xy: np.ndarray) -> np.ndarray:
    """About `SAMPLE` rows, drawn by a hash of their positions: files are often sorted.

    Rows on one spot go together, and those with NaN are drawn last.
    """
    if len(xy) <= SAMPLE:
        return np.arange(len(xy))
    key = np.zeros(len(xy), np.uint64)
    for bits in np.array(xy.T, float).view(np.uint64):
        for shift in 32, 29:
            key = (key ^ bits ^ (key >> np.uint64(shift))) * _MIXER
    key[np.isnan(xy[:, 0])] = np.iinfo(np.uint64).max
    return np.flatnonzero(key <= np.partition(key, SAMPLE)[SAMPLE])
