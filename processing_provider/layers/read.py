"""A tool's input layer, read as arrays."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from qgis.core import Qgis, QgsProcessingFeatureSource, QgsVectorLayer, QgsWkbTypes

from ...core import schema
from ...core.geometry import wkb
from ...core.geometry.shapes import Shapes
from ...core.progress import Progress
from ..plugin_info import tr
from . import geometries
from .crs import Ground
from .table import Table, path_of
from .tables import damage, placing

DIMENSIONS = {Qgis.GeometryType.Point: 0, Qgis.GeometryType.Line: 1, Qgis.GeometryType.Polygon: 2}


class Features(Table):
    """The features that the user chose, less the trees rejected in review.

    All its arrays have one row for each feature, in the layer's order. A table with coordinates
    in its fields counts as a layer.
    """

    def __init__(
        self,
        source: QgsProcessingFeatureSource,
        layer: QgsVectorLayer | None,
        ground: Ground,
        progress: Progress,
    ) -> None:
        self._given, self.layer, self._ground = source, layer, ground
        self.dimension = DIMENSIONS.get(QgsWkbTypes.geometryType(source.wkbType()))
        self.crs, self.coordinates = source.sourceCrs(), None
        table = Table(source, layer, progress)
        damage.check(table)
        if self.dimension is None and (found := placing.locate(table)):
            table, self.coordinates = found
            self.dimension = self.coordinates.dimension
            self.crs = placing.crs_of(self.coordinates, self.crs)
        super().__init__(table.source, table.stored, progress)
        self.strays = np.empty(0, int)  # features with impossible coordinates, once shapes are read
        if self.dimension == 0 and (review := self.find(schema.REVIEW)):
            ids, verdicts = self._read([review])
            self._ids = ids[verdicts.astype(object) != schema.REJECTED]

    @property
    def from_table(self) -> bool:
        return self.coordinates is not None

    def with_rejected(self) -> Features:
        """The same features, and those rejected in review too."""
        every = Features(self._given, self.layer, self._ground, self.progress)
        every.crs, every._ids = self.crs, None
        return every

    @property
    def path(self) -> Path | None:
        return path_of(self.layer) if self.layer is not None else None

    def are(self, kind: schema.LayerKind) -> bool:
        return kind.describes(self.dimension, self.fields.names())

    @cached_property
    def own_shapes(self) -> Shapes:
        """The geometries in the layer's own CRS."""
        if self.coordinates:
            shapes, unread = placing.shapes(self.coordinates, self)
            text = tr("Rows of “{0}” left out, as their coordinates are not numbers: {1}.")
            self._warn_of(unread, text)
            return shapes
        if self.dimension is None:
            self._check_decoded(self.fields.names())
            raise geometries.no_geometry(self)
        return wkb.decode(self.geometries(), self.dimension, self.progress)

    @cached_property
    def shapes(self) -> Shapes:
        """The geometries in ground metres. Of a tree layer, `shapes.xy` has a row for each tree."""
        shapes = self.own_shapes
        if not self.crs.isValid():
            raise geometries.no_crs(self)
        shapes, self.strays = geometries.without_strays(shapes, self.crs)
        text = tr("Rows of “{0}” left out, as a position is impossible or far from the rest: {1}.")
        self._warn_of(self.strays, text)
        return replace(shapes, xy=self._ground.project(shapes.xy, self.crs))

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Each point's feature and position. A feature without points has one of NaN."""
        feature, xy = self.shapes.vertex_owner(), self.shapes.xy
        empty = np.flatnonzero(np.bincount(feature, minlength=self.shapes.count) == 0)
        if not len(empty):
            return feature, xy
        at = np.searchsorted(feature, empty)
        return np.insert(feature, at, empty), np.insert(xy, at, np.nan, axis=0)

    @cached_property
    def positions(self) -> np.ndarray:
        """One position for each feature in ground metres: its vertices' mean, or NaN."""
        shapes = self.shapes
        owner = shapes.vertex_owner()
        sums = np.column_stack([np.bincount(owner, axis, shapes.count) for axis in shapes.xy.T])
        vertices = np.bincount(owner, minlength=shapes.count)
        return sums / np.where(vertices, vertices, np.nan)[:, None]

    def _warn_of(self, rows: np.ndarray, text: str) -> None:
        if len(rows):
            self.progress.warn(text.format(self.name, geometries.name_rows(self, rows)))
