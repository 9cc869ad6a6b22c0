"""The review and the audit of a counted drive, with its frames."""

import csv
import shutil

import numpy as np
import pytest
from audit_street import own_home, rendered_street
from layers import legend, opened, saved, values
from qgis.core import QgsField, QgsProcessingException, QgsProject, edit
from qgis.PyQt.QtCore import QCoreApplication, QMetaType, Qt
from qgis.PyQt.QtTest import QTest
from test_review import Window, press

from scripts.qgis_session import run as run_tool
from street_trees.ui.review.corrections import CountReview
from street_trees.ui.review.frame_view import CURRENT
from street_trees.ui.review.panel import ReviewPanel
from streettrees.errors import UserError

OUTPUTS = ("TREES", "SEGMENTS", "LEFT_OUT")


def count(folder, **options):
    street = rendered_street()
    outputs = {name: folder / f"{name}.gpkg" if folder else "TEMPORARY_OUTPUT" for name in OUTPUTS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREET_TREES_CACHE", str(street / "cache"))
        drive = {"VIDEOS": street / "drive.mp4", "GPS": [street / "drive.gpx"]}
        return run_tool("counttrees", **{**drive, **outputs, **options})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counted")
    count(folder, STREET_DISTANCE=12)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """The survey, moved away from where it was made."""
    return shutil.copytree(original, tmp_path / "moved")


@pytest.fixture
def panel(run, monkeypatch, tmp_path):
    for name, value in own_home(tmp_path / "home").items():
        monkeypatch.setenv(name, value)
    panel = ReviewPanel(Window())
    panel.resize(800, 900)
    panel.show()
    panel.activateWindow()
    yield panel
    panel.unload()


def load(*layers):
    layers = QgsProject.instance().addMapLayers([opened(layer) for layer in layers])
    QCoreApplication.processEvents()
    return layers


def load_count(folder):
    return load(*(folder / f"{name}.gpkg" for name in OUTPUTS))


def click(view, corners):
    x0, y0, x1, y1 = map(float, corners)
    spot = view.position((x0 + x1) / 2, (y0 + 4 * y1) / 5).toPoint()
    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=spot)


def current_box(panel):
    (mark,) = (mark for mark in panel.form.frame.marks if mark.colour == CURRENT)
    return mark.corners


def test_a_click_on_an_unboxed_trunk_adds_the_tree_in_its_place(panel, folder):
    trees, segments, _ = load_count(folder)
    total, tree = sum(values(segments, "trees")), list(panel.review.verdicts())[-1]
    trees.selectByIds([tree])
    place, box, frame = panel.review.place(tree), current_box(panel), panel.session.drive.frame
    press(panel, Qt.Key.Key_Down)
    earlier_box = current_box(panel)
    with edit(trees):
        trees.deleteFeature(tree)
    press(panel, Qt.Key.Key_Up)
    assert (panel.session.drive.frame, panel.form.frame.image.width()) == (frame, 960)

    click(panel.form.frame, box)
    assert panel.form.title.text() == "Tree: added"
    assert panel.review.place(panel.session.tree) == pytest.approx(place, abs=1.5)
    assert sum(values(segments, "trees")) == total
    assert not panel.form.photo.image.isNull()
    press(panel, "m", Qt.Key.Key_Down)
    click(panel.form.frame, earlier_box)
    assert panel.review.place(panel.session.tree) == pytest.approx(place, abs=1.5)


def test_one_key_merges_a_double_that_bulk_acceptance_leaves_waiting(panel, folder):
    trees, segments, _ = load_count(folder)
    review, total = panel.review, trees.featureCount()
    assert review.doubles() == {}
    values_of_copy = {"species": "Tilia", "confidence": 0.99, "photo": review.value(3, "photo")}
    copy = review.add(review.point(review.place(3) + 1), values_of_copy)
    with edit(trees):
        trees.changeAttributeValue(copy, trees.fields().indexOf("review"), None)
        trees.changeAttributeValue(3, trees.fields().indexOf("confidence"), 1.0)
    panel.form.confidence.setValue(0)
    press(panel, "b")
    assert panel.form.message.text() == f"Trees accepted: {total - 1}."
    assert panel.form.double.isVisible()
    assert "1.4 m away" in panel.form.details.text()
    press(panel, "d")
    assert [review.value(tree, "review") for tree in (3, copy)] == ["accepted", "rejected"]
    assert (review.value(3, "species"), sum(values(segments, "trees"))) == ("Tilia", total)
    press(panel, "z", "z")
    assert not any(review.verdicts().values())


def test_one_key_takes_in_a_tree_that_was_too_far(panel, folder):
    trees, segments, left_out = load_count(folder)
    total, waiting = trees.featureCount(), len(panel.review.left_out())
    far = max(left_out.getFeatures("reason = 'too far'"), key=lambda tree: tree["confidence"])
    trees.removeSelection()
    left_out.selectByIds([far.id()])
    assert panel.form.title.text() == "Left out: too far"
    box = current_box(panel)
    press(panel, "t")
    assert (values(trees, "tree_id")[-1], values(trees, "review")[-1]) == (far["tree_id"], "added")
    assert list(current_box(panel)) == list(box)
    assert (sum(values(segments, "trees")), len(panel.review.left_out())) == (
        total + 1,
        waiting - 1,
    )


def test_typed_entries_are_saved_and_are_not_commands(panel, folder):
    trees, *_ = load_count(folder)
    tree, entries = panel.session.tree, panel.form.entries
    press(panel, "e")
    QTest.keyClicks(entries.species, "Acer rubrum\t")
    QTest.keyClicks(entries.diameter, "31\t")
    QTest.keyClicks(entries.condition, "p\t")
    QTest.keyClicks(entries.note, "a <b>crack")
    QTest.keyClick(entries.note, Qt.Key.Key_Return)
    names = ("species", "dbh_cm", "dbh_error_cm", "condition", "note", "review")
    saved = [values(folder / "TREES.gpkg", name)[tree - 1] for name in names]
    assert saved == ["Acer rubrum", 31, None, "poor", "a <b>crack", None]
    press(panel, "a")
    assert (panel.review.value(tree, "review"), entries.species.text()) == ("accepted", "")
    assert "Reviewed" in legend(trees)


def test_a_review_of_temporary_layers_outlives_them(panel, tmp_path):
    results = count(None, PHOTOS=tmp_path / "scratch")
    load(*(results[name] for name in OUTPUTS))
    first, total = panel.session.tree, results["TREE_COUNT"]
    press(panel, "r", "a", "z", "a")
    assert str(tmp_path / "home") in panel.form.caution.text()
    QgsProject.instance().clear()
    shutil.rmtree(tmp_path / "scratch")

    press(panel, "o")
    QCoreApplication.processEvents()
    assert panel.form.progress.text() == f"2 of {total} reviewed"
    assert panel.review.value(first, "review") == "rejected"
    assert sum(values(panel.review.segments, "trees")) == total - 1
    assert panel.review.companion is not None
    assert not panel.form.photo.image.isNull()
    assert not panel.form.frame.image.isNull()


def test_a_recount_keeps_verdicts_entries_and_added_trees(run, folder):
    trees = opened(folder / "TREES.gpkg")
    review, ids = CountReview(trees), values(trees, "tree_id")
    review.reject(1)
    review.describe(2, {"note": "Leaning", "dbh_cm": 77.0})
    moved = review.point(review.place(3) + 2)
    review.move(3, moved)
    review.add(review.point((review.place(4) + review.place(5)) / 2))
    with edit(trees):
        trees.addAttribute(QgsField("ward", QMetaType.Type.LongLong))
        trees.changeAttributeValue(2, trees.fields().indexOf("ward"), 7)

    results = count(folder, STREET_DISTANCE=12, FIELD_OF_VIEW=80)
    again = opened(results["TREES"])
    row_of = {tree["tree_id"]: tree for tree in again.getFeatures()}
    assert set(row_of) > set(ids)
    assert [row_of[ids[n]]["review"] for n in (0, 2)] == ["rejected", "moved"]
    assert sorted(filter(None, values(again, "review"))) == ["added", "moved", "rejected"]
    assert [row_of[ids[1]][name] for name in ("note", "dbh_cm", "ward")] == ["Leaning", 77, 7]
    assert row_of[ids[2]].geometry().asPoint().distance(moved) < 1e-8
    assert sum(values(results["SEGMENTS"], "trees")) == results["TREE_COUNT"] == len(ids)
    assert CountReview(again).frames.best_box(ids[1]) is not None


def test_a_recount_keeps_ids_and_added_fields_without_any_verdict(run, folder):
    with edit(trees := opened(folder / "TREES.gpkg")):
        trees.addAttribute(QgsField("ward", QMetaType.Type.LongLong))
        trees.changeAttributeValue(2, trees.fields().indexOf("ward"), 7)
        trees.changeAttributeValue(2, trees.fields().indexOf("tree_id"), "sent-to-a-crew")
    again = count(folder, STREET_DISTANCE=12)["TREES"]
    assert (values(again, "tree_id")[1], values(again, "ward")[1]) == ("sent-to-a-crew", 7)


def test_a_recount_from_csv_keeps_entered_and_cleared_diameters(run, folder):
    review = CountReview(trees := opened(folder / "TREES.gpkg"))
    first, second, *_ = (tree.id() for tree in trees.getFeatures("dbh_cm > 0"))
    review.describe(first, {"dbh_cm": 77.0})
    review.describe(second, {"dbh_cm": None})
    review.add(review.point((review.place(4) + review.place(5)) / 2))
    layer = run("native:addxyfields", INPUT=trees, OUTPUT=folder / "reviewed.csv")["OUTPUT"]
    again = count(folder, STREET_DISTANCE=12, REVIEWED=layer, TREES=folder / "again.gpkg")["TREES"]
    assert opened(again).fields().names() == trees.fields().names()
    for name in ("dbh_cm", "dbh_error_cm", "confidence", "review"):
        assert values(again, name) == values(trees, name)


def test_a_tree_that_a_filter_hides_keeps_its_box(panel, folder):
    trees, *_ = load_count(folder)
    boxes = len(panel.form.frame.marks)
    trees.setSubsetString(f"fid = {panel.session.tree}")
    press(panel, Qt.Key.Key_Right)
    assert len(panel.form.frame.marks) == boxes > 1


def test_saved_layers_take_their_pictures_out_of_the_cache(run, panel, tmp_path, monkeypatch):
    monkeypatch.setenv("STREET_TREES_CACHE", str(rendered_street() / "cache"))
    results, sent = count(None), tmp_path / "to send"
    drive = {"AFTER": results["TREES"], "AFTER_ROUTE": results["SEGMENTS"]}
    outputs = {name: sent / f"{name}.gpkg" for name in ("TREES", "UPDATED")}
    run("comparesurveys", BEFORE=rendered_street() / "inventory.csv", **drive, **outputs)
    load(outputs["TREES"])
    assert not panel.form.frame.image.isNull()
    permanent = opened(saved(results["TREES"], sent / "count.gpkg"))
    CountReview(permanent).accept(1)

    links = [*values(permanent, "photo"), *values(outputs["TREES"], "photo")]
    links += filter(None, values(outputs["UPDATED"], "audit_photo"))
    assert all(sent in (sent / link).resolve(strict=True).parents for link in links)
    assert sent in CountReview(permanent).frames.path(0).parents


def test_another_drive_does_not_overwrite_a_review(run, folder):
    trees = opened(folder / "TREES.gpkg")
    CountReview(trees).accept(1)
    with edit(trees):
        for tree in trees.allFeatureIds():
            for name, value in (("tree_id", str(tree)), ("date", "2019-05-05")):
                trees.changeAttributeValue(tree, trees.fields().indexOf(name), value)
    with pytest.raises(QgsProcessingException, match="review of other imagery"):
        count(folder)
    assert values(folder / "TREES.gpkg", "review")[0] == "accepted"


def test_a_damaged_index_of_frames_is_named_and_the_review_goes_on(panel, folder):
    (index,) = folder.glob("*/frames/*.npz")
    index.write_bytes(index.read_bytes()[:500])
    with pytest.raises(UserError, match="is damaged"):
        _ = CountReview(opened(folder / "TREES.gpkg")).frames
    load_count(folder)
    assert "is damaged" in panel.form.message.text()
    press(panel, "a")
    assert panel.form.progress.text().startswith("1 of")


def test_the_audit_finds_single_fellings_and_its_review_updates_the_inventory(run, panel, folder):
    CountReview(opened(folder / "TREES.gpkg")).accept_from(0)
    outputs = {name: folder / f"audit-{name}.gpkg" for name in ("TREES", "SEGMENTS", "UPDATED")}
    drive = {"AFTER": folder / "TREES.gpkg", "AFTER_ROUTE": folder / "SEGMENTS.gpkg"}
    results = run("comparesurveys", BEFORE=rendered_street() / "inventory.csv", **drive, **outputs)
    differences, streets, updated = load(*outputs.values())
    lost = list(updated.getFeatures("audit_status = 'lost'"))
    assert [tree["asset_id"] for tree in lost] == ["T-104", "T-108"]
    assert {tree["audit_view"] for tree in lost} == {"in plain view"}
    assert all((folder / tree["audit_photo"]).is_file() for tree in lost)
    assert (results["NEW"], updated.featureCount()) == (1, 13)

    differences.selectByExpression("asset_id = 'T-104'")
    assert panel.form.title.text() == "Tree T-104: lost, not reviewed"
    assert not panel.form.photo.image.isNull()
    assert not panel.form.frame.image.isNull()
    press(panel, "a")
    assert values(updated, "audit_status").count("lost") == sum(values(streets, "lost")) == 1
    new = updated.getGeometry(13).asPoint()
    differences.selectByExpression("status = 'new'")
    press(panel, "r")
    assert (updated.featureCount(), sum(values(streets, "new"))) == (12, 0)
    press(panel, "z", "z")
    assert values(updated, "audit_status").count("lost") == 2
    (again,) = updated.getFeatures("audit_status = 'new'")
    assert np.allclose(tuple(again.geometry().asPoint()), tuple(new), atol=7e-6, rtol=0)


def test_a_tree_planted_last_year_may_be_a_whip_and_is_not_called_lost(run, folder):
    listed = (rendered_street() / "inventory.csv").read_text("utf-8").splitlines()[1:]
    rows = [(row[0], 2023 if row[0] == "T-104" else "", *row[3:]) for row in csv.reader(listed)]
    with (folder / "unmeasured.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("asset_id", "year_planted", "longitude", "latitude"), *rows])
    drive = {"AFTER": folder / "TREES.gpkg", "AFTER_ROUTE": folder / "SEGMENTS.gpkg"}
    changes = opened(run("comparesurveys", BEFORE=folder / "unmeasured.csv", **drive)["TREES"])
    absent = {
        tree["asset_id"]: tree["status"] for tree in changes.getFeatures("seen_in = 'before'")
    }
    assert absent == {"T-104": "uncertain", "T-108": "lost"}
