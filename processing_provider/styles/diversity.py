"""Cells by their diversity."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ...core import schema
from ...core.diversity.indices import BREAKS, SAMPLE
from ..plugin_info import tr
from .legend import add_rule, by_breaks, column, hatch, holds, mark_unconfirmed


def cells(layer: QgsVectorLayer) -> None:
    words = (
        tr("Nearly all alike"),
        tr("Little variety"),
        tr("Some variety"),
        tr("Varied"),
        tr("Very varied"),
    )
    spans = [
        tr("under {0}").format(BREAKS[0]),
        *(tr("{0} to {1}").format(*pair) for pair in zip(BREAKS, BREAKS[1:])),
        tr("{0} and over").format(BREAKS[-1]),
    ]
    labels = list(map(tr("{0} (diversity {1})").format, words, spans))
    too_few = tr("Too few trees to tell (under {0})").format(SAMPLE)
    by_breaks(layer, "shannon_std", BREAKS, labels, too_few)
    if holds(layer, schema.EVIDENCE, schema.INSUFFICIENT):
        unknown = f"{column(layer, schema.EVIDENCE)} IS '{schema.INSUFFICIENT}'"
        few = layer.renderer().rootRule().children()[-1]
        few.setFilterExpression(f"{few.filterExpression()} AND NOT ({unknown})")
        add_rule(layer, unknown, tr("Photos cannot tell: name some trees"), hatch(layer, "dense7"))
    mark_unconfirmed(layer)
