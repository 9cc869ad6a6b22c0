"""QGIS heads every raster's legend with "Band 1". Ours get a title that says what they show."""

from __future__ import annotations

from qgis.core import QgsLayerTree, QgsLayerTreeNode, QgsMapLayerLegendUtils, QgsProject

from ..processing_provider.styles.ranks import LEGEND_TITLE


def watch() -> None:
    QgsProject.instance().layerTreeRoot().addedChildren.connect(_retitle)


def unwatch() -> None:
    QgsProject.instance().layerTreeRoot().addedChildren.disconnect(_retitle)


def _retitle(parent: QgsLayerTreeNode, first: int, last: int) -> None:
    for child in parent.children()[first : last + 1]:
        for node in [child] if QgsLayerTree.isLayer(child) else child.findLayers():
            layer = node.layer()
            if layer and (title := layer.customProperty(LEGEND_TITLE)):
                QgsMapLayerLegendUtils.setLegendNodeUserLabel(node, 0, title)
                layer.legendChanged.emit()
