"""The change between two surveys."""

from __future__ import annotations

from qgis.core import QgsSymbol, QgsVectorLayer

from ..plugin_info import tr
from .index import unsurveyed
from .legend import DARK_GREY, GREY, Entry, by_rules, by_value, colours, column


def changed_trees(layer: QgsVectorLayer) -> None:
    """Points by status, the changes drawn large and on top."""
    _, bad, middling, good, _ = colours()
    entries = [
        Entry("lost", tr("Lost"), bad),
        Entry("new", tr("New"), middling),
        Entry("uncertain", tr("Uncertain: in one survey only"), DARK_GREY),
        Entry("kept", tr("Kept"), good),
    ]
    by_value(layer, "status", entries)
    renderer = layer.renderer()
    for number, (category, size) in enumerate(zip(renderer.categories(), (3, 3, 2.2, 1.8))):
        symbol: QgsSymbol = category.symbol().clone()
        symbol.setSize(size)
        symbol[0].setRenderingPass(len(entries) - number)
        renderer.updateCategorySymbol(number, symbol)
    renderer.setUsingSymbolLevels(True)


def changed_streets(layer: QgsVectorLayer) -> None:
    """Lines by their new trees less their lost ones."""
    change = column(layer, "change")
    _, bad, middling, good, _ = colours()
    entries = [
        Entry(f"{change} < 0", tr("Fewer trees"), bad),
        Entry(f"{change} > 0", tr("More trees"), middling),
        Entry(f"{change} = 0", tr("No change shown"), good),
        Entry(f"{change} IS NULL", tr("Not seen by both surveys"), GREY),
    ]
    by_rules(layer, entries)
    fewer, more, same, unseen = layer.renderer().rootRule().children()
    for changed in (fewer, more):
        changed.symbol().setWidth(1.1)
        changed.symbol()[0].setRenderingPass(1)
    same.symbol().setWidth(0.3)
    unseen.setSymbol(unsurveyed())
