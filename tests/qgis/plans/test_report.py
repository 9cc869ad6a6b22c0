import base64
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from layers import EAST, NORTH, CancelAt, make_layer, opened
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop
from qgis.PyQt.QtGui import QColor, QImage
from roads import row, streets, trees
from towns import area

from street_trees.processing_provider.styles import diversity

HOSTILE = "<script>alert('Elm')</script> & \"Sons\""
TREES = row(5, 0, 1000, 10) + row(205, 0, 500, 45)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.pictures, self.texts = path.read_text("utf-8"), set(), [], []
        self.feed(self.source)
        self.text = "|".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img" and dict(attributes)["alt"]:
            png = base64.b64decode(dict(attributes)["src"].removeprefix("data:image/png;base64,"))
            self.pictures.append(QImage.fromData(png))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def index(run, tmp_path):
    lines = streets([(0, 0), (1000, 0)], [(0, 200), (500, 200)], name=[HOSTILE, "Érable"])
    path = tmp_path / "index.gpkg"
    return run("densityindex", INPUT=trees(TREES), STREETS=lines, MAX_DISTANCE=12, OUTPUT=path)[
        "OUTPUT"
    ]


@pytest.fixture
def report(run, tmp_path):
    def write(*layers, **options):
        run("report", LAYERS=list(layers), OUTPUT=tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return write


def columns_with(image, colour):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.bits().asstring(image.sizeInBytes()), np.uint32)
    return np.flatnonzero((pixels.reshape(image.height(), -1) == QColor(colour).rgb()).any(axis=0))


def test_figures_legend_and_settings(report, index):
    page = report(index)
    assert "1.5 km of surveyed street have 55 trees: 18.3 per km" in page.text
    assert "|Very Low|1 km|Low|0 km|Moderate|0 km|Good|0.5 km|" in page.text
    assert f"|{HOSTILE}|1,000|10|5|Very Low|" in page.text
    assert "Érable" not in page.text
    assert "|Good: 40 to 50 trees per km of roadside|" in page.text
    assert "|Greatest distance from the line (m)|12|" in page.text


def test_the_scale_bar_fits_the_map(report, index):
    page = report(index)
    share, metres = re.search(r'width: ([\d.]+)%">(\d+) m<', page.source).groups()
    (image,) = page.pictures
    good_street = np.ptp(columns_with(image, "#4cbb3c")) / image.width()
    assert good_street * 100 / float(share) * int(metres) == pytest.approx(500, rel=0.01)


def test_names_stay_text_and_nothing_is_loaded(report, index, tmp_path):
    layer = opened(index)
    layer.setName(HOSTILE)
    page = report(layer, TITLE=HOSTILE)
    assert not page.tags & {"script", "link", "iframe"}
    assert page.texts.count(HOSTILE) == 3
    assert not re.search(r"https?:|file:", page.source)
    assert str(tmp_path) not in page.source


def test_every_kind_of_result_in_any_order(run, report, index, tmp_path):
    change = run(
        "comparesurveys", BEFORE=trees(TREES), AFTER=trees(TREES[:20] + TREES[23:]), STREETS=index
    )
    plan = run("plantingpriority", INPUT=index, BUDGET=9)["OUTPUT"]
    page = report(change["SEGMENTS"], plan, change["TREES"], index)
    assert re.findall("<h2>(.*?)</h2>", page.source) == [
        "Findings",
        "What to do",
        "Trees along the streets",
        "The planting plan",
        "Change between surveys",
        "Change by street",
        "Appendix: method and settings",
    ]
    assert len(page.pictures) == 4
    assert "up to Good takes 70 trees. This plan has 9 trees." in page.text
    assert "52 trees were kept, 3 lost and 0 are new" in page.text


def test_diversity_its_clusters_and_a_raster(run, report, tmp_path):
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 800, (2500, 2))
    genera = [f"Genus{'abcdefgh'[rng.integers(1 + x // 100)]}" for x, _ in places]
    town = trees(places, genus=genera)
    cells = run("inventorydiversity", INPUT=town, TAXON_FIELD="genus", CELL_SIZE=100)["OUTPUT"]
    moran = run("moransi", INPUT=cells, FIELD="shannon_std", OUTPUT=tmp_path / "clusters.shp")
    page = report(moran["OUTPUT"], cells, run("kdr", INPUT=town)["OUTPUT"])
    assert "In the 64 areas with enough trees it runs from 0.00" in page.text
    assert "|Clusters of diversity|" in page.text
    assert f"Moran’s I is {moran['MORANS_I']:.2f}" in page.text
    assert all(
        label in page.text
        for label in ("|Cluster of low diversity|", "|Sparsest: percentile 0 to 20|")
    )
    assert len(page.pictures) == 3


def test_a_background_task_draws_the_same_map(report, index, tmp_path):
    tool = QgsApplication.processingRegistry().algorithmById("streettrees:report")
    context, loop = QgsProcessingContext(), QEventLoop()
    parameters = {"LAYERS": [index], "OUTPUT": str(tmp_path / "task.html")}
    task = QgsProcessingAlgRunnerTask(tool, parameters, context)
    task.executed.connect(loop.quit)
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert Page(tmp_path / "task.html").pictures == report(index).pictures


def test_a_filter_and_unsaved_edits_count_and_the_users_layer_is_left_alone(report, index):
    layer = QgsProject.instance().addMapLayer(opened(index))
    layer.setSubsetString("trees = 10")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("trees"), 12)
    assert "1 km of surveyed street have 12 trees" in report(layer).text
    assert layer.isModified()
    layer.rollBack()


def test_layers_that_are_empty_unnamed_or_not_ours(report):
    fields = {"trees": [2], "length_m": [400.0], "sides": [2], "category": ["Very Low"]}
    page = report(streets([(0, 0), (400, 0)], **fields), make_layer([]), trees([(5, 5)]))
    assert "|Near 42.3696, -71.1229|400|2|2.5|Very Low|" in page.text
    assert "is empty" in page.text
    assert "does not record how it was made" in page.text


def test_refusals_leave_no_file(report, index, tmp_path):
    with pytest.raises(QgsProcessingException, match="has no CRS"):
        report(make_layer([(EAST, NORTH)], crs=""))
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        report(index, index, feedback=CancelAt(40))
    assert not (tmp_path / "report.html").exists()


def test_the_first_page_names_zones_and_genera_and_says_what_was_counted(report, index):
    names = ["Fraxinus"] * 10 + ["Tilia", "Ulmus", "Ginkgo", "Betula", "Quercus"] * 9 + ["Stump"]
    inventory = trees([*TREES, (9, 9)], genus=names, credit=["A. Author, CC BY 4.0"] * 56)
    wards = [area(0, y, 1000, y + 8) for y in range(0, 300, 10)]
    zones = make_layer(wards, Ward=list(range(1, 31)))
    page = report(index, TREES=inventory, ZONES=zones)
    front = page.text.partition("|Trees along the streets|")[0]
    assert "Fraxinus (ash) is over in Ward 1 (100%)" in front
    assert "Plant no more Fraxinus (ash)" in front
    assert all(text in front for text in ("55 living trees", "stumps: 1"))
    assert all(f"|Ward {number}|" in page.text for number in range(1, 31))
    assert "A. Author, CC BY 4.0" in page.text


def test_unconfirmed_cells_are_hatched_and_give_no_finding(run, report):
    fields = {"trees": [20] * 3, "richness": [2, 5, None], "shannon_std": [0.3, 1.5, None]}
    evidence = ["unconfirmed", "calibrated", "insufficient"]
    squares = [area(x, 0, x + 100, 100) for x in (0, 100, 200)]
    cells = make_layer(squares, **fields, evidence=evidence, name=["Doubt", "Sure", "Dark"])
    diversity.cells(cells)
    page = report(cells)
    assert "In the 1 area with enough trees it runs from 1.50 to 1.50" in page.text
    assert "|Doubt|" not in page.text
    assert all(text in page.text for text in ("|Unconfirmed: name", "|Photos cannot tell"))


def test_a_table_is_printed(report, index, tmp_path):
    (tmp_path / "costs.csv").write_text("Work,Price\nPruning,120\n<b>Felling,900\n")
    assert "|Work|Price|Pruning|120|<b>Felling|900|" in report(index, tmp_path / "costs.csv").text


def test_the_appendix_leaves_out_settings_that_had_no_effect(run, report, index):
    without, with_trees = (
        report(run("plantingpriority", INPUT=index, **given)["OUTPUT"]).text
        for given in ({}, {"TREES": trees(TREES)})
    )
    assert "between trees" not in without
    assert "|Least distance between trees (m)|8|" in with_trees
    assert "point obstacle" not in with_trees


def test_sizes_of_unknown_unit_stop_a_summary_but_not_a_report(run, report, index):
    inventory = trees(TREES, genus=["Acer"] * 55, dbh=[16, 18, 20, 22, 24] * 11)
    with pytest.raises(QgsProcessingException, match="unit"):
        run("zonesummary", TREES=inventory)
    assert "Too few trunk diameters are known" in report(index, inventory).text
