"""The four diversity tools, through Processing."""

import csv
import json

import numpy as np
import pytest
from layers import EAST, NORTH, CancelAt, legend, make_layer, opened, reprojected, saved, values
from qgis.core import QgsProcessingException

from benchmarks import forests
from street_trees.processing_provider.runtime import client
from streettrees.photos.embeddings_file import write_embeddings

GENERA = np.array(["Acer", "Tilia", "Quercus", "Ulmus", "Ginkgo", "Malus"])
FIELDS = ("trees", "richness", "shannon", "simpson", "shannon_std")


@pytest.fixture
def town(tmp_path):
    """The inputs for 1,200 trees of six genera."""
    rng = np.random.default_rng(0)
    forest = forests.planted(1200, len(GENERA), rng)
    ids = np.arange(len(forest.xy))
    vectors = forests.simulated(forest, rng, 0.6, size=48, decay=0)
    write_embeddings(tmp_path / "town.npz", ids[::-1], vectors[::-1], "dinov2")
    genus = GENERA[forest.genus]
    known = np.where(ids % 20, "", np.char.upper(genus))
    layer = make_layer(forest.xy + np.array([EAST, NORTH]), id=ids, genus=genus, known=known)
    return {"INPUT": layer, "EMBEDDINGS": tmp_path / "town.npz", "ID_FIELD": "id", "CELL_SIZE": 250}


@pytest.fixture
def without_runtime(monkeypatch):
    monkeypatch.setattr(client, "python", lambda: None)


def table(output, fields=FIELDS):
    return np.array([values(output, field) for field in fields], float)


def in_a_row(names, **columns):
    return make_layer([(EAST + 5 + n, NORTH + 5) for n in range(len(names))], name=names, **columns)


def box(west, east):
    corners = [(west, 0), (east, 0), (east, 99), (west, 99), (west, 0)]
    return f"Polygon(({', '.join(f'{EAST + x} {NORTH + y}' for x, y in corners)}))"


def test_an_inventory_gives_clean_indices_on_an_aligned_grid(run, without_runtime, tmp_path):
    names = ["Acer rubrum 'October Glory'", " acer ", "ACER rubrum"] * 2 + ["Tilia cordata"] * 6
    layer = in_a_row([*names, "", None, "unknown"])
    found = run("inventorydiversity", INPUT=layer, TAXON_FIELD="name", OUTPUT=tmp_path / "c.gpkg")
    (cell,) = opened(found["OUTPUT"]).getFeatures()
    assert [cell[name] for name in FIELDS[:4]] == pytest.approx([12, 2, np.log(2), 0.5])
    assert (cell["unnamed"], cell["species_share"], cell["rule_20"]) == (3, 0.6, 0)
    extent = cell.geometry().boundingBox()
    assert (extent.xMinimum(), extent.yMaximum()) == (EAST, NORTH + 500)
    assert legend(found["OUTPUT"])[0] == "Nearly all alike (diversity under 1.0)"
    assert legend(found["OUTPUT"])[-1] == "Too few trees to tell (under 10)"


def test_zones_keep_their_fields_and_empty_ones_have_no_index(run):
    zones = make_layer([box(0, 7.5), box(0, 99), box(200, 300)], ward=["a", "all", "none"])
    layer = in_a_row(["Acer", "Acer", "Tilia", "Ulmus"])
    cells = run("inventorydiversity", INPUT=layer, TAXON_FIELD="name", ZONES=zones)["OUTPUT"]
    assert values(cells, "ward") == ["a", "all", "none"]
    assert values(cells, "richness") == [2, 3, 0]
    assert values(cells, "simpson") == [pytest.approx(4 / 9), 0.625, None]


def test_multipoints_count_each_tree_and_empty_geometries_none(run):
    pair = f"MultiPoint(({EAST + 1} {NORTH + 1}), ({EAST + 2} {NORTH + 1}))"
    layer = make_layer([None, pair], name=["Tilia", "Acer"])
    cells = run("inventorydiversity", INPUT=layer, TAXON_FIELD="name")["OUTPUT"]
    assert (values(cells, "trees"), values(cells, "dominant")) == ([2], ["Acer"])


def test_a_shapefile_keeps_the_style_on_its_short_field_name(run, town, tmp_path):
    run("diversity", **town, OUTPUT=tmp_path / "cells.shp")
    layer = opened(tmp_path / "cells.shp")
    rules = layer.renderer().rootRule().children()
    assert any('"shannon_st" IS NULL' in rule.filterExpression() for rule in rules)


@pytest.mark.parametrize(
    ("layer", "more", "message"),
    [
        (lambda: in_a_row(["", "n/a"]), {}, "No tree has a name"),
        (lambda: make_layer([], name=[]), {}, "no tree with a position"),
        (lambda: in_a_row(["Acer"]), {"ZONES": lambda: make_layer([box(50, 60)])}, "in a zone"),
    ],
)
def test_inventories_without_an_answer_say_why(run, layer, more, message):
    more = {name: make() for name, make in more.items()}
    with pytest.raises(QgsProcessingException, match=message):
        run("inventorydiversity", INPUT=layer(), TAXON_FIELD="name", **more)


def test_embeddings_give_the_inventorys_map_without_the_runtime(run, town, without_runtime):
    found = run("diversity", **town, TREES="memory:")
    true = run("inventorydiversity", INPUT=town["INPUT"], TAXON_FIELD="genus", CELL_SIZE=250)
    errors = np.abs(table(found["OUTPUT"]) - table(true["OUTPUT"]))
    assert (np.nanmean(errors, axis=1) <= (0, 0.1, 0.01, 0.01, 0.01)).all()
    low, shannon, high = table(found["OUTPUT"], ("shannon_low", "shannon", "shannon_high"))
    assert ((low <= shannon) & (shannon <= high) & (low < high)).all()
    assert set(values(found["TREES"], "taxon")) >= {f"Taxon {n}" for n in range(1, 7)}


def test_known_genera_name_the_taxa_and_the_legend(run, town, tmp_path):
    trees = run("diversity", **town, GENUS_FIELD="known", TREES=tmp_path / "t.gpkg")["TREES"]
    names = [taxon.rstrip("?") for taxon in values(trees, "taxon")]
    assert np.mean(np.array(names) == values(trees, "genus")) > 0.95
    assert set(legend(trees)) >= {*GENERA, *np.char.add(GENERA, "?"), "Other taxa"}
    assert run("evaluatediversity", INPUT=trees, TRUTH_FIELD="genus")["V_SCORE"] > 0.95


@pytest.mark.parametrize("method", ["adaptive", "paper"])
def test_the_crs_does_not_matter(run, town, method):
    town |= {"METHOD": method, "LOCATION": "metres", "SIM_THRESH_MERGE": 0.85}
    in_feet = town | {"INPUT": reprojected(town["INPUT"], "EPSG:2249")}
    first, second = (table(run("diversity", **inputs)["OUTPUT"]) for inputs in (town, in_feet))
    np.testing.assert_array_equal(first, second)
    assert first[1].max() > 3


def test_trees_without_a_position_are_left_out_of_three(run, tmp_path):
    layer = make_layer([(EAST + 1, NORTH + 1), None, (EAST + 9, NORTH + 1)], n=[0, 1, 2])
    np.savez(tmp_path / "e.npz", img_embs=np.eye(3))
    found = run("diversity", INPUT=layer, EMBEDDINGS=tmp_path / "e.npz", TREES="memory:")
    assert values(found["TREES"], "n") == [0, 2]
    assert (values(found["OUTPUT"], "richness"), values(found["OUTPUT"], "shannon_std")) == (
        [2],
        [None],
    )


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"METHOD": "paper", "GENUS_FIELD": "known"}, "does not use GENUS_FIELD"),
        ({"METHOD": "paper"}, "to metres"),
    ],
)
def test_settings_that_cannot_work_are_refused(run, town, monkeypatch, tmp_path, more, message):
    monkeypatch.setenv("STREET_TREES_HOME", str(tmp_path))
    with pytest.raises(QgsProcessingException, match=message):
        run("diversity", **town, **more)


def test_cancelling_leaves_no_output(run, town, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("diversity", feedback=CancelAt(50), **town, OUTPUT=tmp_path / "cells.gpkg")
    assert not (tmp_path / "cells.gpkg").exists()


def test_tuned_settings_give_the_tuned_result_when_evaluated(run, town, tmp_path):
    outputs = {"TRIALS": "memory:", "ABLATION": "memory:", "REPORT": tmp_path / "tune.html"}
    tuned = run(
        "tunediversity", **town, TRUTH_FIELD="genus", LOCATION="metres", SAMPLES=8, **outputs
    )
    assert (
        values(tuned["TRIALS"], "score")[0]
        == tuned["SCORE"]
        == max(values(tuned["TRIALS"], "score"))
    )
    assert len(values(tuned["ABLATION"], "merge")) == 8
    assert "At random" in (tmp_path / "tune.html").read_text(encoding="utf-8")

    found = run("diversity", **town, METHOD="paper", SETTINGS=tuned["SETTINGS"], TREES="memory:")
    town |= {"INPUT": found["TREES"], "TRUTH_FIELD": "genus", "REPORT": tmp_path / "report.html"}
    scored = run("evaluatediversity", **town, OUTPUT="memory:")
    assert scored["V_SCORE"] == pytest.approx(tuned["V_SCORE"])
    assert scored["W1_SHANNON"] == pytest.approx(tuned["W1_SHANNON"])
    figures = dict(zip(values(scored["OUTPUT"], "measure"), values(scored["OUTPUT"], "value")))
    assert figures["probe_v_score"] > 0.99
    assert -1 < figures["moran_shannon_truth"] < 1
    assert "Linear probe" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_perfect_estimate_in_one_cell_needs_no_runtime(run, without_runtime):
    layer = in_a_row(["Acer rubrum", "acer", "Tilia"] * 4, taxon=[7, 7, 3] * 4)
    scored = run("evaluatediversity", INPUT=layer, TRUTH_FIELD="name")
    assert (scored["V_SCORE"], scored["RICHNESS_RMSE"], scored["RANK_CORRELATION"]) == (1, 0, None)


def test_real_photos_go_through_both_methods_into_morans_i(qgis_process, data, tmp_path):
    with (data / "tree-photos" / "labels.csv").open(encoding="utf-8") as file:
        photos = [row["file"] for row in csv.DictReader(file)][::5]
    places = [(EAST + 20 * (n % 12), NORTH + 100 * (n // 12 % 5)) for n in range(120)]
    chosen = np.random.default_rng(0).choice(photos, len(places))
    trees = saved(make_layer(places, photo=chosen), tmp_path / "trees.gpkg")
    (tmp_path / "s.json").write_text(json.dumps({"location": "metres"}))
    given = {"INPUT": trees, "FOLDER": data / "tree-photos" / "images", "ENCODER": "dinov2"}
    for method in ({}, {"METHOD": "paper", "SETTINGS": tmp_path / "s.json"}):
        cells = tmp_path / "cells.gpkg"
        qgis_process("diversity", **given, **method, CELL_SIZE=100, OUTPUT=cells)
        assert sum(values(cells, "trees")) == len(places)
        moran = qgis_process("moransi", INPUT=cells, FIELD="shannon", OUTPUT=tmp_path / "m.gpkg")
        assert moran["FEATURE_COUNT"] == 15
