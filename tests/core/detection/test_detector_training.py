import socket

import numpy as np
import pytest
from PIL import Image

from streettrees.detection.boxes import ious
from streettrees.detection.detector import load_detector
from streettrees.detection.training.scoring import LOOSE_IOU
from streettrees.detection.training.train import train_detector
from streettrees.errors import UserError


@pytest.fixture
def posts(tmp_path):
    """Pictures of a striped post, which the built-in detector takes for no tree."""
    folder, rng = tmp_path / "posts", np.random.default_rng(0)
    folder.mkdir()
    for number, x in enumerate(rng.integers(10, 130, 8)):
        pixels = rng.integers(90, 130, (90, 160, 3), np.uint8)
        pixels[15:75, x : x + 12] = np.where(np.arange(60) // 6 % 2, 255, 0)[:, None, None]
        Image.fromarray(pixels).save(folder / f"{number}.png")
        (folder / f"{number}.txt").write_text(f"0 {(x + 6) / 160} 0.5 0.075 0.667")
    return folder, pixels, np.array([[x, 15, x + 12, 75]])


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("it reached for the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


def test_adapting_a_detector_of_version_0_2_teaches_it_a_new_kind(old_detector, posts, tmp_path):
    """The QGIS test of Train detector does the same with the built-in one."""
    folder, picture, post = posts
    result = train_detector(folder, tmp_path / "city.onnx", start=old_detector)
    assert result["before"]["f1"] < 0.3
    assert result["after"]["f1"] > 0.8
    (found,) = load_detector(tmp_path / "city.onnx").detect([picture])
    assert ious(found, post).max() > LOOSE_IOU


def test_a_yolo_trains_and_runs_from_any_folder(posts, tmp_path, monkeypatch):
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path / "O'Neil"))
    monkeypatch.setattr("streettrees.detection.yolo.SIDE", 64)
    folder, picture, _ = posts
    first, second = tmp_path / "O'Neil's yolov5n.pt", tmp_path / "second.onnx"
    assert train_detector(folder, first, method="yolo", epochs=1)["tested"] == 2
    train_detector(folder, second, method="yolo", start=first, epochs=1)
    for path in (first, second):
        (found,) = load_detector(path).detect([picture], 1e-6)
        assert len(found)
        assert (found[:, :4] <= (160, 90, 160, 90)).all()


def test_too_few_labels_are_refused(posts, tmp_path):
    (posts[0] / "0.txt").write_text("")
    with pytest.raises(UserError, match="8 pictures and 7 trunks"):
        train_detector(posts[0], tmp_path / "city.onnx")
