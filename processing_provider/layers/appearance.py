"""How an output layer looks: its style, field aliases and metadata, on screen and in its file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import QgsMapLayer, QgsProcessingLayerPostProcessorInterface, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from .provenance import Provenance, load_metadata
from .sidecars import own_style_file
from .table import find_field, path_of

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

    def save(self, layer: QgsMapLayer, style_file: Path) -> None:
        """Store it as the file's default: inside a GeoPackage, beside other formats."""
        if not layer.isValid():
            return
        self.apply(layer)
        if isinstance(layer, QgsVectorLayer) and layer.dataProvider().storageType() == "GPKG":
            layer.saveDefaultMetadata()
            save = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)
            save("Street Trees", self.title, True, "")
            return
        metadata = layer.metadata()
        metadata.setIdentifier(Path(layer.source()).name)
        layer.setMetadata(metadata)
        style, description = QDomDocument(), QDomDocument()
        layer.exportNamedStyle(style)
        layer.exportNamedMetadata(description, "")
        style_file.write_text(style.toString(2), encoding="utf-8")
        style_file.with_suffix(".qmd").write_text(description.toString(2), encoding="utf-8")


def load_saved(layer: QgsMapLayer) -> None:
    """Put on what `Appearance.save` stored, as Processing opens files without it."""
    path = path_of(layer)
    if path and (own := own_style_file(path)).is_file():
        layer.loadNamedStyle(str(own))
    else:
        layer.loadDefaultStyle()
    load_metadata(layer)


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
