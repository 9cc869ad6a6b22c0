"""The geometries of a table, which GDAL's CSV driver makes by its open options."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import gettempdir

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem

from ....core.errors import UserError
from ....core.geometry import wkb
from ....core.geometry.shapes import Shapes
from ....core.inventory.coordinates import Coordinates, find_coordinates, may_hold_positions
from ....core.progress import SILENT, Progress
from ....core.storage import scratch_folder
from ...plugin_info import tr
from ..crs import WGS84
from ..table import FIRST_ROWS, Table
from . import axes, headers

STRICT_GDAL = 3_100_000  # from which "71.5 W" is known to give no point, rather than 71.5


def locate(table: Table) -> tuple[Table, Coordinates] | None:
    """The reading of a table that has coordinates, and those. None if several sheets have."""
    if (located := _located(table)) is None:
        return None
    table, found = located
    return table, axes.ordered(found, crs_of(found, QgsCoordinateReferenceSystem()), table)


def _located(table: Table) -> tuple[Table, Coordinates] | None:
    if as_given := _with_coordinates(table):
        return as_given
    others = headers.find(table, _with_coordinates)
    if len(others) == 1:
        return others[0]
    unnamed = find_coordinates(table.sample, _commonest_shapes)
    return (table, unnamed) if unnamed else None


def crs_of(found: Coordinates, given: QgsCoordinateReferenceSystem) -> QgsCoordinateReferenceSystem:
    if found.epsg:
        return QgsCoordinateReferenceSystem(f"EPSG:{found.epsg}")
    return WGS84 if found.in_degrees and not given.isGeographic() else given


def shapes(found: Coordinates, table: Table) -> tuple[Shapes, np.ndarray]:
    """The shapes in a table's fields, and the rows whose text was not understood."""
    reopened = _reopened(found, table)
    blobs = table.geometries(reopened) if reopened else [b""] * len(table)
    unread = []
    if not all(blobs):
        rest = [row for row, blob in enumerate(blobs) if not blob]
        table.load(found.fields)
        columns = [table.texts(field)[rest].tolist() for field in found.fields]
        respelled = _parsed(found.respelled(columns), table.progress)
        for row, blob, *texts in zip(rest, respelled, *columns):
            blobs[row] = blob
            if not blob and "".join(texts).strip():
                unread.append(row)
    if unread and not any(blobs):
        text = tr("The coordinates of “{0}” ({1}) are not numbers: the first are “{2}”.")
        first = ", ".join(table.texts(field)[unread[0]][:40] for field in found.fields)
        raise UserError(text.format(table.name, ", ".join(found.fields), first))
    read = wkb.decode(blobs, found.dimension, table.progress)
    if found.is_geometry and found.y_first:
        read = replace(read, xy=read.xy[:, ::-1].copy())
    return read, np.array(unread, int)


def _with_coordinates(table: Table) -> tuple[Table, Coordinates] | None:
    found = headers.has_header(table) and find_coordinates(_sample(table), _commonest_shapes)
    return (table, found) if found and found.are_named else None


def _sample(table: Table) -> dict[str, list[str]]:
    """The first rows or, if sorting has put blanks or placeholders there, rows from all over."""
    named = list(filter(may_hold_positions, table.sample))
    if all(2 * max(Counter(table.sample[f]).values(), default=0) < FIRST_ROWS for f in named):
        return table.sample
    table.load(named)
    rows = sorted(set(zip(*(table.texts(field, strict=False) for field in named))))
    return table.sample | dict(zip(named, map(list, zip(*rows[:: len(rows) // FIRST_ROWS + 1]))))


def _commonest_shapes(texts: list[str]) -> Shapes:
    blobs = _parsed(texts, SILENT)
    return max((wkb.decode(blobs, n) for n in range(3)), key=lambda shapes: len(shapes.owner))


def _reopened(found: Coordinates, table: Table) -> Table | None:
    """A CSV file with its geometries, if GDAL has options for such fields and can name them."""
    layer, names = table.stored, [name.lower() for name in table.fields.names()]
    if (
        layer is None
        or not table.is_whole_file
        or layer.dataProvider().storageType() != "CSV"
        or int(gdal.VersionInfo()) < STRICT_GDAL
        or any({*",*|"} & {*name} or names.count(name.lower()) > 1 for name in found.fields)
    ):
        return None
    if found.is_geometry:
        options = {"GEOM_POSSIBLE_NAMES": found.fields[0]}
    elif len(found.fields) == 2:
        x, y = found.fields[::-1] if found.y_first else found.fields
        options = {"X_POSSIBLE_NAMES": x, "Y_POSSIBLE_NAMES": y}
    else:
        return None
    reopened = _opened(layer.source(), table.progress, **options)
    return reopened if reopened.stored and reopened.stored.isSpatial() else None


def _parsed(texts: Sequence[str], progress: Progress) -> list[bytes]:
    """Well-known text, GeoJSON or hexadecimal well-known binary as WKB, or b""."""
    if not any(texts):
        return [b""] * len(texts)
    with scratch_folder(Path(gettempdir()), "street-trees-", private=True) as folder:
        with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("row", "geometry"), *enumerate(texts)])
        return _opened(file.name, progress, GEOM_POSSIBLE_NAMES="geometry").geometries()


def _opened(uri: str, progress: Progress, **options: str) -> Table:
    uri += "".join(f"|option:{name}={value}" for name, value in options.items())
    return Table.of_file(f"{uri}|option:KEEP_GEOM_COLUMNS=NO", "geometries", progress)
