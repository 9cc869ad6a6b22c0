"""Street lines and tree points by the density index."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
)

from ...core import schema
from ...core.streets.categories import BREAKS, CATEGORIES
from ...core.streets.network import SHORT_POOL_M
from ...core.streets.segments import NOT_A_STREET, REPEAT
from ..inputs.streets import class_limits
from ..layers.table import find_field
from ..plugin_info import tr
from .legend import (
    DARK_GREY,
    GREY,
    LIGHT_GREY,
    WEIGHTS,
    Entry,
    add_rule,
    by_rules,
    by_value,
    colours,
    column,
    holds,
    symbol,
)

NO_STREETS = (NOT_A_STREET, REPEAT)
PALE = 45  # percent of opacity, for streets so short that one tree can change their category


def category_labels(limits: Sequence[float] = BREAKS) -> list[str]:
    """Each category with its range and units."""
    spans = [
        tr("under {0:g}").format(limits[0]),
        *(tr("{0:g} to {1:g}").format(*span) for span in zip(limits, limits[1:])),
        tr("{0:g} or more").format(limits[-1]),
    ]
    label = tr("{0}: {1} trees per km of roadside")
    return list(map(label.format, CATEGORIES, spans))


def categories(layer: QgsVectorLayer) -> list[Entry]:
    """The five categories, at the layer's own class limits."""
    return list(map(Entry, CATEGORIES, category_labels(class_limits(layer)), colours(), WEIGHTS))


def unsurveyed() -> QgsSymbol:
    return QgsLineSymbol.createSimple({"color": GREY, "width": "0.3", "line_style": "dash"})


def no_street() -> QgsSymbol:
    return QgsLineSymbol.createSimple({"color": LIGHT_GREY, "width": "0.15"})


def no_street_test(layer: QgsVectorLayer) -> str | None:
    """An expression for footways, motorways and repeated lines, if the layer has any."""
    reasons = [f"'{reason}'" for reason in NO_STREETS if holds(layer, schema.REASON, reason)]
    return (
        f"coalesce({column(layer, schema.REASON)}, '') IN ({', '.join(reasons)})"
        if reasons
        else None
    )


def segments(layer: QgsVectorLayer) -> None:
    """Lines by category, the barest widest: pale where too short to trust, dashed if unsurveyed."""
    by_value(layer, schema.CATEGORY, categories(layer))
    renderer = layer.renderer()
    short = f"{column(layer, schema.POOL_M)} < {SHORT_POOL_M}"
    has_pools = find_field(layer.fields(), schema.POOL_M)
    for number, category in enumerate(renderer.categories()):
        line = category.symbol().clone()
        line[0].setRenderingPass(1 + number)  # thin lines lie on wide ones
        if has_pools:
            opacity = QgsProperty.fromExpression(f"if({short}, {PALE}, 100)")
            line.setDataDefinedProperty(QgsSymbol.Property.Opacity, opacity)
        renderer.updateCategorySymbol(number, line)
    renderer.setUsingSymbolLevels(True)
    if has_pools and next(layer.getFeatures(short), None):
        key = symbol(layer, colours()[0], WEIGHTS[1])  # no line has this value
        key.setOpacity(PALE / 100)
        renderer.addCategory(QgsRendererCategory("short", key, tr("Pale: under 300 m, less sure")))
    if test := no_street_test(layer):
        renderer.setClassAttribute(f"if({test}, 'path', {column(layer, schema.CATEGORY)})")
        renderer.addCategory(QgsRendererCategory("path", no_street(), tr("Path, or not a street")))
    renderer.addCategory(QgsRendererCategory("", unsurveyed(), tr("Not surveyed")))


def trees(layer: QgsVectorLayer) -> None:
    """Points by their street's category; those rejected in review are crosses."""
    category, review = column(layer, schema.CATEGORY), column(layer, schema.REVIEW)
    reviewed = find_field(layer.fields(), schema.REVIEW)
    standing = f" AND {review} IS NOT '{schema.REJECTED}'" if reviewed else ""
    entries = [
        entry._replace(value=f"{category} = '{entry.value}'{standing}")
        for entry in categories(layer)
    ]
    elsewhere = tr("Not on a surveyed street")
    by_rules(
        layer, [*entries, Entry(f"{category} IS NULL{standing}", elsewhere, GREY, WEIGHTS[-1])]
    )
    if reviewed:
        cross = {"name": "cross2", "size": "2", "outline_color": DARK_GREY, "outline_width": "0.3"}
        rejected = f"{review} = '{schema.REJECTED}'"
        add_rule(layer, rejected, tr("Rejected"), QgsMarkerSymbol.createSimple(cross))
