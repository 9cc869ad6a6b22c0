"""The stops as a spreadsheet that a crew fills in. Its headings are read back, so are English."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core import schema
from ...core.change.statuses import ASSET_ID
from ...core.errors import UserError
from ...core.inventory.words import plain
from ...core.progress import SILENT
from ..inputs.tree_records import first_known
from ..layers.crs import WGS84
from ..layers.table import Table
from ..layers.tables import headers
from ..layers.write import Column, new_records
from ..plugin_info import tr
from .entries import ENTRIES
from .files import save_layer

SHEET, STOP, STANDS = "stops.xlsx", "stop", "stands (yes or no)"
FORMATS = (".xlsx", ".xls", ".ods", ".csv")
TO_FILL_IN = {STANDS: schema.REVIEW, **{name: name for name in ENTRIES}}
FOR_REFERENCE = ("id", schema.STATUS, "latitude", "longitude", schema.PHOTO, schema.CREDIT)
BLANKS = ("-", "?", "n/a")
SAME_PLACE_DEGREES = 1e-5  # about a metre
_FIELDS = {plain(heading): field for heading, field in TO_FILL_IN.items()}

Sent = dict[str, Any]  # a tree as it left the office


def write_sheet(stops: dict[str, np.ndarray], lonlat: np.ndarray, path: Path) -> None:
    longitude, latitude = lonlat.round(6).T
    ids = first_known(stops[ASSET_ID], stops[schema.TREE_ID])
    known = {**stops, "id": ids, "latitude": latitude, "longitude": longitude}
    headings = (STOP, *FOR_REFERENCE[:2], *TO_FILL_IN, *FOR_REFERENCE[2:])
    columns = [Column(heading, "", known[TO_FILL_IN.get(heading, heading)]) for heading in headings]
    save_layer(new_records(columns, None, WGS84).in_memory("stops"), path)


def read_sheets(folder: Path, sent: dict[int, Sent]) -> Iterator[tuple[str, int, dict[str, str]]]:
    """Each filled row's file name, stop and cells by field. `sent` has each stop as it was sent.

    The sheet may have been sorted, put under a title, copied, or saved under any name and format.
    """
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in FORMATS and not path.name.startswith(("~$", ".")):  # lock files
            for headings, rows in _tables(path):
                _check_headings(path, headings)
                filled = _filled(path, list(map(plain, headings)), rows, sent)
                yield from ((path.name, stop, cells) for stop, cells in filled.items())


def number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _check_headings(path: Path, headings: list[str]) -> None:
    """The entries under a heading that was changed would be lost."""
    keys = list(map(plain, headings))
    missing = [heading for heading in TO_FILL_IN if plain(heading) not in keys]
    unknown = [name for name in headings if plain(name) not in (STOP, *_FIELDS, *FOR_REFERENCE, "")]
    if missing and unknown:
        text = tr("{0} lacks its column “{1}”, and has “{2}”. Put the heading back.")
        raise UserError(text.format(path, missing[0], unknown[0]))


def _filled(
    path: Path, keys: list[str], rows: list[list[str]], sent: dict[int, Sent]
) -> dict[int, dict[str, str]]:
    """Entries that belong to no stop, or to another tree than the stop's, are refused."""
    stop_of = {str(stop): stop for stop in sent}
    filled: dict[int, dict[str, str]] = {}
    for row in rows:
        cells = {key: cell for key, cell in zip(keys, row) if cell}
        if not (entries := {_FIELDS[name]: cells[name] for name in _FIELDS if name in cells}):
            continue
        stop, shown = stop_of.get(cells.get(STOP, "").removesuffix(".0")), list(filter(None, row))
        if stop is None and {STOP, "latitude"} <= set(cells) and schema.REVIEW not in entries:
            continue  # its tree was deleted from a folder of version 0.3.0, which kept no list
        if stop is None or filled.setdefault(stop, entries) != entries:
            text = tr(
                "{0}: the row “{1}” needs the number of a stop that no other row has. "
                "Add new trees on the map."
            )
            raise UserError(text.format(path, ", ".join(shown[:4])))
        if not _is_same_tree(cells, sent[stop]):
            text = tr(
                "{0}: the row “{1}” is of another tree than this folder's stop {2}. "
                "Put the sheet into the folder that it came from."
            )
            raise UserError(text.format(path, ", ".join(shown[:4]), stop))
    return filled


def _is_same_tree(cells: dict[str, str], sent: Sent) -> bool:
    """Each export numbers its stops anew. A spreadsheet may have garbled the id or the place."""
    lonlat = [number(cells.get(name, "")) for name in ("longitude", "latitude")]
    agreements = []
    if "id" in cells:
        agreements.append(cells["id"] == sent.get(ASSET_ID, sent.get(schema.TREE_ID)))
    if np.isfinite(lonlat).all():
        agreements.append(math.dist(lonlat, sent["lonlat"]) < SAME_PLACE_DEGREES)
    return any(agreements) or not agreements


def _tables(path: Path) -> Iterator[tuple[list[str], list[list[str]]]]:
    """The headings and the rows below them, of each sheet of stops in a file."""
    is_ours = path.name == SHEET
    needed = {STOP} if is_ours else {STOP, plain(STANDS)}

    def with_stops(table: Table) -> Table | None:
        return table if needed <= set(map(plain, table.fields.names())) else None

    found = headers.find(Table.of_file(str(path), path.name, SILENT), with_stops)
    if is_ours and not found:
        raise UserError(tr("{0} cannot be read, or has lost its column “{1}”.").format(path, STOP))
    for table in found:
        names = [name for name in table.fields.names() if not headers.UNNAMED.fullmatch(name)]
        table.load(names)
        yield names, [list(map(_text, row)) for row in zip(*map(table.texts, names))]


def _text(cell: str) -> str:
    return "" if cell.strip().lower() in BLANKS else cell.strip()
