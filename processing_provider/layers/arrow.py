"""Whole columns of a file-based layer through GDAL's Arrow stream: far quicker than features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsProcessingFeatureSource, QgsProviderRegistry, QgsVectorLayer, QgsWkbTypes

from ...core.progress import Progress

_DRIVERS = {"GPKG", "FlatGeobuf", "Parquet", "ESRI Shapefile", "CSV"}
_NUMBERS = {ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal}


def read(
    layer: QgsVectorLayer | None,
    source: QgsProcessingFeatureSource,
    fields: Sequence[str],
    progress: Progress,
) -> list[np.ndarray] | None:
    """The feature ids, then the values of each field or, without any, the geometries as WKB.

    None if the file may differ from what QGIS shows: edits, a selection, a filter, a joined field.
    """
    if (
        layer is None
        or layer.providerType() != "ogr"
        or layer.isEditable()
        or layer.subsetString()
        or layer.dataProvider().storageType() not in _DRIVERS
        or QgsWkbTypes.isCurvedType(layer.wkbType())
        or not hasattr(ogr.Layer, "GetArrowStreamAsNumPy")
    ):
        return None
    try:
        return _stream(layer, source, fields, progress)
    except RuntimeError:  # for one bad geometry, or for another layer that closes meanwhile
        return None


def _stream(
    layer: QgsVectorLayer,
    source: QgsProcessingFeatureSource,
    fields: Sequence[str],
    progress: Progress,
) -> list[np.ndarray] | None:
    uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    is_csv = layer.dataProvider().storageType() == "CSV"
    options = uri.get("openOptions") or []
    if uri.get("vsiPrefix") or (is_csv and not (fields or options)):
        return None
    dataset = gdal.OpenEx(uri["path"], gdal.OF_VECTOR, open_options=options)
    table = dataset and dataset.GetLayer(uri.get("layerName") or uri.get("layerId") or 0)
    if table is None or not 0 < layer.featureCount() == source.featureCount():
        return None
    kinds = {definition.GetName(): definition.GetType() for definition in table.schema}
    is_utf8 = table.TestCapability(ogr.OLCStringsAsUTF8) or is_csv
    is_utf8 = is_utf8 and layer.dataProvider().encoding().upper() in ("UTF-8", "")
    readable = {*_NUMBERS, ogr.OFTString} if is_utf8 else _NUMBERS
    id_column = table.GetFIDColumn() or "OGC_FID"
    if not all(kinds.get(field) in readable or field == id_column for field in fields):
        return None
    if len(kinds) != table.GetLayerDefn().GetFieldCount() or not all(map(_decoded, kinds)):
        return None  # QGIS has renamed a field

    unwanted = [name for name in kinds if name not in fields]
    table.SetIgnoredFields([*unwanted, "OGR_GEOMETRY"] if fields else unwanted)
    keys = [id_column, *(fields or [table.GetGeometryColumn() or "wkb_geometry"])]
    columns: list[list[np.ndarray]] = [[] for _ in keys]
    for batch in table.GetArrowStreamAsNumPy():
        progress(0)
        for key, column in zip(keys, columns):
            column.append(_with_nulls(batch[key], kinds.get(key) == ogr.OFTString))
    if sum(map(len, columns[0])) != layer.featureCount():  # asking first would read a CSV twice
        return None
    return [np.concatenate(column) for column in columns]


def objects(values: Sequence[Any]) -> np.ndarray:
    """A flat array, even if the values are lists."""
    array = np.empty(len(values), object)
    array[:] = values
    return array


def _decoded(name: Any) -> bool:
    return isinstance(name, str) and name.isprintable() and bool(name)


def _with_nulls(batch: Any, is_text: bool) -> np.ndarray:
    """A copy that outlives the batch: of objects, with None, if it holds text or NULLs."""
    if is_text:
        raw = batch.tolist()
        if len(set(raw[:100])) == 100:  # ids, which are not worth sharing
            return objects([v.decode(errors="replace") if type(v) is bytes else v for v in raw])
        texts = {v: v.decode(errors="replace") if type(v) is bytes else v for v in set(raw)}
        return objects(list(map(texts.__getitem__, raw)))
    return objects(batch.tolist()) if np.ma.is_masked(batch) else np.array(batch)
