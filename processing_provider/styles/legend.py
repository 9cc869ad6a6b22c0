"""What every style is made of: the index's colours, symbols, and classed renderers.

The paper's colours have no visual order, so each class also has a `weight`: a width, a size or a
depth of tint that keeps the order on a grey print and for readers who are colour-blind.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSimpleLineSymbolLayer,
    QgsSymbol,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor, qGray

from ...core import schema
from ...core.streets.categories import PALETTES
from .. import settings
from ..layers.table import find_field
from ..plugin_info import tr

LIGHT_GREY, GREY, DARK_GREY = "#e3e3e3", "#b0b0b0", "#7a7a7a"
# By weight, from the heaviest, which marks where trees are scarcest or most alike.
WEIGHTS = range(5)
LINE_MM = (1.15, 0.85, 0.62, 0.42, 0.22)
POINT_MM = (3.2, 2.7, 2.25, 1.85, 1.4)
TINT_GREY = (145, 172, 194, 212, 230)  # what an area prints as on white paper, from 0 to 255
MOST_OPAQUE = 0.6  # streets and trees must show through an area


class Entry(NamedTuple):
    """A line of a legend. `value` is a field's value, or for `by_rules` an expression."""

    value: object
    label: str
    colour: str
    weight: int | None = None  # one of `WEIGHTS`, where the classes have an order


def colours() -> tuple[str, ...]:
    """The index's five colours from Very Low to Very Good, in the user's palette."""
    return PALETTES.get(settings.PALETTE.get(), PALETTES["paper"])


def column(layer: QgsVectorLayer, name: str) -> str:
    """One of our fields, quoted for an expression under the name that it has in this layer."""
    return QgsExpression.quotedColumnRef(find_field(layer.fields(), name) or name)


def tint(colour: str, grey: int, most_opaque: float = 1.0) -> QColor:
    """The colour, made so translucent that on white paper it prints as this grey."""
    tinted = QColor(colour)
    tinted.setAlphaF(min((255 - grey) / max(255 - qGray(tinted.rgb()), 1), most_opaque))
    return tinted


def symbol(layer: QgsVectorLayer, colour: str, weight: int | None = None) -> QgsSymbol:
    if layer.geometryType() == Qgis.GeometryType.Point:
        size = 2.2 if weight is None else POINT_MM[weight]
        look = {"size": str(size), "outline_color": "white", "outline_width": "0.2"}
        return QgsMarkerSymbol.createSimple({"color": colour, **look})
    if layer.geometryType() == Qgis.GeometryType.Line:
        width = 0.8 if weight is None else LINE_MM[weight]
        look = {"width": str(width), "capstyle": "round", "joinstyle": "round"}
        return QgsLineSymbol.createSimple({"color": colour, **look})
    if weight is None:
        return QgsFillSymbol.createSimple(
            {"style": "no", "outline_color": colour, "outline_width": "0.2"}
        )
    area = QgsFillSymbol.createSimple({"outline_style": "no"})
    area.setColor(tint(colour, TINT_GREY[weight], MOST_OPAQUE))
    rim = QgsSimpleLineSymbolLayer(tint(colour, 0, MOST_OPAQUE), LINE_MM[weight])
    rim.setDrawInsidePolygon(True)
    area.appendSymbolLayer(rim)
    return area


def hatch(layer: QgsVectorLayer, pattern: str = "b_diagonal") -> QgsSymbol:
    """A mark of doubt, to draw over a feature's own symbol."""
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        look = {"color": "#404040", "style": pattern, "outline_style": "no"}
        return QgsFillSymbol.createSimple(look)
    if layer.geometryType() == Qgis.GeometryType.Line:
        return QgsLineSymbol.createSimple({"color": "white", "width": "0.4", "line_style": "dot"})
    return QgsMarkerSymbol.createSimple({"name": "cross2", "size": "2", "outline_color": "#404040"})


def label(
    text: str, points: float, colour: str = "#202020", bold: bool = False
) -> QgsPalLayerSettings:
    """Labels with a white halo, from the expression `text`."""
    style = QgsTextFormat()
    style.setSize(points)
    style.setColor(QColor(colour))
    style.setForcedBold(bold)
    style.buffer().setEnabled(True)
    style.buffer().setSize(points / 12)
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.isExpression = text, True
    settings.setFormat(style)
    return settings


def by_value(layer: QgsVectorLayer, field: str, entries: Sequence[Entry]) -> None:
    """A colour for each value of a field. The value None takes NULL and all other values."""
    categories = [
        QgsRendererCategory("" if value is None else value, symbol(layer, colour, weight), text)
        for value, text, colour, weight in entries
    ]
    name = find_field(layer.fields(), field) or field
    layer.setRenderer(QgsCategorizedSymbolRenderer(name, categories))


def by_rules(layer: QgsVectorLayer, entries: Sequence[Entry]) -> None:
    """A colour for each expression. "ELSE" takes the rest."""
    root = QgsRuleBasedRenderer.Rule(None)
    layer.setRenderer(QgsRuleBasedRenderer(root))
    for expression, text, colour, weight in entries:
        add_rule(layer, str(expression), text, symbol(layer, colour, weight))


def add_rule(layer: QgsVectorLayer, expression: str, text: str, look: QgsSymbol) -> None:
    """One more line in a legend that `by_rules` made."""
    layer.renderer().rootRule().appendChild(QgsRuleBasedRenderer.Rule(look, 0, 0, expression, text))


def holds(layer: QgsVectorLayer, field: str, value: object) -> bool:
    """Whether any feature has this value, so that a legend lists only what its map shows."""
    name = find_field(layer.fields(), field)
    if not name:
        return False
    request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry).setLimit(1)
    request.setFilterExpression(QgsExpression.createFieldEqualityExpression(name, value))
    return next(layer.getFeatures(request), None) is not None


def mark_unconfirmed(layer: QgsVectorLayer) -> None:
    """Hatch the values that rest on photos whose scale is not known."""
    if holds(layer, schema.EVIDENCE, schema.UNCONFIRMED):
        doubted = f"{column(layer, schema.EVIDENCE)} = '{schema.UNCONFIRMED}'"
        add_rule(layer, doubted, tr("Unconfirmed: name some trees to check"), hatch(layer))


def by_breaks(
    layer: QgsVectorLayer, field: str, breaks: Sequence[float], labels: Sequence[str], null: str
) -> None:
    """Five classes in the index's colours, each from its break upwards, and grey for NULL."""
    value = column(layer, field)
    above = [f"{value} IS NOT NULL", *(f"{value} >= {limit}" for limit in breaks)]
    below = [*(f" AND {value} < {limit}" for limit in breaks), ""]
    classes = map(Entry, map(str.__add__, above, below), labels, colours(), WEIGHTS)
    by_rules(layer, [*classes, Entry(f"{value} IS NULL", null, GREY)])
