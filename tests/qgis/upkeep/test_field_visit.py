"""Crews that do not do as the manual says, and offices that go on working meanwhile."""

import shutil

import pytest
from layers import opened, saved, values
from osgeo import gdal
from qgis.core import (
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayerUtils,
    edit,
)
from roads import counted, row
from test_comparesurveys import audit
from test_exporttrees import count, crew_layer, enter, fill_sheet  # noqa: F401
from test_review import point

from street_trees.ui.review.corrections import CountReview
from street_trees.ui.review.differences import ChangeReview
from street_trees.ui.review.field_visit import read_back
from streettrees.errors import UserError

HEADER = "stop;id;stands (yes or no);dbh_cm"


@pytest.fixture
def visit(run, count, tmp_path):  # noqa: F811
    """The review, the crew's folder, and the id of each stop's tree."""
    run("exporttrees", INPUT=count, OUTPUT=(folder := tmp_path / "out"))
    crew = crew_layer(folder)
    return CountReview(count), folder, dict(zip(values(crew, "stop"), values(crew, "tree_id")))


def verdicts(review):
    return dict(zip(values(review.trees, "tree_id"), values(review.trees, "review")))


def move(layer, where, to):
    (feature,) = layer.getFeatures(where)
    with edit(layer):
        layer.changeGeometry(feature.id(), QgsGeometry.fromPointXY(to))


def test_copies_of_the_sheet_are_read_under_any_name(run, visit):
    review, folder, ids = visit
    (folder / "Anna.csv").write_text(f"{HEADER}\n1;{ids[1]};nein;25,4\n2;{ids[2]};;25,4\n")
    (folder / "ben.csv").write_text(f"{HEADER}\n2;{ids[2]};ja;31,5\n")
    gdal.VectorTranslate(str(folder / "stops (1).ods"), str(folder / "ben.csv"))
    (folder / "buses.csv").write_text("stop,line\n1,42\n")
    assert read_back(review, folder) == "Trees with entries from the field: 2."
    assert [verdicts(review)[ids[stop]] for stop in (1, 2, 3)] == ["rejected", "accepted", None]
    with pytest.raises(QgsProcessingException, match="what a crew has entered"):
        run("exporttrees", INPUT=review.trees, OUTPUT=folder)
    (folder / "ben.csv").write_text(f"{HEADER}\n1;{ids[1]};ja;\n")
    with pytest.raises(UserError, match="in another sheet"):
        read_back(review, folder)


def test_the_sheet_of_an_earlier_export_judges_no_other_tree(run, visit):
    review, folder, ids = visit
    review.accept(values(review.trees, "tree_id").index(ids[1]) + 1)
    run("exporttrees", INPUT=review.trees, OUTPUT=folder)
    fill_sheet(folder, f"1,{ids[1]},no,", header=HEADER.replace(";", ","))
    with pytest.raises(UserError, match="of another tree"):
        read_back(review, folder)


def test_a_deleted_tree_is_named_and_keeps_its_row_in_the_sheet(visit):
    review, folder, ids = visit
    with edit(crew := crew_layer(folder)):
        crew.deleteFeatures([tree.id() for tree in crew.getFeatures("stop IN (1, 2)")])
    fill_sheet(folder, f"1,{ids[1]},no,", header=HEADER.replace(";", ","))
    assert read_back(review, folder).endswith("without an answer, and left as they were: 1.")
    assert [verdicts(review)[ids[stop]] for stop in (1, 2)] == ["rejected", None]


def test_trees_that_the_crew_adds_or_copies_are_added_once(visit):
    review, folder, _ = visit
    tablet = QgsProject()
    tablet.read(str(folder / "street-trees.qgz"))
    (crew,) = tablet.mapLayersByName("Trees")
    (copy,) = crew.getFeatures("tree_id = 'a'")
    copy["fid"] = 99
    copy.setGeometry(QgsGeometry.fromPointXY(point(70, 5)))
    with edit(crew):
        place = QgsGeometry.fromPointXY(point(60, 5))
        crew.addFeatures([QgsVectorLayerUtils.createFeature(crew, place), copy])
    read_back(review, folder)
    move(crew, "sent IS NULL", point(62, 5))  # on the second day
    read_back(review, folder)
    assert values(review.trees, "review") == [
        None,
        "accepted",
        *[None] * 3,
        "rejected",
        *["added"] * 2,
    ]
    assert review.trees.getGeometry(7).asPoint().distance(point(62, 5)) < 0.01


def test_a_note_alone_is_no_verdict_and_replaces_no_later_note(visit):
    review, folder, _ = visit
    enter(crew_layer(folder), "tree_id = 'a'", note="Gate locked")
    review.describe(1, {"note": "Owner called"})
    for _ in range(2):
        read_back(review, folder)
        assert [review.value(1, n) for n in ("review", "note")] == [
            None,
            "Owner called; Gate locked",
        ]


@pytest.mark.parametrize("names", [{}, {"tree_id": list("abcde")}])
def test_a_number_of_another_run_judges_no_neighbour(run, tmp_path, names):
    def numbered(first, **columns):
        numbers = list(range(first, first + 5))
        return counted(row(5, 0, 50, 5), number=numbers, review=[None] * 5, **columns)

    run("exporttrees", INPUT=numbered(1, **names), OUTPUT=tmp_path / "out")
    enter(crew_layer(tmp_path / "out"), "number = 3", review="rejected")
    again = opened(saved(numbered(2, tree_id=list("vwxyz")), tmp_path / "again.gpkg"))
    read_back(CountReview(again), tmp_path / "out")
    assert values(again, "review") == [None, None, "rejected", None, None]


def test_a_new_tree_that_the_crew_moved_stands_there_in_the_inventory(run, tmp_path):
    _, results = audit(run, tmp_path)
    run("exporttrees", INPUT=results["UPDATED"], OUTPUT=(folder := tmp_path / "out"))
    review = ChangeReview(opened(results["TREES"]))
    review.companion = updated = opened(results["UPDATED"])
    there = point(303, -11)
    move(crew_layer(folder), "status = 'new'", there)
    for _ in range(2):
        assert read_back(review, folder) == "Trees with entries from the field: 1."
        (new,) = updated.getFeatures("audit_status = 'new'")
        assert new.geometry().asPoint().distance(there) < 0.01


def test_an_export_leaves_no_earlier_picture_and_overwrites_no_other_file(run, visit, tmp_path):
    review, folder, _ = visit
    shutil.copy(tmp_path / "0.jpg", folder / "pictures" / "own.jpg")
    review.reject(1)
    run("exporttrees", INPUT=review.trees, OUTPUT=folder)
    links = {f"pictures/{picture.name}" for picture in (folder / "pictures").iterdir()}
    assert links == {*values(crew_layer(folder), "photo"), "pictures/own.jpg"}
    (folder / "trees.gpkg").unlink()
    with pytest.raises(QgsProcessingException, match=r"another stops\.xlsx"):
        run("exporttrees", INPUT=review.trees, OUTPUT=folder)


def test_an_export_says_how_many_pictures_it_lacks(run, visit, tmp_path):
    (tmp_path / "0.jpg").unlink()
    run("exporttrees", feedback := QgsProcessingFeedback(), INPUT=visit[0].trees)
    assert "The pictures of 1 trees were not found" in feedback.textLog()
