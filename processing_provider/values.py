"""A tool's parameters as plain values and `Features`, and those as text for its metadata."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingParameters,
    QgsVectorLayer,
)

from ..core.errors import UserError
from ..core.progress import Progress
from . import parameters as declared
from .layers.area import Area
from .layers.crs import WGS84, Ground
from .layers.read import Features
from .layers.sources import Sources, takes_layers
from .plugin_info import tr

_DIMENSIONS = {declared.POINTS: 0, declared.LINES: 1, declared.POLYGONS: 2}
_TYPED_EXTENT = re.compile(r"\s*[-+\d.e]+\s*,")  # as opposed to a layer's name


@dataclass
class ParameterReader:
    tool: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    sources: Sources
    context: QgsProcessingContext
    ground: Ground
    progress: Progress

    def read(self, definition: Any) -> Any:
        tool, name, kind = self.tool, definition.name(), definition.type()
        where = (self.parameters, name, self.context)
        if kind == "source":
            return self._features(definition)
        if kind == "raster":
            return self.sources.raster(name, self.context)
        if takes_layers(definition):
            return list(map(self._whole_layer, self.sources.layers(name, self.context)))
        if kind == "extent":
            return self._area(name)
        if kind == "datetime":
            day = QgsProcessingParameters.parameterAsDate(definition, self.parameters, self.context)
            return day.toPyDate() if day.isValid() else None
        if kind == "boolean":
            return tool.parameterAsBoolean(*where)
        if kind == "enum" and self.parameters.get(name) == []:
            return []  # QGIS would take the default
        if kind == "enum":
            several = definition.allowMultiple()
            return (tool.parameterAsEnumStrings if several else tool.parameterAsEnumString)(*where)
        if kind == "multilayer":
            return [Path(path).absolute() for path in tool.parameterAsFileList(*where) if path]
        text = tool.parameterAsString(*where)
        if not text:
            return None
        if kind == "number":
            whole = definition.dataType() == Qgis.ProcessingNumberParameterType.Integer
            return (tool.parameterAsInt if whole else tool.parameterAsDouble)(*where)
        return Path(text).absolute() if kind == "file" else text

    def _area(self, name: str) -> Area:
        degrees = self.tool.parameterAsExtent(self.parameters, name, self.context, WGS84)
        if _TYPED_EXTENT.match(str(self.parameters[name])):
            return Area.of(degrees, None, self.ground)
        source, layer = self.sources.vector(name, self.context)
        if layer is None or layer.geometryType() != Qgis.GeometryType.Polygon:
            return Area.of(degrees, None, self.ground)
        polygons = Features(source, layer, self.ground, self.progress)
        return Area.of(degrees, polygons, self.ground)

    def _whole_layer(self, layer: QgsMapLayer) -> Features | QgsMapLayer:
        if not isinstance(layer, QgsVectorLayer):
            return layer
        source = QgsProcessingFeatureSource(layer, self.context)
        return Features(source, layer, self.ground, self.progress)

    def _features(self, definition: Any) -> Features | None:
        name = definition.name()
        source, layer = self.sources.vector(name, self.context)
        if source is None:
            if self.parameters.get(name):
                raise UserError(self.tool.invalidSourceError(self.parameters, name))
            return None
        features = Features(source, layer, self.ground, self.progress)
        allowed = {_DIMENSIONS.get(declared.Kind(kind)) for kind in definition.dataTypes()}
        if allowed and None not in allowed and features.dimension not in {*allowed, None}:
            kinds = (tr("points"), tr("lines"), tr("polygons"))
            raise UserError(
                tr("“{parameter}” takes {wanted}, but the layer “{layer}” has {found}.").format(
                    parameter=definition.description(),
                    wanted=tr(" or ").join(k for n, k in enumerate(kinds) if n in allowed),
                    layer=features.name,
                    found=kinds[features.dimension or 0],
                )
            )
        return features


def describe(value: Any) -> str:
    """A setting as text. Files go by name alone, so that a shared layer gives away no paths."""
    if isinstance(value, list):
        return ", ".join(map(describe, value))
    if isinstance(value, (Path, Features)):
        return value.name
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith("~")):
        return Path(value).name
    if isinstance(value, QgsMapLayer):
        return value.name()
    if isinstance(value, Area):
        return ", ".join(f"{edge:.5f}" for edge in value.bounds)
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
