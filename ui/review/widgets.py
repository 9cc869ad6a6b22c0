"""The parts of the review panel."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QRect, Qt
from qgis.PyQt.QtGui import QImage, QImageReader, QPainter, QPaintEvent, QPalette
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QSizePolicy, QWidget

from ...processing_provider.plugin_info import tr


class PhotoView(QWidget):
    """A picture as large as there is room for, or words in its place."""

    def __init__(self) -> None:
        super().__init__()
        self.image, self.words = QImage(), ""
        self.setMinimumHeight(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_words(self, words: str) -> None:
        self.image, self.words = QImage(), words
        self.update()

    def show_photo(self, path: Path | None) -> None:
        if path is None:
            self.show_words(tr("This tree has no picture."))
            return
        self.show_words(tr("The picture cannot be opened:\n{path}").format(path=path))
        reader = QImageReader(str(path))
        reader.setAutoTransform(True)
        self.image = reader.read()

    def picture_area(self) -> QRect:
        area = QRect()
        if not self.image.isNull():
            area.setSize(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            area.moveCenter(self.rect().center())
        return area

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Base))
        if self.image.isNull():
            layout = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
            painter.drawText(self.rect().adjusted(12, 12, -12, -12), layout, self.words)
            return
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.picture_area(), self.image)


class LayerChoice(QComboBox):
    """Some of the project's layers. It never takes the keys, which are the panel's."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def offer(self, layers: Sequence[QgsVectorLayer], chosen: QgsVectorLayer | None) -> None:
        self.clear()
        for layer in layers:
            self.addItem(layer.name(), layer.id())
        self.addItem(tr("(none)"))
        self.choose(chosen)

    def choose(self, layer: QgsVectorLayer | None) -> None:
        self.setCurrentIndex(self.count() - 1 if layer is None else self.findData(layer.id()))

    def layer(self) -> QgsVectorLayer | None:
        return QgsProject.instance().mapLayer(self.currentData() or "")


def plain_label() -> QLabel:
    """A label in which a name with markup stays text."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label
