"""What users stored with 0.3.0 opens whole."""

import numpy as np
import pytest
from layers import opened, values
from releases import released_file, stored_by

from street_trees.ui.naming.session import Naming
from street_trees.ui.review.corrections import CountReview
from street_trees.ui.review.field_visit import read_back


@pytest.fixture
def stored(tmp_path):
    """The drive of `rendered`: counted, reviewed, embedded, mapped, and visited by a crew."""
    return stored_by("0.3.0", tmp_path)


def test_the_review_finds_each_tree_in_the_frames(stored):
    trees = opened(stored / "trees.gpkg")
    frames = CountReview(trees).frames
    assert None not in map(frames.best_box, values(trees, "tree_id"))
    assert all((stored / photo).is_file() for photo in values(trees, "photo"))


def test_a_recount_keeps_the_ids_and_the_review(run, stored, rendered):
    trees = stored / "trees.gpkg"
    before = [values(trees, name) for name in ("tree_id", "review", "note")]
    run("counttrees", VIDEOS=rendered.video, GPS=[rendered.gpx], TREES=trees)
    assert [values(trees, name) for name in ("tree_id", "review", "note")] == before
    assert before[1][:2] == ["accepted", "rejected"]


def test_the_frames_serve_an_audit(run, stored, rendered):
    places = np.array(rendered.trees)
    listed = [*places, places[[0, 3]].mean(axis=0)]
    rows = [f"Tilia cordata,30,{lon},{lat}" for lon, lat in listed]
    (stored / "old.csv").write_text("\n".join(["species,dbh_cm,longitude,latitude", *rows]))
    drive = {"AFTER": stored / "trees.gpkg", "AFTER_ROUTE": stored / "segments.gpkg"}
    changes = opened(run("comparesurveys", BEFORE=stored / "old.csv", **drive)["TREES"])
    (gap,) = changes.getFeatures("before_id = 6")
    assert (gap["view"], gap["status"]) == ("in plain view", "lost")


def test_the_crews_entries_read_back(stored):
    review = CountReview(opened(stored / "trees.gpkg"))
    assert read_back(review, stored / "crew") == "Trees with entries from the field: 1."
    assert [review.value(4, name) for name in ("species", "dbh_cm")] == ["Tilia cordata", 31.5]


def test_embeddings_are_mapped_and_the_trees_can_be_named(run, stored):
    taxa = stored / "taxa.gpkg"
    cells = run("diversity", INPUT=taxa, EMBEDDINGS=stored / "embeddings.npz")["OUTPUT"]
    assert values(cells, "trees") == values(stored / "cells.gpkg", "trees") == [4]
    Naming(opened(taxa)).answer(np.array([0]), "Tilia")
    assert values(taxa, "answer")[0] == "Tilia"


def test_the_detector_finds_the_trunks(run, stored):
    released_file("82e866f:core/detection/built_in.onnx", stored / "detector.onnx")
    found = run("detecttrunks", FOLDER=stored / "crew/pictures", DETECTOR=stored / "detector.onnx")
    assert len(set(values(found["OUTPUT"], "photo"))) == 4
