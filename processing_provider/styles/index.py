"""Street lines and tree points by the density index."""

from __future__ import annotations

from qgis.core import (
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsSymbol,
    QgsSymbolLayer,
    QgsVectorLayer,
)

from ...core.streets.categories import BREAKS, CATEGORIES
from ...core.streets.network import SHORT_POOL_M
from ..layers.read import find_field
from ..plugin_info import tr
from .legend import DARK_GREY, GREY, Entry, by_rules, by_value, colours, column


def category_labels() -> list[str]:
    """Each category with its range and units."""
    spans = [
        tr("under {0:g}").format(BREAKS[0]),
        *(tr("{0:g} to {1:g}").format(*span) for span in zip(BREAKS, BREAKS[1:])),
        tr("{0:g} or more").format(BREAKS[-1]),
    ]
    label = tr("{0}: {1} trees per km of roadside")
    return list(map(label.format, CATEGORIES, spans))


def unsurveyed() -> QgsSymbol:
    return QgsLineSymbol.createSimple({"color": GREY, "width": "0.35", "line_style": "dash"})


def segments(layer: QgsVectorLayer) -> None:
    """Lines by category: thin where the street is too short to trust it, dashed if unsurveyed."""
    entries = map(Entry, CATEGORIES, category_labels(), colours())
    by_value(layer, "category", [*entries, Entry(None, tr("Not surveyed"), GREY)])
    renderer = layer.renderer()
    if find_field(layer.fields(), "pool_m"):
        width = QgsProperty.fromExpression(
            f"if({column(layer, 'pool_m')} < {SHORT_POOL_M}, 0.4, 0.8)"
        )
        for number, category in enumerate(renderer.categories()):
            symbol = category.symbol().clone()
            symbol[0].setDataDefinedProperty(QgsSymbolLayer.Property.StrokeWidth, width)
            symbol[0].setRenderingPass(1)
            renderer.updateCategorySymbol(number, symbol)
        renderer.setUsingSymbolLevels(True)
    renderer.updateCategorySymbol(len(CATEGORIES), unsurveyed())


def trees(layer: QgsVectorLayer) -> None:
    """Points by their street's category; those rejected in review are crosses."""
    category, reviewed = column(layer, "category"), find_field(layer.fields(), "review")
    standing = f" AND {column(layer, 'review')} IS NOT 'rejected'" if reviewed else ""
    entries = [
        Entry(f"{category} = '{name}'{standing}", label, colour)
        for name, label, colour in zip(CATEGORIES, category_labels(), colours())
    ]
    entries.append(Entry(f"{category} IS NULL{standing}", tr("Not on a surveyed street"), GREY))
    if reviewed:
        entries.append(Entry(f"{column(layer, 'review')} = 'rejected'", tr("Rejected"), GREY))
    by_rules(layer, entries)
    if reviewed:
        cross = {"name": "cross2", "size": "2", "outline_color": DARK_GREY, "outline_width": "0.3"}
        layer.renderer().rootRule().children()[-1].setSymbol(QgsMarkerSymbol.createSimple(cross))
