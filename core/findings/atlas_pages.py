"""The tables and lists on the pages of an atlas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from ..report.page import show
from ..streets.categories import CATEGORIES
from ..zones.names import by_name
from ..zones.streets import KM_FIELDS
from ..zones.trees import RICHARDS, SIZE_FIELDS
from .finding import money, percent
from .zones import commonest, over_share

UNKNOWN = show(None)
Fields = Mapping[str, np.ndarray]


def zone_tables(fields: Fields, currency: str) -> tuple[list[str], list[list[str]]]:
    """The headings of a zone's table, and each zone's values. What no zone knows is left out."""
    tables = [_zone_table(fields, row, currency) for row in range(len(fields["trees"]))]
    headings = [name for name in tables[0] if any(table[name] != UNKNOWN for table in tables)]
    return headings, [[table[name] for name in headings] for table in tables]


def city_table(names: np.ndarray, fields: Fields, currency: str, most: int) -> list[list[str]]:
    """A header, the `most` zones that need most trees with the page of each, and the totals."""
    page = np.argsort(by_name(names)) + 2
    rows = np.argsort(-np.nan_to_num(fields["trees_needed"]), kind="stable")[:most]
    rows = rows[np.argsort(page[rows])]

    def summed(field: str) -> list[float]:
        values = fields[field]
        return [*values[rows], np.nan if np.isnan(values).all() else np.nansum(values)]

    columns = {
        "Zone": [*names[rows], "All zones" if len(names) <= most else f"All {len(names):,} zones"],
        "Page": [*map(str, page[rows]), ""],
        "Street trees": list(map(show, summed("street_trees"))),
        "Per km": [*map(_tenths, fields["trees_per_km"][rows]), ""],
        "Needed": list(map(show, summed("trees_needed"))),
        "Planned": list(map(show, summed("planned"))),
        "Cost": [money(cost, currency) for cost in summed("cost")],
    }
    known = {name: texts for name, texts in columns.items() if set(texts) - {UNKNOWN, ""}}
    return [list(known), *map(list, zip(*known.values()))]


def site_list(sites: Sequence[tuple[int, str, str]], lines: int, width: int) -> str:
    """Sites as (number, street, kind), street by street, cut to fit so many lines of this width.

    >>> print(site_list([(1, "Elm St", "Tilia"), (2, "Elm St", "Tilia"), (3, "", "")], 9, 40))
    Elm St: 1–2 Tilia
    Unnamed street: 3
    """
    paragraphs, listed = list[str](), 0
    for street, along in groupby(sorted(sites), key=lambda site: site[1]):
        runs = [
            (kind, [site[0] for site in run])
            for kind, run in groupby(along, key=lambda site: site[2])
        ]
        spans = (f"{_span(numbers)} {kind}".strip() for kind, numbers in runs)
        text = f"{street or 'Unnamed street'}: {', '.join(spans)}"
        lines -= len(text) // width + 1
        if lines < 1:
            return "\n".join(
                [*paragraphs, f"{len(sites) - listed:,} more are in the layer of sites."]
            )
        paragraphs.append(text)
        listed += sum(len(numbers) for _, numbers in runs)
    return "\n".join(paragraphs)


def _span(numbers: list[int]) -> str:
    if numbers[-1] - numbers[0] >= len(numbers):
        return ", ".join(map(str, numbers))
    return f"{numbers[0]}–{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])


def _tenths(value: float) -> str:
    return UNKNOWN if np.isnan(value) else f"{value:,.1f}"


def _zone_table(fields: Fields, row: int, currency: str) -> dict[str, str]:
    value = {name: column[row] for name, column in fields.items()}
    density, by_category = _tenths(value["trees_per_km"]), zip(CATEGORIES, KM_FIELDS)
    genera = commonest(fields, row) or UNKNOWN
    if genera != UNKNOWN and value["named"] < 0.9 * value["trees"]:
        genera += f", of {value['named']:,.0f} named"
    lengths = ", ".join(f"{name} {value[f]:.1f}" for name, f in by_category if value[f] >= 0.05)
    ideal = " / ".join(f"{100 * share:.0f}" for share in RICHARDS)
    sizes = " / ".join(percent(value[field]) for field in SIZE_FIELDS)
    sizes += f" (ideal {ideal}){': ageing' if value['ageing'] == 1 else ''}"
    return {
        "All trees": show(value["trees"]),
        "Street trees": show(value["street_trees"]),
        "Per km of roadside": f"{density} ({value['category']})" if value["category"] else density,
        "Kilometres of street": lengths or UNKNOWN,
        "Diversity, 0 to 2.3": UNKNOWN
        if np.isnan(value["shannon_std"])
        else f"{value['shannon_std']:.2f}",
        "Commonest genera": genera,
        "Over-planted": over_share(fields, row) or UNKNOWN,
        "Trunks to 20 / 40 / 60 cm / more": UNKNOWN if np.isnan(value["ageing"]) else sizes,
        "Vacant sites": show(value["vacant"]),
        "Trees needed": show(value["trees_needed"]),
        "Trees planned": show(value["planned"]),
        "Cost": money(value["cost"], currency),
    }
