import csv

import numpy as np
import open_clip
import torch

from streettrees.embedding.encoders import load_clip
from streettrees.embedding.zero_shot import CAPTIONS, suggest_names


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


def test_each_vector_gets_the_genus_whose_captions_it_matches(tiny_clip):
    genera = ["Tilia", "Acer", "Quercus", "Platanus", "Ginkgo"]
    model = load_clip(tiny_clip)[0].eval()
    tokenize = open_clip.get_tokenizer(f"local-dir:{tiny_clip}")
    with torch.inference_mode():
        captions = [tokenize([form.format(genus) for form in CAPTIONS]) for genus in genera]
        vectors = np.array([model.encode_text(c, normalize=True).mean(0) for c in captions])
    names, _ = suggest_names(vectors, [genus.upper() for genus in genera], str(tiny_clip))
    assert names.tolist() == genera
