"""Street, route and tree layers as the density index reads and writes them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsFeatureRequest, QgsVectorLayer

from ...core import schema
from ...core.errors import UserError
from ...core.inventory import osm
from ...core.inventory.names.taxa import Taxa
from ...core.streets import kinds
from ...core.streets.categories import limits_text, parse_limits
from ...core.streets.coverage import Surveyed
from ...core.streets.density_index import StreetIndex, Streets
from ..layers.read import Features
from ..layers.table import find_field
from ..layers.write import Column
from ..plugin_info import tr
from .counted_trees import are_counted

# Whole names come first: a layer with both may keep "Elm" of "Elm St" in `street_name`.
NAME_FIELDS = (
    *("fullname", "full_name", "street", "name", "streetname", "street_name", "st_name"),
    *("stname", "roadname", "road_name", "name1", "nom", "nombre", "naam", "strasse"),
    *("full_stree", "linear_name_full", "stname_label", "strassenname", "strname", "straatnaam"),
    *("nom_voie", "nom_rue", "libelle", "nom_carrer", "nom_via", "calle", "nome", "namn", "navn"),
)
LIMITS = "limits"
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
    "reason": tr("Why it has no category"),
    LIMITS: tr("Class limits (trees per km)"),
}


def read_streets(layer: Features, name_field: str | None = None) -> Streets:
    """Street lines with all that their attributes say: the one place where tools read streets."""
    lines, field = layer.shapes, name_field or layer.find(*NAME_FIELDS)
    telling = map(layer.find, ("tunnel", "bridge", *osm.FIELDS))
    layer.load(filter(None, [field, *telling, *filter(kinds.is_kind_field, layer.fields.names())]))
    names = layer.coded(field) if field else layer.tag("name")
    stray = np.isin(np.arange(lines.count), layer.strays)
    is_street = _are_streets(layer, names)
    return Streets(
        lines,
        names.labels(),
        # Whoever gives nothing but paths wants the paths classed.
        is_street=is_street if is_street.any() else ~is_street,
        bridge=bridges(layer, names),
        stray=stray,
        may_overlap=not layer.are(schema.SEGMENTS),
    )


def street_names(streets: Features, field: str | None = None) -> np.ndarray | None:
    """The names in `field`, or else in a field that is usual for them. Placeholders are blank."""
    field = field or streets.find(*NAME_FIELDS)
    if not field:
        return None
    names = streets.coded(field)
    return np.where(names.where(kinds.is_placeholder), "", names.labels())


def bridges(streets: Features, names: Taxa | None = None) -> np.ndarray:
    """Which features are bridges: by a field or tag `bridge`, or without one by their name."""
    flagged = streets.tag("bridge").where(kinds.is_set)
    if streets.find("bridge", *osm.FIELDS):
        return flagged
    if names is None:
        names = streets.tag(streets.find(*NAME_FIELDS) or "name")
    return names.where(kinds.names_a_bridge)


def _are_streets(layer: Features, names: Taxa) -> np.ndarray:
    unnamed = names.where(lambda name: not name.strip() or kinds.is_placeholder(name))
    other = layer.tag("tunnel").where(kinds.is_set) | names.where(kinds.names_a_tunnel)
    for kind in map(layer.coded, filter(kinds.is_kind_field, layer.fields.names())):
        if not kinds.are_suffixes(kind.names):
            other |= kind.where(kinds.is_no_street) | (kind.where(kinds.needs_a_name) & unnamed)
    if layer.find("highway") and layer.find(*osm.FIELDS, "osm_id", "waterway", "railway"):
        other |= layer.tag("highway").where("".__eq__)  # rivers, fences and rails
        other |= layer.tag("service").where(kinds.is_no_street)
        other |= layer.tag("area").where("yes".__eq__)
    return ~other


def class_limits(layer: Features | QgsVectorLayer) -> tuple[float, ...]:
    """The limits by which a layer was classed: those in its field `limits`, or else the paper's."""
    source = layer.source if isinstance(layer, Features) else layer
    field = find_field(source.fields(), LIMITS)
    first = field and next(source.getFeatures(QgsFeatureRequest().setLimit(1)), None)
    text = first[field] if first else None
    return parse_limits(text if isinstance(text, str) else None)


def limits_column(limits: Sequence[float], rows: int) -> Column:
    """The class limits on every row, so that they stay with the layer in any format."""
    return Column(LIMITS, ALIASES[LIMITS], np.full(rows, limits_text(limits), object))


def read_surveyed(lines: Features) -> Surveyed:
    """Lines that do not say which sides were `seen` saw both, or with one of `sides` the right."""
    if lines.find(schema.SEEN):
        return Surveyed(lines.shapes, lines.texts(schema.SEEN))
    sides = lines.numbers(schema.SIDES) if lines.find(schema.SIDES) else np.full(len(lines), 2)
    return Surveyed(lines.shapes, np.select([sides == 0, sides == 1], ["", "right"], "both"))


def route_of(trees: Features, lines: Features | None) -> Surveyed | None:
    """The route that saw these trees. Only an inventory can do without one."""
    if lines is None and are_counted(trees):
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
        if name in ("length_m", "sides", "reason")
        else Column(name, ALIASES[name], np.ma.masked_array(values, unseen))
        for name, values in index.fields.items()
    ]


def whole(counts: np.ndarray) -> np.ndarray:
    """Floats as a column of integers, with NULL for NaN."""
    return np.ma.masked_array(np.nan_to_num(counts).astype(int), np.isnan(counts))
