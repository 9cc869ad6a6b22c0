"""Copies of layers to draw, so that the user's own keep their looks."""

from __future__ import annotations

import numpy as np
from qgis.core import (
    Qgis,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMapLayer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)

from ...core import schema
from ...core.geometry.shapes import Shapes
from ..inputs.zones import Zones
from ..job import Job
from ..layers.appearance import load_saved
from ..layers.provenance import Provenance
from ..layers.read import Features
from ..layers.write import Column, copied_records, new_records
from ..styles import index
from ..styles.legend import column, label
from .results import map_layer

BORDER_COLOUR = "#5b3a8c"  # unlike any class of the index


def styled_copy(job: Job, result: Features | QgsMapLayer) -> QgsMapLayer:
    """A copy in the layer's own style, or its file's, with its selection and unsaved edits."""
    layer = map_layer(result)
    if isinstance(result, Features) and not _is_as_stored(result):
        copy = _in_memory(result)
        if layer is not None and layer.renderer():
            copy.setRenderer(layer.renderer().clone())
            copy.setMetadata(layer.metadata())
        return copy
    copy = layer.clone()
    is_bare = job.context.temporaryLayerStore().mapLayer(layer.id()) or (
        Provenance.of(layer) and not layer.metadata().keywords()
    )
    if is_bare and layer.providerType() != "memory":
        load_saved(copy)  # Processing opens files without their style
    copy.setScaleBasedVisibility(False)
    is_plain = isinstance(result, Features) and copy.renderer().type() == "singleSymbol"
    if is_plain and result.are(schema.CLASSED_LINES):
        index.segments(copy)
    return copy


def plain_copy(job: Job, result: Features, look: QgsSymbol, name: str = "") -> QgsVectorLayer:
    """A copy with one symbol and no labels."""
    copy = styled_copy(job, result)
    copy.setRenderer(QgsSingleSymbolRenderer(look))
    copy.setLabelsEnabled(False)
    copy.setName(name or result.name)
    return copy


def points(job: Job, xy: np.ndarray, look: QgsSymbol, name: str) -> QgsVectorLayer:
    """Ground places as a layer of one symbol."""
    numbers = Column(schema.NUMBER, "", np.arange(len(xy)) + 1)
    layer = new_records([numbers], Shapes.of_points(xy), job.ground.crs).in_memory(name)
    layer.dataProvider().createSpatialIndex()
    layer.setRenderer(QgsSingleSymbolRenderer(look))
    return layer


def faint_streets(job: Job, streets: Features) -> QgsVectorLayer:
    """Streets to find one's way by on other maps."""
    return plain_copy(
        job, streets, QgsLineSymbol.createSimple({"color": "90,90,90,120", "width": "0.18"})
    )


def borders(job: Job, zones: Zones, points: float) -> QgsVectorLayer:
    """The zones' outlines, with their names in this size of type."""
    look = {
        "style": "no",
        "outline_color": BORDER_COLOUR,
        "outline_width": "0.35",
        "outline_style": "dash dot",
    }
    copy = plain_copy(job, zones.layer, QgsFillSymbol.createSimple(look))
    pairs = (
        f"'{id}', {QgsExpression.quotedString(name)}" for id, name in zip(ids(copy), zones.names)
    )
    by_id = f"map_get(map({', '.join(pairs)}), to_string($id))"
    is_summary = zones.layer.are(schema.ZONE_SUMMARY)
    names = label(
        column(copy, schema.ZONE) if is_summary else by_id, points, BORDER_COLOUR, bold=True
    )
    names.placement, names.priority = Qgis.LabelPlacement.Horizontal, 9
    names.obstacleSettings().setIsObstacle(False)
    copy.setLabeling(QgsVectorLayerSimpleLabeling(names))
    copy.setLabelsEnabled(True)
    return copy


def ids(layer: QgsVectorLayer) -> list[int]:
    """The feature ids in the layer's order. Those of a copy in memory are new."""
    return [feature.id() for feature in layer.getFeatures(QgsFeatureRequest().setNoAttributes())]


def _is_as_stored(features: Features) -> bool:
    layer = map_layer(features)
    is_whole = layer is not None and features.source.featureCount() == layer.featureCount()
    return is_whole and not features.from_table and not layer.isModified()


def _in_memory(features: Features) -> QgsVectorLayer:
    if features.from_table:
        return copied_records([], features, None, None).in_memory(features.name)
    copy = features.source.materialize(QgsFeatureRequest())
    copy.setName(features.name)
    return copy
