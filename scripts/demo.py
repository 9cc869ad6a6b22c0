"""Sets everything up, counts the trees of a drive, and leaves a QGIS project and a PNG."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np
from qgis.core import (
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutSize,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from .qgis_session import Console, run, start
from .sample_drive import render_sample_drive

PANEL, LEGEND, MARGIN = 130, 80, 6  # millimetres


def main() -> None:
    parser = argparse.ArgumentParser("scripts/demo", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="videos and, unless from a GoPro, GPX")
    parser.add_argument("--output", type=Path, default=Path("street-trees-maps"), help="a folder")
    options = parser.parse_args()
    folder = options.output.absolute()

    run("setup", Console(), MODELS=[])
    files, title = options.files, ", ".join(file.name for file in options.files[:2])
    if not files:
        files, title = synthetic_drive(folder)
    counted = run(
        "counttrees",
        Console(),
        VIDEOS=[file.absolute() for file in files if file.suffix.lower() != ".gpx"],
        GPS=[file.absolute() for file in files if file.suffix.lower() == ".gpx"],
        TREES=folder / "trees.gpkg",
        SEGMENTS=folder / "segments.gpkg",
    )
    trees, segments = QgsVectorLayer(counted["TREES"]), QgsVectorLayer(counted["SEGMENTS"])
    maps = [[trees, segments]]
    if counted["TREE_COUNT"]:
        ranked = run(
            "kdr", Console(), INPUT=trees, SURVEYED=segments, OUTPUT=folder / "density.tif"
        )
        maps.append([QgsRasterLayer(ranked["OUTPUT"])])
    save(maps, f"{title}. Street trees counted: {counted['TREE_COUNT']}", folder)
    print(f"\n{title}. Street trees counted: {counted['TREE_COUNT']}.")
    print(f"Open {folder / 'maps.qgz'} in QGIS, or look at {folder / 'maps.png'}.")


def synthetic_drive(folder: Path) -> tuple[list[Path], str]:
    print("No video was given, so a synthetic drive is being rendered.", flush=True)
    video, gpx, trees = render_sample_drive(folder)
    return [video, gpx], f"A synthetic drive past {len(trees)} known trees"


def save(maps: list[list[QgsMapLayer]], title: str, folder: Path) -> None:
    """A project with a print layout of the maps, and that layout as a picture."""
    project = QgsProject.instance()
    for layer in reversed([layer for layers in maps for layer in layers]):
        layer.loadDefaultMetadata()
        layer.setName(layer.metadata().title())
        project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, addToLegend=False))
    view = extent_of(project)
    project.setCrs(view.crs())
    project.viewSettings().setDefaultViewExtent(view)

    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName("Maps")
    size = QgsLayoutSize(len(maps) * (PANEL + LEGEND + MARGIN) + MARGIN, PANEL + 20 + MARGIN)
    layout.pageCollection().page(0).setPageSize(size)
    heading = QgsLayoutItemLabel(layout)
    heading.setText(title.replace("[%", "[ %"))  # a file's name is not an expression
    heading.setTextFormat(text_format(16))
    heading.attemptSetSceneRect(QRectF(MARGIN, MARGIN, size.width() - 2 * MARGIN, 12))
    layout.addLayoutItem(heading)
    for column, layers in enumerate(maps):
        add_panel(layout, layers, view, MARGIN + column * (PANEL + LEGEND + MARGIN))
    project.layoutManager().addLayout(layout)

    picture = QgsLayoutExporter(layout).renderPageToImage(0, dpi=110)
    if not (picture.save(str(folder / "maps.png")) and project.write(str(folder / "maps.qgz"))):
        sys.exit(f"Could not write the project and the picture in {folder}.")


def extent_of(project: QgsProject) -> QgsReferencedRectangle:
    """Around all layers, in ground metres."""
    from street_trees.processing_provider.layers.crs import Ground

    ground = Ground(project.transformContext())
    corners = [
        ground.project(np.reshape(layer.extent().toRectF().getCoords(), (2, 2)), layer.crs())
        for layer in project.mapLayers().values()
        if not layer.extent().isNull()
    ]
    low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    margin = 10 + 0.05 * (high - low).max()
    return QgsReferencedRectangle(QgsRectangle(*(low - margin), *(high + margin)), ground.crs)


def add_panel(
    layout: QgsPrintLayout, layers: list[QgsMapLayer], view: QgsReferencedRectangle, left: float
) -> None:
    panel = QgsLayoutItemMap(layout)
    panel.attemptSetSceneRect(QRectF(left, 20, PANEL, PANEL))
    panel.setLayers(layers)
    panel.zoomToExtent(view)
    panel.setFrameEnabled(True)
    layout.addLayoutItem(panel)

    legend = QgsLayoutItemLegend(layout)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().clear()
    for layer in layers:
        node = legend.model().rootGroup().addLayer(layer)
        if isinstance(layer, QgsRasterLayer):  # without its first line, "Band 1 (Gray)"
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, [1, 2, 3, 4, 5])
            legend.model().refreshLayerLegend(node)
    for part in (QgsLegendStyle.Style.Subgroup, QgsLegendStyle.Style.SymbolLabel):
        legend.rstyle(part).setTextFormat(text_format(8))
    legend.attemptSetSceneRect(QRectF(left + PANEL + 1, 20, LEGEND, PANEL))
    layout.addLayoutItem(legend)

    scale = QgsLayoutItemScaleBar(layout)
    scale.setLinkedMap(panel)
    scale.applyDefaultSize()
    scale.setTextFormat(text_format(8))
    scale.attemptSetSceneRect(QRectF(left + 2, PANEL + 8, 60, 10))
    layout.addLayoutItem(scale)


def text_format(points: float) -> QgsTextFormat:
    text = QgsTextFormat()
    text.setSize(points)
    return text


if __name__ == "__main__":
    start()
    try:
        main()
    except QgsProcessingException as error:
        sys.exit(str(error))
