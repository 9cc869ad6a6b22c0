"""What each kind of result says to a city council."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..change.comparison import STATUSES
from ..planting.priority import TARGETS
from ..streets.categories import CATEGORIES, categorise, trees_per_km
from ..streets.network import SHORT_POOL_M, name_numbers
from .charts import bars
from .page import Html, show, table, tag

LISTED = 10
SUBJECTS = {"shannon_std": "diversity", "trees_per_km": "tree density"}


@dataclass(frozen=True)
class Result:
    """A layer's fields, and what a reader would call each feature."""

    numbers: Callable[[str], np.ndarray]
    texts: Callable[[str], np.ndarray]
    places: np.ndarray
    colours: Sequence[str]
    settings: dict[str, str]  # of the tool that made it


@dataclass(frozen=True)
class Finding:
    title: str
    summary: str
    details: list[Html] = field(default_factory=list)  # what follows the map
    headlines: dict[str, object] = field(default_factory=dict)


def density(streets: Result) -> Finding:
    length, category = np.nan_to_num(streets.numbers("length_m")), streets.texts("category")
    surveyed = category != ""
    trees = np.nan_to_num(streets.numbers("trees")) * surveyed
    roadside = np.nan_to_num(length * streets.numbers("sides")) * surveyed
    km = np.array([length[category == name].sum() / 1000 for name in CATEGORIES])
    if not km.any():
        return Finding("Trees along the streets", "None of these streets was surveyed.")
    mean = trees_per_km(trees.sum(), roadside.sum(), 1)
    summary = (
        f"The {show(km.sum().round(2))} km of surveyed street have {show(trees.sum())} trees: "
        f"{mean:.1f} per km of roadside, which is {categorise(np.array([mean]))[0]}. "
        f"{km[:2].sum() / km.sum():.0%} of that length is Low or Very Low."
    )
    if unseen := length[~surveyed].sum():
        summary += f" Another {show(unseen / 1000)} km were not surveyed, and have no category."
    summary += " Thin lines mark streets under 300 m, whose category is less certain."
    names, (metres, counts, kerbs) = _by_place(streets.places, length * surveyed, trees, roadside)
    per_km = trees_per_km(counts, kerbs, 1)
    starved = np.lexsort([-metres, per_km])
    shortest = SHORT_POOL_M if (metres >= SHORT_POOL_M).any() else 0
    starved = starved[((metres >= shortest) & (per_km < TARGETS["Good"]))[starved]]
    chart = bars(CATEGORIES, km.round(2), "km", streets.colours)
    details = [
        tag("div", tag("h3", "Kilometres of street in each category"), chart, class_="together"),
        *_listing(
            "The most tree-starved streets",
            "The longer streets that fall short of Good, barest first. Only recorded trees count, "
            "so bridges, private roads and streets beyond an inventory’s area may be among them.",
            ["Street", "Length (m)", "Trees", "Trees per km of roadside", "Category"],
            [names, metres, counts, per_km.round(1), categorise(per_km)],
            starved,
        ),
    ]
    headlines = {
        "street trees": trees.sum(),
        "trees per km of roadside": float(mean),
    }
    return Finding("Trees along the streets", summary, details, headlines)


def planting(streets: Result) -> Finding:
    needed, plant = (np.nan_to_num(streets.numbers(name)) for name in ("trees_needed", "plant"))
    rank, target = streets.numbers("rank"), streets.settings.get("TARGET", "the chosen category")
    summary = f"Bringing every surveyed street up to {target} takes {show(needed.sum())} trees."
    if plant.sum() < needed.sum():
        summary += f" The map shows where the budget of {show(plant.sum())} trees should go."
    if {"NEED_FIELD", "DIVERSITY"} & set(streets.settings):
        summary += " The ranks are weighted by need, as the settings below state."
    details = _listing(
        "Where to plant first",
        "Each site needs a visit: the ranks do not know where there is room for a tree.",
        ["Rank", "Street", "Length (m)", "Trees now", "Trees needed", "Trees to plant"],
        [rank, streets.places, *map(streets.numbers, ("length_m", "trees")), needed, plant],
        np.argsort(rank)[: np.count_nonzero(rank > 0)],
    )
    return Finding(
        "Planting priorities", summary, details, {f"trees to reach {target}": needed.sum()}
    )


def diversity(cells: Result) -> Finding:
    shannon, title = cells.numbers("shannon_std"), "Diversity"
    rated = np.count_nonzero(~np.isnan(shannon))
    if not rated:
        return Finding(title, "No area has enough trees for its diversity to be measured.")
    low, middle, high = np.nanquantile(shannon, [0, 0.5, 1])
    summary = (
        "Where many kinds of tree grow, one pest or disease can do less harm. Shannon’s index "
        "is 0 where all trees are alike, and is standardised here so that areas with few and "
        f"many trees compare fairly. In the {rated:,} areas with enough trees it runs from "
        f"{low:.2f} to {high:.2f}, and is typically {middle:.2f}."
    )
    if {"METHOD", "ENCODER"} & set(cells.settings):
        summary += " The kinds were estimated from photographs, not identified by a botanist."
    details = _listing(
        "The least diverse areas",
        "These would gain most from planting other kinds.",
        ["Area", "Trees", "Kinds", "Standardised Shannon"],
        [cells.places, cells.numbers("trees"), cells.numbers("richness"), shannon],
        np.argsort(shannon)[: (rated + 1) // 2],
    )
    return Finding(title, summary, details, {"typical diversity (Shannon)": middle})


def clusters(areas: Result) -> Finding:
    cluster, name = areas.texts("cluster"), areas.settings.get("FIELD", "the value")
    subject = SUBJECTS.get(name, name)
    high, low = (np.count_nonzero(cluster == kind) for kind in ("High-High", "Low-Low"))
    summary = (
        f"Of {len(cluster):,} places, {high:,} lie in clusters where {subject} is higher than "
        f"chance would explain (High-High), and {low:,} in clusters where it is lower (Low-Low). "
        "High-Low and Low-High mark places unlike their neighbours."
    )
    if {"MORANS_I", "P_VALUE"} <= set(areas.settings):
        i, p = (float(areas.settings[name]) for name in ("MORANS_I", "P_VALUE"))
        summary += (
            f" Overall, Moran’s I is {i:.2f} (p = {p:.2g}): 0 is no pattern, 1 the strongest."
        )
    return Finding(f"Clusters of {subject}", summary)


def changed_trees(trees: Result) -> Finding:
    status = trees.texts("status")
    kept, lost, new, uncertain = (np.count_nonzero(status == name) for name in STATUSES)
    summary = (
        f"Where both surveys looked, {kept:,} trees were kept, {lost:,} lost and {new:,} are new. "
        f"Another {uncertain:,} are in one survey only, and may have been missed by the other."
    )
    headline: dict[str, object] = {"trees lost / new": f"{lost:,} / {new:,}"}
    return Finding("Change between surveys", summary, [], headline)


def changed_streets(streets: Result) -> Finding:
    fields = ("kept", "lost", "new", "uncertain")
    names, counts = _by_place(streets.places, *(np.nan_to_num(streets.numbers(f)) for f in fields))
    km, lost = np.nansum(streets.numbers("compared_m")) / 1000, counts[1]
    details = _listing(
        "The streets that lost most",
        "Uncertain trees are in one survey only, and may have been missed by the other.",
        ["Street", *map(str.capitalize, fields)],
        [names, *counts],
        np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)],
    )
    return Finding("Change by street", f"Both surveys saw {show(km)} km of street.", details)


def _by_place(places: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    _, first, place = np.unique(name_numbers(places), return_index=True, return_inverse=True)
    return places[first], [np.bincount(place, column, len(first)) for column in columns]


def _listing(
    title: str, note: str, headers: list[str], columns: list[np.ndarray], rows: np.ndarray
) -> list[Html]:
    """The first rows of a table under a heading, or nothing if there are none."""
    cells = zip(*(column[rows[:LISTED]].tolist() for column in columns))
    listing = tag("div", tag("h3", title), tag("p", note), table(headers, cells), class_="together")
    return [listing] if len(rows) else []
