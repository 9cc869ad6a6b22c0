"""Short ways to put things on a page of a print layout. Sizes are in millimetres."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from qgis.core import (
    Qgis,
    QgsLayoutFrame,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemManualTable,
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutMeasurement,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLayoutTable,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsRasterLayer,
    QgsTableCell,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..styles.ranks import LEGEND_TITLE

INK, GREEN, RULE, SHADE = "#1c2420", "#0b5d1e", "#c4cbc4", "#eef3ee"
NORTH_ARROW = ":/images/north_arrows/layout_default_north_arrow.svg"
LEGEND_COLUMNS, LEGEND_ROW_MM = 3, 4.8


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Page:
    def __init__(self, layout: QgsPrintLayout, number: int, name: str) -> None:
        self.layout, self._number, self._name = layout, number, name

    def place(self, item: Any, name: str, box: Box) -> Any:
        item.setId(f"{self._name}: {name}")
        if item.scene() is None:
            self.layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(box.width, box.height))
        item.attemptMove(QgsLayoutPoint(box.left, box.top), page=self._number)
        return item

    def text(
        self, name: str, text: str, box: Box, points: float, **style: Any
    ) -> QgsLayoutItemLabel:
        """A label. QGIS runs what stands between [% and %], so users' words go in variables."""
        label = QgsLayoutItemLabel(self.layout)
        label.setText(text)
        label.setTextFormat(type_of(points, **style))
        label.setVAlign(Qt.AlignmentFlag.AlignTop)
        label.setHAlign(Qt.AlignmentFlag.AlignLeft)
        return self.place(label, name, box)

    def table(
        self,
        name: str,
        rows: Sequence[Sequence[Any]],
        widths: Sequence[float],
        box: Box,
        numbers: bool = False,
    ) -> QgsLayoutItemManualTable:
        """Cells of text or of expressions. A table of `numbers` has a header and a total."""
        table = QgsLayoutItemManualTable.create(self.layout)
        self.layout.addMultiFrame(table)
        cells = [list(map(QgsTableCell, row)) for row in rows]
        for y, row in enumerate(cells):
            for x, cell in enumerate(row):
                if (y in (0, len(cells) - 1)) if numbers else x == 0:
                    cell.setBackgroundColor(QColor(SHADE))
                if numbers and x:
                    cell.setHorizontalAlignment(Qt.AlignmentFlag.AlignRight)
        table.setTableContents(cells)
        table.setIncludeTableHeader(False)
        table.setContentTextFormat(type_of(8 if numbers else 8.5))
        table.setColumnWidths([width - 2.2 for width in widths])
        table.setWrapBehavior(QgsLayoutTable.WrapBehavior.WrapText)
        table.setCellMargin(1.1)
        table.setVerticalGrid(False)
        table.setGridColor(QColor(RULE))
        table.setGridStrokeWidth(0.15)
        frame = QgsLayoutFrame(self.layout, table)
        table.addFrame(frame)
        self.place(frame, name, box)
        return table

    def map(self, layers: Sequence[QgsMapLayer], crs: Any, box: Box) -> QgsLayoutItemMap:
        """A map with its scale bar and north arrow."""
        item = self.place(QgsLayoutItemMap(self.layout), "map", box)
        item.setCrs(crs)
        item.setLayers(list(layers))
        item.setKeepLayerSet(True)
        item.setFrameEnabled(True)
        item.setFrameStrokeWidth(QgsLayoutMeasurement(0.2))
        item.setMapFlags(QgsLayoutItemMap.MapItemFlags())  # no label is cut by the frame

        arrow = QgsLayoutItemPicture(self.layout)
        arrow.setPicturePath(NORTH_ARROW)
        arrow.setLinkedMap(item)
        self.place(arrow, "north arrow", Box(box.left + box.width - 13, box.top + 3, 10, 12))

        bar = QgsLayoutItemScaleBar(self.layout)
        bar.setLinkedMap(item)
        bar.setUnits(Qgis.DistanceUnit.Meters)
        bar.setUnitLabel("m")
        bar.setNumberOfSegments(2)
        bar.setNumberOfSegmentsLeft(0)
        bar.setSegmentSizeMode(Qgis.ScaleBarSegmentSizeMode.FitWidth)
        bar.setMinimumBarWidth(25)
        bar.setMaximumBarWidth(65)
        bar.setHeight(1.5)
        bar.setLabelBarSpace(1)
        bar.setTextFormat(type_of(8))
        bar.setBackgroundEnabled(True)
        self.place(bar, "scale", Box(box.left + 1, box.top + box.height - 9, 70, 8))
        for cover in arrow, bar:
            item.addLabelBlockingItem(cover)
        return item

    def legend(
        self, of: QgsLayoutItemMap, layers: Sequence[QgsMapLayer], box: Box
    ) -> QgsLayoutItem:
        legend = QgsLayoutItemLegend(self.layout)
        legend.setLinkedMap(of)
        legend.setAutoUpdateModel(False)
        model = legend.model()
        model.rootGroup().removeAllChildren()
        for layer in layers:
            node = model.rootGroup().addLayer(layer)
            node.setUseLayerName(False)
            node.setName(_inert(layer.name()))
            QgsLegendRenderer.setNodeLegendStyle(node, _component("Hidden"))
            for number, entry in enumerate(model.layerLegendNodes(node)):
                text = str(entry.data(Qt.ItemDataRole.DisplayRole))
                if isinstance(layer, QgsRasterLayer) and number == 0:
                    text = layer.customProperty(LEGEND_TITLE) or layer.name()
                QgsMapLayerLegendUtils.setLegendNodeUserLabel(node, number, _inert(text))
            model.refreshLayerLegend(node)
        legend.rstyle(_component("SymbolLabel")).setTextFormat(type_of(8.5))
        for part in "Symbol", "Subgroup", "Group":
            legend.rstyle(_component(part)).setMargin(0.8)
        legend.setColumnCount(LEGEND_COLUMNS)
        legend.setColumnSpace(6)
        legend.setSplitLayer(True)
        legend.setSymbolHeight(3)
        legend.setBoxSpace(0)
        return self.place(legend, "legend", box)


def legend_height(layers: Sequence[QgsMapLayer]) -> float:
    entries = sum(
        len(layer.renderer().legendSymbologyItems()) + 1
        if isinstance(layer, QgsRasterLayer)
        else sum(1 for item in layer.renderer().legendSymbolItems() if item.symbol())
        for layer in layers
    )
    return -(-entries // LEGEND_COLUMNS) * LEGEND_ROW_MM


def type_of(points: float, colour: str = INK, bold: bool = False) -> QgsTextFormat:
    style = QgsTextFormat()
    style.setSize(points)
    style.setColor(QColor(colour))
    style.setForcedBold(bold)
    return style


def _component(name: str) -> Any:
    return getattr(
        getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style, name
    )  # moved in 3.42


def _inert(text: str) -> str:
    """A legend, too, runs what follows [%."""
    return text.replace("[%", "[ %")
