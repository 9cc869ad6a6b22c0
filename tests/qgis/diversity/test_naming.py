"""Naming trees: in the panel, by keys, and from scripts."""

import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from layers import EAST, NORTH, legend, make_layer, opened, saved, values
from qgis.core import QgsExpression, QgsProcessingException, QgsProject, edit
from qgis.PyQt.QtCore import QCoreApplication, Qt
from qgis.PyQt.QtGui import QColor, QImage
from qgis.PyQt.QtTest import QTest

from street_trees.processing_provider.runtime import client
from street_trees.ui.naming.panel import NamingPanel
from street_trees.ui.naming.sheet import Sheet
from streettrees.ipc.processes import clean_environment
from streettrees.photos.embeddings_file import write_embeddings
from streettrees.pretrained.model_folders import DEFAULT_RECIPE

GENERA = np.array(["Acer", "Tilia", "Quercus", "Ulmus"])
GENUS = GENERA[np.arange(80) // 5 % 4]  # in runs of five along a street of two cells


@pytest.fixture
def inputs(tmp_path):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((4, 768))[np.arange(80) // 5 % 4]
    vectors += 0.5 * rng.standard_normal(vectors.shape)
    write_embeddings(tmp_path / "e.npz", range(80), vectors, "dinov2-tree", DEFAULT_RECIPE)
    for number in range(80):
        picture = QImage(30, 40, QImage.Format.Format_RGB32)
        picture.fill(QColor(number, 99, 0))
        picture.save(str(tmp_path / f"{number}.png"))
    places = [(EAST + 5 + 10 * n, NORTH + 5) for n in range(80)]
    layer = make_layer(places, id=range(80), photo=[f"{n}.png" for n in range(80)])
    return {
        "INPUT": saved(layer, tmp_path / "survey.gpkg"),
        "EMBEDDINGS": tmp_path / "e.npz",
        "ID_FIELD": "id",
        "OUTPUT": tmp_path / "cells.gpkg",
        "TREES": tmp_path / "trees.gpkg",
    }


@pytest.fixture
def open_panel(run):
    panels = []

    def start(inputs):
        result = run("diversity", **inputs)
        QgsProject.instance().addMapLayers([opened(result[name]) for name in ("TREES", "OUTPUT")])
        panels.append(panel := NamingPanel(SimpleNamespace(activeLayer=lambda: None)))
        panel.show()
        QCoreApplication.processEvents()
        return panel

    yield start
    for panel in panels:
        panel.unload()


def press(panel, text="", control=None):
    """Type, then press Enter or a key with Ctrl."""
    QTest.keyClicks(panel.form.box, text)
    if control:
        QTest.keyClick(panel.form.box, control, Qt.KeyboardModifier.ControlModifier)
    else:
        QTest.keyClick(panel.form.box, Qt.Key.Key_Return)


def column(output, field):
    return np.array(values(output, field), object)


def width(cells):
    return column(cells, "shannon_std_high") - column(cells, "shannon_std_low")


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_a_few_keys_name_a_sheet_and_the_files_follow(inputs, open_panel, suffix):
    trees = inputs["TREES"] = inputs["TREES"].with_suffix(suffix)
    panel = open_panel(inputs)
    sheet, before = panel.shown, width(inputs["OUTPUT"])
    (genus,) = set(GENUS[sheet])
    assert [p.image.pixelColor(0, 0).red() for p in panel.form.sheet.pictures] == sheet.tolist()
    assert "answers are worth giving" in panel.form.advice.text()

    press(panel, "2" + genus[:-1].lower())
    named = np.isin(np.arange(80), np.delete(sheet, 1))
    assert ((column(trees, "answer") == genus) == named).all()
    assert ((column(trees, "guess") == genus) == (genus == GENUS) & ~named).all()
    assert (width(inputs["OUTPUT"]) < before).all()
    assert {genus, f"{genus}?"} < set(legend(panel.naming.trees))
    assert genus not in GENUS[panel.shown]

    press(panel, control="Z")
    assert set(values(trees, "answer")) == set(values(trees, "guess")) == {None}
    assert width(inputs["OUTPUT"]) == pytest.approx(before)
    assert set(panel.shown) < set(sheet)


def test_remarks_and_slips_of_the_finger(inputs, open_panel):
    panel = open_panel(inputs)
    for key, remark in (("N", "not a tree"), ("T", "can't tell"), ("X", "mixed")):
        sheet = panel.shown
        press(panel, control=key)
        assert set(column(inputs["TREES"], "answer")[sheet]) == {remark}
    assert sum(values(inputs["OUTPUT"], "trees")) == 74

    press(panel, "Acre<b>")
    assert "Enter again" in panel.form.message.text()
    assert set(values(inputs["TREES"], "known")) == {None}
    press(panel)
    assert len(set(values(inputs["TREES"], "known"))) == 2


def test_groups_are_merged_and_split_and_a_tree_is_moved(inputs, open_panel):
    panel = open_panel(inputs)
    press(panel, "Taxon 1")
    first = GENUS[panel.shown[0]]
    press(panel, "Taxon 2", control="G")
    assert values(inputs["OUTPUT"], "richness") == [3, 3]

    odd = [str(place + 1) for place, tree in enumerate(panel.shown) if GENUS[tree] != first]
    press(panel, "".join(odd), control="D")
    assert values(inputs["OUTPUT"], "richness") == [4, 4]
    assert len(set(zip(GENUS, values(inputs["TREES"], "taxon")))) == 4

    panel.naming.trees.selectByIds([1])
    assert panel.shown.tolist() == [0]
    press(panel, column(inputs["TREES"], "taxon")[5], control="E")
    taxon = column(inputs["TREES"], "taxon")
    assert taxon[0] == taxon[5] != taxon[1]


def test_answers_survive_every_kind_of_rerun(run, inputs, open_panel, tmp_path):
    panel = open_panel(inputs)
    press(panel, GENUS[panel.shown[0]])
    press(panel, control="N")
    trees, cells = inputs["TREES"], inputs["OUTPUT"]
    expected = values(trees, "answer"), values(trees, "taxon"), values(cells, "shannon")
    fields = opened(trees).fields().names()
    QgsProject.instance().clear()
    assert panel.naming is None

    other = {"TREES": tmp_path / "other.gpkg"}
    for change in ({}, {"INPUT": trees, **other}, {"ANSWERS": trees, "TREES": "memory:"}):
        result = run("diversity", **inputs | change)
        assert (values(result["TREES"], "answer"), values(result["TREES"], "taxon")) == expected[:2]
        assert values(result["OUTPUT"], "shannon") == pytest.approx(expected[2])
        assert opened(result["TREES"]).fields().names() == fields
        assert (result["KNOWN_COUNT"], result["NOT_TREE_COUNT"]) == (6, 6)

    elsewhere = make_layer([(EAST, NORTH + 900)], id=[0])
    for change in ({"INPUT": elsewhere}, {"METHOD": "paper", "LOCATION": "metres"}):
        with pytest.raises(QgsProcessingException, match=r"holds.* answers"):
            run("diversity", **inputs | change)


def test_answers_from_a_script_reach_the_panel_and_the_tool(run, inputs, open_panel):
    panel = open_panel(inputs)
    layer = panel.naming.trees
    with edit(layer):
        for tree in (0, 1):
            layer.changeAttributeValue(tree + 1, layer.fields().indexOf("answer"), " ACER rubrum")
    assert "2 are named and 18 guessed" in panel.form.advice.text()
    with edit(layer):
        layer.changeAttributeValue(2, layer.fields().indexOf("answer"), None)
    result = run("diversity", **inputs | {"INPUT": layer, "TREES": "memory:"})
    for output in (inputs["TREES"], result["TREES"]):
        assert values(output, "taxon")[:3] == ["Acer", "Acer?", "Acer?"]


def test_no_answer_goes_to_the_trees_of_a_file_that_was_replaced(run, inputs, open_panel):
    panel = open_panel(inputs)
    run("diversity", **inputs | {"INPUT": make_layer([(EAST, NORTH)] * 79, id=range(1, 80))})
    press(panel, "Acer")
    assert "has changed meanwhile" in panel.form.message.text()
    assert set(values(inputs["TREES"], "answer")) == {None}


@pytest.mark.parametrize(("texts", "known"), [(["red maple", "Not a tree"], 1), (["yes", "no"], 0)])
def test_any_layer_may_hold_answers_if_they_are_about_genera(run, inputs, texts, known):
    layer = make_layer([(EAST + n, NORTH) for n in range(3)], id=range(3), answer=[*texts, None])
    result = run("diversity", **inputs | {"INPUT": layer})
    assert (result["KNOWN_COUNT"], result["NOT_TREE_COUNT"]) == (known, known)
    assert values(result["TREES"], "known")[0] == ("Acer" if known else None)


def test_nothing_is_written_to_a_layer_in_editing_or_to_another_map(run, inputs, open_panel):
    some = opened(inputs["INPUT"])
    some.setSubsetString("id < 30")
    other = run("diversity", **inputs | {"INPUT": some, "OUTPUT": "memory:", "TREES": None})
    QgsProject.instance().addMapLayer(other["OUTPUT"])
    panel = open_panel(inputs)
    panel.form.cells.choose(other["OUTPUT"])
    panel.form.cells.activated.emit(0)
    assert "was not made of the trees" in panel.form.message.text()
    assert panel.form.cells.layer() is panel.naming.cells is not other["OUTPUT"]

    panel.naming.trees.startEditing()
    press(panel, "Acer")
    assert "is being edited" in panel.form.message.text()
    assert set(values(inputs["TREES"], "answer")) == {None}


def test_a_heic_photo_is_shown(tmp_path):
    photo = tmp_path / "tree.heic"
    script = (
        "import sys, pillow_heif, PIL.Image; "
        "pillow_heif.from_pillow(PIL.Image.new('RGB', (64, 96), 'lime')).save(sys.argv[1])"
    )
    subprocess.run([client.python(), "-c", script, photo], env=clean_environment(), check=True)
    sheet = Sheet()
    sheet.show_photos([photo, tmp_path / "gone.heic", None], ["", "", ""])
    assert [picture.image.height() for picture in sheet.pictures] == [96, 0, 0]
    assert sheet.pictures[0].image.pixelColor(9, 9).green() > 240


def test_the_map_tip_shows_the_photo(run, inputs, tmp_path):
    layer = opened(run("diversity", **inputs)["TREES"])
    context = layer.createExpressionContext()
    context.setFeature(next(layer.getFeatures()))
    tip = QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context)
    assert tip.startswith("<b>Taxon ")
    assert f'src="{(tmp_path / "0.png").as_uri()}"' in tip


def test_only_the_default_recipe_is_calibrated_and_morans_i_says_so(run, inputs, tmp_path):
    inputs |= {"CELL_SIZE": 130, "TREES": None}
    assert set(values(run("diversity", **inputs)["OUTPUT"], "evidence")) == {"calibrated"}
    with np.load(inputs["EMBEDDINGS"]) as file:
        stored = {"ids": file["ids"], "embeddings": file["embeddings"], "encoder": "dinov2-tree"}
    np.savez(inputs["EMBEDDINGS"], **stored)
    result = run("diversity", **inputs)
    assert result["UNCONFIRMED_COUNT"] == result["CELL_COUNT"]
    moran = run("moransi", INPUT=result["OUTPUT"], FIELD="shannon", REPORT=tmp_path / "m.html")
    assert moran["UNCONFIRMED_COUNT"] == moran["FEATURE_COUNT"] == result["CELL_COUNT"]
    assert "Unconfirmed" in (tmp_path / "m.html").read_text("utf-8")


def test_each_point_of_a_multipoint_is_a_tree(run, inputs):
    pair = f"MultiPoint(({EAST + 1} {NORTH + 1}), ({EAST + 501} {NORTH + 1}))"
    layer = make_layer([pair, f"MultiPoint(({EAST + 2} {NORTH + 1}))"], id=[0, 5])
    result = run("diversity", **inputs | {"INPUT": layer})
    assert (values(result["OUTPUT"], "trees"), values(result["TREES"], "id")) == ([2, 1], [0, 0, 5])
