"""What every style is made of: the index's colours, symbols, and classed renderers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSymbol,
    QgsVectorLayer,
)

from ...core.streets.categories import PALETTES
from .. import settings
from ..layers.read import find_field

LIGHT_GREY, GREY, DARK_GREY = "#e3e3e3", "#b0b0b0", "#7a7a7a"


class Entry(NamedTuple):
    """A line of a legend. `value` is a field's value, or for `by_rules` an expression."""

    value: object
    label: str
    colour: str


def colours() -> tuple[str, ...]:
    """The index's five colours from Very Low to Very Good, in the user's palette."""
    return PALETTES.get(settings.PALETTE.get(), PALETTES["paper"])


def column(layer: QgsVectorLayer, name: str) -> str:
    """One of our fields, quoted for an expression under the name that it has in this layer."""
    return QgsExpression.quotedColumnRef(find_field(layer.fields(), name) or name)


def symbol(layer: QgsVectorLayer, colour: str) -> QgsSymbol:
    if layer.geometryType() == Qgis.GeometryType.Point:
        look = {"size": "2.2", "outline_color": "white", "outline_width": "0.2"}
        return QgsMarkerSymbol.createSimple({"color": colour, **look})
    if layer.geometryType() == Qgis.GeometryType.Line:
        return QgsLineSymbol.createSimple({"color": colour, "width": "0.8", "capstyle": "round"})
    look = {"outline_color": "white", "outline_width": "0.1"}
    return QgsFillSymbol.createSimple({"color": colour, **look})


def by_value(layer: QgsVectorLayer, field: str, entries: Sequence[Entry]) -> None:
    """A colour for each value of a field. The value None takes NULL and all other values."""
    categories = [
        QgsRendererCategory("" if value is None else value, symbol(layer, colour), label)
        for value, label, colour in entries
    ]
    name = find_field(layer.fields(), field) or field
    layer.setRenderer(QgsCategorizedSymbolRenderer(name, categories))


def by_rules(layer: QgsVectorLayer, entries: Sequence[Entry]) -> None:
    """A colour for each expression. "ELSE" takes the rest."""
    root = QgsRuleBasedRenderer.Rule(None)
    for expression, label, colour in entries:
        rule = QgsRuleBasedRenderer.Rule(symbol(layer, colour), 0, 0, str(expression), label)
        root.appendChild(rule)
    layer.setRenderer(QgsRuleBasedRenderer(root))


def by_breaks(
    layer: QgsVectorLayer, field: str, breaks: Sequence[float], labels: Sequence[str], null: str
) -> None:
    """Five classes in the index's colours, each from its break upwards, and grey for NULL."""
    value = column(layer, field)
    above = [f"{value} IS NOT NULL", *(f"{value} >= {limit}" for limit in breaks)]
    below = [*(f" AND {value} < {limit}" for limit in breaks), ""]
    classes = map(Entry, map(str.__add__, above, below), labels, colours())
    by_rules(layer, [*classes, Entry(f"{value} IS NULL", null, LIGHT_GREY)])
