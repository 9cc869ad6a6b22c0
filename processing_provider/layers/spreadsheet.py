"""A table for people to read in a spreadsheet program, with plain words as its headers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsVectorFileWriter,
)

from ...core.errors import UserError
from ..plugin_info import tr
from .destinations import cannot_write, writing
from .write import Column, file_options, new_records

FILTER = "Excel (*.xlsx);;OpenDocument (*.ods);;CSV (*.csv)"


def write_spreadsheet(path: Path, sheet: str, columns: Sequence[Column]) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".ods", ".csv"):
        raise UserError(tr("End the name of “{0}” with .xlsx, .ods or .csv.").format(path.name))
    headed = [column._replace(name=column.alias) for column in columns]
    records = new_records(headed, None, QgsCoordinateReferenceSystem())
    if suffix != ".xlsx":  # which types its cells, so text cannot become a formula
        records = records.without_formulas()
    for_excel = ["WRITE_BOM=YES"] if suffix == ".csv" else []
    options = file_options(path, sheet, records.fields, *for_excel)
    with writing(Path(path.name)):
        writer = QgsVectorFileWriter.create(
            str(path),
            records.fields,
            records.wkb_type,
            records.crs,
            QgsCoordinateTransformContext(),
            options,
        )
        done = all(map(writer.addFeatures, records.batches()))
        problem = writer.errorMessage()
        del writer  # closes the file
    if not done:
        raise cannot_write(path.name, problem)
