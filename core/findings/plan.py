"""The chapter on the planting plan."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..planting.sites import VACANT
from ..report.page import Html, tag
from .finding import Finding, Result, counted, in_words, listing, money, plain_genus

TITLE = "The planting plan"


def planting(streets: Result | None, sites: Result | None) -> Finding:
    """From a plan's streets, its sites, or both."""
    settings = next(result.settings for result in (sites, streets) if result)
    target = settings.get("TARGET", "the chosen category")
    planted = len(sites.places) if sites else streets and np.nansum(streets.numbers("plant"))
    costs = sites.numbers("cost") if sites else np.empty(0)
    cost = costs.sum() if len(costs) else (planted or 0) * float(settings.get("COST", "nan"))
    price = money(cost, settings.get("CURRENCY", ""))
    sentences, details, actions = [], [], {}
    headlines: dict[str, object] = {"trees to plant": planted}
    if streets:
        needed, room = np.nansum(streets.numbers("trees_needed")), streets.numbers("room")
        sentences.append(
            f"Bringing every surveyed street up to {target} takes {counted(needed, 'tree')}"
        )
        sentences[0] += (
            "." if np.isnan(room).all() else f", and room was found for {np.nansum(room):,.0f}."
        )
        details += _first_streets(streets)
    sentences.append(f"This plan has {counted(planted or 0, 'tree')}")
    sentences[-1] += "." if np.isnan(cost) else f" and costs {price}."
    if not np.isnan(cost):
        headlines["cost of the plan"] = price
    elif streets:
        headlines[f"trees to reach {target}"] = needed
    point = " ".join(sentences)

    if planted and (ranked := sites or streets):
        places, trees = _streets_by_rank(ranked, None if sites else "plant")
        most = np.argsort(-trees, kind="stable")[:3]
        actions["plant"] = (
            f"Plant {counted(planted, 'tree')} on {counted(len(places), 'street')}"
            f"{'' if np.isnan(cost) else f', for {price}'}. The streets that get most are "
            f"{in_words(f'{places[row]} ({trees[row]:,.0f})' for row in most)}."
        )
    if sites and planted:
        vacant = np.count_nonzero(sites.texts("source") == VACANT)
        if vacant:
            sentences.append(f"Recorded vacant sites take {vacant:,} of them.")
        if gaps := planted - vacant:
            actions["look"] = (
                f"Before ordering, visit the {counted(gaps, 'site')} found from gaps: the map does "
                "not know of every cable, driveway, narrow pavement or private owner."
            )
            sentences.append(f"Sites found from gaps ({gaps:,}) need a look on the ground.")
        details += _order_list(sites, actions)
    elif planted:
        actions["look"] = "Visit these streets first: the ranks do not know where there is room."
    if left_out := settings.get("LEFT_OUT"):
        sentences.append(f"Vacant sites that are not in the plan: {left_out}.")
    if "ZONES" in settings:
        sentences.append("The zones share the budget in proportion to their need.")
    if {"NEED_FIELD", "ZONE_NEED_FIELD", "NEED_RASTER", "DIVERSITY"} & set(settings):
        sentences.append("Need is weighted as the appendix states.")
    return Finding(TITLE, " ".join(sentences), details, headlines, {"The plan": point}, actions)


def _streets_by_rank(result: Result, field: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The name of each street that gets trees, and how many: by a field, or one for each row."""
    trees = np.nan_to_num(result.numbers(field)) if field else np.ones(len(result.places))
    _, first, street = np.unique(
        result.numbers("rank")[trees > 0], return_index=True, return_inverse=True
    )
    return result.places[trees > 0][first], np.bincount(street, trees[trees > 0])


def _first_streets(streets: Result) -> list[Html]:
    rank = streets.numbers("rank")
    ranked = np.flatnonzero(rank > 0)
    ranks, first, street = np.unique(rank[ranked], return_index=True, return_inverse=True)
    length, trees, needed, plant = (
        np.bincount(street, np.nan_to_num(streets.numbers(name))[ranked])
        for name in ("length_m", "trees", "trees_needed", "plant")
    )
    columns = {
        "Rank": ranks,
        "Street": streets.places[ranked[first]],
        "Length (m)": length,
        "Trees now": trees,
        "Trees needed": needed,
        "Trees to plant": plant,
    }
    note = "The first of the streets that get trees. A street ranks by the trees that it lacks."
    return listing("Where to plant first", note, columns, np.flatnonzero(plant > 0), most=6)


def _order_list(sites: Result, actions: dict[str, str]) -> list[Html]:
    genera, species = sites.texts("genus"), sites.texts("species")
    kinds = Counter(name or plain_genus(genus) for genus, name in zip(genera, species) if genus)
    if blank := np.count_nonzero(genera == ""):
        actions["choose"] = (
            f"Choose what to plant at {counted(blank, 'site')}: the records suggest nothing."
        )
    if not kinds:
        return []
    items = (tag("li", tag("b", count), f" {name}") for name, count in kinds.most_common())
    note = (
        "None of these is known to be over its share of the 10-20-30 rule, in its zone or overall."
    )
    parts = tag("h3", "What to plant"), tag("p", note), tag("ul", *items, class_="columns")
    return [tag("div", *parts, class_="together")]
