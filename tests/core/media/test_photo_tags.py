import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, Base
from PIL.TiffImagePlugin import IFDRational

from simulation.photos import write_photo
from streettrees.media.pictures import read_photo_tags, read_picture, read_pixels, read_position
from tests.core.films import NOON

MELBOURNE = pytest.approx((144.9753, -37.7953))


def test_a_position_without_hemispheres_is_not_guessed(tmp_path):
    gps = {GPS.GPSLatitude: (37, 47, 43.08), GPS.GPSLongitude: (144, 58, 31.08)}
    assert read_position(write_photo(tmp_path / "a.jpg", gps=gps)) is None


def test_unused_seconds_may_be_nought_over_nought(tmp_path):
    gps = {1: "S", 2: (37, 47.718, IFDRational(0, 0)), 3: "E", 4: (144, 58.518, IFDRational(0, 0))}
    assert read_position(write_photo(tmp_path / "a.jpg", gps=gps)) == MELBOURNE


@pytest.mark.parametrize(
    "xmp",
    [
        b'<rdf:Description exif:GPSLatitude="37,47.718S" exif:GPSLongitude="144,58.518E"/>',
        b"<exif:GPSLatitude>37,47,43.08S</exif:GPSLatitude>\n"
        b"<exif:GPSLongitude>144,58,31.08E</exif:GPSLongitude>\n",
    ],
)
def test_a_position_in_xmp(tmp_path, xmp):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", xmp=xmp)
    assert read_position(tmp_path / "a.jpg") == MELBOURNE


@pytest.mark.parametrize(
    ("stamp", "clock"),
    [
        ("2024:06:01 12:00:00", NOON),
        ("2024-06-01T12:00:00", NOON),
        ("2024/6/1 12:00", NOON),
        ("0000:00:00 00:00:00", np.nan),
        ("    :  :     :  :  ", np.nan),
    ],
)
def test_ways_to_write_a_time(tmp_path, stamp, clock):
    path = write_photo(tmp_path / "a.jpg", exif={Base.DateTimeOriginal: stamp})
    assert read_photo_tags(path).clock == pytest.approx(clock, abs=0, nan_ok=True)


def test_a_focal_length_from_the_size_of_the_sensor(tmp_path):
    exif = {
        Base.FocalLength: 18,
        Base.ExifImageWidth: 6000,
        Base.ExifImageHeight: 4000,
        Base.FocalPlaneXResolution: 2500,
        Base.FocalPlaneResolutionUnit: 3,
    }
    assert read_photo_tags(write_photo(tmp_path / "a.jpg", exif=exif)).focal_mm == pytest.approx(27)


def test_a_credit_names_its_author_once(tmp_path):
    main = {Base.Artist: "Ana", Base.Copyright: "Ana, via Panoramax (CC-BY-SA-4.0)"}
    assert (
        read_photo_tags(write_photo(tmp_path / "a.jpg", main=main)).credit == main[Base.Copyright]
    )


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_are_upright_and_reduced_as_the_picture_is(tmp_path, orientation):
    noise = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)
    path = write_photo(tmp_path / "é.jpg", noise, main={Base.Orientation: orientation})
    assert np.abs(read_pixels(path, 30).astype(int) - read_picture(path, 30)).mean() < 3
