import subprocess
from xml.etree import ElementTree

import pytest
from layers import opened, values
from qgis.core import QgsProcessingException
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from scripts.imports import ROOT
from street_trees.processing_provider.runtime import client
from streettrees.ipc.processes import clean_environment

TREE = ROOT / "tests/stored/0.2.0/trees-photos/12bab86d2f-123-175-0-582-336.jpg"  # rendered
TRUNK = {"x0": 180, "x1": 230, "y1": 300}  # a box's top is loose, and may take in the fork
FILM = """import sys, cv2, pathlib, benchmarks, streettrees.media.encoding as video
video.write_video(pathlib.Path(sys.argv[2]), [cv2.imread(sys.argv[1])[..., ::-1].copy()] * 9, 3)"""


def test_boxes_are_in_the_pixels_of_the_full_picture(run, tmp_path):
    (tmp_path / "street").mkdir()
    photo = QImage(str(TREE))
    photo.scaledToHeight(4 * photo.height()).save(str(tmp_path / "street" / "large.JPG"))
    (tmp_path / "broken.jpg").write_text("no picture")
    result = run("detecttrunks", FOLDER=tmp_path, OUTPUT=tmp_path / "trunks.gpkg")
    table = opened(result["OUTPUT"])
    assert (result["PICTURE_COUNT"], result["TRUNK_COUNT"]) == (1, table.featureCount())
    assert set(values(table, "photo")) == {"street/large.JPG"}
    near = max(table.getFeatures(), key=lambda trunk: trunk["y1"])
    assert {side: near[side] / 4 for side in TRUNK} == pytest.approx(TRUNK, abs=25)


def test_pictures_without_trunks_give_an_empty_table(run, tmp_path):
    blank = QImage(64, 48, QImage.Format.Format_RGB32)
    blank.fill(0)
    blank.save(str(tmp_path / "night.png"))
    table = opened(run("detecttrunks", FOLDER=tmp_path)["OUTPUT"])
    assert table.fields().names() == ["photo", "x0", "y0", "x1", "y1", "confidence"]
    assert table.featureCount() == 0


def test_frames_of_a_video_come_labelled_and_training_reads_them(run, tmp_path):
    frames, labels = tmp_path / "frames", tmp_path / "labels.xml"
    video = tmp_path / "tree.mp4"
    subprocess.check_call(
        [client.python(), "-c", FILM, TREE, video], cwd=ROOT, env=clean_environment()
    )
    result = run(
        "detecttrunks", VIDEO=video, FRAME_COUNT=2, MIN_CONFIDENCE=0.3, FRAMES=frames, LABELS=labels
    )
    pictures = ElementTree.parse(labels).findall("image")
    assert [picture.get("name") for picture in pictures] == sorted(p.name for p in frames.iterdir())
    assert sum(map(len, pictures)) == result["TRUNK_COUNT"] > 0
    with pytest.raises(
        QgsProcessingException, match=f"2 pictures and {result['TRUNK_COUNT']} trunks"
    ):
        run("traindetector", FOLDER=frames, LABELS=labels)


def test_a_trained_detector_finds_what_it_was_taught(run, tmp_path):
    """Striped posts, which the built-in detector takes for no trees."""
    folder = tmp_path / "posts"
    folder.mkdir()
    for number, x in enumerate(range(15, 135, 15)):
        picture = QImage(160, 90, QImage.Format.Format_RGB32)
        picture.fill(QColor(100 + number, 120, 110))
        with QPainter(picture) as painter:
            for stripe in range(10):
                painter.fillRect(
                    x, 15 + 6 * stripe, 12, 6, QColor("white" if stripe % 2 else "black")
                )
        picture.save(str(folder / f"{number}.png"))
        (folder / f"{number}.txt").write_text(f"0 {(x + 6) / 160} 0.5 0.075 0.667")
    report, detector = tmp_path / "report.html", tmp_path / "city.onnx"
    result = run("traindetector", FOLDER=folder, OUTPUT=detector, REPORT=report)
    assert result["F1_BEFORE"] < 0.3 < 0.8 < result["F1_AFTER"]
    assert f"to {result['F1_AFTER']:.2f}" in report.read_text(encoding="utf-8")
    found = opened(run("detecttrunks", FOLDER=folder, DETECTOR=detector)["OUTPUT"])
    assert values(found, "x0") == pytest.approx(range(15, 135, 15), abs=5)


def test_asks_for_pictures_or_a_video(run):
    with pytest.raises(QgsProcessingException, match="either a folder"):
        run("detecttrunks")
