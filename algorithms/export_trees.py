"""Trees to a folder for a field crew, or to a sheet for i-Tree Eco."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis

from ..processing_provider import parameters as p
from ..processing_provider.inputs.inventory import (
    inventory_outputs,
    inventory_parameters,
    read_inventory,
)
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.tool import Group, Tool


class ExportTrees(Tool):
    ID = "exporttrees"
    TITLE = tr("Export trees")
    GROUP = Group.DECIDE
    TAGS = tr("export,field,crew,qfield,gpx,sheet,itree,i-tree,eco,hand over")
    PAGE = "export"
    HELP = tr("""
        Hands counted, compared or listed trees over to a field crew, or to i-Tree Eco.

        “field” makes one folder that opens in QField or in QGIS on another computer: a project with
        a form for each tree, the pictures, and the trees to check in walking order, also as GPX and
        as a sheet. The review panel reads the crew's entries back as verdicts.

        “itree” makes a sheet for Eco's import wizard, with a species, a genus or a fallback class
        for each tree, and a list of the trees that lack a diameter. It has not been tried in Eco
        itself.
    """)

    def declare(self) -> list[Any]:
        trees = tr("A count, a comparison, an updated inventory or any other inventory.")
        return [
            p.layer("INPUT", tr("Trees"), p.POINTS, p.TABLE, help=trees),
            p.choice("FORMAT", tr("Format"), ["field", "itree"]),
            p.choice(
                "STOPS",
                tr("Trees to check (field)"),
                ["doubtful", "all"],
                help=tr(
                    "“doubtful” are a comparison's lost, new and uncertain trees, or a count's "
                    "unreviewed ones. If there are none, all are checked."
                ),
            ),
            p.choice("UNITS", tr("Units of the Eco project (itree)"), ["metric", "imperial"]),
            *(
                parameter
                for parameter in inventory_parameters(names=True, sizes=True)
                if parameter.name() != "FAMILY_FIELD"
            ),
            p.folder_output("OUTPUT", tr("Folder")),
            p.text_output("SHEET", tr("Sheet")),
            p.number_output("TREE_COUNT", tr("Trees exported")),
            p.number_output("STOP_COUNT", tr("Trees to check")),
            p.number_output("NO_DIAMETER_COUNT", tr("Trees without a diameter")),
            *inventory_outputs(),
        ]

    def flags(self) -> Any:
        """A project can only be written in the main thread."""
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading

    def work(self, job: Job) -> dict[str, Any]:
        from ..processing_provider.exports.field_folder import write_field_folder
        from ..processing_provider.exports.itree import write_itree
        from ..processing_provider.inputs.tree_records import TreeRecords

        trees = read_inventory(job)
        write = write_field_folder if job["FORMAT"] == "field" else write_itree
        results = write(job, TreeRecords(job, trees), job.required_destination("OUTPUT"))
        return {**results, **trees.counts()}
