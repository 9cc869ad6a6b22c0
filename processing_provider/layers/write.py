"""The fields and features of an output layer, made from arrays."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsPointXY,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.geometry import wkb
from ...core.geometry.shapes import Shapes
from .crs import WGS84
from .read import Features
from .table import SHAPEFILE_NAME_LENGTH

_TYPES = {
    "b": QMetaType.Type.Bool,
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "f": QMetaType.Type.Double,
}
_AS_IN_SQL = {*_TYPES.values(), QMetaType.Type.Int, QMetaType.Type.QString} - {_TYPES["b"]}
_COORDINATES = ("longitude", "latitude")
BATCH = 2000  # features
_FORMULA = re.compile(r"(?![+-]?[\d.,]*$)\s*([=+\-@]|of:=)")


class Column(NamedTuple):
    """A field of an output. The array's type is the field's. NaN, None and masked are NULL."""

    name: str
    alias: str
    values: np.ndarray
    replaces: bool = False  # whether a copied field of this name is dropped, and not renamed

    def field(self) -> QgsField:
        return QgsField(self.name, _TYPES.get(self.values.dtype.kind, QMetaType.Type.QString))

    def attributes(self) -> list[Any]:
        if self.values.dtype.kind != "f":
            return self.values.tolist()
        values = np.ma.filled(self.values, np.nan)
        known = np.isfinite(values)
        return (values if known.all() else np.where(known, values, np.array(None))).tolist()


class Points(NamedTuple):
    """Features that are each one point, with a list of plain values for each field."""

    xy: np.ndarray
    attributes: list[list[Any]]


@dataclass
class Records:
    """A geometry in `rows` may be well-known binary. `points` gives the same whole, if it can."""

    fields: QgsFields
    wkb_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem
    count: int
    rows: Iterable[tuple[QgsGeometry | bytes | None, list[Any]]]
    points: Callable[[], Points] | None = None
    has_coordinates: bool = False  # in its fields

    def batches(self) -> Iterator[list[QgsFeature]]:
        """Each batch overwrites the features of the last, as making them takes half the time."""
        batch = [QgsFeature(self.fields) for _ in range(max(min(self.count, BATCH), 1))]
        rows, decoded, nowhere = iter(self.rows), QgsGeometry(), QgsGeometry()
        while True:
            filled = 0
            for feature, (geometry, attributes) in zip(batch, rows):
                if type(geometry) is bytes and geometry:
                    decoded.fromWkb(geometry)
                    feature.setGeometry(decoded)
                else:
                    feature.setGeometry(geometry or nowhere)
                feature.setAttributes(attributes)
                filled += 1
            if not filled:
                return
            yield batch[:filled]

    def with_points(self, added: Points) -> Records:
        """These records, and then more."""

        def points(own: Callable[[], Points]) -> Points:
            xy, attributes = own()
            joined = [old + new for old, new in zip(attributes, added.attributes)]
            return Points(np.vstack([xy, added.xy]), joined)

        places = (QgsGeometry.fromPointXY(QgsPointXY(x, y)) for x, y in added.xy.tolist())
        geometries = (place.coerceToType(self.wkb_type)[0] for place in places)
        rows = chain(self.rows, zip(geometries, map(list, zip(*added.attributes))))
        whole = partial(points, self.points) if self.points else None
        return replace(self, count=self.count + len(added.xy), rows=rows, points=whole)

    def with_coordinates(self, transforms: QgsCoordinateTransformContext) -> Records:
        """For a table, which keeps no geometry: points get their longitude and latitude."""
        is_point = QgsWkbTypes.geometryType(self.wkb_type) == Qgis.GeometryType.Point
        if self.has_coordinates or not (is_point and self.crs.isValid()):
            return self
        to_degrees = QgsCoordinateTransform(self.crs, WGS84, transforms)

        def lonlat(feature: QgsFeature) -> list[float | None]:
            with suppress(QgsCsException, ValueError):  # for a feature without a position
                point = to_degrees.transform(feature.geometry().centroid().asPoint())
                return [round(point.x(), 7), round(point.y(), 7)]
            return [None, None]

        added = [Column(name, "", np.zeros(0)) for name in _COORDINATES]
        fields = _fields(_renamed(list(self.fields), set(_COORDINATES)), added)
        features = chain.from_iterable(self.batches())
        rows = (
            (feature.geometry(), feature.attributes() + lonlat(feature)) for feature in features
        )
        return replace(self, fields=fields, rows=rows, points=None)

    def without_formulas(self) -> Records:
        """For a spreadsheet, which would run a header or a value that looks like a formula."""
        fields = QgsFields()
        for field in map(QgsField, self.fields):
            field.setName(inert(field.name()))
            fields.append(field)
        rows = ((geometry, list(map(inert, values))) for geometry, values in self.rows)
        return replace(self, fields=fields, rows=rows, points=None)

    def in_memory(self, name: str) -> QgsVectorLayer:
        layer = QgsMemoryProviderUtils.createMemoryLayer(name, self.fields, self.wkb_type, self.crs)
        for batch in self.batches():
            layer.dataProvider().addFeatures(batch, QgsFeatureSink.Flag.FastInsert)
        layer.updateExtents()
        return layer


def new_records(
    columns: Sequence[Column], shapes: Shapes | None, crs: QgsCoordinateReferenceSystem
) -> Records:
    """New features, or without shapes a table."""
    fields, count = _fields([], columns), len(columns[0].values)
    if shapes is None:
        rows = zip(repeat(None), _attributes(columns))
        return Records(fields, Qgis.WkbType.NoGeometry, QgsCoordinateReferenceSystem(), count, rows)

    def points() -> Points:
        return Points(shapes.xy, [column.attributes() for column in columns])

    wkb_type, blobs = _encode(shapes)
    whole = points if _one_point_each(shapes) else None
    return Records(fields, wkb_type, crs, count, zip(blobs, _attributes(columns)), whole)


def copied_records(
    columns: Sequence[Column], original: Features, rows: np.ndarray | None, shapes: Shapes | None
) -> Records:
    """Copies of the features `rows` with the columns added; `shapes` replace their geometries."""
    rows = np.arange(len(original)) if rows is None else rows
    wkb_type, blobs = original.source.wkbType(), None
    if shapes is not None:
        wkb_type, blobs = _encode(shapes)
    elif original.from_table:
        wkb_type, own = _encode(original.own_shapes)
        blobs = [own[row] for row in rows]

    dropped = {original.find(column.name) for column in columns if column.replaces}
    kept = [name not in dropped for name in original.fields.names()]
    copied = list(compress(original.fields, kept))

    def copy_rows() -> Iterator[tuple[QgsGeometry | bytes, list[Any]]]:
        copies: dict[int, list[int]] = {}
        for copy, feature_id in enumerate(original.ids[rows].tolist()):
            copies.setdefault(feature_id, []).append(copy)
        added = list(zip(*(column.attributes() for column in columns))) or [()] * len(rows)
        for feature in original.iterate():
            for copy in copies.get(feature.id(), ()):
                geometry = feature.geometry() if blobs is None else blobs[copy]
                yield geometry, [*compress(feature.attributes(), kept), *added[copy]]

    def points() -> Points:
        names, order = [field.name() for field in copied], np.argsort(rows, kind="stable")
        original.load(names)
        own = [original.values(name)[rows[order]].tolist() for name in names]
        added = [column._replace(values=column.values[order]).attributes() for column in columns]
        xy = original.own_shapes.xy[rows] if shapes is None else shapes.xy
        return Points(xy[order], own + added)

    taken = {c.name[:length] for c in columns for length in (None, SHAPEFILE_NAME_LENGTH)}
    if not _fid_is_a_key(original, rows):
        taken.add("fid")
    fields = _fields(_renamed(copied, taken), columns)
    plain = (
        wkb_type == Qgis.WkbType.Point
        and all(field.type() in _AS_IN_SQL for field in copied)
        and _one_point_each(original.own_shapes if shapes is None else shapes)
    )
    whole, has_coordinates = points if plain else None, original.from_table and shapes is None
    return Records(fields, wkb_type, original.crs, len(rows), copy_rows(), whole, has_coordinates)


def file_options(
    path: Path, layer: str, fields: QgsFields, *layer_options: str
) -> QgsVectorFileWriter.SaveVectorOptions:
    """For the format of the file's suffix, in UTF-8. `layer_options` go before its defaults."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = driver = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.layerName, options.fileEncoding = layer, "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(driver)
    if driver == "GPKG":  # a portal's table may have a field of the geometry's usual name
        column = "geom"
        while fields.lookupField(column) >= 0:
            column += "_"
        layer_options = (*layer_options, f"GEOMETRY_NAME={column}")
    options.layerOptions = [*layer_options, *QgsVectorFileWriter.defaultLayerOptions(driver)]
    return options


def _one_point_each(shapes: Shapes) -> bool:
    is_one = shapes.dimension == 0 and np.array_equal(shapes.owner, np.arange(shapes.count))
    return is_one and bool(np.isfinite(shapes.xy).all())


def _fid_is_a_key(original: Features, rows: np.ndarray) -> bool:
    """A GeoPackage takes a field named `fid` as its primary key."""
    if not original.find("fid"):
        return True
    fids = original.values("fid")[rows].tolist()
    return set(map(type, fids)) <= {int} and len(set(fids)) == len(fids)


def _renamed(fields: list[QgsField], taken: set[str]) -> Iterator[QgsField]:
    """The input's fields. Ours keep their public names, so a namesake gets the prefix `in_`."""
    own = {field.name().lower() for field in fields}
    for original in fields:
        field = QgsField(original)
        if field.name().lower() in taken:
            while field.name().lower() in taken | own:
                field.setName(f"in_{field.name()}")
            field.setAlias("")
            own.add(field.name().lower())
        yield field


def _fields(copied: Iterable[QgsField], columns: Sequence[Column]) -> QgsFields:
    fields = QgsFields()
    for field in [*copied, *(column.field() for column in columns)]:
        fields.append(field)
    return fields


def _attributes(columns: Sequence[Column]) -> Iterator[list[Any]]:
    yield from map(list, zip(*(column.attributes() for column in columns)))


def _encode(shapes: Shapes) -> tuple[Qgis.WkbType, list[bytes]]:
    code, blobs = wkb.encode(shapes)
    return Qgis.WkbType(code), blobs


def inert(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
