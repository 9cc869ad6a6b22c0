"""The chapter on the zones, which lists all of them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..report.page import Html, table, tag
from ..zones.names import by_name
from ..zones.trees import RICHARDS, SIZE_FIELDS
from .finding import Finding, counted, in_words, money, percent, plain_genus

Fields = Mapping[str, np.ndarray]
SIZES = ("Under 20 cm", "20 to 40 cm", "40 to 60 cm", "60 cm or more")
RULE = "no species should have over 10% of the trees, no genus over 20% and no family over 30%"


def zones(names: np.ndarray, fields: Fields, notes: Mapping[str, str]) -> Finding:
    """`notes` are on all zones together. A single zone is the whole area."""
    density, points, actions = fields["trees_per_km"], dict[str, str](), dict[str, str]()
    order = np.argsort(density, kind="stable")[: np.count_nonzero(~np.isnan(density))]
    summary = "The tables list every zone." if len(names) > 1 else ""
    if len(order) > 1:
        points["Zones"] = (
            f"Trees per km of roadside run from {density[order[0]]:.1f} in {names[order[0]]} to "
            f"{density[order[-1]]:.1f} in {names[order[-1]]}."
        )
        summary = f"{points['Zones']} {summary}"
    if outside := notes.get("OUTSIDE"):
        summary += f" Outside all zones, and so in no row: {counted(int(outside), 'tree')}."
    _variety(names, fields, notes.get("OVER_SHARE", ""), points, actions)
    _age(names, fields, points, actions)

    rows = by_name(names)
    cost = np.array([money(cost, notes.get("CURRENCY", "")) for cost in fields["cost"]], object)
    streets = {
        "Street trees": fields["street_trees"],
        "Per km of roadside": _fixed(density, 1),
        "Category": fields["category"],
        "Low or Very Low (km)": _fixed(fields["km_verylow"] + fields["km_low"], 1),
        "Vacant sites": fields["vacant"],
        "Trees needed": fields["trees_needed"],
        "Trees planned": fields["planned"],
        "Cost": cost,
    }
    kinds = {
        "All trees": fields["trees"],
        "Of known genus": partly_named(fields),
        "Diversity": _fixed(fields["shannon_std"], 2),
        "Commonest genera": np.array([commonest(fields, row) for row in range(len(names))]),
        "Over their share": np.array([over_share(fields, row) for row in range(len(names))]),
    }
    sizes = {
        **{
            f"{size} (ideal {ideal:.0%})": np.array(list(map(percent, fields[field])))
            for size, ideal, field in zip(SIZES, RICHARDS, SIZE_FIELDS)
        },
        "Ageing": np.array([{0: "no", 1: "yes"}.get(value) for value in fields["ageing"]]),
    }
    details = [
        *_table(
            "Streets and planting",
            "Only the roadsides within a zone count for it.",
            names,
            streets,
            rows,
        ),
        *_table("Kinds of tree", f"By the 10-20-30 rule, {RULE}.", names, kinds, rows),
        *_table(
            "Trunk diameters", "The ideal shares are those of Richards (1983).", names, sizes, rows
        ),
    ]
    title = "Zone by zone" if len(names) > 1 else "The whole area"
    return Finding(title, summary, details, {}, points, actions)


def partly_named(fields: Fields) -> np.ndarray:
    """The trees of known genus, if anywhere a tenth or more lack one, as shares are of these."""
    matters = (fields["named"] < 0.9 * fields["trees"]).any()
    return np.where(matters, fields["named"], np.nan)


def commonest(fields: Fields, row: int) -> str | None:
    genera = ((fields[f"genus_{n}"][row], fields[f"share_{n}"][row]) for n in (1, 2, 3))
    return ", ".join(f"{genus} {percent(share)}" for genus, share in genera if genus) or None


def over_share(fields: Fields, row: int) -> str | None:
    """What breaks the rule, "nothing", or None where too few trees have names."""
    breaches = ", ".join(
        f"{name} {share}" for _, name, share in _breaches(fields["over_share"][row])
    )
    return breaches or ("nothing" if fields["rule_20"][row] == 1 else None)


def _breaches(text: str | None) -> list[tuple[str, str, str]]:
    """
    >>> _breaches("genus Acer 24%; species Acer rubrum 10.3%")
    [('genus', 'Acer', '24%'), ('species', 'Acer rubrum', '10.3%')]
    """
    return re.findall(r"(genus|species|family) ([^;]+) ([\d.]+%)", text or "")


def _variety(
    names: np.ndarray, fields: Fields, town: str, points: dict[str, str], actions: dict[str, str]
) -> None:
    if np.isnan(fields["rule_20"]).all():
        if np.nansum(fields["trees"]):
            points["Kinds of tree"] = (
                "Too few trees have a recorded genus to tell if any is over-planted."
            )
            actions["record"] = "Record the genus of each tree, to learn the risk from pests."
        return
    overall = [
        f"{plain_genus(name) if rank == 'genus' else f'the {rank} {name}'} with {share}"
        for rank, name, share in _breaches(town)
    ]
    text = f"To limit the harm that one pest can do, {RULE}."
    if town:
        text += (
            f" Overall, that is broken by {in_words(overall)}."
            if overall
            else " Overall, that is met."
        )
    where = defaultdict(list)
    for zone, breaches in zip(names, map(_breaches, fields["over_share"])):
        for rank, name, share in breaches:
            if rank == "genus":
                where[name].append((-float(share[:-1]), f"{zone} ({share})"))
    genera = sorted(where, key=lambda genus: min(where[genus]))
    if len(names) > 1:
        for genus in genera[:4]:
            worst = in_words((zone for _, zone in sorted(where[genus])), 2)
            text += f" {plain_genus(genus)} is over in {worst}."
    points["Over-planted trees"] = text
    points["Variety"] = ""  # this says it better than a map of cells does
    species = [name for rank, name, _ in _breaches(town) if rank == "species"]
    if genera or species:
        rest = in_words(
            [*map(plain_genus, genera), *(s for s in species if s.split()[0] not in genera)]
        )
        actions["rest"] = f"Plant no more {rest} where they are over their share."


def _age(
    names: np.ndarray, fields: Fields, points: dict[str, str], actions: dict[str, str]
) -> None:
    ageing, young = fields["ageing"], fields[SIZE_FIELDS[0]]
    if np.isnan(ageing).all():
        if np.nansum(fields["trees"]):
            points["Age"] = "Too few trunk diameters are known to tell where the trees are ageing."
        return
    old = np.argsort(young, kind="stable")
    old = old[ageing[old] == 1]
    if not len(old):
        subject = "No zone is" if len(names) > 1 else "The trees are not"
        points["Age"] = f"{subject} ageing: large trees do not outweigh the young."
        if (few := young < RICHARDS[0] / 2).any():
            points["Age"] += (
                f" But young trees, which should be {RICHARDS[0]:.0%}, are under half of that in "
                f"{in_words(names[few], 3)}."
            )
        return
    shares = in_words(f"{names[row]} ({percent(young[row])})" for row in old)
    points["Ageing"] = (
        f"Large trees have too few young ones to follow them. {RICHARDS[0]:.0%} of trunks should "
        f"be under 20 cm, but fewer are in {shares}."
    )
    actions["renew"] = f"Plan to renew the ageing trees of {in_words(names[old], 3)}."


def _fixed(values: np.ndarray, decimals: int) -> np.ndarray:
    return np.array([None if np.isnan(value) else f"{value:.{decimals}f}" for value in values])


def _table(
    title: str, note: str, names: np.ndarray, columns: Fields, rows: np.ndarray
) -> list[Html]:
    """All rows, and only the columns in which something is known."""
    known = {
        header: values[rows].tolist()
        for header, values in columns.items()
        if any(value == value and value not in (None, "–") for value in values.tolist())
    }
    if not known:
        return []
    listed = table(["Zone", *known], zip(names[rows], *known.values()))
    return [tag("div", tag("h3", title), tag("p", note), listed, class_="compact")]
