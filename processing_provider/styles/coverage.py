"""Sequences of open imagery, by whether they are needed and by their camera."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ..plugin_info import tr
from .legend import GREY, Entry, by_rules, column


def sequences(layer: QgsVectorLayer) -> None:
    needed, is_panorama = (
        f"{column(layer, 'needed')} > 0",
        f"{column(layer, 'camera')} = 'panorama'",
    )
    entries = [
        Entry(f"{needed} AND {is_panorama}", tr("Panoramas to fetch"), "#08519c"),
        Entry(f"{needed} AND NOT {is_panorama}", tr("Ordinary photos to fetch"), "#e08214"),
        Entry("ELSE", tr("Not needed: better imagery shows the same street"), GREY),
    ]
    by_rules(layer, entries)
    renderer = layer.renderer()
    for rule, width_mm, level in zip(renderer.rootRule().children(), (1.2, 0.8, 0.3), (2, 1, 0)):
        rule.symbol().setWidth(width_mm)
        rule.symbol().symbolLayer(0).setRenderingPass(level)
    renderer.setUsingSymbolLevels(True)
