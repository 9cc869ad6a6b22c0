"""The plan: its streets, its sites and its zones."""

from __future__ import annotations

from qgis.core import Qgis, QgsMarkerSymbol, QgsVectorLayer, QgsVectorLayerSimpleLabeling

from ...core import schema
from ...core.planting.sites import GAP, NEW_ROW, VACANT
from ..plugin_info import tr
from . import index
from .legend import GREY, Entry, add_rule, by_rules, by_value, colours, column, holds, label, symbol

SITE_COLOUR = "#ffd21f"  # light, and unlike any colour of the index, so it stands out in grey too
NUMBERED_FROM = 6000  # the map scale's denominator


def priorities(layer: QgsVectorLayer) -> None:
    """Lines by what the plan does for them, those that get trees widest."""
    plant, needed, room = (column(layer, name) for name in ("plant", "trees_needed", "room"))
    worst, bad, middling, good, _ = colours()
    waiting = f"{plant} = 0 AND {needed} > 0"
    entries = [
        Entry(f"{plant} > 0", tr("Trees to plant"), bad, 0),
        Entry(f"{waiting} AND {room} IS NOT 0", tr("Needs trees, beyond the budget"), middling, 2),
        Entry(f"{waiting} AND {room} = 0", tr("Needs trees, but no room was found"), worst, 4),
        Entry(f"{needed} = 0", tr("No trees needed"), good, 4),
    ]
    shown = [entry for entry in entries if next(layer.getFeatures(str(entry.value)), None)]
    by_rules(layer, shown)
    for number, rule in enumerate(layer.renderer().rootRule().children()):
        rule.symbol()[0].setRenderingPass(len(shown) - number)
    unknown = f"{needed} IS NULL"
    if test := index.no_street_test(layer):
        add_rule(layer, test, tr("Path, or not a street"), index.no_street())
        unknown += f" AND NOT ({test})"
    add_rule(layer, unknown, tr("Not surveyed"), index.unsurveyed())


def sites(layer: QgsVectorLayer, size_mm: float = 2.4) -> None:
    """A shape for each source, and from close by each site's number."""
    by_rules(layer, [])
    for source, shape, scale, text in (
        (VACANT, "square", 0.9, tr("New tree in a recorded vacant site")),
        (GAP, "circle", 1.0, tr("New tree in a gap: check on the ground")),
        (NEW_ROW, "triangle", 1.2, tr("New tree on a bare roadside: check on the ground")),
    ):
        if holds(layer, "source", source):
            look = {"name": shape, "color": SITE_COLOUR, "size": str(size_mm * scale)}
            outline = {"outline_color": "black", "outline_width": str(size_mm / 10)}
            marker = QgsMarkerSymbol.createSimple({**look, **outline})
            add_rule(layer, f"{column(layer, 'source')} = '{source}'", text, marker)
    numbers = label(f"to_int({column(layer, 'site')})", 8)
    numbers.scaleVisibility, numbers.minimumScale, numbers.dist = True, NUMBERED_FROM, size_mm / 2
    layer.setLabeling(QgsVectorLayerSimpleLabeling(numbers))
    layer.setLabelsEnabled(True)


def passed_over(layer: QgsVectorLayer) -> None:
    """Vacant sites that are not in the plan. Pointing at one tells why."""
    by_rules(layer, [])
    add_rule(layer, "ELSE", tr("Vacant site, not in the plan"), symbol(layer, GREY, 3))
    layer.setDisplayExpression(column(layer, schema.REASON))


def zones(layer: QgsVectorLayer) -> None:
    """Named areas, tinted by the category of all their streets together."""
    by_value(
        layer, schema.CATEGORY, [*index.categories(layer), Entry(None, tr("Not surveyed"), GREY)]
    )
    names = label(column(layer, "zone"), 9, bold=True)
    names.placement = Qgis.LabelPlacement.Horizontal
    layer.setLabeling(QgsVectorLayerSimpleLabeling(names))
    layer.setLabelsEnabled(True)
