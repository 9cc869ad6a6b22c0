"""Which tool made a layer, and with what settings. It is kept in the layer's metadata."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsMapLayer
from qgis.PyQt.QtCore import QDateTime

from .sidecars import own_style_file
from .table import path_of

_VOCABULARY = "street-trees"


@dataclass(frozen=True)
class Provenance:
    tool: str
    output: str
    version: str
    settings: dict[str, str]

    def stamp(self, layer: QgsMapLayer, title: str, abstract: str) -> None:
        metadata = layer.metadata()
        metadata.setTitle(title)
        metadata.setAbstract(abstract)
        settings = [f"{name}={value}" for name, value in self.settings.items()]
        metadata.addKeywords(_VOCABULARY, [self.tool, self.output, self.version])
        metadata.addKeywords(f"{_VOCABULARY}:settings", settings)
        today = QDateTime.currentDateTime().toString("yyyy-MM-dd")
        metadata.setHistory(
            [f"{today}: Street Trees {self.version}, {self.tool}: {'; '.join(settings)}"]
        )
        layer.setMetadata(metadata)

    @classmethod
    def of(cls, layer: QgsMapLayer | None) -> Provenance | None:
        """None for a layer that is not from Street Trees."""
        if layer is None:
            return None
        if not layer.metadata().keywords(_VOCABULARY):
            layer = layer.clone()  # Processing opens files without their metadata
            load_metadata(layer)
        keywords = layer.metadata().keywords()
        if len(keywords.get(_VOCABULARY, [])) != 3:
            return None
        tool, output, version = keywords[_VOCABULARY]
        pairs = (entry.partition("=") for entry in keywords.get(f"{_VOCABULARY}:settings", []))
        return cls(tool, output, version, {name: value for name, _, value in pairs})


def load_metadata(layer: QgsMapLayer) -> None:
    path = path_of(layer)
    if path and (own := own_style_file(path).with_suffix(".qmd")).is_file():
        layer.loadNamedMetadata(str(own))
    else:
        layer.loadDefaultMetadata()
