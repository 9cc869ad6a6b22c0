import pytest
import roads
from layers import EAST, NORTH, opened, reprojected, saved, values
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
    QgsRectangle,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QCoreApplication, QPoint, Qt
from qgis.PyQt.QtGui import QColor, QImage
from qgis.PyQt.QtTest import QTest

from street_trees.ui.review.corrections import CountReview
from street_trees.ui.review.panel import ReviewPanel
from streettrees.errors import UserError

# Two segments of 400 m, seen on the left. Its 8 trees make the first only just Low.
PLACES = roads.row(5, 0, 400, 8) + roads.row(5, 400, 800, 3)
CONFIDENCE = [0.9, 0.2, 0.5, *[0.95] * 8]


def survey(run, folder, suffix="gpkg", places=PLACES):
    """The trees and segments of a drive, as files."""
    folder.mkdir(exist_ok=True)
    count = len(places)
    trees = roads.counted(
        places,
        confidence=CONFIDENCE[:count],
        photo=[f"{number}.png" for number in range(count)],
        offset_m=[5.0] * count,
        review=[None] * count,
    )
    route = roads.streets(
        [(0, 0), (400, 0)], [(400, 0), (800, 0)], [(800, 0), (900, 0)],
        seen=["left", "left", None], sides=[1, 1, 0],
    )  # fmt: skip
    result = run("densityindex", INPUT=trees, STREETS=route, SURVEYED=route, TREES="memory:")
    layers = {"trees": result["TREES"], "segments": reprojected(result["OUTPUT"], "EPSG:4326")}
    return [opened(saved(layer, folder / f"{name}.{suffix}")) for name, layer in layers.items()]


def start(trees, segments):
    review = CountReview(trees)
    review.use_segments(segments)
    return review


def on_disk(layer, field):
    return values(layer.source().split("|")[0], field)


def point(x, y):
    return QgsPointXY(EAST + x, NORTH + y)


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_corrections_are_saved_and_the_segments_follow(run, tmp_path, suffix):
    trees, segments = survey(run, tmp_path, suffix)
    review = start(trees, segments)
    doubtful, second, *_ = review.verdicts()
    assert on_disk(segments, "category") == ["Low", "Very Low", None]

    review.reject(doubtful)
    assert on_disk(trees, "review")[:3] == [None, "rejected", None]
    assert on_disk(segments, "trees") == on_disk(segments, "trees_left") == [7, 3, None]
    assert on_disk(segments, "trees_per_km"[: 10 if suffix == "shp" else None])[0] == 17.5
    assert on_disk(segments, "category")[0] == "Very Low"
    assert on_disk(trees, "category")[:2] == ["Very Low", None]

    review.accept(doubtful)
    assert on_disk(segments, "trees")[0] == 8
    review.undo()

    review.move(second, point(500, 6))
    review.accept(second)
    assert (on_disk(trees, "review")[2], on_disk(trees, "offset_m")[2]) == ("moved", None)
    assert on_disk(segments, "trees") == [6, 4, None]

    for x in (10, 20):
        review.add(point(x, 4))
    assert (on_disk(trees, "review")[-1], on_disk(trees, "category")[-1]) == ("added", "Low")
    again = run("densityindex", INPUT=trees, STREETS=segments, SURVEYED=segments)["OUTPUT"]
    assert values(again, "trees") == on_disk(segments, "trees") == [8, 4, None]

    while review.can_undo:
        review.undo()
    assert on_disk(trees, "review") == [None] * 11
    assert on_disk(trees, "offset_m") == [5] * 11
    assert on_disk(segments, "trees") == [8, 3, None]


def test_trees_that_a_filter_hides_still_count(run, tmp_path):
    trees, segments = survey(run, tmp_path)
    trees.setSubsetString("confidence < 0.6 AND review IS NULL")
    review = start(trees, segments)
    review.reject(review.next_waiting())
    assert len(review.verdicts()) == 1
    assert on_disk(segments, "trees") == [7, 3, None]
    assert on_disk(trees, "category")[0] == "Very Low"
    review.undo()
    assert len(review.verdicts()) == 2


def test_segments_catch_up_with_a_review_that_was_made_without_them(run, tmp_path):
    trees, segments = survey(run, tmp_path)
    for tree in range(1, 9):
        start(trees, None).reject(tree)
    start(trees, segments).follow()
    assert on_disk(segments, "trees") == [0, 3, None]


def test_another_drives_segments_are_never_recounted(run, tmp_path):
    trees, _ = survey(run, tmp_path / "a", places=PLACES[:3])
    with pytest.raises(UserError, match="counts other trees"):
        start(trees, survey(run, tmp_path / "b")[1])


def test_nothing_changes_while_a_layer_cannot_be_saved(run, tmp_path):
    trees, segments = survey(run, tmp_path)
    review = start(trees, segments)
    segments.startEditing()
    with pytest.raises(UserError, match="is being edited"):
        review.reject(1)
    segments.rollBack()
    trees.setReadOnly(True)
    with pytest.raises(UserError, match="read-only"):
        review.add(point(10, 4))
    assert on_disk(trees, "review") == [None] * 11


def test_a_later_run_does_not_overwrite_a_review(run, tmp_path):
    trees, segments = survey(run, tmp_path)
    start(trees, segments).accept(1)
    others = {"INPUT": roads.trees(PLACES), "STREETS": segments}
    with pytest.raises(QgsProcessingException, match="corrections from a review"):
        run("densityindex", **others, TREES=tmp_path / "trees.gpkg")


class Window:
    """As much of QGIS's interface as the panel needs, around a real map."""

    def __init__(self):
        self.canvas = QgsMapCanvas()
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
        self.canvas.resize(400, 400)
        self.canvas.setExtent(QgsRectangle(0, 0, 1e4, 1e4))
        self.canvas.show()

    def mapCanvas(self):
        return self.canvas

    def activeLayer(self):
        return None


@pytest.fixture
def panel(run, tmp_path):
    picture = QImage(30, 40, QImage.Format.Format_RGB32)
    picture.fill(QColor("green"))
    picture.save(str(tmp_path / "1.png"))
    window = Window()
    panel = ReviewPanel(window)
    panel.show()
    assert "Load the trees" in panel.form.photo.words
    QgsProject.instance().addMapLayers(survey(run, tmp_path))
    QCoreApplication.processEvents()
    yield panel
    items = len(window.canvas.scene().items())
    panel.unload()
    assert len(window.canvas.scene().items()) == items - 1


def press(panel, *keys):
    for key in keys:
        QTest.keyClick(panel.form, key)


def test_one_key_judges_a_tree_and_shows_the_next_least_confident(panel):
    trees, segments = panel.review.trees, panel.review.segments
    details = ["Confidence 20%", "drive.mp4 at 0:00", "Density of its street: Low"]
    assert panel.form.details.text().splitlines() == details
    assert panel.form.photo.grab().toImage().pixelColor(panel.form.photo.rect().center()) == QColor(
        "green"
    )
    press(panel, "r")
    assert "cannot be opened" in panel.form.photo.words
    press(panel, Qt.Key.Key_Right, "a")
    assert on_disk(trees, "review")[:3] == ["accepted", "rejected", None]
    assert on_disk(segments, "trees") == [7, 3, None]
    assert panel.form.progress.text() == "2 of 11 reviewed"
    press(panel, "z", *"a" * 10)
    assert panel.form.photo.words == "Every tree has been reviewed."
    trees.selectByIds([2])
    assert panel.form.title.text() == "Tree: rejected"


def test_a_click_on_the_map_moves_or_adds_a_tree(panel):
    trees, canvas = panel.review.trees, panel.map.canvas()

    def click(right):
        place = canvas.viewport().rect().center() + QPoint(right, 0)
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)

    press(panel, "m", Qt.Key.Key_Escape)
    click(50)
    assert not any(on_disk(trees, "review"))
    press(panel, "m")
    click(50)
    moved = trees.getGeometry(2).asPoint()
    assert 2 < moved.x() - (EAST + 75) < 20
    assert moved.y() == pytest.approx(NORTH + 5, abs=1)
    press(panel, "n")
    click(-50)
    assert panel.form.title.text() == "Tree: added"
    assert on_disk(panel.review.segments, "trees") == [9, 3, None]
    assert canvas.mapTool() is None


def test_the_panel_outlives_its_layers(panel):
    QgsProject.instance().removeMapLayer(panel.review.segments)
    press(panel, "r")
    assert "Without the segments" in panel.form.caution.text()
    press(panel, "m")
    QgsProject.instance().clear()
    press(panel, "a", "z")
    assert panel.review is None
    assert not panel.form.buttons["add"].isEnabled()
