"""Changes to a tree layer that are saved at once, and can be taken back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from qgis.core import QgsField, QgsGeometry, QgsPointXY, QgsVectorLayer, QgsVectorLayerUtils
from qgis.PyQt.QtCore import QMetaType

from ...core import schema
from ...core.errors import UserError
from ...processing_provider.exports.entries import ENTRIES
from ...processing_provider.plugin_info import tr
from ..layer_edits import field_index, saving, unfiltered, value_of

SHAPEFILE_BYTES = 254


class Change(NamedTuple):
    """Without a `tree` it adds one, and without `values` it deletes the tree."""

    tree: int | None
    values: Mapping[str, Any] | None
    place: QgsPointXY | None = None


def save(layer: QgsVectorLayer, changes: Sequence[Change]) -> list[Change]:
    """Save all the changes or none. Returns those that take them back, additions last."""
    _check_format(layer, changes)
    selected = layer.selectedFeatureIds()
    adds = any(change.tree is None for change in changes)
    with unfiltered(layer):
        inverse = [_inverse(layer, change) for change in changes if change.tree is not None]
        before = set(layer.allFeatureIds() if adds else ())
        with saving(layer):
            _add_entry_fields(layer, changes)
            for change in changes:
                _apply(layer, change)
        added = set(layer.allFeatureIds() if adds else ()) - before
    if selected and not layer.selectedFeatureIds():  # a GeoJSON layer that gains a field drops it
        layer.selectByIds([tree for tree in selected if layer.getFeature(tree).isValid()])
    return inverse + [Change(tree, None) for tree in sorted(added)]


def _check_format(layer: QgsVectorLayer, changes: Sequence[Change]) -> None:
    """Refuse what a format would save wrongly without a word."""
    shifts = any(change.place is not None or change.values is None for change in changes)
    if shifts and layer.storageType() == "FlatGeobuf":  # which sorts its features in mid-save
        text = tr(
            "Trees cannot be moved, added or removed in the FlatGeobuf file “{0}”. Export it to a "
            "GeoPackage, and review that copy."
        )
        raise UserError(text.format(layer.name()))
    if layer.storageType() == "ESRI Shapefile":
        texts = (str(value) for change in changes for value in (change.values or {}).values())
        if long := next((text for text in texts if len(text.encode()) > SHAPEFILE_BYTES), None):
            text = tr(
                "This is too long for the shapefile “{0}”. Shorten it, or review the layer as a "
                "GeoPackage: {1}"
            )
            raise UserError(text.format(layer.name(), long))


def _inverse(layer: QgsVectorLayer, change: Change) -> Change:
    feature = layer.getFeature(change.tree)
    names = feature.fields().names() if change.values is None else change.values
    values = {name: value_of(feature, name) for name in names}
    moves = change.place is not None and feature.hasGeometry()
    return Change(change.tree, values, feature.geometry().centroid().asPoint() if moves else None)


def _add_entry_fields(layer: QgsVectorLayer, changes: Sequence[Change]) -> None:
    """A layer gains such a field when something is first entered in it."""
    for name, alias in ENTRIES.items():
        entered = any((change.values or {}).get(name) is not None for change in changes)
        if entered and field_index(layer, name) < 0:
            kind = QMetaType.Type.Double if name == schema.DBH_CM else QMetaType.Type.QString
            layer.addAttribute(QgsField(name, kind))
            layer.setFieldAlias(field_index(layer, name), alias)


def _apply(layer: QgsVectorLayer, change: Change) -> None:
    if change.values is None:
        layer.deleteFeature(change.tree)
        return
    values = {field_index(layer, name): value for name, value in change.values.items()}
    values.pop(-1, None)
    shape = QgsGeometry()
    if change.place is not None:
        shape = QgsGeometry.fromPointXY(change.place).coerceToType(layer.wkbType())[0]
    if change.tree is None:
        layer.addFeature(QgsVectorLayerUtils.createFeature(layer, shape, values))
        return
    layer.changeAttributeValues(change.tree, values)
    if change.place is not None:
        layer.changeGeometry(change.tree, shape)
