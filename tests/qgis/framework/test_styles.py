"""Every ordered style keeps its order on a grey print, and lets the map beneath show."""

import numpy as np
import pytest
from layers import legend, make_layer, opened
from qgis.core import QgsLayerTreeModel, QgsProject
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QImage, QPainter, qGray
from roads import row, streets, trees
from towns import area

from street_trees.processing_provider import settings
from street_trees.processing_provider.styles import diversity, index
from street_trees.ui import legends


def ink(symbol):
    """The mean darkness of a symbol on white paper, from 0 to 255."""
    paper = QImage(QSize(60, 60), QImage.Format.Format_RGB32)
    paper.fill(Qt.GlobalColor.white)
    painter = QPainter(paper)
    painter.drawImage(0, 0, symbol.asImage(paper.size()))
    painter.end()
    grey = paper.convertToFormat(QImage.Format.Format_Grayscale8)
    return 255 - np.frombuffer(grey.bits().asstring(grey.sizeInBytes()), np.uint8).mean()


@pytest.mark.parametrize("palette", ["paper", "colour-blind"])
def test_each_class_prints_lighter_than_the_one_before(palette, monkeypatch):
    monkeypatch.setattr(type(settings.PALETTE), "get", lambda _: palette)
    for style, layer in (
        (index.segments, streets([(0, 0), (9, 0)], category=["Low"])),
        (index.trees, trees([(0, 0)], category=["Low"])),
        (diversity.cells, make_layer([area(0, 0, 9, 9)], shannon_std=[1.0])),
    ):
        style(layer)
        inks = [ink(item.symbol()) for item in layer.renderer().legendSymbolItems()[:5]]
        assert inks == sorted(inks, reverse=True), style
        assert inks[0] < 160  # no area is opaque


def test_the_density_raster_darkens_with_density_and_has_a_title(run):
    layer = opened(run("kdr", INPUT=trees(row(0, 0, 500, 40)))["OUTPUT"])
    colours = [colour for _, colour in layer.renderer().legendSymbologyItems()]
    greys = [qGray(colour.rgb()) for colour in colours]
    assert greys == sorted(greys, reverse=True)
    assert greys[0] > 220
    project = QgsProject.instance()
    model = QgsLayerTreeModel(project.layerTreeRoot())
    legends.watch()
    project.addMapLayer(layer)
    legends.unwatch()
    title = model.layerLegendNodes(project.layerTreeRoot().findLayer(layer))[0]
    assert title.data(Qt.ItemDataRole.DisplayRole) == "How closely trees stand"


def test_paths_and_short_streets_are_explained_only_where_there_are_any(run):
    lines = [(0, 0), (500, 0)], [(0, 20), (500, 20)], [(0, 40), (99, 40)]
    stand = trees(row(6, 0, 500, 40) + row(34, 0, 99, 3))
    plain = run("densityindex", INPUT=stand, STREETS=streets(lines[0]))["OUTPUT"]
    ways = streets(*lines, highway=["residential", "footway", "residential"])
    mixed = run("densityindex", INPUT=stand, STREETS=ways)["OUTPUT"]
    assert legend(plain)[5:] == ["Not surveyed"]
    assert legend(mixed)[5:] == [
        "Pale: under 300 m, less sure",
        "Path, or not a street",
        "Not surveyed",
    ]
