"""Any of the results to one HTML file."""

from __future__ import annotations

from typing import Any

from ..core.errors import UserError
from ..processing_provider import parameters as p
from ..processing_provider.inputs.zones import zone_parameters
from ..processing_provider.job import Job
from ..processing_provider.layers.destinations import gdal_failures
from ..processing_provider.plugin_info import tr
from ..processing_provider.report.results import Results, result_parameters
from ..processing_provider.tool import Group, Tool


class Report(Tool):
    ID = "report"
    PAGE = "report"
    TITLE = tr("Report for the council")
    GROUP = Group.DECIDE
    TAGS = tr("report,html,print,pdf,summary,council,map,findings")
    HELP = tr("""
        Writes one HTML file from any results of these tools: a page of findings and what to do,
        then the maps and tables, and an appendix on the method.

        Streets give the barest streets, and a plan its trees and cost. A summary by zone, or the
        trees and the zones themselves, give the over-planted genera, the ageing zones and a table
        of all zones. Each layer is drawn in its own style. Filters are honoured.

        The file needs nothing else, so it can be sent by mail. Print it from a browser for a PDF.
    """)

    def declare(self) -> list[Any]:
        layers, *trees = result_parameters(
            tr("The inventory. A summary by zone makes it needless.")
        )
        return [
            layers,
            p.text("TITLE", tr("Title"), tr("Street trees"), help=tr("Such as the city and year.")),
            *zone_parameters(
                tr("To list. A summary by zone among the results makes them needless.")
            ),
            *trees,
            p.report_output("OUTPUT"),
        ]

    def work(self, job: Job) -> None:
        from ..processing_provider.report.document import write_report

        if not job["LAYERS"]:
            raise UserError(tr("Choose at least one layer to report on."))
        with gdal_failures():  # QGIS prints a harmless one as it closes a GeoPackage
            write_report(
                job, Results(job), job.required_draft("OUTPUT"), job["TITLE"] or tr("Street trees")
            )
