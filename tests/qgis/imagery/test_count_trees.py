import shutil
from pathlib import Path

import numpy as np
import processing
import pytest
from layers import CancelAt, legend, make_layer, opened, reprojected, values
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFile,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt, QUrl

INDEX_FIELDS = ("trees", "length_m", "sides", "seen", "trees_per_km", "category")


@pytest.fixture(autouse=True)
def shared_cache(own_cache, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path_factory.getbasetemp() / "drives"))


@pytest.fixture
def drive(rendered, tmp_path):
    files = {"VIDEOS": str(rendered.video), "GPS": [str(rendered.gpx)]}
    return {**files, "TREES": tmp_path / "trees.gpkg"}


def track_points(rendered):
    """The times and places of the drive's GPX."""
    points = list(QgsVectorLayer(f"{rendered.gpx}|layername=track_points").getFeatures())
    places = [tuple(point.geometry().asPoint()) for point in points]
    return [point["time"] for point in points], places


def assert_found(layer, trees):
    places = np.array([tuple(tree.geometry().asPoint()) for tree in opened(layer).getFeatures()])
    metres = np.hypot(*((places[:, None] - trees) * (68_000, 111_000)).T)
    assert len(places) == len(trees)
    assert metres.min(axis=1).max() < 2.5


def test_a_gopro_clip_through_qgis_process(data, qgis_process, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("TREES", "SEGMENTS")}
    video, boxes = data / "drives" / "gopro-max-walk.mp4", tmp_path / "boxes.mp4"
    result = qgis_process("counttrees", VIDEOS=video, ANNOTATED=boxes, **outputs)
    assert result["TREE_COUNT"] in (1, 2)
    assert "right" in values(result["TREES"], "side")
    assert values(result["SEGMENTS"], "seen") == ["both"]
    assert boxes.stat().st_size > 100_000
    assert all((tmp_path / photo).is_file() for photo in values(result["TREES"], "photo"))


def test_densityindex_reproduces_the_styled_segments(run, drive):
    result = run("counttrees", **drive, SEGMENT_LENGTH=30)
    trees, segments = result["TREES"], result["SEGMENTS"]
    assert values(trees, "side") == ["right"] * 5
    assert sum(values(segments, "trees")) == result["TREE_COUNT"]
    assert set(values(trees, "category")) == set(values(segments, "category"))
    assert legend(trees)[:5] == legend(segments)[:5]
    again = run("densityindex", INPUT=trees, STREETS=segments, SURVEYED=segments)["OUTPUT"]
    for field in INDEX_FIELDS:
        assert values(again, field) == values(segments, field)


def test_segments_follow_the_streets_that_were_driven(run, drive, rendered):
    first, *_, last = track_points(rendered)[1]
    ends = [2 * np.array(first) - last, 2 * np.array(last) - first]
    lines = ["LineString({} {}, {} {})".format(*np.ravel(ends) + away) for away in (0, 0.01)]
    streets = reprojected(make_layer(lines, "EPSG:4326", name=["Driven", "Other"]), "EPSG:3857")
    result = run("counttrees", **drive, STREETS=streets)
    segments = result["SEGMENTS"]
    assert values(segments, "name") == ["Driven"] * 3
    assert values(segments, "trees") == [None, result["TREE_COUNT"], None]
    assert values(segments, "length_m")[1] == pytest.approx(70, abs=3)
    with pytest.raises(QgsProcessingException, match="none of the streets"):
        run("counttrees", **drive, STREETS=make_layer(lines[1:], "EPSG:4326"))


def test_the_map_tip_shows_the_photo_whatever_its_folder_is_called(run, drive, tmp_path):
    folder = tmp_path / "a & b's #1 100%41"
    trees = opened(run("counttrees", **drive, PHOTOS=folder)["TREES"])
    context, tree = QgsExpressionContext(), next(trees.getFeatures())
    context.appendScopes(QgsExpressionContextUtils.globalProjectLayerScopes(trees))
    context.setFeature(tree)
    tip = QgsExpression.replaceExpressionText(trees.mapTipTemplate(), context)
    photo = Path(QUrl(tip.split('"')[1]).toLocalFile())
    assert (photo.parent, photo.exists()) == (folder, True)
    tree["photo"] = '"><script>'
    context.setFeature(tree)
    assert "<script" not in QgsExpression.replaceExpressionText(trees.mapTipTemplate(), context)


def test_a_reviewed_layer_keeps_its_verdicts_in_a_recount(run, drive):
    trees = opened(run("counttrees", **drive)["TREES"])
    review = trees.fields().indexOf("review")
    trees.dataProvider().changeAttributeValues({1: {review: "rejected"}})
    assert run("counttrees", **drive)["TREE_COUNT"] == 4
    assert values(drive["TREES"], "review")[0] == "rejected"


def test_cancelling_leaves_no_output(run, drive, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("counttrees", **drive, ANNOTATED=tmp_path / "boxes.mp4", feedback=CancelAt(50))
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == []


def test_the_annotated_video_cannot_replace_the_original(run, drive, tmp_path):
    video = shutil.copyfile(drive["VIDEOS"], tmp_path / "drive.mp4")
    with pytest.raises(QgsProcessingException, match="overwrite"):
        run("counttrees", **{**drive, "VIDEOS": [str(video)]}, ANNOTATED=video)


def test_a_model_passes_its_file_inputs(drive):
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
    inputs = {"VIDEOS": drive["VIDEOS"], "GPS": drive["GPS"][0], destination: str(drive["TREES"])}
    _, succeeded = model.run(inputs, QgsProcessingContext(), QgsProcessingFeedback())
    assert succeeded
    assert len(values(drive["TREES"], "side")) == 5


def test_a_surveys_folder_can_be_moved_and_names_no_other(run, drive, rendered, tmp_path):
    here, there = tmp_path / "here", tmp_path / "sent"
    outputs = {name: here / f"{name.lower()}.gpkg" for name in ("TREES", "SEGMENTS", "LEFT_OUT")}
    run("counttrees", **{**drive, **outputs})
    shutil.copytree(here, there)
    trees = there / "trees.gpkg"
    assert_found(trees, rendered.trees)
    assert all((there / photo).is_file() for photo in values(trees, "photo"))
    assert set(values(trees, "video")) == {"drive.mp4"}
    assert set(values(trees, "date")) == {"2024-06-01"}
    assert len(set(values(trees, "tree_id"))) == 5
    for file in filter(Path.is_file, there.rglob("*")):
        assert tmp_path.parent.name.encode() not in file.read_bytes(), file.name


def test_what_is_left_out_has_a_reason_and_a_picture(run, drive):
    result = run("counttrees", **drive, STREET_DISTANCE=1, LEFT_OUT="memory:")
    assert result["TREE_COUNT"] == 0
    assert values(result["LEFT_OUT"], "reason").count("too far") >= 5
    assert result["LEFT_OUT_COUNT"] == len(values(result["LEFT_OUT"], "reason"))
    assert all(Path(photo).is_file() for photo in values(result["LEFT_OUT"], "photo"))


def test_a_folder_of_photos_alone(run, rendered):
    result = run("counttrees", FOLDER=rendered.photos, FIELD_OF_VIEW=88)
    assert_found(result["TREES"], rendered.trees)
    assert (values(result["SEGMENTS"], "seen"), result["SKIPPED_PHOTOS"]) == (["right"], 0)
    with pytest.raises(QgsProcessingException, match="at least one video, or a folder"):
        run("counttrees")


@pytest.mark.parametrize(
    "written",
    [
        lambda time: time.toUTC().toString(Qt.DateFormat.ISODateWithMs),
        lambda time: float(time.toMSecsSinceEpoch()),
    ],
    ids=["text", "milliseconds"],
)
def test_a_point_layer_with_times_is_a_track(run, rendered, written):
    times, places = track_points(rendered)
    layer = make_layer(places, "EPSG:4326", logged=list(map(written, times)))
    settings = {"VIDEOS": rendered.video, "TRACK": reprojected(layer, "EPSG:3857")}
    assert_found(run("counttrees", **settings, TRACK_TIME="logged")["TREES"], rendered.trees)
    with pytest.raises(QgsProcessingException, match="TRACK_TIME"):
        run("counttrees", **settings)


def test_a_layers_field_of_dates_and_times_is_found(run, rendered):
    track = f"{rendered.gpx}|layername=track_points"
    assert_found(run("counttrees", VIDEOS=rendered.video, TRACK=track)["TREES"], rendered.trees)


def test_drive_to_density_loads_styled_maps(run, rendered, tmp_path):
    outputs = {"trees": str(tmp_path / "t.gpkg")}
    outputs |= dict.fromkeys(("segments", "density", "left_out"), "TEMPORARY_OUTPUT")
    inputs = {"VIDEOS": [str(rendered.video)], "GPS": [str(rendered.gpx)]}
    processing.runAndLoadResults("streettrees:drivetodensity", {**inputs, **outputs})
    layers = QgsProject.instance().mapLayers().values()
    (raster,) = (layer for layer in layers if layer.providerType() == "gdal")
    assert "percentile" in raster.renderer().legendSymbologyItems()[0][0].lower()
    classed = [each for each in layers if each != raster and "category" in each.fields().names()]
    assert (len(layers), len(classed)) == (4, 2)
    assert all("Very Low" in str(legend(layer)) for layer in classed)


def test_drive_to_everything_through_qgis_process(qgis_process, rendered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layers = {name: f"{name}.gpkg" for name in ("trees", "segments", "diversity", "priorities")}
    files = {"clusters": "clusters.gpkg", "density": "density.tif", "report": "report.html"}
    inputs = {"VIDEOS": rendered.video, "GPS": rendered.gpx, "ENCODER": "dinov2"}
    qgis_process("drivetoeverything", **inputs, **layers, **files)
    assert sum(values(tmp_path / "diversity.gpkg", "trees")) == 5
    assert sum(values(tmp_path / "priorities.gpkg", "trees")) == 5
    assert (tmp_path / "report.html").read_text("utf-8").count("<figure") >= 3
