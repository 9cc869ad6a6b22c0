"""The review's part of the map: a ring around the current tree, and asking for one click."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsPointXY, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsVertexMarker
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QKeyEvent

FURTHEST_SCALE = 2000  # from further away, neighbouring trees cannot be told apart
CLOSE_SCALE = 750


class ReviewMap(QgsMapTool):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._answer: Callable[[QgsPointXY], None] | None = None
        self._earlier_tool: QgsMapTool | None = None
        self._ring = QgsVertexMarker(canvas)
        self._ring.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._ring.setColor(QColor("magenta"))
        self._ring.setIconSize(26)
        self._ring.setPenWidth(3)
        self._ring.hide()

    def mark(self, layer: QgsVectorLayer | None, tree: int | None, go_there: bool = False) -> None:
        """Put the ring around a tree, or without one take it away."""
        self._ring.hide()
        if layer is None or tree is None or (shape := layer.getGeometry(tree)).isEmpty():
            return
        place = self.toMapCoordinates(layer, shape.centroid().asPoint())
        self._ring.setCenter(place)
        self._ring.show()
        if go_there:
            self.canvas().setCenter(place)
            if not 1 < self.canvas().scale() < FURTHEST_SCALE:
                self.canvas().zoomScale(CLOSE_SCALE)
            self.canvas().refresh()

    def ask(self, answer: Callable[[QgsPointXY], None]) -> None:
        """Call `answer` with the map coordinates of the next click."""
        self._answer = answer
        if not self.isActive():
            self._earlier_tool = self.canvas().mapTool()
            self.canvas().setMapTool(self)

    def stop_asking(self) -> None:
        if self.isActive():
            self.canvas().unsetMapTool(self)
            if self._earlier_tool is not None:
                self.canvas().setMapTool(self._earlier_tool)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        self.stop_asking()
        if self._answer and event.button() == Qt.MouseButton.LeftButton:
            self._answer(event.mapPoint())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.stop_asking()

    def remove(self) -> None:
        self.stop_asking()
        self.canvas().scene().removeItem(self._ring)
        self.deleteLater()
