"""The chapters on the density of streets, and on change."""

from __future__ import annotations

import numpy as np

from ..change.statuses import STATUSES
from ..planting.priority import least_density
from ..report.charts import bars
from ..report.page import show, tag
from ..streets.categories import CATEGORIES, categorise, trees_per_km
from ..streets.network import SHORT_POOL_M
from ..streets.segments import NOT_A_STREET, REPEAT
from .finding import NAMED, Finding, Result, by_place, counted, in_words, listing

TITLE = "Trees along the streets"


def density(streets: Result) -> Finding:
    length, category = np.nan_to_num(streets.numbers("length_m")), streets.texts("category")
    surveyed = category != ""
    trees = np.nan_to_num(streets.numbers("trees")) * surveyed
    roadside = np.nan_to_num(length * streets.numbers("sides")) * surveyed
    km = np.array([length[category == name].sum() / 1000 for name in CATEGORIES])
    if not km.any():
        return Finding(TITLE, "None of these streets was surveyed.")
    mean = trees_per_km(trees.sum(), roadside.sum(), 1)
    (mean_category,) = categorise(np.array([mean]), streets.limits)
    overall = (
        f"The {show(km.sum().round(2))} km of surveyed street have {counted(trees.sum(), 'tree')}: "
        f"{mean:.1f} per km of roadside, which is {mean_category}. "
        f"{km[:2].sum() / km.sum():.0%} of that length is Low or Very Low."
    )
    no_street = np.isin(streets.texts("reason"), (NOT_A_STREET, REPEAT))
    unseen = length[~surveyed & ~no_street].sum() / 1000
    summary = (
        overall
        + f" Another {show(unseen)} km were not surveyed, and have no category." * bool(unseen)
    )

    plantable = surveyed & ~streets.on_bridge
    names, sums = by_place(
        streets.places, length * plantable, trees * plantable, roadside * plantable
    )
    metres, counts, per_km = sums[0], sums[1], trees_per_km(sums[1], sums[2], 1)
    barest = np.lexsort([-metres, per_km])
    shortest = SHORT_POOL_M if (metres >= SHORT_POOL_M).any() else 0
    barest = barest[
        ((metres >= shortest) & (per_km < least_density("Good", streets.limits)))[barest]
    ]
    chart = bars(CATEGORIES, km.round(2), "km", streets.colours)
    columns = {
        "Street": names,
        "Length (m)": metres,
        "Trees": counts,
        "Per km": per_km.round(1),
        "Category": categorise(per_km, streets.limits),
    }
    note = (
        "The longer streets that fall short of Good, barest first. Only recorded trees count, so "
        "a street whose trees belong to another owner may be among them."
    )
    details = [
        tag("div", tag("h3", "Length in each category"), chart, class_="together chart"),
        *listing("The barest streets", note, columns, barest),
    ]
    points, actions = {"Streets": overall}, {}
    if treeless := [names[row] for row in barest if not counts[row]]:
        actions["survey"] = (
            f"Find out whether {in_words(treeless, 3)} can take trees: none is recorded there, "
            "which may mean no room, or another owner."
        )
    if len(barest):
        worst = (
            f"{names[row]} ({counts[row]:,.0f} in {metres[row]:,.0f} m)" for row in barest[:NAMED]
        )
        points["The barest streets"] = f"The fewest recorded trees are on {in_words(worst)}."
    headlines = {"street trees": trees.sum(), "trees per km of roadside": float(mean)}
    return Finding(TITLE, summary, details, headlines, points, actions)


def changed_trees(trees: Result) -> Finding:
    status = trees.texts("status")
    kept, lost, new, uncertain = (np.count_nonzero(status == name) for name in STATUSES)
    summary = (
        f"Where both surveys looked, {kept:,} trees were kept, {lost:,} lost and {new:,} are new. "
        f"Another {uncertain:,} are in one survey only, and may have been missed by the other."
    )
    headline: dict[str, object] = {"trees lost / new": f"{lost:,} / {new:,}"}
    actions = (
        {"check": f"Check the {counted(uncertain, 'uncertain tree')} on site."} if uncertain else {}
    )
    return Finding("Change between surveys", summary, [], headline, {"Change": summary}, actions)


def changed_streets(streets: Result) -> Finding:
    fields = STATUSES
    names, counts = by_place(streets.places, *map(streets.numbers, fields))
    km, lost = np.nansum(streets.numbers("compared_m")) / 1000, counts[1]
    worst = np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)]
    details = listing(
        "The streets that lost most",
        "Uncertain trees are in one survey only, and may have been missed by the other.",
        {"Street": names, **dict(zip(map(str.capitalize, fields), counts))},
        worst,
    )
    points = {"Losses": f"Most trees were lost on {in_words(names[worst])}."} if len(worst) else {}
    summary = f"Both surveys saw {show(km)} km of street."
    return Finding("Change by street", summary, details, points=points)
