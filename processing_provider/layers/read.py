"""A tool's input layer, read as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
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
from ...core.inventory import osm
from ...core.inventory.columns import as_numbers
from ...core.inventory.coordinates import Coordinates, find_coordinates
from ...core.inventory.taxa import Taxa
from ...core.progress import Progress
from ..plugin_info import tr
from . import arrow, geometries
from .crs import Ground

DIMENSIONS = {Qgis.GeometryType.Point: 0, Qgis.GeometryType.Line: 1, Qgis.GeometryType.Polygon: 2}
SHAPEFILE_NAME_LENGTH = 10
SAMPLE = 1000  # rows from which the meaning of fields is judged
UNDECODED = "\ufffd"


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
        self.source, self.layer, self.name = source, layer, source.sourceName()
        self.fields: QgsFields = source.fields()
        self._ground, self._progress = ground, progress
        self._ids: np.ndarray | None = None
        self._columns: dict[str, np.ndarray] = {}
        self.dimension = DIMENSIONS.get(QgsWkbTypes.geometryType(source.wkbType()))
        self.crs = source.sourceCrs()
        self.coordinates: Coordinates | None = None
        self.strays = np.empty(0, int)  # features with impossible coordinates, once shapes are read
        if self.dimension is None and (found := find_coordinates(self.sample)):
            self.coordinates, self.dimension = found, found.dimension
            self.crs = geometries.crs_of_table(found, self)
        if self.dimension == 0 and (review := self.find(schema.REVIEW)):
            ids, verdicts = self._read([review])
            self._ids = ids[verdicts.astype(object) != schema.REJECTED]

    def __len__(self) -> int:
        return len(self.ids)

    def __bool__(self) -> bool:
        return True

    @property
    def ids(self) -> np.ndarray:
        """QGIS's feature ids."""
        if self._ids is None:
            self._ids = self._read([])[0]
        return self._ids

    @property
    def from_table(self) -> bool:
        return self.coordinates is not None

    def with_rejected(self) -> Features:
        """The same features, and those rejected in review too."""
        every = Features(self.source, self.layer, self._ground, self._progress)
        every.crs, every._ids = self.crs, None
        return every

    @property
    def path(self) -> Path | None:
        return path_of(self.layer) if self.layer is not None else None

    def are(self, kind: schema.LayerKind) -> bool:
        return kind.describes(self.dimension, self.fields.names())

    def find(self, *names: str) -> str | None:
        """The layer's spelling of the first of these fields that it has."""
        return next(filter(None, (find_field(self.fields, name) for name in names)), None)

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The first rows of every field, as text."""
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry).setLimit(SAMPLE)
        rows = [feature.attributes() for feature in islice(self.iterate(request), SAMPLE)]
        names = enumerate(self.fields.names())
        return {name: [_text(_plain(row[at])) for row in rows] for at, name in names}

    def load(self, names: Iterable[str]) -> None:
        """Read these fields in one pass, ahead of their use."""
        fields = [f for f in dict.fromkeys(map(self._field, names)) if f not in self._columns]
        if fields:
            ids, *columns = self._read(fields)
            self._columns.update({f: self._in_order(ids, c) for f, c in zip(fields, columns)})

    def values(self, name: str) -> np.ndarray:
        """A field's values: an array of objects, with None for NULL, unless all are numbers."""
        self.load([name])
        return self._columns[self._field(name)].copy()

    def numbers(self, name: str) -> np.ndarray:
        """A field as floats, with NaN for NULL. Numbers stored as text are read."""
        return as_numbers(self.values(name), name)

    def texts(self, name: str, strict: bool = True) -> np.ndarray:
        """A field as `str` objects, with "" for NULL. If `strict`, they must all have decoded."""
        texts = ["" if value is None else str(value) for value in self.values(name).tolist()]
        if strict:
            self._check_decoded(texts)
        return np.array(texts, object)

    def coded(self, name: str) -> Taxa:
        """A field as its distinct texts and each feature's index into them."""
        self.load([name])
        values = self._columns[self._field(name)].tolist()
        try:
            distinct = list(dict.fromkeys(values))
        except TypeError:  # lists or maps
            return Taxa.of(self.texts(name))
        texts = Taxa.of(np.array([*map(_text, distinct)], object))
        self._check_decoded(texts.names)
        code = dict(zip(distinct, texts.code.tolist()))
        return Taxa(np.fromiter(map(code.__getitem__, values), int, len(values)), texts.names)

    def tag(self, key: str) -> Taxa:
        """A field, or else the OpenStreetMap tag of that name; "" where there is neither."""
        if self.find(key):
            return self.coded(key)
        if packed := self.find(*osm.FIELDS):
            texts = self.coded(packed)
            tags = Taxa.of(np.array([osm.tag(text, key) for text in texts.names], object))
            return Taxa(tags.code[texts.code], tags.names)
        return Taxa(np.zeros(len(self), int), np.array([""], object))

    @cached_property
    def own_shapes(self) -> Shapes:
        """The geometries in the layer's own CRS."""
        if self.coordinates:
            shapes, unread = geometries.from_fields(self.coordinates, self)
            text = tr("Rows of “{0}” left out, as their coordinates are not numbers: {1}.")
            self._warn_of(unread, text)
            return shapes
        if self.dimension is None:
            self._check_decoded(self.fields.names())
            raise geometries.no_geometry(self)
        blobs = self._in_order(*self._read([])).tolist()
        if not all(blobs):
            blobs = [blob or b"" for blob in blobs]
        return wkb.decode(blobs, self.dimension, self._progress)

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

    def iterate(self, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        """The source's features, rejected ones included, with a cancel point now and then."""
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        features = self.source.getFeatures(request or QgsFeatureRequest(), unchecked)
        for done, feature in enumerate(features):
            if not done % 5000:
                self._progress(0)
            yield feature

    def _field(self, name: str) -> str:
        if field := self.find(name):
            return field
        self._check_decoded(self.fields.names())
        raise UserError(
            tr("The layer “{layer}” has no field “{name}”. Its fields are: {fields}.").format(
                layer=self.name, name=name, fields=", ".join(self.fields.names())
            )
        )

    def _check_decoded(self, texts: Sequence[str] | np.ndarray) -> None:
        if UNDECODED in "".join(texts):
            example = next(text for text in texts if UNDECODED in text)
            raise UserError(
                tr(
                    "Some text of “{layer}” did not decode, such as “{example}”. Add the file to "
                    "the project and set its encoding (often windows-1252) in Layer Properties ▸ "
                    "Source, or save it again as UTF-8."
                ).format(layer=self.name, example=example[:60])
            )

    def _warn_of(self, rows: np.ndarray, text: str) -> None:
        if len(rows):
            self._progress.warn(text.format(self.name, geometries.name_rows(self, rows)))

    def _read(self, fields: Sequence[str]) -> list[np.ndarray]:
        """The feature ids, then the values of each field or, without any, the geometries as WKB."""
        if quick := arrow.read(self.layer, self.source, fields, self._progress):
            return quick
        request, indices = QgsFeatureRequest(), [self.fields.indexOf(field) for field in fields]
        if fields:
            request.setSubsetOfAttributes(indices).setFlags(Qgis.FeatureRequestFlag.NoGeometry)
            rows = [(f.id(), *map(f.attribute, indices)) for f in self.iterate(request)]
        else:
            rows = [(f.id(), _straight_wkb(f)) for f in self.iterate(request.setNoAttributes())]
        columns = ([_plain(row[at + 1]) for row in rows] for at in range(len(fields) or 1))
        return [np.array([row[0] for row in rows], np.int64), *map(arrow.objects, columns)]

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


def _text(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _straight_wkb(feature: QgsFeature) -> bytes:
    geometry = feature.geometry()
    if geometry.requiresConversionToStraightSegments():
        geometry.convertToStraightSegment()
    return geometry.asWkb().data()
