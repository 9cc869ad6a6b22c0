import struct
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from streettrees.media.pictures import (
    UnreadablePicture,
    locate_pictures,
    read_picture,
    read_position,
    upright_size,
)

QUARTERS = Image.fromarray(np.uint8([[0, 80], [160, 240]])).resize((96, 64), Image.NEAREST)


def corners(picture):
    return np.asarray(picture, int)[np.ix_([8, -8], [8, -8])].reshape(4, -1)


def geotag(path, gps):
    exif = Image.Exif()
    exif[0x8825] = gps
    QUARTERS.save(path, exif=exif)
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_out_upright(tmp_path, suffix, orientation):
    stored = QUARTERS.convert("RGB")
    stored.getexif()[0x112] = orientation
    stored.save(path := tmp_path / f"a.{suffix}", exif=stored.getexif().tobytes())
    expected = ImageOps.exif_transpose(stored)
    assert read_picture(path).size == upright_size(path) == expected.size
    assert corners(read_picture(path)) == pytest.approx(corners(expected), abs=6)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("grey.jpg", QUARTERS),
        ("cmyk.JPG", QUARTERS.convert("CMYK")),
        ("palette.png", QUARTERS.convert("P")),
        ("opaque.png", QUARTERS.convert("LA")),
        ("deep.png", Image.fromarray(np.asarray(QUARTERS, np.uint16) * 257)),
        ("deep.tif", Image.fromarray(np.asarray(QUARTERS, np.uint16) * 257)),
    ],
)
def test_every_mode_gives_the_same_rgb(tmp_path, name, picture):
    picture.save(tmp_path / name)
    expected = corners(QUARTERS.convert("RGB"))
    assert corners(read_picture(tmp_path / name)) == pytest.approx(expected, abs=3)


def test_an_exif_tag_of_the_wrong_type_does_not_matter(tmp_path):
    orientation = struct.pack("<HHII", 0x112, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", 0x11A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + resolution_as_text + bytes(4)
    QUARTERS.save(tmp_path / "a.jpg", exif=exif)
    assert read_picture(tmp_path / "a.jpg").size == (64, 96)


def test_what_lies_under_transparency_is_white(tmp_path):
    Image.new("RGBA", (8, 8), (200, 0, 0, 0)).save(tmp_path / "a.png")
    assert read_picture(tmp_path / "a.png").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_reducing_stops_at_the_short_side(tmp_path, suffix):
    Image.new("RGB", (1600, 1200)).save(path := tmp_path / f"a.{suffix}")
    assert read_picture(path, 300).size == (400, 300)
    assert read_picture(path, 2000).size == (1600, 1200)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    QUARTERS.save(path := tmp_path / "a.png")
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 0, 0, 0, 0)
    png = path.read_bytes()
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(UnreadablePicture, match="over 250 megapixels"):
        read_picture(path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["jpg", "png", "webp", "heic"]), st.floats(0, 0.8))
def test_a_picture_that_is_cut_off_is_unreadable(tmp_path, suffix, kept):
    QUARTERS.save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UnreadablePicture, match=path.name):
        read_picture(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_south_and_west_are_negative(tmp_path, suffix):
    path = geotag(tmp_path / f"a.{suffix}", {1: "S", 2: (33, 30, 0), 3: "W", 4: (70, 0, 36)})
    assert read_position(path) == pytest.approx((-70.01, -33.5))


def test_degrees_as_text_with_decimal_commas(data):
    position = read_position(data / "geotagged" / "geodegrees_as_string.jpg")
    assert position == pytest.approx((11 + 10 / 60 + 58.2836 / 3600, 52 + 50 / 60 + 34.0118 / 3600))


def test_photos_without_a_usable_position_are_listed(tmp_path):
    good = geotag(tmp_path / "good.jpg", {1: "N", 2: (51, 0, 0), 3: "E", 4: (0, 0, 0)})
    geotag(tmp_path / "null-island.jpg", {1: "N", 2: (0, 0, 0), 3: "E", 4: (0, 0, 0)})
    geotag(tmp_path / "off-earth.jpg", {1: "N", 2: (95, 0, 0), 3: "E", 4: (1, 0, 0)})
    QUARTERS.save(tmp_path / "plain.jpg")
    (tmp_path / "text.jpg").write_text("Not found")
    positions, skipped = locate_pictures(tmp_path)
    assert positions == {str(good): (0, 51)}
    assert list(skipped.values())[:3] == ["has no coordinates"] * 3
    assert "not a JPEG" in skipped[str(tmp_path / "text.jpg")]
