"""A run's own copies of the project's layers.

A tool works in a background thread, while the user may remove a layer from the project. So the
layers are copied beforehand, in the main thread. A copy shares its original's file or database.
"""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorLayer,
)

from ...core.errors import UserError
from ..plugin_info import tr


class Sources:
    """Make it in `prepareAlgorithm`. Files that are in no project are opened later, when asked."""

    def __init__(
        self, tool: QgsProcessingAlgorithm, given: dict[str, Any], context: QgsProcessingContext
    ) -> None:
        self._tool, self._given = tool, given
        self._copies: dict[str, list[Any]] = {}
        self._selections: dict[str, QgsProcessingFeatureSource] = {}
        if tool.flags() & Qgis.ProcessingAlgorithmFlag.NoThreading:
            return
        for definition in tool.parameterDefinitions():
            name = definition.name()
            if definition.type() in ("source", "raster", "extent") or takes_layers(definition):
                self._copies[name] = [_copy(item, context) for item in self._items(name, context)]
                if getattr(given.get(name), "selectedFeaturesOnly", False):  # itself a snapshot
                    self._selections[name] = tool.parameterAsSource(given, name, context)

    def layers(self, name: str, context: QgsProcessingContext) -> list[QgsMapLayer]:
        """The layers of a parameter that takes several."""
        layers = []
        for item in self._copies.get(name) or self._items(name, context):
            found = self._tool.parameterAsLayerList({name: [item]}, name, context)
            if not found:
                raise UserError(tr("“{layer}” could not be opened as a layer.").format(layer=item))
            layers += found
        return layers

    def raster(self, name: str, context: QgsProcessingContext) -> QgsMapLayer | None:
        return self._tool.parameterAsRasterLayer(self._single(name, context), name, context)

    def vector(
        self, name: str, context: QgsProcessingContext
    ) -> tuple[QgsProcessingFeatureSource | None, QgsVectorLayer | None]:
        """The features that the user chose, and the whole layer that they are of."""
        given = self._given.get(name)
        layer = self._tool.parameterAsVectorLayer(self._single(name, context), name, context)
        if layer is None:
            return self._tool.parameterAsSource(self._given, name, context), None
        if name in self._selections:
            return self._selections[name], layer
        if not isinstance(given, QgsProcessingFeatureSourceDefinition):
            return QgsProcessingFeatureSource(layer, context), layer
        if given.selectedFeaturesOnly:
            return self._tool.parameterAsSource(self._given, name, context), layer
        limits = (given.featureLimit, given.filterExpression)
        return QgsProcessingFeatureSource(layer, context, False, *limits), layer

    def _single(self, name: str, context: QgsProcessingContext) -> dict[str, Any]:
        return {name: next(iter(self._copies.get(name) or self._items(name, context)), None)}

    def _items(self, name: str, context: QgsProcessingContext) -> list[Any]:
        """What was given for a parameter, as layers and as texts that name layers."""
        return _flatten(self._given.get(name), context)


def _flatten(value: Any, context: QgsProcessingContext) -> list[Any]:
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    if isinstance(value, list):
        return [item for part in value for item in _flatten(part, context)]
    is_named = isinstance(value, str) and value
    return [value] if is_named or isinstance(value, QgsMapLayer) else []


def takes_layers(definition: Any) -> bool:
    several = definition.type() == "multilayer"
    return several and definition.layerType() != Qgis.ProcessingSourceType.File


def _copy(item: Any, context: QgsProcessingContext) -> Any:
    """A copy if the item is or names a layer of the project, and else the item itself."""
    layer = item
    if isinstance(item, str):
        layer = QgsProcessingUtils.mapLayerFromString(item, context, False)
    if not isinstance(layer, QgsMapLayer) or layer.project() is None:
        return item
    # A copy would lack unsaved edits. QGIS asks before it removes a layer that has any.
    return layer if layer.isModified() else layer.clone()
