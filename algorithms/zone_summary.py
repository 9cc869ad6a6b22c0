"""Any of the results to one row for each named zone."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.errors import UserError
from ..processing_provider import parameters as p
from ..processing_provider.inputs.zones import zone_parameters
from ..processing_provider.job import Job
from ..processing_provider.layers import spreadsheet
from ..processing_provider.plugin_info import tr
from ..processing_provider.report.results import Results, result_parameters
from ..processing_provider.styles import planting as styles
from ..processing_provider.tool import Group, Tool


class ZoneSummary(Tool):
    ID = "zonesummary"
    PAGE = "zones"
    TITLE = tr("Summary by zone")
    GROUP = Group.DECIDE
    TAGS = tr("zone,ward,district,neighbourhood,summary,table,spreadsheet,excel,10-20-30,size,cost")
    HELP = tr("""
        Gives one row for each named zone, as a layer and as a spreadsheet.

        The streets give the density and the kilometres in each category. The trees give the
        diversity, the commonest genera, what breaks the 10-20-30 rule, the size classes against
        Richards' shares, and the vacant sites. A plan and its sites give the trees needed, the
        trees planned and their cost.

        What the given layers do not tell is left empty. A street along a border gives one side to
        each zone. Polygons that share a name are one zone.
    """)

    def declare(self) -> list[Any]:
        return [
            *zone_parameters(tr("Such as wards. Without them, the whole area is one zone.")),
            *result_parameters(
                tr("The inventory, for genera, sizes and vacant sites."), optional=True
            ),
            p.layer_output("OUTPUT", tr("Summary by zone"), p.POLYGONS),
            p.file_output("SPREADSHEET", tr("Spreadsheet"), spreadsheet.FILTER),
            p.number_output("ZONE_COUNT", tr("Zones")),
            p.number_output("NAMED_COUNT", tr("Trees of known genus")),
            p.number_output("OUTSIDE", tr("Trees outside the zones")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..processing_provider.report.summary import summarise

        results = Results(job)
        if not (results.trees or results.streets or results.sites or results.cells):
            raise UserError(tr("Give the trees, or streets with the density index, or a plan."))
        used = (results.trees, results.streets, results.plan, results.sites, results.cells)
        if unused := [layer.name for layer in results.vectors if layer not in used]:
            job.progress.info(
                tr("Not used, as they add no figures: {0}.").format(", ".join(unused))
            )
        summary = summarise(job, results)
        for name, note in summary.notes.items():
            job.record(name, note)
        if outside := int(summary.notes.get("OUTSIDE") or 0):
            if outside == len(results.inventory.trees):  # type: ignore[union-attr]
                raise UserError(
                    tr("No tree lies in a zone. Check that both layers have the right CRS.")
                )
            job.progress.info(tr("Trees outside the zones: {0:,}.").format(outside))
        columns = summary.columns()
        job.write("OUTPUT", columns, copy=summary.zones.layer, style=styles.zones)
        spreadsheet.write_spreadsheet(job.required_draft("SPREADSHEET"), tr("Zones"), columns)
        return {
            "ZONE_COUNT": len(summary.zones.names),
            "NAMED_COUNT": int(np.nansum(summary.fields["named"])),
            "OUTSIDE": outside,
        }
