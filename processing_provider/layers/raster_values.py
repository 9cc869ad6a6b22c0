"""A raster's values at some places."""

from __future__ import annotations

import numpy as np
from osgeo import gdal
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsRasterLayer

from ...core.errors import UserError
from ..plugin_info import tr
from .destinations import gdal_failures

PIXEL_M = 5.0
MOST_PIXELS = 4000  # along a side; a wider area is read more coarsely


def sample(layer: QgsRasterLayer, xy: np.ndarray, crs: QgsCoordinateReferenceSystem) -> np.ndarray:
    """The first band at places in `crs`, whose unit is the metre. NaN where it has no data."""
    if not len(xy):
        return np.empty(0)
    if layer.providerType() != "gdal" or not layer.crs().isValid():
        text = tr("“{0}” must be a raster file with a CRS. Export it, or set its CRS.")
        raise UserError(text.format(layer.name()))
    low, high = xy.min(axis=0), xy.max(axis=0)
    pixel = max(PIXEL_M, (high - low).max() / MOST_PIXELS)
    column, row = ((xy - low) / pixel).astype(int).T
    width, height = int(column.max()) + 1, int(row.max()) + 1
    options = gdal.WarpOptions(
        format="VRT",
        srcSRS=layer.crs().toWkt(Qgis.CrsWktVariant.PreferredGdal),
        dstSRS=crs.toWkt(Qgis.CrsWktVariant.PreferredGdal),
        outputBounds=[*low, *(low + pixel * np.array([width, height]))],
        width=width,
        height=height,
        outputType=gdal.GDT_Float32,
        dstNodata=np.nan,
    )
    with gdal_failures() as failures:
        warped = gdal.Warp("", layer.source(), options=options)
        pixels = warped and warped.GetRasterBand(1).ReadRaster()
    if failures or not pixels:
        raise UserError(tr("“{0}” could not be read: {1}").format(layer.name(), *failures, ""))
    return np.frombuffer(pixels, np.float32).reshape(height, width)[::-1][row, column].astype(float)
