"""How an output layer looks: its style, field aliases and metadata, on screen and in its file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from qgis.core import QgsMapLayer, QgsProcessingLayerPostProcessorInterface, QgsVectorLayer

from .provenance import Provenance
from .read import find_field

Style = Callable[[Any], None]  # sets the renderer of a vector or raster layer


@dataclass
class Appearance:
    title: str
    abstract: str
    provenance: Provenance
    style: Style | None
    aliases: dict[str, str]

    def apply(self, layer: QgsMapLayer) -> None:
        self.provenance.stamp(layer, self.title, self.abstract)
        for name, alias in self.aliases.items():
            if field := find_field(layer.fields(), name):
                layer.setFieldAlias(layer.fields().indexOf(field), alias)
        if self.style and layer.isSpatial():
            self.style(layer)
            layer.rendererChanged.emit()  # for symbols changed after the renderer was set

    def save(self, layer: QgsMapLayer) -> None:
        """Store it as the file's default: inside a GeoPackage, beside other formats."""
        if not layer.isValid():
            return
        self.apply(layer)
        layer.saveDefaultMetadata()
        if isinstance(layer, QgsVectorLayer) and layer.dataProvider().storageType() == "GPKG":
            save = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)
            save("Street Trees", self.title, True, "")
        else:
            layer.saveDefaultStyle(QgsMapLayer.StyleCategory.AllStyleCategories)


class ApplyOnLoad(QgsProcessingLayerPostProcessorInterface):
    """Processing loads its results without their default style; this puts it on."""

    _alive: ClassVar[list[ApplyOnLoad]] = []  # QGIS skips one that Python has collected

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance = appearance
        self._alive.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        self._appearance.apply(layer)
        layer.triggerRepaint()
