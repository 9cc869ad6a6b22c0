"""Reading a project's layers as arrays, and changing them so that nothing is left unsaved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import (
    QgsExpression,
    QgsFeature,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProject,
    QgsVectorLayer,
)

from ..core.errors import UserError
from ..core.progress import SILENT
from ..core.schema import LayerKind
from ..processing_provider.inputs.tree_records import plain
from ..processing_provider.layers.crs import Ground
from ..processing_provider.layers.read import Features
from ..processing_provider.layers.table import find_field
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles.legend import column


def features_of(layer: QgsVectorLayer, ground: Ground) -> Features:
    source = QgsProcessingFeatureSource(layer, QgsProcessingContext())
    return Features(source, layer, ground, SILENT)


def field_index(layer: QgsVectorLayer, name: str) -> int:
    """The place of one of our fields, or -1."""
    return layer.fields().indexOf(find_field(layer.fields(), name) or name)


def value_of(feature: QgsFeature, name: str) -> Any:
    """A number or text in one of our fields. None for NULL, and for a field that is not there."""
    field = find_field(feature.fields(), name) if feature.isValid() else None
    value = plain(feature[field]) if field else None
    return value if isinstance(value, (str, int, float)) else None


def one_of(layer: QgsVectorLayer, name: str, values: Iterable[object]) -> str:
    """An expression for the features that have one of these values in one of our fields."""
    listed = ", ".join(map(QgsExpression.quotedValue, values))
    return f"{column(layer, name)} IN ({listed})" if listed else "FALSE"


def project_layers() -> list[Any]:
    """In the legend's order."""
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    return [node.layer() for node in nodes if node.layer() is not None]


def is_kind(layer: object, kind: LayerKind) -> bool:
    if not isinstance(layer, QgsVectorLayer):
        return False
    return kind.describes(int(layer.geometryType()), layer.fields().names())


def check_writable(layer: QgsVectorLayer) -> None:
    if layer.isEditable():
        text = tr("“{layer}” is being edited. Save or discard your edits and turn editing off.")
        raise UserError(text.format(layer=layer.name()))
    if not layer.supportsEditing():
        text = tr("“{layer}” is read-only. Export it to a GeoPackage, and review that copy.")
        raise UserError(text.format(layer=layer.name()))


@contextmanager
def unfiltered(layer: QgsVectorLayer) -> Iterator[None]:
    """A filter hides features from the reviewer, but they still count."""
    subset = layer.subsetString()
    if subset:
        layer.setSubsetString("")
    try:
        yield
    finally:
        if subset:
            layer.setSubsetString(subset)


@contextmanager
def saving(layer: QgsVectorLayer) -> Iterator[None]:
    """Edit a layer, and save either all the changes or none."""
    layer.startEditing()
    try:
        yield
        if not layer.commitChanges():
            text = tr("“{layer}” could not be saved. Check its disk and permissions. {details}")
            details = " ".join(" ".join(layer.commitErrors()).split())
            raise UserError(text.format(layer=layer.name(), details=details))
    finally:
        layer.rollBack()


def save_columns(features: Features, columns: list[Column]) -> None:
    """Write the values that differ, in those of the columns that the layer has."""
    layer: QgsVectorLayer = features.layer
    changes = [
        (feature_id, field_index(layer, column.name), new)
        for column in columns
        if features.find(column.name)
        for feature_id, new, old in zip(
            features.ids.tolist(),
            column.attributes(),
            column._replace(values=features.values(column.name)).attributes(),
        )
        if new != old
    ]
    if changes:
        with saving(layer):
            for change in changes:
                layer.changeAttributeValue(*change)
