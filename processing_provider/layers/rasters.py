"""Writing a tiled, compressed GeoTIFF in which unwritten tiles take no room."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ...core.errors import UserError
from ...core.kdr.ranking import NO_DATA
from ...core.kdr.tiles import TILE, Raster
from ..plugin_info import tr
from .destinations import cannot_write, writing

_BLOCK = 256  # GDAL's default
_OPTIONS = [
    "TILED=YES",
    "SPARSE_OK=YES",
    "COMPRESS=DEFLATE",
    "ZLEVEL=1",
    "NUM_THREADS=ALL_CPUS",
    "BIGTIFF=IF_SAFER",
]


@contextmanager
def geotiff(
    path: Path, raster: Raster, crs: QgsCoordinateReferenceSystem, description: str
) -> Iterator[Callable[[np.ndarray, int, int], None]]:
    """Yield a function that writes an array of floats at a column and a row."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise UserError(tr("“{0}” will be a GeoTIFF. End its name with .tif.").format(path.name))
    name = Path(path.name)  # messages leave out the draft's temporary folder
    with writing(name):
        driver, size = gdal.GetDriverByName("GTiff"), (raster.columns, raster.rows)
        files = [driver.Create(str(path), *size, 1, gdal.GDT_Float32, _OPTIONS)]

    written = []

    def write(values: np.ndarray, column: int, row: int) -> None:
        with writing(name):
            files[0].WriteRaster(column, row, *values.shape[::-1], values.tobytes())
            files[0].GetRasterBand(1).FlushCache()  # or GDAL would gather gigabytes first
        written.append((column, row))

    try:
        files[0].SetGeoTransform([raster.west, raster.pixel, 0, raster.north, 0, -raster.pixel])
        files[0].SetProjection(crs.toWkt(Qgis.CrsWktVariant.PreferredGdal))
        files[0].GetRasterBand(1).SetNoDataValue(NO_DATA)
        files[0].GetRasterBand(1).SetDescription(description)
        yield write
    finally:
        with writing(name):
            files.clear()  # GDAL finishes a file when the last reference to it goes
    with writing(name):
        if _length(path, written) > path.stat().st_size:
            raise cannot_write(name, tr("the file was cut short"))


def _length(path: Path, tiles: list[tuple[int, int]]) -> float:
    """How long a file should be. GDAL does not report a failure to write its last bytes."""
    file = gdal.Open(str(path))
    if file is None:
        return math.inf
    item = file.GetRasterBand(1).GetMetadataItem
    blocks = (
        f"{(column + across) // _BLOCK}_{(row + down) // _BLOCK}"
        for column, row in tiles
        for across, down in product(range(0, TILE, _BLOCK), repeat=2)
    )
    ends = (
        sum(int(item(f"BLOCK_{part}_{block}", "TIFF") or 0) for part in ("OFFSET", "SIZE"))
        for block in blocks
    )
    return max(ends, default=0)
