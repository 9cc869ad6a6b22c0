"""The `streettrees` provider."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from qgis.core import QgsApplication, QgsProcessingAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import plugin_info
from .models import models


class Provider(QgsProcessingProvider):
    def __init__(self, make_algorithms: Callable[[], Iterable[QgsProcessingAlgorithm]]) -> None:
        super().__init__()
        self._make_algorithms = make_algorithms

    def loadAlgorithms(self) -> None:
        for algorithm in self._make_algorithms():
            self.addAlgorithm(algorithm)
        if QgsApplication.processingRegistry().providerById(self.id()):
            self.add_models()

    def add_models(self) -> None:
        """A model looks its steps up in the registry, so the provider must be in it first."""
        for model in models():
            self.addAlgorithm(model)

    def id(self) -> str:
        return "streettrees"

    def name(self) -> str:
        return "Street Trees"

    def icon(self) -> QIcon:
        return plugin_info.icon()

    def versionInfo(self) -> str:
        return plugin_info.version()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks instead."""
        return [("GTiff", extension) for extension in self.supportedOutputRasterLayerExtensions()]
