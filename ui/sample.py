"""The sample survey: a made-up town, mapped by the tools that need no runtime."""

from __future__ import annotations

import importlib
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer, QgsReferencedRectangle

from ..processing_provider.layers.sample import town_layers
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles.legend import DARK_GREY, symbol


def load(iface: Any) -> None:
    def run(tool: str, **parameters: Any) -> Any:
        return importlib.import_module("processing").run(f"streettrees:{tool}", parameters)

    trees, streets, zones = town_layers()
    for layer in (trees, streets, zones):
        layer.renderer().setSymbol(symbol(layer, DARK_GREY))
    index = run("densityindex", INPUT=trees, STREETS=streets)["OUTPUT"]
    ranks = QgsRasterLayer(run("kdr", INPUT=trees)["OUTPUT"])
    ranks.loadDefaultMetadata()
    cells = run("inventorydiversity", INPUT=trees, TAXON_FIELD="genus", CELL_SIZE=300)["OUTPUT"]
    plan = run("plantingpriority", INPUT=index, TREES=trees, ZONES=zones, BUDGET=300, COST=800)
    sites = plan["SITES"]
    summary = run("zonesummary", ZONES=zones, TREES=trees, LAYERS=[plan["OUTPUT"], sites])["OUTPUT"]
    for layer in (sites, index, summary, ranks, cells):
        layer.setName(layer.metadata().title())

    project = QgsProject.instance()
    group = project.layerTreeRoot().insertGroup(0, tr("Sample survey (synthetic)"))
    for layer in (sites, index, summary, ranks, cells, trees, streets, zones):
        layer.setCustomProperty("skipMemoryLayersCheck", 1)  # nothing to lose on closing
        node = group.addLayer(project.addMapLayer(layer, addToLegend=False))
        node.setItemVisibilityChecked(layer in (sites, index))
    if not project.crs().isValid():
        project.setCrs(index.crs())
    iface.mapCanvas().setReferencedExtent(
        QgsReferencedRectangle(index.extent().buffered(100), index.crs())
    )
    iface.mapCanvas().refresh()
    iface.messageBar().pushInfo(
        "Street Trees",
        tr("This town is made up. Tick its other layers, or try the tools on “Sample trees”."),
    )
