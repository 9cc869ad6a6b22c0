import cv2
import numpy as np
import pytest

from simulation.photos import write_photo
from streettrees.cameras.camera import AROUND
from streettrees.detection.around import AroundDetector
from streettrees.errors import UserError
from streettrees.media.equirectangular import rays, view
from streettrees.media.gopro_max import stitch
from streettrees.media.pictures import read_picture
from streettrees.media.video import open_video
from streettrees.survey.inputs.levelling import upright
from streettrees.survey.inputs.panoramas import as_panorama
from streettrees.survey.inputs.photos.streams import open_folder
from tests.core.films import NOON, encode
from tests.core.gopro_max import max_tracks, write_max
from tests.core.recorders import box, insert

SIZE = 720, 360


def painted(directions):
    """A world in which each direction has its own colour."""
    unit = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    return np.uint8(128 + 120 * unit)


WORLD = painted(rays(SIZE))


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def stream_of_photos(folder, picture, pano):
    for n in range(3):
        write_photo(folder / f"{n}.jpg", picture, (8, 49 + n / 2e4), NOON + n, pano=pano)
    return open_folder(folder)[0][0]


def first(source):
    return next(iter(source.read([0], SIZE)))[1]


@pytest.mark.parametrize("pano", [{}, None])
def test_a_panorama_is_known_by_its_tags_or_its_picture(tmp_path, pano):
    stream = stream_of_photos(tmp_path, WORLD, pano)
    assert (stream.camera.facing, stream.camera.lens.panoramic) == (AROUND, True)
    assert difference(first(stream.source), WORLD) < 2


def test_a_flat_photo_twice_as_wide_as_high_is_no_panorama(tmp_path):
    assert stream_of_photos(tmp_path, WORLD[130:230, 100:300], None).camera.facing == "auto"


def test_a_cropped_and_reduced_panorama_is_put_in_its_place(tmp_path):
    pano = {
        "FullPanoWidthPixels": 7200,
        "FullPanoHeightPixels": 3600,
        "CroppedAreaLeftPixels": 400,
        "CroppedAreaTopPixels": 600,
        "CroppedAreaImageWidthPixels": 6000,
        "CroppedAreaImageHeightPixels": 2000,
    }
    source = stream_of_photos(tmp_path, WORLD[60:260, 40:640], pano).source
    whole = first(source)
    assert source.size == SIZE
    assert difference(whole[60:260, 40:640], WORLD[60:260, 40:640]) < 2
    assert not whole[260:].any()


def test_a_narrow_sweep_cannot_survey_both_sides(tmp_path):
    with pytest.raises(UserError, match="only part of the horizon"):
        stream_of_photos(tmp_path, WORLD[:, :300], {"FullPanoWidthPixels": 720})


def test_a_tilted_panorama_is_levelled(tmp_path):
    pitch, roll = np.radians([10, 20])
    ahead = np.array([0, np.cos(pitch), np.sin(pitch)])  # looks up
    above = np.cross([1, 0, 0], ahead)
    right = np.cos(roll) * np.array([1, 0, 0]) - np.sin(roll) * above  # dips
    tilted = painted(rays(SIZE) @ np.array([right, ahead, np.cross(right, ahead)]))
    stream = stream_of_photos(tmp_path, tilted, {"PosePitchDegrees": 10, "PoseRollDegrees": 20})
    assert difference(first(stream.source), WORLD) < 2 < 15 < difference(tilted, WORLD)


def test_a_view_across_the_seam_is_what_a_camera_facing_back_sees():
    seen = view(WORLD, (-60, 90, 60, 210))  # 60° square, and 15° up
    up = np.radians([45, 15, -15])
    expected = painted(np.c_[np.zeros(3), -np.cos(up), np.sin(up)])
    assert difference(seen[[0, len(seen) // 2, -1], len(seen) // 2], expected) < 2
    assert seen[60, 0, 0] > 170 > 86 > seen[60, -1, 0]  # its left is the vehicle's right


def spherical(path):
    """Google's Spherical Video tags, version 1."""
    xml = "".join(
        f"<GSpherical:{name}>{value}</GSpherical:{name}>"
        for name, value in {
            "Spherical": "true",
            "Stitched": "true",
            "StitchingSoftware": "Any",
            "ProjectionType": "equirectangular",
        }.items()
    )
    uuid = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
    return insert(path, [b"trak"], box(b"uuid", uuid, xml.encode()))


def test_equirectangular_video_is_known_by_its_tags_or_its_picture(tmp_path):
    squeezed = encode(tmp_path / "a.mp4", [cv2.resize(WORLD, (640, 360))] * 3)
    assert as_panorama(open_video(squeezed)) is None
    for path in (spherical(squeezed), encode(tmp_path / "b.mp4", [WORLD] * 3)):
        source, camera = as_panorama(open_video(path))
        assert (camera.facing, source.size[0] / source.size[1]) == (AROUND, 2)
        assert difference(first(source), WORLD) < 3


def two_circles():
    picture = np.zeros_like(WORLD)
    for x in (180, 540):
        cv2.circle(picture, (x, 180), 180, (90, 120, 160), cv2.FILLED)
    return picture


@pytest.mark.parametrize(
    ("name", "picture", "program"),
    [("a.insv", WORLD[:, :360], "Insta360 Studio"), ("R001.MP4", two_circles(), "maker's app")],
)
def test_raw_360_video_is_refused_with_the_export_to_make(tmp_path, name, picture, program):
    path = encode(tmp_path / "a.mp4", [picture] * 3).rename(tmp_path / name)
    with pytest.raises(UserError, match=f"{program} as equirectangular"):
        as_panorama(open_video(path))


def test_raw_360_photos_are_refused(tmp_path):
    with pytest.raises(UserError, match="export it as an equirectangular"):
        stream_of_photos(tmp_path, two_circles(), None)


def test_a_gopro_max_file_is_stitched(tmp_path):
    write_max(tmp_path / "GS010001.360", [max_tracks(painted)] * 3, 10)
    source, camera = as_panorama(open_video(tmp_path / "GS010001.360"))
    frames = dict(source.read([0, 2], SIZE))
    assert (camera.facing, source.size, list(frames)) == (AROUND, (2944, 1472), [0, 2])
    assert np.abs(frames[2].astype(int) - WORLD).max() < 12


def test_a_real_gopro_max_frame_is_stitched_as_max2sphere_does(data):
    a, b, expected = (
        np.array(read_picture(data / "formats" / "gopro-max-eac" / f"3k-{name}.jpg"))
        for name in ("track0", "track5", "stitched")
    )
    assert difference(stitch(a, b, 32, expected.shape[1::-1]), expected) < 4  # 4.4 a pixel off


def test_a_real_panorama_from_a_hanging_camera_is_turned_back(data, tmp_path):
    real = np.array(read_picture(data / "formats" / "gopro-max-eac" / "3k-stitched.jpg"))
    stream = upright(stream_of_photos(tmp_path, real[::-1, ::-1], {}))
    assert (
        difference(first(stream.source), cv2.resize(real, SIZE, interpolation=cv2.INTER_AREA)) < 8
    )


class WhiteBars:
    threshold, fingerprint = 0.5, "bars"

    def detect(self, pictures, min_confidence=None):
        stats = (cv2.connectedComponentsWithStats(rgb[..., 0].copy())[2][1:] for rgb in pictures)
        return [np.c_[s[:, :2], s[:, :2] + s[:, 2:4], np.ones(len(s))] for s in stats]


def test_a_trunk_on_the_seam_is_found_whole_and_once():
    picture = np.zeros_like(WORLD)
    picture[170:220, np.r_[:3, 100:108, 715:720]] = 255
    (boxes,) = AroundDetector(WhiteBars()).detect([picture])
    assert boxes[:, :4].tolist() == [[100, 170, 108, 220], [715, 170, 723, 220]]
