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
from .write import Column, new_records

FILTER = "Excel (*.xlsx);;OpenDocument (*.ods);;CSV (*.csv)"
DRIVERS = {".xlsx": "XLSX", ".ods": "ODS", ".csv": "CSV"}


def write_spreadsheet(path: Path, sheet: str, columns: Sequence[Column]) -> None:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = DRIVERS.get(path.suffix.lower(), "")
    if not options.driverName:
        raise UserError(tr("End the name of “{0}” with .xlsx, .ods or .csv.").format(path.name))
    options.layerName, options.fileEncoding = sheet, "UTF-8"
    options.layerOptions = ["WRITE_BOM=YES"] if options.driverName == "CSV" else []  # for Excel
    headed = [column._replace(name=column.alias) for column in columns]
    records = new_records(headed, None, QgsCoordinateReferenceSystem())
    if options.driverName != "XLSX":  # which types its cells, so text cannot become a formula
        records = records.without_formulas()
    with writing(Path(path.name)):
        writer = QgsVectorFileWriter.create(
            str(path),
            records.fields,
            records.wkb_type,
            records.crs,
            QgsCoordinateTransformContext(),
            options,
        )
        done = writer.addFeatures(list(records.features()))
        problem = writer.errorMessage()
        del writer  # closes the file
    if not done:
        raise cannot_write(path.name, problem)
