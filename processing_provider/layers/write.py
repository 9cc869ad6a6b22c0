"""The fields and features of an output layer, made from arrays."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.geometry import wkb
from ...core.geometry.shapes import Shapes
from .read import Features
from .table import SHAPEFILE_NAME_LENGTH

_TYPES = {
    "b": QMetaType.Type.Bool,
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "f": QMetaType.Type.Double,
}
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
        is_float = self.values.dtype.kind == "f"
        return (np.ma.masked_invalid(self.values) if is_float else self.values).tolist()


@dataclass
class Records:
    fields: QgsFields
    wkb_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem
    count: int
    rows: Iterable[tuple[QgsGeometry | None, list[Any]]]

    def features(self) -> Iterator[QgsFeature]:
        for geometry, attributes in self.rows:
            feature = QgsFeature(self.fields)
            feature.setAttributes(attributes)
            if geometry is not None:
                feature.setGeometry(geometry)
            yield feature

    def without_formulas(self) -> Records:
        """For a spreadsheet, which would run a header or a value that looks like a formula."""
        fields = QgsFields()
        for field in map(QgsField, self.fields):
            field.setName(inert(field.name()))
            fields.append(field)
        rows = ((geometry, list(map(inert, values))) for geometry, values in self.rows)
        return replace(self, fields=fields, rows=rows)

    def in_memory(self, name: str) -> QgsVectorLayer:
        layer = QgsMemoryProviderUtils.createMemoryLayer(name, self.fields, self.wkb_type, self.crs)
        layer.dataProvider().addFeatures(list(self.features()))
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
    wkb_type, blobs = _encode(shapes)
    return Records(fields, wkb_type, crs, count, zip(map(_geometry, blobs), _attributes(columns)))


def copied_records(
    columns: Sequence[Column], original: Features, rows: np.ndarray | None, shapes: Shapes | None
) -> Records:
    """Copies of the features `rows` with the columns added; `shapes` replace their geometries."""
    rows = np.arange(len(original)) if rows is None else rows
    copies: dict[int, list[int]] = {}
    for copy, feature_id in enumerate(original.ids[rows].tolist()):
        copies.setdefault(feature_id, []).append(copy)

    wkb_type, blobs = original.source.wkbType(), None
    if shapes is not None:
        wkb_type, blobs = _encode(shapes)
    elif original.from_table:
        wkb_type, points = _encode(original.own_shapes)
        blobs = [points[row] for row in rows]

    dropped = {original.find(column.name) for column in columns if column.replaces}
    kept = [name not in dropped for name in original.fields.names()]

    def copy_rows() -> Iterator[tuple[QgsGeometry, list[Any]]]:
        added = list(zip(*(column.attributes() for column in columns))) or [()] * len(rows)
        for feature in original.iterate():
            for copy in copies.get(feature.id(), ()):
                geometry = feature.geometry() if blobs is None else _geometry(blobs[copy])
                yield geometry, [*compress(feature.attributes(), kept), *added[copy]]

    taken = {c.name[:length] for c in columns for length in (None, SHAPEFILE_NAME_LENGTH)}
    if not _fid_is_a_key(original, rows):
        taken.add("fid")
    fields = _fields(_renamed(list(compress(original.fields, kept)), taken), columns)
    return Records(fields, wkb_type, original.crs, len(rows), copy_rows())


def _fid_is_a_key(original: Features, rows: np.ndarray) -> bool:
    """A GeoPackage takes a field named `fid` as its primary key."""
    if not original.find("fid"):
        return True
    fids = original.values("fid")[rows].tolist()
    return all(type(fid) is int for fid in fids) and len(set(fids)) == len(fids)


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
    return map(list, zip(*(column.attributes() for column in columns)))


def _encode(shapes: Shapes) -> tuple[Qgis.WkbType, list[bytes]]:
    code, blobs = wkb.encode(shapes)
    return Qgis.WkbType(code), blobs


def _geometry(blob: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    if blob:
        geometry.fromWkb(blob)
    return geometry


def inert(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
