"""An atlas's layout to one PDF file."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import Qgis, QgsFeedback, QgsLayoutExporter, QgsPrintLayout

from ...core.errors import Cancelled
from ..job import Job
from ..layers.destinations import cannot_write

DPI = 200  # of base maps and rasters; all else stays lines and text
HEAD_BYTES = 65536  # within which Qt writes a PDF's metadata
AUTHOR = re.compile(rb"<dc:creator>.*?</dc:creator>|/Author \((?:\\.|[^\\)])*\)", re.DOTALL)


def export_pdf(job: Job, layout: QgsPrintLayout, path: Path) -> None:
    feedback, progress = QgsFeedback(), job.progress.part(0.6, 1)

    def report(percent: float) -> None:
        try:
            progress(percent / 100)
        except Cancelled:
            feedback.cancel()

    feedback.progressChanged.connect(report)
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.dpi, settings.appendGeoreference, settings.exportMetadata = DPI, False, False
    settings.textRenderFormat = Qgis.TextRenderFormat.PreferText
    result, problem = QgsLayoutExporter.exportToPdf(layout.atlas(), str(path), settings, feedback)
    progress(1)
    if result != QgsLayoutExporter.ExportResult.Success:
        raise cannot_write(job.required_destination("OUTPUT"), problem)
    _blank_author(path)


def _blank_author(path: Path) -> None:
    """QGIS writes it whatever the settings, and by default it is the user's name.

    Spaces take its place, because a PDF's index counts bytes.
    """
    with path.open("r+b") as pdf:
        head = AUTHOR.sub(lambda found: b" " * len(found[0]), pdf.read(HEAD_BYTES))
        pdf.seek(0)
        pdf.write(head)
