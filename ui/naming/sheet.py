"""A sheet of large pictures, of which the odd ones can be crossed out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qgis.PyQt.QtCore import QRect, QSize, Qt
from qgis.PyQt.QtGui import (
    QColor,
    QImage,
    QImageReader,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QPen,
)
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ...core.errors import UserError
from ...core.progress import SILENT
from ...processing_provider.plugin_info import tr
from ...processing_provider.runtime import calls

LONGEST_SIDE, GAP = 900, 4  # pixels
UPRIGHT = QSize(3000, 4000)  # the proportions that the grid is laid out for


@dataclass
class Picture:
    image: QImage
    caption: str
    crossed: bool = False


class Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[Picture] = []
        self.setMinimumSize(300, 240)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_photos(self, paths: Sequence[Path | None], captions: Sequence[str]) -> None:
        self.pictures = list(map(Picture, map(_read, _readable(paths)), captions))
        self.update()

    def cross(self, place: int) -> None:
        """Cross a picture out, or bring it back."""
        if place < len(self.pictures):
            self.pictures[place].crossed = not self.pictures[place].crossed
            self.update()

    def frames(self) -> list[QRect]:
        """The grid that shows the pictures largest."""
        count = len(self.pictures)

        def cell(columns: int) -> QSize:
            return QSize(self.width() // columns, self.height() // -(-count // columns))

        def shown_width(columns: int) -> int:
            return UPRIGHT.scaled(cell(columns), Qt.AspectRatioMode.KeepAspectRatio).width()

        if not count:
            return []
        columns = max(range(1, count + 1), key=shown_width)
        width, height = cell(columns).width(), cell(columns).height()
        places = (divmod(place, columns) for place in range(count))
        return [QRect(x * width, y * height, width - GAP, height - GAP) for y, x in places]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for place, frame in enumerate(self.frames()):
            if frame.contains(event.pos()):
                self.cross(place)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHints(
            QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
        )
        for number, (picture, frame) in enumerate(zip(self.pictures, self.frames()), 1):
            painter.fillRect(frame, self.palette().color(QPalette.ColorRole.Base))
            _draw(painter, picture, frame, number, self.palette().color(QPalette.ColorRole.Text))


def _draw(painter: QPainter, picture: Picture, frame: QRect, number: int, ink: QColor) -> None:
    place = QRect(frame)
    if picture.image.isNull():
        painter.setPen(ink)
        centred = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
        painter.drawText(frame, centred, tr("No picture can be shown."))
    else:
        place.setSize(picture.image.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(frame.center())
        painter.drawImage(place, picture.image)
    if picture.crossed:
        painter.fillRect(place, QColor(255, 255, 255, 140))
        painter.setPen(QPen(QColor("#c0392b"), 4))
        painter.drawLine(place.topLeft(), place.bottomRight())
        painter.drawLine(place.topRight(), place.bottomLeft())
    strip = QRect(place.x(), place.y(), place.width(), painter.fontMetrics().height() + GAP)
    painter.fillRect(strip, QColor(0, 0, 0, 160))
    painter.setPen(QColor("white"))
    painter.drawText(strip, int(Qt.AlignmentFlag.AlignVCenter), f" {number}   {picture.caption}")


def _readable(paths: Sequence[Path | None]) -> list[Path | None]:
    """Where Qt cannot read a format, the vision runtime makes a copy that it can."""
    foreign = [str(p) for p in paths if p and p.is_file() and not QImageReader(str(p)).canRead()]
    copies = {}
    if foreign:
        with suppress(UserError):  # no runtime here
            copies = calls.write_previews(photos=foreign, progress=SILENT)
    return [copies.get(str(path), path) for path in paths]


def _read(path: Path | None) -> QImage:
    if path is None:
        return QImage()
    reader = QImageReader(str(path))
    reader.setAutoTransform(True)
    size, largest = reader.size(), QSize(LONGEST_SIDE, LONGEST_SIDE)
    if max(size.width(), size.height()) > LONGEST_SIDE:  # JPEG then decodes at a fraction
        reader.setScaledSize(size.scaled(largest, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()
