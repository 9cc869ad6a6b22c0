"""A layer's fields, read as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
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
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QVariant

from ...core.errors import UserError
from ...core.inventory import osm
from ...core.inventory.columns import as_numbers
from ...core.inventory.names.taxa import Taxa
from ...core.progress import Progress
from ..plugin_info import tr
from . import arrow

SHAPEFILE_NAME_LENGTH = 10
FIRST_ROWS = 1000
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


class Table:
    """The rows of `source`, which are of the layer `stored`. Each array has them in its order."""

    def __init__(
        self, source: QgsProcessingFeatureSource, stored: QgsVectorLayer | None, progress: Progress
    ) -> None:
        self.source, self.stored, self.progress = source, stored, progress
        self.name: str = source.sourceName()
        self.fields: QgsFields = source.fields()
        self._ids: np.ndarray | None = None
        self._columns: dict[str, np.ndarray] = {}

    @staticmethod
    def of_file(uri: str, name: str, progress: Progress, encoding: str = "UTF-8") -> Table:
        """A file as GDAL opens it. `uri` may end in its open options: `|option:HEADERS=NO`."""
        layer = QgsVectorLayer(uri, name, "ogr", QgsVectorLayer.LayerOptions(False))
        layer.setProviderEncoding(encoding)
        return Table(QgsProcessingFeatureSource(layer, QgsProcessingContext()), layer, progress)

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
    def is_whole_file(self) -> bool:
        """Whether GDAL would read the same: no selection, filter, edit or added field."""
        layer = self.stored
        return (
            layer is not None
            and layer.providerType() == "ogr"
            and not (layer.isModified() or layer.subsetString())
            and layer.fields() == layer.dataProvider().fields()
            and layer.featureCount() == self.source.featureCount()
        )

    def find(self, *names: str) -> str | None:
        """The layer's spelling of the first of these fields that it has."""
        return next(filter(None, (find_field(self.fields, name) for name in names)), None)

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The first rows of every field, as text."""
        return self._as_text(QgsFeatureRequest().setLimit(FIRST_ROWS), FIRST_ROWS)

    def rows_as_text(self, rows: np.ndarray) -> dict[str, list[str]]:
        """Every field in these rows, in any order."""
        return self._as_text(QgsFeatureRequest().setFilterFids(self.ids[rows].tolist()), len(rows))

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

    def geometries(self, of: Table | None = None) -> list[bytes]:
        """Each row's WKB, or none; or that of the same rows in another reading of the file."""
        blobs = self._in_order(*(of or self)._read([])).tolist()
        return blobs if all(blobs) else [blob or b"" for blob in blobs]

    def iterate(self, request: QgsFeatureRequest | None = None) -> Iterator[QgsFeature]:
        """The source's features, rejected ones included, with a cancel point now and then."""
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        features = self.source.getFeatures(request or QgsFeatureRequest(), unchecked)
        for done, feature in enumerate(features):
            if not done % 5000:
                self.progress(0)
            yield feature

    def _as_text(self, request: QgsFeatureRequest, most: int) -> dict[str, list[str]]:
        request.setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        rows = [feature.attributes() for feature in islice(self.iterate(request), most)]
        names = enumerate(self.fields.names())
        return {name: [_text(_plain(row[at])) for row in rows] for at, name in names}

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

    def _read(self, fields: Sequence[str]) -> list[np.ndarray]:
        """The feature ids, then the values of each field or, without any, the geometries as WKB."""
        if quick := arrow.read(self.stored, self.source, fields, self.progress):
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
