"""Layers drawn by QGIS for a report, with what a legend and a scale bar need."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import (
    QgsMapLayer,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QBuffer, QEventLoop, QSize, QTimer
from qgis.PyQt.QtGui import QImage, QPainter

from ...core.report.maps import Map
from ..job import Job

WIDTH = 1500  # pixels, for most of a page's width
DPI = 150  # symbols come out a little finer than on screen
MARGIN = 1.06
LEAST_M = 150.0
SWATCH = QSize(28, 14)


def draw(
    job: Job, layers: Sequence[QgsMapLayer], keyed: Sequence[QgsMapLayer], xy: np.ndarray
) -> Map:
    """The layers, the first on top, around the ground places `xy`. The `keyed` get a legend."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    width, height = np.maximum((high - low) * MARGIN, LEAST_M)
    width, height = max(width, height / 0.78), max(height, width * 0.45)
    x, y = (low + high) / 2
    settings = QgsMapSettings()
    settings.setLayers(list(layers))
    settings.setDestinationCrs(job.ground.crs)
    settings.setTransformContext(job.context.transformContext())
    settings.setOutputSize(QSize(WIDTH, round(WIDTH * height / width)))
    settings.setOutputDpi(DPI)
    settings.setExtent(QgsRectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    legend = [entry for layer in keyed for entry in _legend(layer)]
    return Map(_png(_render(job, settings)), settings.visibleExtent().width(), legend)


def _render(job: Job, settings: QgsMapSettings) -> QImage:
    image = QImage(settings.outputSize(), QImage.Format.Format_RGB32)
    painter = QPainter(image)
    rendering = QgsMapRendererCustomPainterJob(settings, painter)
    rendering.start()
    finished, clock = QEventLoop(), QTimer()
    rendering.finished.connect(finished.quit)
    clock.timeout.connect(finished.quit)
    clock.start(200)
    try:
        while rendering.isActive():
            job.progress(0)
            finished.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    finally:
        rendering.cancel()
        painter.end()
    return image


def _legend(layer: QgsMapLayer) -> list[tuple[bytes, str]]:
    if isinstance(layer, QgsRasterLayer):
        entries = []
        for label, colour in layer.renderer().legendSymbologyItems():
            swatch = QImage(SWATCH, QImage.Format.Format_ARGB32)
            colour.setAlphaF(colour.alphaF() * layer.opacity())
            swatch.fill(colour)
            entries.append((_png(swatch), label))
        return entries
    items = [item for item in layer.renderer().legendSymbolItems() if item.symbol()]
    entries = []
    for item in items:
        look = item.symbol().clone()
        look.setOpacity(look.opacity() * layer.opacity())
        entries.append((_png(look.asImage(SWATCH)), item.label() or layer.name()))
    return entries


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")
    return buffer.data().data()
