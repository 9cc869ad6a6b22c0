"""The change between two surveys."""

from __future__ import annotations

from qgis.core import QgsMarkerSymbol, QgsVectorLayer

from ...core import schema
from ...core.change import statuses
from ...core.change.statuses import AUDIT
from ..plugin_info import tr
from .counted import picture_tip, ring_reviewed, text_expression
from .index import unsurveyed
from .legend import DARK_GREY, GREY, LIGHT_GREY, Entry, by_rules, colours, column


def changed_trees(layer: QgsVectorLayer) -> None:
    """Points by status, the changes drawn large and on top, and ringed once reviewed."""
    _by_status(layer, "", [])
    ring_reviewed(layer)


def updated(layer: QgsVectorLayer) -> None:
    _by_status(layer, AUDIT, [(statuses.NOT_COMPARED, tr("Not compared"), GREY, "circle", 1.4)])


def _by_status(layer: QgsVectorLayer, prefix: str, more: list[tuple]) -> None:
    """Shapes tell the statuses apart in grey too."""
    _, bad, middling, good, _ = colours()
    looks = [
        (statuses.LOST, tr("Lost"), bad, "cross_fill", 3.6),
        (statuses.NEW, tr("New"), middling, "triangle", 3.6),
        (statuses.UNCERTAIN, tr("Uncertain: in one survey only"), DARK_GREY, "diamond", 2.8),
        (statuses.KEPT, tr("Kept"), good, "circle", 1.8),
        *more,
        (statuses.NO_TREE, tr("No tree"), LIGHT_GREY, "square", 1.4),
    ]
    status = column(layer, prefix + schema.STATUS)
    by_rules(layer, [Entry(f"{status} = '{value}'", *look[:2]) for value, *look in looks])
    rules = layer.renderer().rootRule().children()
    for rank, (rule, (value, _, colour, shape, size)) in enumerate(zip(rules, looks)):
        look = {"name": shape, "color": colour, "size": str(size), "outline_color": "white"}
        marker = QgsMarkerSymbol.createSimple(look)
        marker.setAngle(45 if value == statuses.LOST else 0)
        marker[0].setRenderingPass(len(looks) - rank)
        rule.setSymbol(marker)
    picture_tip(layer, text_expression(layer, prefix + schema.STATUS), prefix + schema.PHOTO)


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
