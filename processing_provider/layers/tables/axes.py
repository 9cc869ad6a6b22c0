"""Which of a table's coordinates is the easting, going by where trees can stand."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
)

from ....core.inventory.coordinates import Coordinates
from ...plugin_info import tr
from ..crs import WGS84
from ..table import Table

MARGIN_DEGREES = 0.5  # beyond a coast, or the area of a CRS
SOUTHERNMOST_TREE = -56


def ordered(found: Coordinates, crs: QgsCoordinateReferenceSystem, table: Table) -> Coordinates:
    """Swapped, if only that puts the rows on land, or in the area for which their CRS is meant."""
    if found.middle is None or not crs.isValid():
        return found
    x, y = found.middle[::-1] if found.y_first else found.middle
    fits = _near_land if crs.isGeographic() else partial(_in_area, crs)
    if fits(x, y) or not fits(y, x):
        return found
    text = tr("The coordinates of “{0}” ({1}) are swapped, as they fit only the other way round.")
    table.progress.info(text.format(table.name, ", ".join(found.fields)))
    return replace(found, y_first=not found.y_first)


def _near_land(longitude: float, latitude: float) -> bool:
    path = Path(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")
    if not path.exists():
        return True
    world = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    countries, margin = world.GetLayerByName("countries"), MARGIN_DEGREES
    countries.SetSpatialFilterRect(
        longitude - margin, latitude - margin, longitude + margin, latitude + margin
    )
    return latitude > SOUTHERNMOST_TREE and countries.GetNextFeature() is not None


def _in_area(crs: QgsCoordinateReferenceSystem, x: float, y: float) -> bool:
    try:
        place = QgsCoordinateTransform(crs, WGS84, QgsCoordinateTransformContext()).transform(x, y)
    except QgsCsException:
        return False
    return crs.bounds().buffered(MARGIN_DEGREES).contains(place)
