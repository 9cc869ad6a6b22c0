"""Counted trees and left-out candidates, each with its picture in its map tip."""

from __future__ import annotations

from qgis.core import QgsMarkerSymbol, QgsRuleBasedRenderer, QgsSingleSymbolRenderer, QgsVectorLayer

from ...core import schema
from ..layers.pictures import url_expression
from ..layers.table import find_field
from ..plugin_info import tr
from . import index
from .legend import DARK_GREY, column


def trees(layer: QgsVectorLayer) -> None:
    """In the index's colours, with a ring around those that were reviewed."""
    index.trees(layer)
    ring_reviewed(layer)
    caption = tr("Tree {number}, confidence {confidence}").format(
        number=f"[% to_int({column(layer, schema.NUMBER)}) %]",
        confidence=f"[% round({column(layer, schema.CONFIDENCE)}, 2) %]",
    )
    picture_tip(layer, caption)


def left_out(layer: QgsVectorLayer) -> None:
    look = {"name": "diamond", "color": "white", "outline_color": DARK_GREY, "size": "2"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(look)))
    picture_tip(layer, tr("Left out: {0}").format(text_expression(layer, schema.REASON)))


def ring_reviewed(layer: QgsVectorLayer) -> None:
    """Add a rule for reviewed trees to a style of rules, unless it has one."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsRuleBasedRenderer):
        return
    standing = f"'{schema.ACCEPTED}', '{schema.MOVED}', '{schema.ADDED}'"
    reviewed = f"{column(layer, schema.REVIEW)} IN ({standing})"
    if all(rule.filterExpression() != reviewed for rule in renderer.rootRule().children()):
        look = {"color": "0,0,0,0", "outline_color": "black", "outline_width": "0.3", "size": "4"}
        ring = QgsMarkerSymbol.createSimple(look)
        renderer.rootRule().appendChild(
            QgsRuleBasedRenderer.Rule(ring, 0, 0, reviewed, tr("Reviewed"))
        )
        layer.rendererChanged.emit()


def picture_tip(layer: QgsVectorLayer, caption: str, field: str = schema.PHOTO) -> None:
    """A map tip of the caption, under the picture if there is one."""
    if find_field(layer.fields(), field):
        photo = column(layer, field)
        tag = f"'<img src=\"' || {url_expression(photo)} || '\" height=\"280\"><br>'"
        caption = f"[% if({photo} != '', {tag}, '') %]{caption}"
    layer.setMapTipTemplate(caption)


def text_expression(layer: QgsVectorLayer, field: str) -> str:
    """A field's value for a map tip, in which markup stays text."""
    return f"[% replace(replace({column(layer, field)}, '&', '&amp;'), '<', '&lt;') %]"
