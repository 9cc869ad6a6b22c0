"""The frames of a few rendered metres, with exact poses and no detector."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from simulation.render import film
from simulation.saplings import LOW, STAKED, WHIP
from simulation.street import RIGHT, Street, Thing
from simulation.trip import Trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import LENSES, PANORAMA
from streettrees.cameras.model import CameraModel
from streettrees.change.sight import view_of
from streettrees.errors import UserError
from streettrees.frames import store
from streettrees.frames.placing import place_of_click
from streettrees.frames.stereo import Stereo
from streettrees.frames.store import Boxes, Frames, Shots, open_frames
from streettrees.inventory.stature import GROWN, SLIGHT, UNKNOWN

STANDING, EMPTY, BEHIND_A_LORRY = (np.array([x, -6.5]) for x in (20.0, 30.0, 48.0))
SAPLING, BEHIND_A_CAR = np.array([4.0, -6.5]), np.array([-12.0, -5.0])
YOUNG = [
    Thing(WHIP, 64 - 6.5j, 1, RIGHT, 0.025, 1.6),
    Thing(STAKED, 72 - 6.5j, 1, RIGHT, 0.03, 2.5),
    Thing(LOW, 80 - 6.5j, 1, RIGHT, 0.015, 0.6),
]
CAMERAS = {
    "side": (Camera("right"), (960, 540)),
    "forward": (Camera("forward"), (960, 540)),
    "fisheye": (Camera("right", LENSES["gopro-wide"]), (960, 540)),
    "panorama": (Camera("around", PANORAMA), (1536, 768)),
}


def filmed(folder, camera, size):
    things = [
        Thing("tree", 20 - 6.5j, 1, RIGHT, 0.3, 2.8),
        Thing("shrub", 4 - 6.5j, 1, RIGHT, 0.2, 1.1),
        *(Thing("car", x - 3j, 1, RIGHT, 4.5, 1.4) for x in (-20, -16, -12, -8)),
        *(Thing("van", x - 3.5j, 1, RIGHT, 6, 3.6) for x in (42, 47, 52)),
        *(Thing("house", x - 16j, 1, RIGHT, 12, 8) for x in range(-15, 100, 15)),
        *YOUNG,
    ]
    street = Street(np.arange(-27, 90, 0.5) + 0j, 4.5, things)
    x = np.arange(-24, 85, 3.0)
    model, count = CameraModel.nominal(camera, size), len(x)
    paths = [folder / "frames" / f"{number}.jpg" for number in range(count)]
    paths[0].parent.mkdir()
    pictures = film(np.random.default_rng(0), street, Trip(x, x + 0j, 0 * x), model, size)
    for path, picture in zip(paths, pictures):
        Image.fromarray(picture).save(path, quality=60)
    xy, blank = np.column_stack([x, 0 * x]), np.full(count, "")
    shots = Shots(
        np.array(paths, str),
        blank,
        x,
        blank,
        blank,
        np.zeros(count, int),
        xy,
        xy + np.array([1, 0]),
        0 * x,
        0 * x,
    )
    boxes = Boxes(np.array([0]), np.array([[0.1, 0.2, 0.3, 0.4]]), np.array(["a"]))
    Frames([model], shots, boxes).save(folder / "frames" / "count.npz")
    return folder


@pytest.fixture(scope="module", params=CAMERAS)
def folder(request, tmp_path_factory):
    return filmed(tmp_path_factory.mktemp(request.param), *CAMERAS[request.param])


def stereo_of(folder):
    return Stereo(open_frames([folder], ["a"]), lambda path: np.asarray(Image.open(path)))


def test_an_empty_place_is_told_from_a_missed_tree_and_a_hidden_one(folder):
    stereo = stereo_of(folder)
    places = EMPTY, STANDING + 0.6, BEHIND_A_LORRY, np.array([30.0, 60])
    views = [view_of(place, stereo) for place in places]
    assert views == ["in plain view", "occupied", "hidden", "not passed"]


def test_a_sapling_below_the_camera_is_not_seen_through(folder):
    stereo = stereo_of(folder)
    assert view_of(SAPLING + 0.5, stereo) == "occupied"
    assert view_of(BEHIND_A_CAR, stereo) != "in plain view"
    assert view_of(BEHIND_A_CAR, stereo, GROWN) == "in plain view"


@pytest.mark.parametrize("tree", YOUNG, ids=lambda tree: tree.kind)
def test_a_whip_or_a_low_sapling_is_not_seen_through(folder, tree):
    listed = np.array([tree.place.real + 0.7, tree.place.imag - 0.6])
    assert view_of(listed, stereo_of(folder)) == "occupied"


def test_a_whip_is_found_although_the_poses_jitter(folder):
    stereo = stereo_of(folder)
    shots = stereo.frames.shots
    out = np.outer(np.arange(len(shots.xy)) % 2, [0.2, 0.2])
    frames = replace(
        stereo.frames, shots=shots._replace(xy=shots.xy + out, ahead_xy=shots.ahead_xy + out)
    )
    assert view_of(np.array([72, -6.5]), Stereo(frames, stereo.read)) != "in plain view"


def test_frames_too_coarse_for_a_whip_show_no_tree_of_unknown_size_to_be_gone(folder):
    coarse = Stereo(open_frames([folder], ["a"]), lambda p: np.asarray(Image.open(p).reduce(5)))
    assert view_of(EMPTY, coarse) != "in plain view"


def test_a_tree_known_to_be_slight_is_never_in_plain_view(folder):
    views = [view_of(EMPTY, stereo_of(folder), stature) for stature in (SLIGHT, UNKNOWN, GROWN)]
    assert views == ["hidden", "in plain view", "in plain view"]


def test_lost_or_blank_pictures_show_no_felling(folder):
    frames = open_frames([folder], ["a"])
    for picture in np.empty((0, 0, 3)), np.full((54, 96, 3), 255), np.full((54, 96, 3), 5):
        assert view_of(EMPTY, Stereo(frames, lambda _, picture=picture: picture)) == "hidden"


def test_a_click_on_a_trunk_gives_its_place(folder):
    stereo = stereo_of(folder)
    frame = stereo.frames.showing(STANDING)[0]
    spot = stereo.frames.project(frame, STANDING, 1.8)
    assert place_of_click(stereo, frame, *spot) == pytest.approx(STANDING, abs=0.7)


def test_each_count_in_a_shared_folder_finds_its_own_frames(folder, tmp_path, monkeypatch):
    frames = open_frames([folder], ["a"])
    for name in "ab":
        count = replace(frames, boxes=frames.boxes._replace(tree_id=np.array([name])))
        count.save(tmp_path / "frames" / f"{name}.npz")
    assert open_frames([tmp_path], ["c"]) is open_frames([tmp_path], []) is None
    assert len(open_frames([tmp_path], ["b"])) == len(frames)
    assert open_frames([tmp_path], "ab").boxes.frame.tolist() == [0, len(frames)]
    monkeypatch.setattr(store, "VERSION", 0)
    with pytest.raises(UserError, match="later version"):
        open_frames([tmp_path], ["a"])
