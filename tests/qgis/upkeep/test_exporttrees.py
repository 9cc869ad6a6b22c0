import csv
import getpass
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from layers import EAST, NORTH, opened, saved, values
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayerUtils,
    edit,
)
from qgis.PyQt.QtGui import QImage
from roads import counted, row, trees
from test_comparesurveys import audit

from street_trees.ui.review.corrections import CountReview
from street_trees.ui.review.differences import ChangeReview
from street_trees.ui.review.field_visit import read_back
from streettrees.errors import UserError


@pytest.fixture
def count(tmp_path):
    """Trees out of order, of which the second was accepted and the last rejected."""
    picture = QImage(30, 40, QImage.Format.Format_RGB32)
    picture.fill(0x336633)
    for number in range(6):
        picture.save(str(tmp_path / f"{number}.jpg"))
    layer = counted(
        [(x, 5) for x in (30, 40, 0, 20, 10, 50)],
        tree_id=list("abcdef"),
        confidence=[0.5] * 6,
        review=[None, "accepted", None, None, None, "rejected"],
        photo=[str(tmp_path / f"{number}.jpg") for number in range(6)],
        credit=["=Ann, CC BY-SA 4.0"] * 6,
        dbh_cm=[25.4] * 5 + [None],
        dbh_error_cm=[3.0] * 6,
    )
    return opened(saved(layer, tmp_path / "count.gpkg"))


def crew_layer(folder):
    return opened(f"{folder / 'trees.gpkg'}|layername=trees")


def enter(layer, where, **entries):
    (feature,) = layer.getFeatures(where)
    with edit(layer):
        for name, value in entries.items():
            layer.changeAttributeValue(feature.id(), layer.fields().indexOf(name), value)


def fill_sheet(folder, *rows, header="Stop,Stands (yes or no),DBH (cm),condition"):
    """The sheet as a crew might save it: sorted anew, and under a title."""
    lines = ["Visit of 3 May,,,", ",,,", header, *rows]
    (folder / "sheet.csv").write_text("\n".join(lines))
    (folder / "stops.xlsx").unlink()
    gdal.VectorTranslate(str(folder / "stops.xlsx"), str(folder / "sheet.csv"))


def test_the_folder_opens_elsewhere_with_its_pictures_and_form(run, count, tmp_path):
    results = run("exporttrees", INPUT=count, OUTPUT=tmp_path / "out")
    assert (results["TREE_COUNT"], results["STOP_COUNT"]) == (5, 4)
    still_open = [str(file.resolve()) for file in Path("/proc/self/fd").glob("*")]
    assert not [file for file in still_open if str(tmp_path / "out") in file]  # Windows would mind
    folder = Path(shutil.move(tmp_path / "out", tmp_path / "tablet"))
    project = QgsProject()
    assert project.read(str(folder / "street-trees.qgz"))
    (layer,) = project.mapLayersByName("Trees")
    assert layer.isValid()
    assert values(layer, "stop") in ([4, None, 1, 3, 2], [1, None, 4, 2, 3])
    assert all((folder / photo).is_file() for photo in values(layer, "photo"))
    widget = layer.editorWidgetSetup(layer.fields().indexOf("photo"))
    assert (widget.type(), widget.config()["DocumentViewer"]) == ("ExternalResource", 1)
    assert "photo" in [element.name() for element in layer.editFormConfig().tabs()]

    assert values(f"{folder}/stops.gpx|layername=waypoints", "name") == list("1234")
    assert values(folder / "stops.xlsx", "credit") == ["=Ann, CC BY-SA 4.0"] * 4
    with zipfile.ZipFile(folder / "stops.xlsx") as sheet:
        assert b"<f>" not in sheet.read("xl/worksheets/sheet1.xml")
    with zipfile.ZipFile(folder / "street-trees.qgz") as archive:
        text = archive.read("street-trees.qgs")
    for user in (getpass.getuser(), QgsApplication.userFullName()):
        assert not re.search(f'[">]{re.escape(user)}["<]', text.decode())
    assert str(tmp_path).encode() not in text + (folder / "trees.gpkg").read_bytes()


def test_what_the_crew_enters_reads_back_once_as_verdicts(run, count, tmp_path):
    folder = tmp_path / "out"
    run("exporttrees", INPUT=count, OUTPUT=folder)
    crew, review = crew_layer(folder), CountReview(count)
    enter(crew, "tree_id = 'a'", review="rejected", note="A pole")
    enter(crew, "tree_id = 'c'", species="Tilia cordata", dbh_cm=31.5)
    with edit(crew):
        crew.changeGeometry(4, QgsGeometry.fromPointXY(QgsPointXY(EAST + 22, NORTH + 6)))
        place = QgsGeometry.fromPointXY(QgsPointXY(EAST + 60, NORTH + 5))
        crew.addFeature(QgsVectorLayerUtils.createFeature(crew, place))
    review.describe(3, {"note": "From the office, meanwhile"})
    for _ in range(2):
        assert read_back(review, folder) == "Trees with entries from the field: 4."
        verdicts = ["rejected", "accepted", "accepted", "moved", None, "rejected", "added"]
        assert values(count, "review") == verdicts
    entered = [review.value(3, name) for name in ("species", "dbh_cm", "dbh_error_cm", "note")]
    assert entered == ["Tilia cordata", 31.5, None, "From the office, meanwhile"]
    assert review.value(1, "dbh_error_cm") == 3
    with pytest.raises(QgsProcessingException, match="what a crew has entered"):
        run("exporttrees", INPUT=count, OUTPUT=folder)


def test_the_sheet_reads_back_as_people_fill_it_in(run, count, tmp_path):
    folder = tmp_path / "out"
    run("exporttrees", INPUT=count, OUTPUT=folder)
    tree_of_stop = dict(zip(values(crew_layer(folder), "stop"), range(1, 6)))
    review = CountReview(count)
    fill_sheet(folder, "3,maybe,,")
    with pytest.raises(UserError, match="stop 3: “maybe” is not understood as yes or no"):
        read_back(review, folder)
    fill_sheet(folder, "3, No ,,", '1,Y,"12,5 cm",Poor', "2,n/a,25.4,-")
    read_back(review, folder)
    found = [review.value(tree_of_stop[1], name) for name in ("review", "dbh_cm", "condition")]
    assert found == ["accepted", 12.5, "poor"]
    assert [review.value(tree_of_stop[stop], "review") for stop in (2, 3)] == [None, "rejected"]


def test_no_entry_in_the_sheet_is_dropped_without_a_word(run, count, tmp_path):
    folder = tmp_path / "out"
    run("exporttrees", INPUT=count, OUTPUT=folder)
    review = CountReview(count)
    for rows in [",yes,30,"], ["9,yes,30,"], ["1,yes,,", "1,no,,"]:
        fill_sheet(folder, *rows)
        with pytest.raises(UserError, match="needs the number of a stop"):
            read_back(review, folder)
    fill_sheet(folder, "1,yes,Tilia,30", header="stop,stands (yes or no),species,Girth")
    with pytest.raises(UserError, match="lacks its column “dbh_cm”, and has “Girth”"):
        read_back(review, folder)


def test_a_visit_to_an_audits_differences_updates_the_inventory(run, tmp_path):
    _, results = audit(run, tmp_path)
    folder = tmp_path / "out"
    assert run("exporttrees", INPUT=results["UPDATED"], OUTPUT=folder)["STOP_COUNT"] == 6
    enter(crew_layer(folder), "asset_id = 'A11'", review="accepted", condition="poor")
    review = ChangeReview(opened(results["TREES"]))
    review.companion, review.segments = opened(results["UPDATED"]), opened(results["SEGMENTS"])
    read_back(review, folder)
    assert values(results["UPDATED"], "audit_status")[10:13] == ["lost", "kept", "lost"]
    assert values(results["UPDATED"], "audit_condition")[11] == "poor"
    assert values(results["SEGMENTS"], "lost") == [4]


def test_another_surveys_folder_is_not_read_back(run, count, tmp_path):
    run("exporttrees", INPUT=trees(row(900, 0, 50, 3)), OUTPUT=tmp_path / "out")
    enter(crew_layer(tmp_path / "out"), "stop = 1", review="rejected")
    with pytest.raises(UserError, match="not of the trees"):
        read_back(CountReview(count), tmp_path / "out")
    with pytest.raises(UserError, match="Choose the folder"):
        read_back(CountReview(count), tmp_path)


def sheet_rows(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_every_tree_for_eco_has_a_name_that_it_takes(run, tmp_path):
    names = {
        "acer RUBRUM 'October Glory'": ("Acer rubrum", "Acer"),
        "Platanus × acerifolia": ("Platanus x acerifolia", "Platanus"),
        "Quercus sp.": ("Quercus", "Quercus"),
        "Norway maple": ("Acer", "Acer"),
        "Unknown conifer": ("PICLASS", "PICLASS"),
        "=unknown": ("MACLASS", "MACLASS"),
    }
    inventory = trees(
        row(5, 0, 80, 8), species=[*names, "Tilia", "Stump"], dbh_cm=[25.4] * 6 + [None, 40.0]
    )
    results = run("exporttrees", INPUT=inventory, FORMAT="itree", UNITS="imperial", OUTPUT=tmp_path)
    rows = sheet_rows(results["SHEET"])
    assert [(tree["Species"], tree["Genus or class"]) for tree in rows] == list(names.values())
    assert (float(rows[0]["DBH 1 (in)"]), rows[-1]["Name as recorded"]) == (10, "'=unknown")
    assert [tree["Species"] for tree in sheet_rows(tmp_path / "without-diameter.csv")] == ["Tilia"]
    assert [results[n] for n in ("TREE_COUNT", "NO_DIAMETER_COUNT", "STUMP_COUNT")] == [6, 1, 1]


def test_eco_gets_the_genera_that_the_inventory_has(run, tmp_path):
    names = ["Tulip oak", "Ficus rubiginosa", "Corymbia maculata", "Zzyzxia nova"] + ["Ficus"] * 4
    inventory = trees(row(5, 0, 80, 8), species=names, dbh_cm=[25.4] * 8)
    rows = sheet_rows(run("exporttrees", INPUT=inventory, FORMAT="itree", OUTPUT=tmp_path)["SHEET"])
    found = [(tree["Species"], tree["Genus or class"]) for tree in rows]
    assert (found[0], found[3]) == (("MACLASS", "MACLASS"), ("Zzyzxia nova", "MACLASS"))


def test_eco_gets_what_stands_with_the_latest_diameter_and_the_credit(run, count, tmp_path):
    updated = audit(run, tmp_path)[1]["UPDATED"]
    rows = sheet_rows(run("exporttrees", INPUT=updated, FORMAT="itree")["SHEET"])
    assert [float(tree["DBH 1 (cm)"]) for tree in rows] == [34] * 73 + [30] * 20 + [34]
    assert (rows[0]["Species"], rows[-1]["Species"]) == ("Acer rubrum", "MACLASS")
    rows = sheet_rows(run("exporttrees", INPUT=count, FORMAT="itree")["SHEET"])
    assert [tree["Credit"] for tree in rows] == ["'=Ann, CC BY-SA 4.0"] * 5
