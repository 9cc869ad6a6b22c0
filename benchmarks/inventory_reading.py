"""How the reader sorts the values that real inventories use for trees and for other rows.

`scripts/benchmark inventory_reading [FILE ...]`; misread values go to stderr.

A file of `inventory_values` has a block for each inventory: its name and fields, then a line for
each kind of row, with a label, a count and the cells. Marks such as @ stand for `_FILLERS`. The
fields and values are those that public import scripts and copies of the inventories document. The
labels are model-made, as are the counts and other cells where a source gives none.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streettrees.inventory.names.taxa import Taxa
from streettrees.inventory.reading import LIVING, Choices, Reading
from streettrees.inventory.table import sample_rows

from .harness import print_table

VALUES = Path(__file__).with_name("inventory_values")
_NAMES = ("Acer rubrum", "Tilia cordata", "Quercus robur", "Prunus avium", "Ulmus minor")
_FILLERS = {
    "@": _NAMES,
    "@g": [name.split()[0] for name in _NAMES],
    "@e": [name.split()[1] for name in _NAMES],
    "@c": ("Red maple", "Littleleaf linden", "English oak", "Sweet cherry", "Field elm"),
    "#": [str(size) for size in range(5, 64)],
    "~": [f"{year}-03-02" for year in range(2010, 2023)],
}


class Columns:
    """Arrays of text as the `Table` that core reads."""

    def __init__(self, whole: dict[str, np.ndarray], sampled: np.ndarray | slice) -> None:
        self._whole = whole
        self.rows = len(next(iter(whole.values())))
        self.sample = {field: texts[sampled].tolist() for field, texts in whole.items()}

    def load(self, fields: Iterable[str]) -> None:
        assert set(fields) <= set(self.sample)

    def columns(self, fields: Iterable[str]) -> dict[str, Taxa]:
        return {field: Taxa.of(self._whole[field]) for field in fields}

    def distinct_share(self, field: str) -> float:
        return len(set(self._whole[field])) / self.rows


@dataclass(frozen=True)
class Kind:
    """Rows that are alike."""

    is_tree: bool
    rows: int
    cells: list[str]


@dataclass(frozen=True)
class City:
    name: str
    fields: list[str]
    kinds: list[Kind]

    def misread(self, with_sizes: bool = True) -> list[Kind]:
        """The kinds of which over a tenth of the rows get the wrong verdict."""
        kind_of = np.repeat(range(len(self.kinds)), [kind.rows for kind in self.kinds])
        whole = {
            field: np.concatenate([_cells(kind.cells[at], kind.rows) for kind in self.kinds])
            for at, field in enumerate(self.fields)
            if with_sizes or self.kinds[0].cells[at] != "#"
        }
        places = np.random.default_rng(0).random((len(kind_of), 2))
        table = Columns(whole, sample_rows(places))
        living = np.bincount(kind_of, Reading(table, table.rows, Choices()).state == LIVING)
        return [k for k, n in zip(self.kinds, living) if abs(n / k.rows - k.is_tree) > 0.1]


def _cells(cell: str, rows: int) -> np.ndarray:
    return np.resize(np.array(_FILLERS.get(cell, [cell]), object), rows)


def cities(path: Path) -> Iterator[City]:
    for block in path.read_text("utf-8").strip().lstrip("[").split("\n["):
        header, *lines = block.splitlines()
        name, fields = header.split("] ")
        parts = (line.split(" ", 2) for line in lines)
        kinds = [Kind(label == "tree", int(n), cells.split("|")) for label, n, cells in parts]
        yield City(name, fields.split("|"), kinds)


def measure(path: Path, with_sizes: bool) -> list[object]:
    """A city's first kind, its ordinary trees, counts only if it is misread."""
    towns = list(cities(path))
    wrong = [(city, kind) for city in towns for kind in city.misread(with_sizes)]
    for city, kind in wrong:
        print(f"  {city.name}: {'|'.join(kind.cells)} ({kind.rows:,})", file=sys.stderr)

    def right(is_tree: bool) -> str:
        total = sum(kind.is_tree == is_tree for city in towns for kind in city.kinds[1:])
        return f"{total - sum(kind.is_tree == is_tree for _, kind in wrong)} of {total}"

    rows = sum(kind.rows for city in towns for kind in city.kinds if not kind.is_tree)
    missed = sum(kind.rows for _, kind in wrong if not kind.is_tree)
    sizes = "With" if with_sizes else "Without"
    return [path.stem, len(towns), sizes, right(False), f"{1 - missed / rows:.1%}", right(True)]


if __name__ == "__main__":
    paths = [*map(Path, sys.argv[1:])] or sorted(VALUES.glob("*.txt"))
    print_table(
        ["Batch", "Inventories", "Trunk sizes", "Values left out", "Their rows", "Odd trees kept"],
        [measure(path, with_sizes) for path in paths for with_sizes in (True, False)],
    )
