"""The atlas, and the model that ends in it."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from layers import EAST, NORTH, UTM, CancelAt, make_layer, opened, saved, values
from osgeo import gdal, osr
from qgis.core import (
    QgsApplication,
    QgsLayoutExporter,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QEventLoop
from roads import row, streets, trees
from towns import Warnings, area, places

from street_trees.processing_provider.layers.sample import town_layers

HOSTILE = "O'Neil [% 6 * 7 %]"
pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")


def pages(pdf):
    text = subprocess.run(["pdftotext", "-raw", pdf, "-"], check=True, capture_output=True).stdout
    return [" ".join(page.split()) for page in text.decode().split("\f")[:-1]]


@pytest.fixture
def inputs(run, tmp_path):
    stand = trees(row(6, 0, 800, 24), genus=["Tilia"] * 24, credit=["A. Author, CC BY 4.0"] * 24)
    stand = saved(stand, tmp_path / "trees.gpkg")
    wards = make_layer(
        [area(400, -99, 850, 99), area(-50, -99, 400, 99)], name=["Ward 10", HOSTILE]
    )
    zones = saved(wards, tmp_path / "zones.gpkg")
    lines = streets([(0, 0), (800, 0)], name=["Elm Street"])
    index = run("densityindex", INPUT=stand, STREETS=lines, OUTPUT=tmp_path / "index.gpkg")[
        "OUTPUT"
    ]
    plan = {"BUDGET": 6, "COST": 500, "CURRENCY": "$", "SPECIES": "Ginkgo"}
    sites = run(
        "plantingpriority", INPUT=index, TREES=stand, ZONES=zones, **plan, SITES=tmp_path / "s.gpkg"
    )
    return {"ZONES": zones, "TREES": stand, "LAYERS": [index, sites["SITES"]], "TITLE": HOSTILE}


def test_a_page_for_the_city_and_one_for_each_zone(run, inputs):
    log = Warnings()
    results = run("atlas", **inputs, feedback=log)
    city, first, second = pages(results["OUTPUT"])
    assert (results["PAGE_COUNT"], log.said) == (3, [])
    assert "Ward 10 3 12 15.0 3 $1,500" in city
    assert "All zones 24 6 $3,000" in city
    assert all(HOSTILE in page and "A. Author, CC BY 4.0" in page for page in (city, first, second))
    assert "Elm Street: 1–3 Ginkgo" in first
    assert "Elm Street: 4–6 Ginkgo" in second
    assert all(
        text in second for text in ("Ward 10", "Page 3", "genera Tilia 100%", "Existing tree")
    )


def test_the_pdf_does_not_name_its_user(run, inputs):
    metadata = QgsProject.instance().metadata()
    metadata.setAuthor("Login Name")
    QgsProject.instance().setMetadata(metadata)
    pdf = run("atlas", **inputs)["OUTPUT"]
    info = subprocess.run(["pdfinfo", "-meta", pdf], check=True, capture_output=True)
    assert b"Login Name" not in Path(pdf).read_bytes().replace(b"\0", b"")
    assert (b"<dc:title>" in info.stdout, info.stderr) == (True, b"")


def test_the_legend_tells_the_layers_of_one_geopackage_apart(run, inputs, tmp_path):
    ground = str(tmp_path / "ground.gpkg")
    for name in "water", "road_bridges":
        one = saved(make_layer([area(100, 20, 200, 60)]), tmp_path / f"{name}.gpkg")
        mode = "update" if Path(ground).exists() else None
        gdal.VectorTranslate(ground, str(one), layerName=name, accessMode=mode)
        inputs["LAYERS"].append(f"{ground}|layername={name}")
    city = pages(run("atlas", **inputs)["OUTPUT"])[0]
    assert "Water" in city
    assert "Road bridges" in city


def test_the_layout_is_saved_with_the_project_and_can_be_edited(run, inputs, tmp_path):
    project = QgsProject.instance()
    name = run("atlas", **inputs)["LAYOUT"]
    again = run("atlas", **inputs)
    assert again["LAYOUT"] == f"{name} (2)"
    assert "Sources: trees; zones" in pages(again["OUTPUT"])[0].replace("test; ", "")
    assert project.write(str(tmp_path / "town.qgz"))
    project.clear()
    assert project.read(str(tmp_path / "town.qgz"))
    layout = project.layoutManager().layoutByName(name)
    layout.itemById("Zone: sites heading").setText("For the crew")
    assert all(
        layout.itemById(f"Zone: {part}") for part in ("map", "legend", "scale", "north arrow")
    )
    pdf = str(tmp_path / "again.pdf")
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.textRenderFormat = settings.textRenderFormat.AlwaysText
    QgsLayoutExporter.exportToPdf(layout.atlas(), pdf, settings)
    _, first, second = pages(pdf)
    assert "For the crew" in first
    assert "4–6 Ginkgo" in second


def test_the_projects_base_map_lies_beneath_but_no_raster_of_values(run, inputs, tmp_path):
    project, crs = QgsProject.instance(), osr.SpatialReference()
    crs.SetFromUserInput(UTM)
    for name, bands in ("aerial", 3), ("heat", 1):
        file = gdal.GetDriverByName("GTiff").Create(str(tmp_path / f"{name}.tif"), 9, 9, bands)
        file.SetGeoTransform([EAST, 99, 0, NORTH + 400, 0, -99])
        file.SetSpatialRef(crs)
        del file
        project.addMapLayer(QgsRasterLayer(str(tmp_path / f"{name}.tif"), name))
    results = run("atlas", LAYERS=inputs["LAYERS"])
    drawn = project.layoutManager().layoutByName(results["LAYOUT"]).itemById("Zone: map").layers()
    assert [layer.name() for layer in drawn if isinstance(layer, QgsRasterLayer)] == ["aerial"]
    assert drawn[-1].name() == "aerial"
    (page,) = pages(results["OUTPUT"])
    assert "Sources: aerial" in page


def test_cancelling_leaves_no_file_layer_or_layout(run, inputs, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("atlas", **inputs, OUTPUT=tmp_path / "atlas.pdf", feedback=CancelAt(60))
    project = QgsProject.instance()
    assert (project.count(), project.layoutManager().layouts()) == (0, [])
    assert not (tmp_path / "atlas.pdf").exists()


def test_inventory_to_plan_on_the_sample_town(run):
    stand, lines, wards = town_layers(6)
    log, plan = Warnings(), {"BUDGET": 60, "COST": 700, "ZONE_NEED_FIELD": "heat"}
    results = run("inventorytoplan", TREES=stand, STREETS=lines, ZONES=wards, **plan, feedback=log)
    assert log.said == []
    assert sum(values(results["summary"], "planned")) == len(places(results["sites"])) == 60
    assert "vacant site" in values(results["sites"], "source")
    assert not {"Acer", None} & set(values(results["sites"], "genus"))
    assert (
        np.hypot(
            *(
                places(results["sites"])[:, None]
                - places(stand)[: sum(values(results["summary"], "trees"))]
            ).T
        ).min()
        >= 8
    )
    assert len(pages(results["atlas"])) == 5
    assert opened(results["diversity"]).featureCount()
    front = Path(results["report"]).read_text("utf-8").partition("</section>")[0]
    assert all(text in front for text in ("Acer (maple)", "Ageing", "42,000", "vacant sites: "))


def test_inventory_to_plan_through_qgis_process_with_only_trees_and_streets(
    qgis_process, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    stand = saved(trees(row(6, 0, 800, 24), note=[""] * 24), tmp_path / "trees.gpkg")
    lines = saved(streets([(0, 0), (800, 0)]), tmp_path / "streets.gpkg")
    qgis_process(
        "inventorytoplan", TREES=stand, STREETS=lines, sites="sites.gpkg", atlas="atlas.pdf"
    )
    assert values(tmp_path / "sites.gpkg", "genus") == [None] * 40
    assert len(pages(tmp_path / "atlas.pdf")) == 1


def test_the_model_runs_as_a_background_task_as_on_the_desktop(run):
    project = QgsProject.instance()
    stand, lines, wards = (layer.id() for layer in project.addMapLayers(town_layers(3)))
    tool = QgsApplication.processingRegistry().algorithmById("streettrees:inventorytoplan")
    context, loop, log, results = QgsProcessingContext(), QEventLoop(), Warnings(), {}
    context.setProject(project)
    task = QgsProcessingAlgRunnerTask(
        tool, {"TREES": stand, "STREETS": lines, "ZONES": wards}, context, log
    )
    task.executed.connect(lambda _, found: (results.update(found), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert log.said == []
    assert len(pages(results["atlas"])) == 5
    (layout,) = project.layoutManager().layouts()
    assert {layer.thread() for layer in layout.itemById("Zone: map").layers()} == {project.thread()}
