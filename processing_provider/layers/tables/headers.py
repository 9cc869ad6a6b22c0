"""The other ways to read a CSV file or a workbook: below a title, or from another sheet."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import TypeVar

from osgeo import gdal
from qgis.core import QgsProcessingUtils, QgsProviderRegistry

from ..table import Table

TITLE_LINES = 20  # at most, above the header
WORKBOOKS = ("XLSX", "XLS", "ODS")
UNNAMED = re.compile(r"field_?\d+", re.IGNORECASE)  # as GDAL calls such a column
_COORDINATE = re.compile(r"\d[.,]\d{4}")

Found = TypeVar("Found")


def has_header(table: Table) -> bool:
    """Whether it has several columns, most of which have names, and its top is no row of data."""
    names = table.fields.names()
    are_named = 1 < len(names) > 2 * sum(map(bool, map(UNNAMED.fullmatch, names)))
    return are_named and not any(map(_COORDINATE.search, names))


def find(table: Table, recognise: Callable[[Table], Found | None]) -> list[Found]:
    """From each sheet of a file, the first thing recognised as each top line heads it in turn."""
    firsts = (next(filter(None, map(recognise, readings)), None) for readings in sheets(table))
    return list(filter(None, firsts))


def sheets(table: Table) -> Iterator[Iterator[Table]]:
    """For each sheet that may be meant, its readings with each top line in turn as the header."""
    layer = table.stored
    if layer is None or not table.is_whole_file:
        return
    uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    provider = layer.dataProvider()
    if provider.storageType() == "CSV" and not uri.get("vsiPrefix"):
        yield _from_each_line(Path(uri["path"]), provider.encoding(), table)
    elif provider.storageType() in WORKBOOKS:
        book = gdal.OpenEx(uri["path"], gdal.OF_VECTOR, open_options=["HEADERS=DISABLE"])
        names = [book.GetLayer(n).GetName() for n in range(book.GetLayerCount())]
        for name in [uri["layerName"]] if uri.get("layerName") else names:
            path = QgsProcessingUtils.generateTempFilename("sheet.csv")
            gdal.VectorTranslate(path, book, layers=[name])
            yield _from_each_line(Path(path), "UTF-8", table)


def _from_each_line(path: Path, encoding: str, table: Table) -> Iterator[Table]:
    with path.open("rb") as file:
        lengths = list(map(len, islice(file, TITLE_LINES + 2)))
    for start in accumulate([0, *lengths[:-1]]):
        uri = f"/vsisubfile/{start},{path}|option:HEADERS=YES"  # though a heading be a year
        reading = Table.of_file(uri, table.name, table.progress, encoding)
        if reading.fields.count():
            yield reading
