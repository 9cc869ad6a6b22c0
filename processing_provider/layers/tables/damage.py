"""Faults of a CSV file over which GDAL drops cells or rows without a word."""

from __future__ import annotations

import csv
from contextlib import suppress
from pathlib import Path

from ....core.errors import UserError
from ...plugin_info import tr
from ..table import Table, path_of

BLOCK_BYTES = 1 << 20
_AS_COMMAS = str.maketrans(";\t|", ",,,")  # whichever of them parts the cells


def check(table: Table) -> None:
    """Refuse a CSV file of which a part would be lost."""
    layer = table.stored
    if layer is None or layer.providerType() != "ogr" or layer.storageType() != "CSV":
        return
    if (path := path_of(layer)) is None or path.suffix.lower() in (".gz", ".zip"):
        return
    number = 0
    with suppress(OSError), path.open("rb") as file:  # a URL, or a folder of files
        while lines := file.readlines(BLOCK_BYTES):
            for at, line in enumerate(lines if 0 in b"".join(lines) else [], number + 1):
                if 0 in line.rstrip(b"\0\r\n"):
                    text = tr(
                        "Line {0:,} of “{1}” holds a NUL character, which would cut it short. "
                        "Remove it or, if the file is UTF-16, save it again as UTF-8."
                    )
                    raise UserError(text.format(at, table.name))
            number += len(lines)
    if number > layer.featureCount() + 1 and (line_number := _unclosed_quote(path)):
        text = tr(
            "Line {0:,} of “{1}” opens a quotation mark that is not closed, which would hide the "
            "rows below it. Close or remove it."
        )
        raise UserError(text.format(line_number, table.name))


def _unclosed_quote(path: Path) -> int | None:
    """The first line of a row that runs on over others, and does not end as a row should."""
    with path.open(encoding="latin-1", newline="") as file:
        rows = csv.reader((line.translate(_AS_COMMAS) for line in file), strict=True)
        while True:
            first = rows.line_num + 1
            try:
                next(rows)
            except StopIteration:
                return None
            except csv.Error:
                if rows.line_num > first:
                    return first
