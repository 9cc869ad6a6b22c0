"""Street, route and tree layers as the density index reads and writes them."""

from __future__ import annotations

import numpy as np

from ...core import schema
from ...core.errors import UserError
from ...core.streets.coverage import Surveyed
from ...core.streets.density_index import StreetIndex
from ..layers.read import Features
from ..layers.write import Column
from ..plugin_info import tr

# Whole names come first: a layer with both may keep "Elm" of "Elm St" in `street_name`.
NAME_FIELDS = (
    *("fullname", "full_name", "street", "name", "streetname", "street_name", "st_name"),
    *("stname", "roadname", "road_name", "name1", "nom", "nombre", "naam", "strasse"),
)
ALIASES = {
    "trees": tr("Trees"),
    "trees_left": tr("Trees on the left"),
    "trees_right": tr("Trees on the right"),
    "length_m": tr("Length (m)"),
    "sides": tr("Roadsides counted"),
    "seen": tr("Roadsides seen"),
    "trees_per_km": tr("Trees per km of roadside (pooled)"),
    "category": tr("Category"),
    "pool": tr("Pool"),
    "pool_m": tr("Length of the pool (m)"),
}


def street_names(streets: Features, field: str | None = None) -> np.ndarray | None:
    """The names in `field`, or else in a field that is usual for them."""
    field = field or streets.find(*NAME_FIELDS)
    return streets.texts(field) if field else None


def read_surveyed(lines: Features) -> Surveyed:
    """Lines that do not say which sides were `seen` saw both, or with one of `sides` the right."""
    if lines.find(schema.SEEN):
        return Surveyed(lines.shapes, lines.texts(schema.SEEN))
    sides = lines.numbers(schema.SIDES) if lines.find(schema.SIDES) else np.full(len(lines), 2)
    return Surveyed(lines.shapes, np.select([sides == 0, sides == 1], ["", "right"], "both"))


def route_of(trees: Features, lines: Features | None) -> Surveyed | None:
    """The route that saw these trees. Only an inventory can do without one."""
    if lines is None and trees.are(schema.COUNTED_TREES):
        raise UserError(
            tr(
                "The trees in “{layer}” were counted on a drive, so streets without any may never "
                "have been seen. Give that drive's segments as the surveyed lines."
            ).format(layer=trees.name)
        )
    return None if lines is None else read_surveyed(lines)


def index_columns(index: StreetIndex) -> list[Column]:
    """The index fields. A line that was not surveyed has no count, which is not a count of 0."""
    unseen = index.fields["sides"] == 0
    return [
        Column(name, ALIASES[name], values)
        if name in ("length_m", "sides")
        else Column(name, ALIASES[name], np.ma.masked_array(values, unseen))
        for name, values in index.fields.items()
    ]


def whole(counts: np.ndarray) -> np.ndarray:
    """Floats as a column of integers, with NULL for NaN."""
    return np.ma.masked_array(np.nan_to_num(counts).astype(int), np.isnan(counts))
