"""The styles of the density rasters: five classes that each hold a fifth of the trees."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...core.report.page import show
from ..plugin_info import tr
from .legend import colours, tint

SHARES = (0.2, 0.4, 0.6, 0.8)
GREYS = (224, 194, 166, 139, 0)  # the colours are paled to these, so that denser prints darker
OPACITY = 0.7  # lets a base map show through; legends would ignore a single class's own opacity
LEGEND_TITLE = "streettrees/legendTitle"  # a layer's property: what to show in place of "Band 1"


def ranks(layer: QgsRasterLayer) -> None:
    words = (tr("Sparsest"), tr("Sparser"), tr("Middling"), tr("Denser"), tr("Densest"))
    edges = [100 * share for share in (0, *SHARES, 1)]
    labels = map(tr("{0}: percentile {1:.0f} to {2:.0f}").format, words, edges, edges[1:])
    _classes(layer, SHARES, list(labels))
    layer.setCustomProperty(LEGEND_TITLE, tr("How closely trees stand"))


def densities(layer: QgsRasterLayer, breaks: Sequence[float]) -> None:
    """`breaks` are the densities at the `SHARES`, so that both rasters colour a place alike."""
    edges = [show(edge) for edge in (0, *breaks)]
    labels = map(tr("{0} to {1} trees per hectare").format, edges, edges[1:])
    _classes(layer, breaks, [*labels, tr("Over {0} trees per hectare").format(edges[-1])])
    layer.setCustomProperty(LEGEND_TITLE, tr("Trees per hectare"))


def _classes(layer: QgsRasterLayer, breaks: Sequence[float], labels: Sequence[str]) -> None:
    fills = map(_paled, colours(), GREYS)
    items = map(QgsColorRampShader.ColorRampItem, [*breaks, math.inf], fills, labels)
    ramp = QgsColorRampShader(0, breaks[-1] * 1.25)
    ramp.setColorRampType(Qgis.ShaderInterpolationMethod.Discrete)
    ramp.setColorRampItemList(list(items))
    shader = QgsRasterShader(ramp.minimumValue(), ramp.maximumValue())
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(breaks[-1] * 1.25)
    renderer.setOpacity(OPACITY)
    layer.setRenderer(renderer)


def _paled(colour: str, grey: int) -> QColor:
    """The tint as it looks on white."""
    *channels, alpha = tint(colour, grey).getRgbF()
    return QColor.fromRgbF(*(1 - alpha * (1 - channel) for channel in channels))
