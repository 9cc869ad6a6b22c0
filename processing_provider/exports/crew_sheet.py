"""The stops as a spreadsheet that a crew fills in. Its headings are read back, so are English."""

from __future__ import annotations

from pathlib import Path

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

SHEET, STOP = "stops.xlsx", "stop"
TO_FILL_IN = {"stands (yes or no)": schema.REVIEW, **{name: name for name in ENTRIES}}
FOR_REFERENCE = ("id", schema.STATUS, "latitude", "longitude", schema.PHOTO, schema.CREDIT)
BLANKS = ("-", "?", "n/a")


def write_sheet(stops: dict[str, np.ndarray], lonlat: np.ndarray, path: Path) -> None:
    longitude, latitude = lonlat.round(6).T
    ids = first_known(stops[ASSET_ID], stops[schema.TREE_ID])
    known = {**stops, "id": ids, "latitude": latitude, "longitude": longitude}
    headings = (STOP, *FOR_REFERENCE[:2], *TO_FILL_IN, *FOR_REFERENCE[2:])
    columns = [Column(heading, "", known[TO_FILL_IN.get(heading, heading)]) for heading in headings]
    save_layer(new_records(columns, None, WGS84).in_memory("stops"), path)


def read_sheet(path: Path, stops: set[int]) -> dict[int, dict[str, str]]:
    """The filled cells of each stop, by field. Rows may have been sorted, or put under a title.

    Entries that belong to no column or stop are refused, as they would be lost.
    """
    if not path.exists():
        return {}
    headings, rows = _table(path)
    keys = list(map(plain, headings))
    fields = {plain(heading): field for heading, field in TO_FILL_IN.items()}
    missing = [heading for heading in TO_FILL_IN if plain(heading) not in keys]
    unknown = [name for name in headings if plain(name) not in (STOP, *fields, *FOR_REFERENCE, "")]
    if missing and unknown:
        text = tr("{0} lacks its column “{1}”, and has “{2}”. Put the heading back.")
        raise UserError(text.format(path, missing[0], unknown[0]))

    stop_of = {str(stop): stop for stop in stops}
    filled: dict[int, dict[str, str]] = {}
    for row in rows:
        cells = {key: cell for key, cell in zip(keys, row) if cell}
        if not (entries := {fields[name]: cells[name] for name in fields if name in cells}):
            continue
        stop = stop_of.get(cells.get(STOP, "").removesuffix(".0"))
        if stop is None and "id" in cells and STOP in cells:
            continue  # its tree was deleted from the layer
        if stop is None or filled.setdefault(stop, entries) != entries:
            text = tr(
                "{0}: the row “{1}” needs the number of a stop that no other row has. "
                "Add new trees on the map."
            )
            raise UserError(text.format(path, ", ".join(list(filter(None, row))[:4])))
    return filled


def _table(path: Path) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows below them, from the first sheet that has a column of stops."""
    book = Table.of_file(str(path), path.name, SILENT)
    found = headers.find(book, _with_stops)
    if not found:
        raise UserError(tr("{0} cannot be read, or has lost its column “{1}”.").format(path, STOP))
    names = [name for name in found[0].fields.names() if not headers.UNNAMED.fullmatch(name)]
    found[0].load(names)
    return names, [list(map(_text, row)) for row in zip(*map(found[0].texts, names))]


def _with_stops(table: Table) -> Table | None:
    return table if STOP in map(plain, table.fields.names()) else None


def _text(cell: str) -> str:
    return "" if cell.strip().lower() in BLANKS else cell.strip()
