"""What a review must not lose: in any format, under a filter, and without its other layers."""

import pytest
from layers import opened, saved, values
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, edit
from qgis.PyQt.QtCore import QCoreApplication
from roads import counted, row
from test_comparesurveys import audit
from test_review import Window, point, press

from street_trees.ui.review.corrections import CountReview
from street_trees.ui.review.differences import ChangeReview
from street_trees.ui.review.panel import ReviewPanel
from streettrees.errors import UserError


@pytest.fixture
def panel(run):
    panel = ReviewPanel(Window())
    panel.show()
    yield panel
    panel.unload()


def load(*files):
    layers = QgsProject.instance().addMapLayers(list(map(opened, files)))
    QCoreApplication.processEvents()
    return layers


def count_file(path):
    """The last tree is a less confident double of the first."""
    layer = counted(
        [*row(5, 0, 60, 6), (6, 5)],
        tree_id=list("abcdefg"),
        number=list(range(1, 8)),
        confidence=[0.9] * 6 + [0.5],
        review=[None] * 7,
        dbh_cm=[None, *[30.0] * 6],
        dbh_error_cm=[None, *[3.0] * 6],
    )
    return saved(layer, path)


def state(layer):
    places = (tree.geometry().asWkt(2) for tree in layer.getFeatures())
    return sorted(zip(values(layer, "tree_id"), values(layer, "review"), places))


@pytest.mark.parametrize("suffix", ["geojson", "shp"])
def test_the_current_tree_and_undo_survive_saving(panel, tmp_path, suffix):
    (trees,) = load(count_file(tmp_path / f"trees.{suffix}"))
    session, review, before = panel.session, panel.review, state(trees)
    review.describe(session.tree, {"note": "Leaning"})
    session.move(point(45, 9))
    assert review.value(session.tree, "tree_id") == "g"
    for x in (1, 30):
        session.add(point(x, 8))
        assert review.value(session.tree, "review") == "added"
    press(panel, "r", "a", *"z" * 6)
    assert (state(trees), panel.form.message.text()) == (before, "")


def test_flatgeobuf_gives_no_verdict_to_another_tree(run, tmp_path):
    review = CountReview(trees := opened(count_file(tmp_path / "trees.fgb")))
    review.reject(0)
    before = state(trees)
    with pytest.raises(UserError, match="Export it to a GeoPackage"):
        review.move(5, point(45, 9))
    assert state(trees) == before


def test_a_shapefile_cuts_no_note_short(run, tmp_path):
    review = CountReview(opened(count_file(tmp_path / "trees.shp")))
    review.describe(0, {"note": "ä" * 127})
    with pytest.raises(UserError, match="too long for the shapefile"):
        review.describe(0, {"note": "ä" * 128})
    assert review.value(0, "note") == "ä" * 127


def test_trees_without_a_crs_get_a_message(panel, tmp_path):
    trees = opened(count_file(tmp_path / "trees.gpkg"))
    trees.setCrs(QgsCoordinateReferenceSystem())
    load(trees)
    assert "no CRS" in panel.form.message.text()


def test_a_merge_keeps_both_notes_and_the_best_diameter(run, tmp_path):
    review = CountReview(opened(count_file(tmp_path / "trees.gpkg")))
    review.describe(1, {"note": "Leaning"})
    review.describe(7, {"note": "Staked"})
    names = ("note", "dbh_cm", "dbh_error_cm")
    assert review.merge(7) == 1
    assert [review.value(1, name) for name in names] == ["Leaning; Staked", 30, 3]

    review.undo()
    with edit(review.trees):
        for name, value in (("dbh_cm", 28.0), ("dbh_error_cm", 4.0)):
            review.trees.changeAttributeValue(1, review.trees.fields().indexOf(name), value)
    review.describe(7, {"dbh_cm": 41.0})
    review.merge(7)
    assert [review.value(1, name) for name in names[1:]] == [41, None]


def test_a_double_that_a_filter_hides_is_still_a_double(run, tmp_path):
    review = CountReview(trees := opened(count_file(tmp_path / "trees.gpkg")))
    review.describe(7, {"species": "Tilia"})
    trees.setSubsetString("confidence > 0.8")
    assert review.accept_from(0.8) == 5
    assert (review.merge(1), review.value(1, "species")) == (1, "Tilia")


def test_the_inventory_catches_up_with_a_review_made_without_it(run, panel, tmp_path):
    _, results = audit(run, tmp_path)
    (trees,) = load(results["TREES"])
    (lost,), (unsure,) = map(trees.getFeatures, ("asset_id = 'A11'", "status = 'uncertain'"))
    for tree in (lost, unsure):
        panel.review.accept(tree.id())
    panel.review.describe(lost.id(), {"species": "Acer saccharum", "note": "Behind a van"})
    updated, streets = load(results["UPDATED"], results["SEGMENTS"])
    (record,) = updated.getFeatures("asset_id = 'A11'")
    found = [record[f"audit_{name}"] for name in ("status", "species", "note")]
    assert found == ["kept", "Acer saccharum", "Behind a van"]
    assert list(filter(None, values(updated, "audit_species"))) == ["Acer saccharum"]
    assert values(updated, "audit_status").count("new") == sum(values(streets, "new")) == 2


def test_an_inventory_that_numbers_the_trees_otherwise_is_left_alone(run, tmp_path):
    _, results = audit(run, tmp_path)
    review, updated = ChangeReview(opened(results["TREES"])), opened(results["UPDATED"])
    review.use_companion(updated)
    with edit(updated):
        for record in updated.getFeatures("audit_no > 60"):
            place = updated.fields().indexOf("audit_no")
            updated.changeAttributeValue(record.id(), place, record["audit_no"] + 1)
    with pytest.raises(UserError, match="another comparison"):
        review.use_companion(updated)


def test_undo_gives_a_record_its_earlier_findings_back(run, tmp_path):
    _, results = audit(run, tmp_path)
    review = ChangeReview(opened(results["TREES"]))
    review.companion = updated = opened(results["UPDATED"])
    (tree,), (record,) = (each.getFeatures("asset_id = 'A11'") for each in (review.trees, updated))
    with edit(updated):
        updated.changeAttributeValue(record.id(), updated.fields().indexOf("audit_note"), "2025")
    before = updated.getFeature(record.id()).attributes()
    review.describe(tree.id(), {"note": "2026", "species": "Tilia"})
    assert updated.getFeature(record.id())["audit_note"] == "2026"
    review.undo()
    assert updated.getFeature(record.id()).attributes() == before
