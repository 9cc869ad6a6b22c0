"""A whole frame of the drive with its trunk boxes, which can be clicked and stepped through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent

from .widgets import PhotoView

CURRENT, WAITING, JUDGED, DROPPED = "magenta", "yellow", "lime", "white"
SLACK_PX = 4  # around a box, within which a click still hits it


class Mark(NamedTuple):
    """A box in a frame, and the feature that it shows."""

    corners: Sequence[float]  # as shares of the picture
    colour: str
    label: str
    feature: int
    is_candidate: bool = False


class FrameView(PhotoView):
    clicked = pyqtSignal(float, float)  # as shares of the picture
    scrolled = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.marks: list[Mark] = []
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumHeight(160)

    def mark_at(self, x: float, y: float) -> Mark | None:
        """The smallest box around a spot."""
        spot = self.position(x, y)
        slack = (-SLACK_PX, -SLACK_PX, SLACK_PX, SLACK_PX)
        hit = [mark for mark in self.marks if self._box(mark).adjusted(*slack).contains(spot)]
        return min(hit, key=lambda mark: self._box(mark).width(), default=None)

    def position(self, x: float, y: float) -> QPointF:
        """Where a spot of the picture lies in the widget."""
        area = self.picture_area()
        return QPointF(area.x() + x * area.width(), area.y() + y * area.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        painter = QPainter(self)
        for mark in self.marks if not self.image.isNull() else ():
            box = self._box(mark).adjusted(-2, 0, 2, 0)
            style = Qt.PenStyle.DashLine if mark.colour == DROPPED else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(mark.colour), 3 if mark.colour == CURRENT else 1.5, style))
            painter.drawRect(box)
            if mark.label:
                tag = QRectF(self.fontMetrics().boundingRect(mark.label)).adjusted(-3, 0, 3, 0)
                tag.moveBottomLeft(box.topLeft())
                painter.fillRect(tag, QColor(mark.colour))
                painter.setPen(QColor("black"))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, mark.label)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        area, spot = self.picture_area(), event.pos()
        if event.button() == Qt.MouseButton.LeftButton and area.contains(spot):
            x, y = (spot.x() - area.x()) / area.width(), (spot.y() - area.y()) / area.height()
            self.clicked.emit(x, y)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if turn := event.angleDelta().y():
            self.scrolled.emit(1 if turn > 0 else -1)

    def _box(self, mark: Mark) -> QRectF:
        x0, y0, x1, y1 = map(float, mark.corners)
        return QRectF(self.position(x0, y0), self.position(x1, y1))
