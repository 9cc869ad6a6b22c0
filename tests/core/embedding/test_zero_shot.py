import csv


def test_diversity_marks_names_as_suggestions(qgis_process, tiny_clip, make_photos, tmp_path):
    lines = [f"-71.1{row:02},42.37,{photo}" for row, photo in enumerate(make_photos(6))]
    (tmp_path / "trees.csv").write_text("\n".join(["lon,lat,photo", *lines]), encoding="utf-8")
    qgis_process(
        "diversity",
        INPUT=tmp_path / "trees.csv",
        MODEL_FOLDER=tiny_clip,
        GENERA="acer, Tilia",
        OUTPUT=tmp_path / "cells.gpkg",
        TREES=tmp_path / "named.csv",
    )
    with (tmp_path / "named.csv").open(encoding="utf-8") as file:
        trees = list(csv.DictReader(file))
    assert len(trees) == 6
    assert {tree["suggestion"] for tree in trees} <= {"Acer?", "Tilia?"}
    assert all(tree["taxon"].startswith("Taxon") for tree in trees)
    assert all(0.5 <= float(tree["suggest_p"]) <= 1 for tree in trees)
