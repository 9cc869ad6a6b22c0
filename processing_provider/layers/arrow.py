"""Whole columns of a file-based layer through GDAL's Arrow stream: far quicker than features."""

from __future__ import annotations

from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsProcessingFeatureSource, QgsProviderRegistry, QgsVectorLayer, QgsWkbTypes

from ...core.progress import Progress

_DRIVERS = {"GPKG", "FlatGeobuf", "Parquet", "ESRI Shapefile"}
_NUMBERS = {ogr.OFTInteger, ogr.OFTInteger64, ogr.OFTReal}


def read(
    layer: QgsVectorLayer | None,
    source: QgsProcessingFeatureSource,
    field: str | None,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray] | None:
    """The feature ids and a field's values, or without a field the geometries as WKB.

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
    uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    dataset = gdal.OpenEx(uri["path"], gdal.OF_VECTOR) if not uri.get("vsiPrefix") else None
    table = dataset and dataset.GetLayer(uri.get("layerName") or uri.get("layerId") or 0)
    if table is None or not 0 < table.GetFeatureCount() == source.featureCount():
        return None
    kinds = {definition.GetName(): definition.GetType() for definition in table.schema}
    is_text = kinds.get(field) == ogr.OFTString and table.TestCapability(ogr.OLCStringsAsUTF8)
    id_column = table.GetFIDColumn() or "OGC_FID"
    if field and not (is_text or kinds.get(field) in _NUMBERS or field == id_column):
        return None

    unwanted = [name for name in kinds if name != field]
    table.SetIgnoredFields([*unwanted, "OGR_GEOMETRY"] if field else unwanted)
    key = field or table.GetGeometryColumn() or "wkb_geometry"
    ids: list[np.ndarray] = []
    values = []
    for batch in table.GetArrowStreamAsNumPy():
        progress(0)
        ids.append(np.array(batch[id_column]))
        values.append(_with_nulls(batch[key], is_text))
    return np.concatenate(ids), np.concatenate(values)


def _with_nulls(batch: Any, is_text: bool) -> np.ndarray:
    """A copy that outlives the batch: of objects, with None, if it holds text or NULLs."""
    if is_text:
        texts = (v.decode(errors="replace") if type(v) is bytes else v for v in batch.tolist())
        return np.fromiter(texts, object, len(batch))
    if np.ma.is_masked(batch):
        return np.fromiter(batch.tolist(), object, len(batch))
    return np.array(batch)
