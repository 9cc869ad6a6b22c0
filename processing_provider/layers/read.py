"""A tool's input layer, read as arrays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QVariant

from ...core import schema
from ...core.errors import UserError
from ...core.geometry import wkb
from ...core.geometry.shapes import Shapes
from ...core.inventory.columns import as_numbers
from ...core.progress import Progress
from ..plugin_info import tr
from . import arrow
from .crs import WGS84, Ground

DIMENSIONS = {Qgis.GeometryType.Point: 0, Qgis.GeometryType.Line: 1, Qgis.GeometryType.Polygon: 2}
LONGITUDES, LATITUDES = ("longitude", "lon", "lng", "long"), ("latitude", "lat")
SHAPEFILE_NAME_LENGTH = 10


def find_field(fields: QgsFields, name: str) -> str | None:
    """What `fields` calls `name`: in any letter case, or cut short as in a shapefile."""
    names = {known.strip().lower(): known for known in fields.names()}
    if name in fields.names():
        return name
    return names.get(name.lower()) or names.get(name.lower()[:SHAPEFILE_NAME_LENGTH])


def path_of(layer: Any) -> Path | None:
    """The file that holds a layer, if any."""
    path = (
        QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    )
    return Path(path) if path else None


class Features:
    """The features that the user chose, less the trees rejected in review.

    All its arrays have one row for each feature, in the layer's order. A table with longitude and
    latitude fields counts as points.
    """

    def __init__(
        self,
        source: QgsProcessingFeatureSource,
        layer: QgsVectorLayer | None,
        ground: Ground,
        progress: Progress,
    ) -> None:
        self.source, self.layer, self.name = source, layer, source.sourceName()
        self.fields: QgsFields = source.fields()
        self._ground, self._progress = ground, progress
        self._ids: np.ndarray | None = None
        self.dimension = DIMENSIONS.get(QgsWkbTypes.geometryType(source.wkbType()))
        self.crs = source.sourceCrs()
        self._lonlat_fields = [self.find(*LONGITUDES), self.find(*LATITUDES)]
        self.from_table = self.dimension is None and all(self._lonlat_fields)
        if self.from_table:
            self.dimension, self.crs = 0, WGS84
        if self.dimension == 0 and (review := self.find(schema.REVIEW)):
            ids, verdicts = self._read(review)
            self._ids = ids[verdicts.astype(object) != schema.REJECTED]

    def __len__(self) -> int:
        return len(self.ids)

    def __bool__(self) -> bool:
        return True

    @property
    def ids(self) -> np.ndarray:
        """QGIS's feature ids."""
        if self._ids is None:
            self._ids = self._read(None)[0]
        return self._ids

    @property
    def path(self) -> Path | None:
        return path_of(self.layer) if self.layer is not None else None

    def are(self, kind: schema.LayerKind) -> bool:
        return kind.describes(self.dimension, self.fields.names())

    def find(self, *names: str) -> str | None:
        """The layer's spelling of the first of these fields that it has."""
        return next(filter(None, (find_field(self.fields, name) for name in names)), None)

    def values(self, name: str) -> np.ndarray:
        """A field's values: an array of objects, with None for NULL, unless all are numbers."""
        field = self.find(name)
        if field is None:
            raise UserError(
                tr("The layer “{layer}” has no field “{name}”. Its fields are: {fields}.").format(
                    layer=self.name, name=name, fields=", ".join(self.fields.names())
                )
            )
        return self._in_order(*self._read(field))

    def numbers(self, name: str) -> np.ndarray:
        """A field as floats, with NaN for NULL. Numbers stored as text are read."""
        return as_numbers(self.values(name), name)

    def texts(self, name: str) -> np.ndarray:
        """A field as an array of `str` objects, with "" for NULL."""
        return np.array(["" if v is None else str(v) for v in self.values(name).tolist()], object)

    @cached_property
    def own_shapes(self) -> Shapes:
        """The geometries in the layer's own CRS."""
        if self.from_table:
            columns = [self.numbers(str(name)) for name in self._lonlat_fields]
            return Shapes.of_points(np.column_stack(columns))
        if self.dimension is None:
            raise UserError(
                tr(
                    "The layer “{layer}” has no geometry, and no longitude and latitude among its "
                    "fields ({fields}). In a text file, the first line must name the columns."
                ).format(layer=self.name, fields=", ".join(self.fields.names()))
            )
        blobs = [blob or b"" for blob in self._in_order(*self._read(None)).tolist()]
        return wkb.decode(blobs, self.dimension, self._progress)

    @cached_property
    def shapes(self) -> Shapes:
        """The geometries in ground metres. Of a tree layer, `shapes.xy` has a row for each tree."""
        shapes = self.own_shapes
        if not self.crs.isValid():
            raise UserError(
                tr(
                    "The layer “{layer}” has no CRS, so its distances are unknown. "
                    "Set it in Layer Properties ▸ Source."
                ).format(layer=self.name)
            )
        if self.dimension == 0 and self.crs.isGeographic():
            shapes = self._without_null_island(shapes)
        return replace(shapes, xy=self._ground.project(shapes.xy, self.crs))

    @cached_property
    def positions(self) -> np.ndarray:
        """One position for each feature in ground metres: its vertices' mean, or NaN."""
        shapes = self.shapes
        owner = shapes.vertex_owner()
        sums = np.column_stack([np.bincount(owner, axis, shapes.count) for axis in shapes.xy.T])
        vertices = np.bincount(owner, minlength=shapes.count)
        return sums / np.where(vertices, vertices, np.nan)[:, None]

    def iterate(self, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        """The source's features, rejected ones included, with a cancel point now and then."""
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        features = self.source.getFeatures(request or QgsFeatureRequest(), unchecked)
        for done, feature in enumerate(features):
            if not done % 5000:
                self._progress(0)
            yield feature

    def _without_null_island(self, points: Shapes) -> Shapes:
        """Cameras and inventories write 0, 0 for an unknown position."""
        unknown = (points.xy[:, 0] == 0) & (points.xy[:, 1] == 0)
        if not unknown.any():
            return points
        text = tr("Points of “{layer}” at 0, 0 are taken to have no position: {count}.")
        self._progress.warn(text.format(layer=self.name, count=unknown.sum()))
        return replace(points, xy=np.where(unknown[:, None], np.nan, points.xy)).finite()

    def _read(self, field: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The feature ids and a field's values, or without a field the geometries as WKB."""
        if quick := arrow.read(self.layer, self.source, field, self._progress):
            return quick
        request = QgsFeatureRequest()
        if field:
            index = self.fields.indexOf(field)
            request.setSubsetOfAttributes([index]).setFlags(Qgis.FeatureRequestFlag.NoGeometry)
            rows = [(f.id(), _plain(f.attribute(index))) for f in self.iterate(request)]
        else:
            rows = [(f.id(), _straight_wkb(f)) for f in self.iterate(request.setNoAttributes())]
        ids = np.fromiter((row[0] for row in rows), np.int64, len(rows))
        return ids, np.fromiter((row[1] for row in rows), object, len(rows))

    def _in_order(self, ids: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The first read fixes the order, which a database need not keep between requests."""
        if self._ids is None:
            self._ids = ids
        if np.array_equal(ids, self._ids):
            return values
        order = np.argsort(ids)
        return values[order[np.searchsorted(ids, self._ids, sorter=order)]]


def _plain(value: Any) -> Any:
    return None if isinstance(value, QVariant) else value  # under Qt5, NULL is a QVariant


def _straight_wkb(feature: QgsFeature) -> bytes:
    geometry = feature.geometry()
    if geometry.requiresConversionToStraightSegments():
        geometry.convertToStraightSegment()
    return geometry.asWkb().data()
