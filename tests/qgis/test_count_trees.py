import shutil
from pathlib import Path

import pytest
from layers import CancelAt, legend, make_layer, opened, reprojected, values
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFile,
)
from qgis.PyQt.QtCore import QUrl

INDEX_FIELDS = ("trees", "length_m", "sides", "seen", "trees_per_km", "category")


@pytest.fixture(autouse=True)
def shared_cache(own_cache, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path_factory.getbasetemp() / "drives"))


@pytest.fixture
def kitti(data, tmp_path):
    stem = data / "drives" / "kitti-saplings"
    return {"VIDEOS": f"{stem}.mp4", "GPS": [f"{stem}.gpx"], "TREES": tmp_path / "trees.gpkg"}


def test_a_gopro_clip_through_qgis_process(data, qgis_process, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("TREES", "SEGMENTS")}
    video, boxes = data / "drives" / "gopro-max-walk.mp4", tmp_path / "boxes.mp4"
    result = qgis_process("counttrees", VIDEOS=video, ANNOTATED=boxes, **outputs)
    assert result["TREE_COUNT"] in (1, 2)
    assert "right" in values(result["TREES"], "side")
    assert values(result["SEGMENTS"], "seen") == ["both"]
    assert boxes.stat().st_size > 100_000
    for photo in map(Path, values(result["TREES"], "photo")):
        assert (photo.parent, photo.exists()) == (tmp_path / "TREES-photos", True)


def test_densityindex_reproduces_the_styled_segments(run, kitti):
    result = run("counttrees", **kitti, SEGMENT_LENGTH=30)
    trees, segments = result["TREES"], result["SEGMENTS"]
    assert 4 <= values(trees, "side").count("left") <= 9
    assert sum(values(segments, "trees")) == result["TREE_COUNT"]
    assert set(values(trees, "category")) == set(values(segments, "category"))
    assert legend(trees)[:5] == legend(segments)[:5]
    again = run("densityindex", INPUT=trees, STREETS=segments, SURVEYED=segments)["OUTPUT"]
    for field in INDEX_FIELDS:
        assert values(again, field) == values(segments, field)


def test_segments_follow_the_streets_that_were_driven(run, kitti):
    lines = ["LineString(8.39997 48.999, 8.39997 49.002)", "LineString(8.41 49, 8.41 49.001)"]
    streets = reprojected(make_layer(lines, "EPSG:4326", name=["Driven", "Other"]), "EPSG:3857")
    result = run("counttrees", **kitti, STREETS=streets)
    segments = result["SEGMENTS"]
    assert values(segments, "name") == ["Driven"] * 3
    assert values(segments, "trees") == [None, result["TREE_COUNT"], None]
    assert values(segments, "length_m")[1] == pytest.approx(54, abs=3)
    with pytest.raises(QgsProcessingException, match="none of the streets"):
        run("counttrees", **kitti, STREETS=make_layer(lines[1:], "EPSG:4326"))


def test_the_map_tip_shows_the_photo_whatever_its_folder_is_called(run, kitti, tmp_path):
    folder = tmp_path / "a & b's #1 100%41"
    trees = opened(run("counttrees", **kitti, PHOTOS=folder)["TREES"])
    context, tree = QgsExpressionContext(), next(trees.getFeatures())
    context.setFeature(tree)
    tip = QgsExpression.replaceExpressionText(trees.mapTipTemplate(), context)
    photo = Path(QUrl(tip.split('"')[1]).toLocalFile())
    assert (photo.parent, photo.exists()) == (folder, True)
    tree["photo"] = '"><script>'
    context.setFeature(tree)
    assert "<script" not in QgsExpression.replaceExpressionText(trees.mapTipTemplate(), context)


def test_a_reviewed_layer_is_never_overwritten(run, kitti):
    trees = opened(run("counttrees", **kitti)["TREES"])
    review = trees.fields().indexOf("review")
    trees.dataProvider().changeAttributeValues({1: {review: "rejected"}})
    with pytest.raises(QgsProcessingException, match="review"):
        run("counttrees", **kitti)
    assert values(kitti["TREES"], "review")[0] == "rejected"


def test_cancelling_leaves_no_output(run, kitti, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("counttrees", **kitti, ANNOTATED=tmp_path / "boxes.mp4", feedback=CancelAt(50))
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == []


def test_the_annotated_video_cannot_replace_the_original(run, kitti, tmp_path):
    video = shutil.copyfile(kitti["VIDEOS"], tmp_path / "drive.mp4")
    with pytest.raises(QgsProcessingException, match="overwrite"):
        run("counttrees", **{**kitti, "VIDEOS": [str(video)]}, ANNOTATED=video)


def test_a_model_passes_its_file_inputs(kitti):
    model, step = (
        QgsProcessingModelAlgorithm(),
        QgsProcessingModelChildAlgorithm("streettrees:counttrees"),
    )
    for name in ("VIDEOS", "GPS"):
        model.addModelParameter(QgsProcessingParameterFile(name), QgsProcessingModelParameter(name))
        step.addParameterSources(
            name, [QgsProcessingModelChildParameterSource.fromModelParameter(name)]
        )
    output = QgsProcessingModelOutput("trees")
    step.setChildId("count")
    output.setChildId("count")
    output.setChildOutputName("TREES")
    step.setModelOutputs({"trees": output})
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    (destination,) = (d.name() for d in model.destinationParameterDefinitions())
    inputs = {"VIDEOS": kitti["VIDEOS"], "GPS": kitti["GPS"][0], destination: str(kitti["TREES"])}
    _, succeeded = model.run(inputs, QgsProcessingContext(), QgsProcessingFeedback())
    assert succeeded
    assert len(values(kitti["TREES"], "side")) >= 4
