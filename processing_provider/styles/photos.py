"""Trees that have been embedded."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ..layers.read import find_field
from ..plugin_info import tr
from . import index
from .legend import Entry, by_rules, colours


def trees(layer: QgsVectorLayer) -> None:
    """Counted trees keep their street's category; others have nothing to be classed by yet."""
    if find_field(layer.fields(), "category") and find_field(layer.fields(), "video"):
        index.trees(layer)
    else:
        by_rules(layer, [Entry("ELSE", tr("Tree with an embedded photo"), colours()[-1])])
