"""Filling a GeoPackage's empty table with points by SQL, three times as fast as by features."""

from __future__ import annotations

import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import numpy as np
from osgeo import gdal

from .write import Points


def fill(path: Path, layer: str, fields: list[str], points: Points) -> None:
    """The file has no other layer, and no spatial index yet: GDAL makes that afterwards."""
    with closing(sqlite3.connect(path)) as database, database:
        described = database.execute("SELECT column_name, srs_id FROM gpkg_geometry_columns")
        ((geometry, srs_id),) = described
        names, marks = ", ".join(map(_quoted, [geometry, *fields])), ", ?" * len(fields)
        insert = f"INSERT INTO {_quoted(layer)} ({names}) VALUES (?{marks})"  # nosec B608
        database.executemany(insert, zip(_blobs(points.xy, srs_id), *points.attributes))
        extent = *points.xy.min(axis=0).tolist(), *points.xy.max(axis=0).tolist()
        database.execute("UPDATE gpkg_contents SET min_x=?, min_y=?, max_x=?, max_y=?", extent)
        database.execute("UPDATE gpkg_ogr_contents SET feature_count=?", [len(points.xy)])
    package, literal = gdal.OpenEx(str(path), gdal.OF_UPDATE), layer.replace("'", "''")
    indexed = package.ExecuteSQL(f"SELECT CreateSpatialIndex('{literal}', '{geometry}')")
    package.ReleaseResultSet(indexed)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _blobs(xy: np.ndarray, srs_id: int) -> list[bytes]:
    """GeoPackage's header without an envelope, then the point as well-known binary."""
    header = struct.pack("<2sBBiBI", b"GP", 0, 1, srs_id, 1, 1)
    points = np.empty(len(xy), [("header", f"V{len(header)}"), ("xy", "<f8", 2)])
    points["header"], points["xy"] = np.void(header), xy
    return points.view(f"V{points.itemsize}").tolist()
