"""What a chapter is made from, and what it says to a city council."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..inventory.names.genera import english_name
from ..report.page import Html, show, table, tag
from ..streets.categories import BREAKS
from ..streets.network import name_numbers

LISTED = 10  # rows of a table of the worst
NAMED = 5  # names in a sentence


@dataclass(frozen=True)
class Result:
    """A layer's fields, and what a reader would call each feature. A missing field is all NULL."""

    numbers: Callable[[str], np.ndarray]
    texts: Callable[[str], np.ndarray]
    places: np.ndarray
    colours: Sequence[str]
    settings: Mapping[str, str]  # of the tool that made it
    limits: Sequence[float] = BREAKS
    on_bridge: np.ndarray | np.bool_ = np.False_


@dataclass(frozen=True)
class Finding:
    title: str
    summary: str
    details: list[Html] = field(default_factory=list)  # what follows the map
    # These three go on the first page.
    headlines: dict[str, object] = field(default_factory=dict)
    points: dict[str, str] = field(default_factory=dict)  # by subject; the first chapter's stands
    actions: dict[str, str] = field(default_factory=dict)  # likewise


def by_place(places: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each name once, and the sums of the columns for it."""
    _, first, place = np.unique(name_numbers(places), return_index=True, return_inverse=True)
    return places[first], [np.bincount(place, np.nan_to_num(c), len(first)) for c in columns]


def listing(
    title: str, note: str, columns: Mapping[str, np.ndarray], rows: np.ndarray, most: int = LISTED
) -> list[Html]:
    """The first rows of a table under a heading, or nothing if there are none."""
    cells = zip(*(column[rows[:most]].tolist() for column in columns.values()))
    parts = tag("h3", title), tag("p", note), table(list(columns), cells)
    return [tag("div", *parts, class_="together compact")] if len(rows) else []


def in_words(names: Iterable[object], most: int = NAMED) -> str:
    """
    >>> in_words("A"), in_words("ABC"), in_words("ABCD", 2)
    ('A', 'A, B and C', 'A, B and 2 more')
    """
    words = list(map(str, names))
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: float | np.number, one: str, many: str = "") -> str:
    """
    >>> counted(1, "tree"), counted(1200.0, "tree"), counted(2, "genus", "genera")
    ('1 tree', '1,200 trees', '2 genera')
    """
    return f"{number:,.0f} {one if number == 1 else many or one + 's'}"


def plain_genus(genus: str) -> str:
    """
    >>> plain_genus("Acer")
    'Acer (maple)'
    """
    return f"{genus} ({english_name(genus)})" if english_name(genus) else genus


def money(amount: float, currency: str = "") -> str:
    """
    >>> money(1250.0, "$"), money(1250.0, "EUR"), money(float("nan"))
    ('$1,250', '1,250 EUR', '–')
    """
    if np.isnan(amount):
        return show(amount)
    is_sign = len(currency) == 1 and not currency.isalpha()
    return f"{currency}{amount:,.0f}" if is_sign else f"{amount:,.0f} {currency}".strip()


def percent(share: float) -> str:
    return show(share) if np.isnan(share) else f"{share:.0%}"
