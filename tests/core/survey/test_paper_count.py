import numpy as np
import pytest

from streettrees.cameras.camera import Camera
from streettrees.survey.capture import Capture
from streettrees.survey.detections import Detections
from streettrees.survey.paper import count_in_band
from tests.core.passes import drive_past, motion, route_along


def count(*boxes):
    """Boxes of (frame, centre, width, height, score) in a picture 1000 wide, at 1 m a frame."""
    time, place = motion((0, 0), (3, 30))
    frame, x, width, height, score = np.array(boxes).T
    box = np.c_[x - width / 2, 0 * x, x + width / 2, height]
    seen = Detections((1000, 560), time, frame.astype(int), box, score)
    return count_in_band([Capture.of_detections(route_along(time, place), seen, Camera("left"))])


@pytest.mark.parametrize(("centre", "trees"), [(479, 0), (481, 1), (519, 1), (521, 0)])
def test_the_band_is_the_central_four_percent(centre, trees):
    assert len(count((0, centre, 50, 200, 0.9))) == trees


def test_a_tree_gets_the_vehicles_position_and_weak_boxes_are_ignored():
    trees = count((3, 500, 50, 200, 0.4), (12, 500, 50, 200, 0.9))
    assert trees.xy == pytest.approx(np.array([[12, 0]]), abs=0.01)
    assert (trees.side.tolist(), trees.tree_of_box[0].tolist()) == (["left"], [-1, 0])


def test_memory_lasts_seven_frames_and_a_match_does_not_refresh_it():
    trees = count(*((frame, 500, 50, 200, 0.9) for frame in range(15)))
    assert trees.tree_of_box[0].tolist() == [0] * 7 + [1] * 7 + [2]


@pytest.mark.parametrize(("height", "trees"), [(100, 1), (99, 2)])
def test_only_sizes_are_compared(height, trees):
    assert len(count((0, 482, 10, 200, 0.9), (1, 518, 10, height, 0.9))) == trees


def test_a_steady_drive_is_counted_right_and_drives_are_numbered_on():
    drive = drive_past(np.arange(20, 100, 8) - 5j, *motion((0, 0), (17, 120), fps=30))
    trees = count_in_band([drive] * 2)
    assert len(trees) == 20
    assert set(trees.tree_of_box[1]) == {-1, *range(10, 20)}
