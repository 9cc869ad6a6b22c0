"""Writing a city's points into a GeoPackage by SQL, three times as fast as feature by feature."""

from __future__ import annotations

import sqlite3
import struct
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsVectorLayer

from ...core.geometry.shapes import Shapes
from ..exports.files import save_layer
from ..job import Job
from ..layers.appearance import Style
from ..layers.destinations import cannot_write, writing
from ..layers.write import Column, new_records

BULK = 10_000  # points; fewer are written as any other output is


def write_points(
    job: Job, name: str, columns: Sequence[Column], xy: np.ndarray, style: Style
) -> None:
    """As `job.write` does, for points in ground metres that all have a position."""
    file = job.output_file(name)
    if len(xy) < BULK or file is None or file.layer is None:
        job.write(name, columns, Shapes.of_points(xy), style=style)
        return

    def labelled(layer: QgsVectorLayer) -> None:
        for column in columns:
            layer.setFieldAlias(layer.fields().indexOf(column.name), column.alias)
        style(layer)

    if draft := job.draft(name, labelled):
        try:
            _write(draft, file.layer, columns, xy, job.ground.crs)
        except sqlite3.Error as error:
            raise cannot_write(file.path, error) from error


def _write(
    path: Path,
    layer: str,
    columns: Sequence[Column],
    xy: np.ndarray,
    crs: QgsCoordinateReferenceSystem,
) -> None:
    """QGIS makes the empty table, and GDAL the spatial index."""
    no_rows = [column._replace(values=column.values[:0]) for column in columns]
    empty = new_records(no_rows, Shapes.of_points(xy[:0]), crs).in_memory(layer)
    save_layer(empty, path, "SPATIAL_INDEX=NO", "GEOMETRY_NAME=geom")
    table, marks = layer.replace('"', '""'), ", ?" * len(columns)
    with closing(sqlite3.connect(path)) as database, database:
        (srs_id,) = database.execute("SELECT srs_id FROM gpkg_geometry_columns").fetchone()
        rows = zip(_blobs(xy, srs_id), *(column.attributes() for column in columns))
        database.executemany(f'INSERT INTO "{table}" VALUES (NULL, ?{marks})', rows)  # nosec B608
        extent = *xy.min(axis=0).tolist(), *xy.max(axis=0).tolist()
        database.execute("UPDATE gpkg_contents SET min_x=?, min_y=?, max_x=?, max_y=?", extent)
        database.execute("UPDATE gpkg_ogr_contents SET feature_count=?", [len(xy)])
    with writing(path):
        package, literal = gdal.OpenEx(str(path), gdal.OF_UPDATE), layer.replace("'", "''")
        package.ReleaseResultSet(
            package.ExecuteSQL(f"SELECT CreateSpatialIndex('{literal}', 'geom')")
        )
        del package  # closes the file


def _blobs(xy: np.ndarray, srs_id: int) -> list[bytes]:
    """GeoPackage's header without an envelope, then the point as well-known binary."""
    header = struct.pack("<2sBBiBI", b"GP", 0, 1, srs_id, 1, 1)
    points = np.empty(len(xy), [("header", f"V{len(header)}"), ("xy", "<f8", 2)])
    points["header"], points["xy"] = np.void(header), xy
    return points.view(f"V{points.itemsize}").tolist()
