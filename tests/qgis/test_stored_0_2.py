"""What users stored with 0.2.0 opens whole."""

import json

import numpy as np
import pytest
from layers import legend, opened, values
from releases import released_file, stored_by

from street_trees.processing_provider import settings
from street_trees.processing_provider.layers.provenance import Provenance
from streettrees.diversity.settings import read_settings
from streettrees.photos.embeddings_file import read_embeddings

VERDICTS = ["accepted", "rejected", "moved", None, None, "added"]


@pytest.fixture
def stored(tmp_path):
    """A rendered drive of 80 m that was counted, reviewed and embedded, and a town's index."""
    return stored_by("0.2.0", tmp_path)


def test_layers_keep_their_styles_and_settings(stored):
    for name in ("trees", "segments", "index"):
        assert legend(stored / f"{name}.gpkg")[0].startswith("Very Low")
    made = Provenance.of(opened(stored / "trees.gpkg"))
    assert (made.tool, made.version, made.settings["CAMERA"]) == ("counttrees", "0.2.0", "right")


def test_reviewed_trees_are_indexed_as_they_were(run, stored):
    trees, segments = stored / "trees.gpkg", stored / "segments.gpkg"
    result = run("densityindex", INPUT=trees, STREETS=segments, SURVEYED=segments)
    for field in ("trees", "trees_right", "seen", "category"):
        assert values(result["OUTPUT"], field) == values(segments, field)
    assert (result["TREE_COUNT"], values(trees, "review")) == (5, VERDICTS)


def test_a_review_goes_on(stored):
    from street_trees.ui.review.corrections import CountReview

    trees, segments = opened(stored / "trees.gpkg"), opened(stored / "segments.gpkg")
    review = CountReview(trees)
    review.use_segments(segments)
    review.reject(4)
    assert values(stored / "trees.gpkg", "review") == [*VERDICTS[:3], "rejected", *VERDICTS[4:]]
    assert values(stored / "segments.gpkg", "trees") == [4]


def test_an_index_is_planned_on_and_reported(run, stored):
    plan = run("plantingpriority", INPUT=stored / "index.gpkg", BUDGET=5)["OUTPUT"]
    assert sum(filter(None, values(plan, "plant"))) == 5
    layers = [stored / f"{name}.gpkg" for name in ("index", "trees", "segments")]
    run("report", LAYERS=layers, OUTPUT=stored / "report.html")
    assert "Avenue 3" in (stored / "report.html").read_text("utf-8")


def test_embeddings_open_and_are_mapped(run, stored):
    layer, file = stored / "embedded.gpkg", stored / "embeddings.npz"
    with np.load(file) as written:
        embedded = read_embeddings(file, 4, written["ids"])
        assert embedded.vectors == pytest.approx(written["embeddings"], abs=1e-6)
    assert embedded.encoder == "dinov2"
    assert sum(values(run("diversity", INPUT=layer, EMBEDDINGS=file)["OUTPUT"], "trees")) == 4


def test_tuned_settings_are_used(run, stored):
    file = stored / "settings.json"
    assert read_settings(file) == json.loads(file.read_text())
    inputs = {"INPUT": stored / "embedded.gpkg", "EMBEDDINGS": stored / "embeddings.npz"}
    cells = run("diversity", **inputs, METHOD="paper", SETTINGS=file)["OUTPUT"]
    assert sum(values(cells, "trees")) == 4


def test_the_options_keep_their_keys():
    assert (settings.PYTHON.key, settings.PALETTE.key) == ("python", "palette")


def test_the_detector_finds_the_trunks(run, stored):
    released_file("50b631d:core/vision/trunks/built_in.onnx", stored / "detector.onnx")
    found = run("detecttrunks", FOLDER=stored / "trees-photos", DETECTOR=stored / "detector.onnx")
    assert len(set(values(found["OUTPUT"], "photo"))) == 5
    assert found["TRUNK_COUNT"] >= 5
