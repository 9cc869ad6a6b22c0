import shutil
from pathlib import Path

import numpy as np
import pytest
from layers import EAST, NORTH, legend, make_layer, opened, saved, values
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
)

from street_trees.processing_provider.inputs import photos as photo_inputs
from street_trees.processing_provider.job import Job
from street_trees.processing_provider.layers.sources import Sources
from street_trees.processing_provider.tool import Tool


@pytest.fixture
def photos(data, tmp_path):
    (tmp_path / "photos").mkdir()
    sources = sorted((data / "tree-photos/images").iterdir())
    return [Path(shutil.copy(sources[n], tmp_path / f"photos/{n}.JPG")) for n in range(2)]


def row_of_trees(**columns):
    count = len(next(iter(columns.values())))
    return make_layer([(EAST + 10 * n, NORTH) for n in range(count)], **columns)


class Reader(Tool):
    def declare(self):
        return photo_inputs.vector_parameters()


def read_vectors(**parameters):
    tool, context = Reader(), QgsProcessingContext()
    tool.initAlgorithm()
    context.setProject(QgsProject.instance())
    with Job(
        tool, parameters, Sources(tool, parameters, context), context, QgsProcessingFeedback()
    ) as job:
        trees = photo_inputs.read_vectors(job)
        return dict(zip(trees.features.texts("name")[trees.rows], trees.vectors))


def test_a_layers_photos_become_embeddings_that_match_it_again(run, photos, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(photos[0].read_bytes()[:3000])
    paths = [
        "photos/0.JPG",
        r"C:\survey\photos\1.jpg",
        "gone.jpg",
        None,
        "broken.jpg",
        str(photos[0]),
    ]
    trees = saved(row_of_trees(name=list("abcdef"), photo=paths), tmp_path / "trees.gpkg")
    output = tmp_path / "results" / "embedded.shp"
    result = run("embedphotos", INPUT=trees, ENCODER="dinov2", OUTPUT=output, SKIPPED="memory:")

    assert (result["EMBEDDED_COUNT"], result["SKIPPED_COUNT"]) == (3, 3)
    assert values(result["SKIPPED"], "reason")[:2] == ["is missing", "has no photo"]
    assert values(output, "photo_path") == [str(photos[n]) for n in (0, 1, 0)]
    assert legend(output) == ["Tree with an embedded photo"]

    beside = run("embedphotos", INPUT=trees, ENCODER="dinov2", OUTPUT=tmp_path / "beside.gpkg")
    links = [photos[n].relative_to(tmp_path).as_posix() for n in (0, 1, 0)]
    assert values(beside["OUTPUT"], "photo_path") == links
    with np.load(result["EMBEDDINGS"]) as file:
        assert file["embeddings"].shape == (3, 384)
        assert file["ids"].tolist() == values(output, "embed_id")
    vectors = read_vectors(INPUT=str(output), EMBEDDINGS=result["EMBEDDINGS"])
    assert vectors["a"] @ vectors["f"] == pytest.approx(1)
    assert vectors["a"] @ vectors["b"] < 0.9
    assert read_vectors(INPUT=str(output), ENCODER="dinov2")["b"] == pytest.approx(
        vectors["b"], abs=1e-6
    )


def test_a_folder_gives_what_import_geotagged_photos_gives(run, data, photos, tmp_path):
    for name in ("lund-22.jpg", "has-lens-info.jpg"):
        shutil.copy(data / "geotagged" / name, tmp_path / "photos")
    direct = run("embedphotos", FOLDER=tmp_path / "photos", ENCODER="DINOv2")
    imported = run("native:importphotos", FOLDER=tmp_path / "photos", OUTPUT="memory:")["OUTPUT"]
    by_layer = run("embedphotos", INPUT=imported, ENCODER="dinov2")

    def places(output):
        points = {f["embed_id"]: f.geometry().asPoint() for f in opened(output).getFeatures()}
        return {key: (round(at.x(), 6), round(at.y(), 6)) for key, at in points.items()}

    assert (direct["EMBEDDED_COUNT"], direct["SKIPPED_COUNT"]) == (2, 2)
    assert places(direct["OUTPUT"]) == places(by_layer["OUTPUT"])


def test_the_authors_file_follows_a_selection_and_a_review(run, tmp_path):
    np.savez(path := tmp_path / "authors.npz", img_embs=np.eye(4))
    layer = row_of_trees(name=list("abcd"), review=[None, None, "rejected", None])
    QgsProject.instance().addMapLayer(layer).selectByIds([4, 3, 2])
    selection = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    vectors = read_vectors(INPUT=selection, EMBEDDINGS=str(path))
    assert {name: vector.argmax() for name, vector in vectors.items()} == {"b": 1, "d": 3}


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"photo": ["gone.jpg"]}, {}, "No photo can be used.*gone.jpg is missing"),
        ({"height": [1]}, {}, "Choose the field"),
        ({"photo": []}, {}, "has no trees"),
        ({"photo": ["a", "b"], "id": [1, 1]}, {"ID_FIELD": "id"}, "repeated ids"),
        ({"photo": ["a"]}, {"ENCODER": "resnet"}, "is not an encoder"),
        ({"photo": ["a"]}, {"INPUT": None}, "or a folder of photos"),
    ],
)
def test_inputs_that_cannot_work_are_explained(run, columns, settings, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("embedphotos", **{"INPUT": row_of_trees(**columns), "ENCODER": "dinov2", **settings})


def test_the_default_encoder_is_never_swapped_for_another(run, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("STREET_TREES_HOME", str(tmp_path / "fresh"))
    with pytest.raises(QgsProcessingException, match="streettrees:setup with MODELS=dinov2-tree"):
        run("embedphotos", FOLDER=tmp_path)
    dialog = QgsApplication.processingRegistry().algorithmById("streettrees:diversity")
    untouched = {"ENCODER": dialog.parameterDefinition("ENCODER").defaultValueForGui()}
    with pytest.raises(QgsProcessingException, match="MODELS=bioclip"):
        run("diversity", FOLDER=tmp_path, METHOD="paper", LOCATION="metres", **untouched)
    with pytest.raises(QgsProcessingException, match="MODELS=bioclip"):
        run("diversity", FOLDER=tmp_path, METHOD="paper", LOCATION="metres")


def test_a_trees_views_are_averaged(run, photos):
    views = [None, None, f"{photos[1]}|gone.jpg", str(photos[1])]
    layer = row_of_trees(photo=[*map(str, photos), str(photos[0]), "gone.jpg"], views=views)
    with np.load(run("embedphotos", INPUT=layer, ENCODER="dinov2")["EMBEDDINGS"]) as file:
        first, second, both, fallback = file["embeddings"]
    assert both == pytest.approx((first + second) / np.linalg.norm(first + second), abs=1e-6)
    assert fallback == pytest.approx(second, abs=1e-6)


def test_explaining_gives_overlays_sheets_and_a_report(run, photos, tmp_path):
    trees = row_of_trees(photo=[*map(str, photos), None], taxon=["<b>Acer", "Tilia", "Ulmus"])
    report = tmp_path / "report.html"
    result = run("explainembedding", INPUT=trees, ENCODER="dinov2", MAX_PHOTOS=1, REPORT=report)
    names = sorted(path.name for path in Path(result["OUTPUT"]).iterdir())
    assert names == ["gradcam-001-0.jpg", "taxon-001-b-Acer.jpg", "taxon-002-Tilia.jpg"]
    assert report.read_text().count("data:image/jpeg") == 3
    assert "<b>Acer" not in report.read_text()
