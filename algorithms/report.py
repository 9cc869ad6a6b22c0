"""Any of the results to one HTML file."""

from __future__ import annotations

from datetime import date
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterMultipleLayers,
)

from ..core.errors import UserError
from ..core.report.page import Html, headlines, section, table, tag, write_page
from ..processing_provider import parameters as p
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.report import maps
from ..processing_provider.tool import Group, Tool

if TYPE_CHECKING:
    from ..processing_provider.report.chapters import Chapter

HEADLINES = 4  # one row on paper, so that the first map fits on the first page


class Report(Tool):
    ID = "report"
    TITLE = tr("Report for the council")
    GROUP = Group.DECIDE
    TAGS = tr("report,html,print,pdf,summary,council,map")
    HELP = tr("""
        Writes one HTML file with the maps, the main figures and the method behind any results of
        these tools.

        Each layer gets a map in its own style, with a legend and a scale. Streets add the
        kilometres in each category and the most tree-starved streets; diversity, clusters,
        planting priorities and changes add their own findings. Filters are honoured.

        The file needs nothing else, so it can be sent by mail. Print it from a browser for a PDF.
    """)

    def declare(self) -> list[Any]:
        layers = QgsProcessingParameterMultipleLayers("LAYERS", tr("Results"), p.Kind.MapLayer)
        layers.setHelp(tr("Any layers and rasters that Street Trees has made, in any order."))
        return [
            layers,
            p.text("TITLE", tr("Title"), tr("Street trees"), help=tr("Such as the city and year.")),
            p.report_output("OUTPUT"),
        ]

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> bool:
        """A project's layers may be copied only here, on the main thread."""
        self.layers = [
            maps.private_copy(layer, context)
            for layer in self.parameterAsLayerList(parameters, "LAYERS", context)
        ]
        return True

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        self.layers.clear()  # closes their files
        return {}

    def work(self, job: Job) -> None:
        from ..core.report import findings
        from ..processing_provider.report.chapters import read_chapter

        if not self.layers:
            raise UserError(tr("Choose at least one layer to report on."))
        chapters = [read_chapter(job, layer) for layer in self.layers]
        chapters.sort(key=lambda chapter: chapter.place)
        streets = [chapter.layer for chapter in chapters if chapter.kind is findings.density]
        backdrop = list(map(maps.faint_copy, streets[:1]))
        figures: dict[str, object] = {}
        for chapter in chapters:
            for label, figure in chapter.finding.headlines.items():
                figures.setdefault(label, figure)
        write_page(
            cast(Path, job.draft("OUTPUT")),
            job["TITLE"] or tr("Street trees"),
            tr("Report of {0}").format(date.today().isoformat()),
            headlines(dict(islice(figures.items(), HEADLINES))),
            *(_section(job, chapter, backdrop) for chapter in job.progress.each(chapters)),
            section(tr("Method and settings"), *map(self._method, chapters)),
        )

    def _method(self, chapter: Chapter) -> Html:
        made, heading = chapter.made, tag("h3", chapter.finding.title)
        tool = made and self.provider().algorithm(made.tool)
        if not made or not tool:
            unknown = tr("The layer “{0}” does not record how it was made.")
            return tag("div", heading, tag("p", unknown.format(chapter.layer.name())))
        source = tr("The layer “{0}” was made by the tool “{1}” of Street Trees {2}.")
        source = source.format(chapter.layer.name(), tool.displayName(), made.version)
        known = [*tool.outputDefinitions(), *tool.parameterDefinitions()]
        labels = {definition.name(): definition.description() for definition in known}
        settings = [(labels.get(name, name), value) for name, value in made.settings.items()]
        method = " ".join([source, *tool.paragraphs()[:2]])
        listing = table([tr("Setting"), tr("Value")], settings)
        return tag("div", heading, tag("p", method), listing, class_="together method")


def _section(job: Job, chapter: Chapter, backdrop: list[QgsMapLayer]) -> Html:
    from ..core.report.maps import map_figure

    finding = chapter.finding
    if not len(chapter.xy):
        return section(finding.title, tr("The layer “{0}” is empty.").format(chapter.layer.name()))
    drawn = maps.draw(job, chapter.layer, backdrop, chapter.xy)
    figure = map_figure(drawn, finding.title)
    opening = tag(
        "div", tag("h2", finding.title), tag("p", finding.summary), figure, class_="together"
    )
    return tag("section", opening, *finding.details)
