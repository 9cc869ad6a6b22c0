"""A whole report: the first page, a section for each chapter, and the appendix."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from qgis.core import Qgis, QgsMapLayer, QgsVectorLayer

from ...core.findings.front import first_page
from ...core.report.maps import map_figure
from ...core.report.page import Html, tag, write_page
from ..job import Job
from ..plugin_info import tr
from . import copies, maps
from .appendix import appendix
from .chapters import Chapter, Reader
from .results import Results, map_layer
from .summary import summary_of

MOST_NAMED = 60  # zones; the borders and names of more would hide the map


def write_report(job: Job, results: Results, path: Path, title: str) -> None:
    has_figures = results.summary or job["ZONES"] or (results.trees and len(results.trees))
    summary = summary_of(job, results) if has_figures else None
    chapters = Reader(job, results, summary).chapters()
    streets = [copies.faint_streets(job, results.streets)] if results.streets else []
    shows_zones = summary and summary.zones.are_given and len(summary.zones.names) <= MOST_NAMED
    borders = [copies.borders(job, summary.zones, 12)] if summary and shows_zones else []
    basis = (summary and summary.notes.get("COUNTED")) or results.setting("COUNTED")
    told = [map_layer(source) for chapter in chapters for source in chapter.sources]
    write_page(
        path,
        title,
        tr("Report of {0}").format(date.today().isoformat()),
        first_page(
            [chapter.finding for chapter in chapters], f"{basis} {_street_trees(results)}".strip()
        ),
        *(_section(job, chapter, streets, borders) for chapter in job.progress.each(chapters)),
        appendix(job.tool.provider(), told, results.sources()),
    )


def _street_trees(results: Results) -> str:
    if not results.streets:
        return ""
    metres = results.setting("MAX_DISTANCE")
    within = tr(", as a rule within {0} m of its centre line").format(metres) if metres else ""
    return tr("Street trees are those beside a surveyed street{0}.").format(within)


def _section(
    job: Job, chapter: Chapter, streets: list[QgsMapLayer], borders: list[QgsMapLayer]
) -> Html:
    finding = chapter.finding
    opening, details = [tag("h2", finding.title), tag("p", finding.summary)], finding.details
    if len(chapter.xy):
        lowest = chapter.layers[-1]
        shape = lowest.geometryType() if isinstance(lowest, QgsVectorLayer) else None
        if shape == Qgis.GeometryType.Line:
            layers = [*chapter.layers[:-1], *borders, lowest]
        elif shape == Qgis.GeometryType.Point:
            layers = [*chapter.layers, *borders, *streets]
        else:
            layers = [*borders, *streets, *chapter.layers]
        opening.append(
            map_figure(maps.draw(job, layers, chapter.layers, chapter.xy), finding.title)
        )
    kind = "together" if len(chapter.xy) or not details else "together opening"
    return tag("section", tag("div", *opening, class_=kind), *details)
