"""Any of the results to a print layout and its PDF."""

from __future__ import annotations

from itertools import chain, count
from typing import Any

from qgis.core import Qgis, QgsMapLayer, QgsPrintLayout, QgsProject

from ..core.errors import UserError
from ..processing_provider import parameters as p
from ..processing_provider.inputs.zones import zone_parameters
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.report.results import Results, result_parameters
from ..processing_provider.tool import Group, Tool

MOST_ZONES = 1000


class Atlas(Tool):
    ID = "atlas"
    PAGE = "report"
    TITLE = tr("Atlas for print")
    GROUP = Group.DECIDE
    TAGS = tr("atlas,layout,print,pdf,map,zone,ward,council,crew,sites")
    HELP = tr("""
        Makes a print layout and its PDF, with a page for the city and one for each zone.

        A zone's page has its numbered sites and what to plant there, its street names, a legend, a
        scale, a north arrow, the sources and the zone's table. Other layers, such as water, are
        drawn beneath. So is the base map that is switched on in the project.

        The layout is added to the project, under Project ▸ Layouts, with its own copies of the
        layers in a group. Edit either, and export it again as an atlas. At most 1,000 zones.
    """)

    def flags(self) -> Any:
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading  # it adds to the project

    def declare(self) -> list[Any]:
        layers, *trees = result_parameters(tr("The inventory, to show the trees that stand."))
        return [
            *zone_parameters(tr("Or a summary by zone. Without either, there is one page.")),
            layers,
            p.text("TITLE", tr("Title"), tr("Street trees"), help=tr("Such as the city and year.")),
            p.switch(
                "BASE_MAP",
                tr("Draw the project's base map"),
                True,
                help=tr("Its tiles are fetched as they are for the map on screen."),
            ),
            *trees,
            p.file_output("OUTPUT", tr("Atlas"), "PDF files (*.pdf)"),
            p.text_output("LAYOUT", tr("Name of the layout")),
            p.number_output("PAGE_COUNT", tr("Pages")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..processing_provider.atlas.layers import atlas_layers, base_maps
        from ..processing_provider.atlas.layout import make_layout
        from ..processing_provider.atlas.pdf import export_pdf
        from ..processing_provider.report.summary import summary_of

        if not job["LAYERS"]:
            raise UserError(tr("Choose at least one layer to map."))
        project, results = job.context.project() or QgsProject.instance(), Results(job)
        summary = summary_of(job, results)
        zones = len(summary.zones.names)
        if not 0 < zones <= MOST_ZONES:
            text = tr(
                "An atlas takes 1 to {0:,} zones, and there are {1:,}. Select or filter them."
            )
            raise UserError(text.format(MOST_ZONES, zones))
        layers = atlas_layers(job, results, summary.zones)
        backdrop = base_maps(project) if job["BASE_MAP"] else []
        layout = make_layout(job, project, results, summary, layers, backdrop)
        layout.setName(_free_name(project, job["TITLE"] or tr("Street trees")))
        own = project.addMapLayers(layers.own(), addToLegend=False)
        try:
            export_pdf(job, layout, job.required_draft("OUTPUT"))
        except BaseException:
            del layout
            project.removeMapLayers([layer.id() for layer in own])
            raise
        _keep(project, layout, own)
        return {"LAYOUT": layout.name(), "PAGE_COUNT": zones + int(summary.zones.are_given)}


def _free_name(project: QgsProject, title: str) -> str:
    """An earlier atlas may have been edited, so it is never replaced."""
    names = chain([title], (f"{title} ({number})" for number in count(2)))
    return next(name for name in names if not project.layoutManager().layoutByName(name))


def _keep(project: QgsProject, layout: QgsPrintLayout, layers: list[QgsMapLayer]) -> None:
    group = project.layerTreeRoot().addGroup(tr("Atlas: {0}").format(layout.name()))
    for layer in layers:
        if layer.providerType() == "ogr" and not layer.subsetString():
            layer.setSubsetString("1 = 1")  # or Processing would take this copy for its file
        group.addLayer(layer).setExpanded(False)
    group.setExpanded(False)
    group.setItemVisibilityChecked(False)
    project.layoutManager().addLayout(layout)
