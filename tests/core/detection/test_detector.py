from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from PIL import Image, ImageFilter

from streettrees.detection.box_voting import vote_boxes
from streettrees.detection.boxes import ious
from streettrees.detection.dense import decode
from streettrees.detection.detector import BUILT_IN, load_detector
from streettrees.detection.onnx_export import read_network
from streettrees.detection.selector import FEWEST, most_relevant
from streettrees.errors import UserError
from streettrees.media.video import open_video, picture, read_frames

# In a frame of a drive, which no detector may be trained on. The boxes are model-labelled.
TRUNKS = np.array([[195, 50, 270, 280], [410, 125, 445, 230], [1135, 10, 1172, 262]])


@pytest.fixture(scope="module")
def detector():
    return load_detector()


@pytest.fixture
def photo(data):
    ((_, frame),) = read_frames(open_video(data / "drives" / "kitti-0011" / "video.mp4"), [15])
    return Image.fromarray(picture(frame))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda photo: photo,
        lambda photo: photo.convert("L").convert("RGB"),
        lambda photo: photo.filter(ImageFilter.BoxBlur((4, 0))),
    ],
    ids=["clean", "grey", "blurred"],
)
def test_finds_trunks_that_it_was_not_trained_on(detector, photo, spoil):
    (found,) = detector.detect([np.asarray(spoil(photo))])
    assert len(found) <= 8  # more stand in the distance
    assert (ious(TRUNKS, found).max(axis=1) > 0.4).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (1080, 1920)])
def test_a_blank_picture_of_any_shape_has_no_trunk(detector, shape):
    assert detector.detect([np.full((*shape, 3), 128, np.uint8)])[0].shape == (0, 5)


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920), (1241, 376), (640, 480)])
def test_a_scaled_frame_keeps_its_shape_and_all_that_the_network_sees(detector, size):
    width, height = detector.input_size(*size)
    looks = []
    watched = replace(
        detector, forward=lambda seen, _: looks.append(seen) or np.full((5, 1, 4), -9.0)
    )
    watched.detect([np.zeros((height, width, 3), np.uint8)])
    assert width / height == pytest.approx(size[0] / size[1], rel=0.01)
    assert looks[0].shape[0] <= height
    assert looks[0].shape[1] == width


def test_a_detector_file_of_version_0_1_runs_and_can_be_adapted(old_detector, photo, tmp_path):
    """It states no stretch, and has no measure of likeness."""
    model = onnx.load(old_detector)
    onnx.helper.set_model_props(model, {"trunk_threshold": "0.600"})
    for tensor in [tensor for tensor in model.graph.initializer if "likeness" in tensor.name]:
        model.graph.node.insert(
            0, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor)
        )
        model.graph.initializer.remove(tensor)
    onnx.save(model, tmp_path / "old.onnx")
    old, head = load_detector(tmp_path / "old.onnx"), read_network(tmp_path / "old.onnx").head
    assert old.input_size(1920, 1080) == (504, 284)
    assert (ious(TRUNKS, old.detect([np.asarray(photo)])[0]).max(axis=1) > 0.3).all()
    assert (head.likeness.weight.abs().sum(), head.likeness.bias) == (0, 1)
    assert torch.equal(head.vote.weight, read_network(old_detector).head.vote.weight)


def test_a_detector_file_of_a_later_format_is_refused(tmp_path):
    model = onnx.load(BUILT_IN)
    onnx.helper.set_model_props(model, {"trunk_threshold": "0.6", "trunk_format": "3"})
    onnx.save(model, tmp_path / "later.onnx")
    with pytest.raises(UserError, match="later Street Trees"):
        load_detector(tmp_path / "later.onnx")


def test_a_panorama_s_band_shows_each_trunk_once_wherever_the_tiles_meet(detector, photo):
    part = np.asarray(photo)[:, :360]  # its near trunk falls on a seam in one copy or another
    (found,) = detector.detect([np.hstack([part] * 8)])
    near = TRUNKS[0] + np.arange(8)[:, None] * (360, 0, 360, 0)
    assert (ious(near, found) > 0.1).sum(axis=1).tolist() == [1] * 8
    assert ious(near, found).max(axis=1).min() > 0.5


def test_the_backbone_on_chosen_patches_sees_nothing_of_the_others():
    backbone, chosen = read_network(BUILT_IN).backbone, torch.tensor([[4, 1]])
    pictures = torch.randint(255, (1, 28, 42, 3), dtype=torch.uint8)
    changed = pictures.clone()
    changed[:, :, :14] = changed[:, :, 28:] = 0
    with torch.no_grad():
        patches = backbone(pictures, chosen)
        assert torch.equal(patches.features, backbone(changed, chosen).features)
        shuffled = backbone(pictures, torch.tensor([[5, 3, 1, 0, 2, 4]]))
        in_order = shuffled.scatter(shuffled.features.mT).flatten(2).mT
        assert torch.allclose(in_order, backbone(pictures).features, atol=1e-3)
    assert patches.scatter(patches.features.mT)[0].any(dim=0).tolist() == [[False, True, False]] * 2


@pytest.mark.parametrize(("relevant", "looked_at"), [(0, FEWEST), (50, 50), (300, 100)])
def test_the_selector_keeps_to_its_share(relevant, looked_at):
    relevance = torch.where(torch.arange(400) < relevant, 0.0, -9.0).reshape(1, 10, 40)
    (chosen,) = most_relevant(relevance, torch.tensor(0.25))
    assert len(chosen) == looked_at
    assert relevant == 0 or chosen.max() < relevant


def test_the_network_for_graphics_cards_agrees_with_the_file(detector, photo):
    seen = np.asarray(photo.resize((700, 196)))
    grids = (forward(seen, 0.25) for forward in (detector.forward, read_network(BUILT_IN).predict))
    ours, torchs = (vote_boxes(decode(grid, photo.size)) for grid in grids)
    assert (ious(ours[:3], torchs).max(axis=1) > 0.8).all()


def test_settings_have_their_own_fingerprints(detector):
    assert detector.fingerprint == load_detector().fingerprint
    assert detector.fingerprint != load_detector(thorough=True).fingerprint


@pytest.mark.parametrize("name", ["missing.onnx", "text.onnx", "text.pt"])
def test_other_files_are_refused_by_name(tmp_path, name):
    if name.startswith("text"):
        (tmp_path / name).write_text("no model")
    with pytest.raises(UserError, match=name):
        load_detector(tmp_path / name)


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"model": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(UserError, match="without running code"):
        load_detector(tmp_path / "trap.pt")
    assert not (tmp_path / "sprung").exists()
