"""What a photo's EXIF and XMP say: where and when it was taken, with what, and by whom."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from io import BytesIO
from typing import Any, NamedTuple

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from .equirectangular import Placement

_XMP_PROPERTY = re.compile(r"""\b(GPano|exif):(\w+)\s*(?:=\s*["']|>)([^"'<]*)""")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MM_PER_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}  # by FocalPlaneResolutionUnit
_FILM_WIDTH_MM = 36.0
_FIRST_YEAR = 1990  # earlier dates are a camera's way to say "unknown"

Tags = Mapping[Any, Any]


class PhotoTags(NamedTuple):
    """Numbers are NaN, and texts empty, where the photo doesn't say."""

    size: tuple[int, int]  # upright
    lon: float
    lat: float
    clock: float  # seconds since 1970 by the camera's clock, as if that showed UTC
    zone_s: float  # that the clock is ahead of UTC
    gps_time: float
    heading: float  # degrees from north
    camera: str  # its make, model and serial number
    focal_mm: float  # as on 35 mm film
    credit: str
    panorama: Placement | None


def read_tags(picture: Image.Image, upright_size: tuple[int, int]) -> PhotoTags:
    main = picture.getexif()
    exif, gps, xmp = _directory(picture, IFD.Exif), _directory(picture, IFD.GPSInfo), _xmp(picture)
    camera = (main.get(Base.Make), main.get(Base.Model), exif.get(Base.BodySerialNumber))
    artist, rights = _text(main.get(Base.Artist)), _text(main.get(Base.Copyright))
    return PhotoTags(
        upright_size,
        *_position(gps, xmp),
        _clock(exif),
        _zone_s(exif),
        _gps_time(gps),
        _number(gps.get(GPS.GPSImgDirection, xmp.get("PoseHeadingDegrees"))),
        " ".join(filter(None, map(_text, camera))),
        _focal_mm(exif),
        rights if artist in rights else ", ".join(filter(None, (artist, rights))),
        _placement(xmp, upright_size),
    )


def _directory(picture: Image.Image, pointer: IFD) -> Tags:
    """As Pillow's `get_ifd`, but decoding only the tags that are asked for: twice as quick."""
    data, main = picture.info.get("exif", b"").removeprefix(b"Exif\0\0"), picture.getexif()
    if not data or not isinstance(start := main.get(pointer), int):
        return main.get_ifd(pointer)
    directory, file = ImageFileDirectory_v2(data[:8], group=pointer), BytesIO(data)
    file.seek(start)
    directory.load(file)
    return directory


def _single(value: Any) -> Any:
    """A directory gives some single values in a tuple."""
    return value[0] if isinstance(value, tuple) and len(value) == 1 else value


def _xmp(picture: Image.Image) -> dict[str, str]:
    """The GPano and EXIF properties, whether written as attributes or as elements."""
    packet = picture.info.get("xmp") or b""
    text = packet.decode(errors="replace") if isinstance(packet, bytes) else packet
    return {name: v for _, name, value in _XMP_PROPERTY.findall(text) if (v := value.strip())}


def _position(gps: Tags, xmp: Tags) -> tuple[float, float]:
    """From EXIF, or else from XMP, which writes "37,47.718S". Receivers without a fix give 0, 0."""
    in_exif = (
        _degrees(gps.get(GPS.GPSLongitude), _text(gps.get(GPS.GPSLongitudeRef))),
        _degrees(gps.get(GPS.GPSLatitude), _text(gps.get(GPS.GPSLatitudeRef))),
    )
    texts = (xmp.get("GPSLongitude", ""), xmp.get("GPSLatitude", ""))
    for lon, lat in (in_exif, (_degrees(text, text[-1:]) for text in texts)):
        if abs(lon) <= 180 and abs(lat) <= 90 and (lon or lat):
            return lon, lat
    return math.nan, math.nan


def _degrees(angle: object, hemisphere: str) -> float:
    """Signed degrees. Without its hemisphere an angle could mean either of two places."""
    sign = {"N": 1, "E": 1, "S": -1, "W": -1}.get(hemisphere[:1].upper(), math.nan)
    return sign * abs(_sexagesimal(angle))


def _sexagesimal(value: object) -> float:
    """Degrees or hours, from those with minutes and seconds. An unused part may be 0/0."""
    if isinstance(value := _single(value), str):  # some phones write text, even "52,00,50,00,34,01"
        text = re.sub(r"(\d+),(\d+)", r"\1.\2", value) if value.count(",") == 5 else value
        value = tuple(_NUMBER.findall(text))
    whole, *parts = map(_number, value if isinstance(value, tuple) and value else (value,))
    return whole + sum(part / unit for part, unit in zip(parts, (60, 3600)) if math.isfinite(part))


def _clock(exif: Tags) -> float:
    stamp = exif.get(Base.DateTimeOriginal) or exif.get(Base.DateTimeDigitized)
    fraction = _text(exif.get(Base.SubsecTimeOriginal))
    return _seconds(_text(stamp)) + (float(f"0.{fraction}") if fraction.isdecimal() else 0)


def _zone_s(exif: Tags) -> float:
    zone = re.fullmatch(r"([+-])(\d\d):?(\d\d)", _text(exif.get(Base.OffsetTimeOriginal)))
    return int(f"{zone[1]}60") * (60 * int(zone[2]) + int(zone[3])) if zone else math.nan


def _gps_time(gps: Tags) -> float:
    hours = _sexagesimal(gps.get(GPS.GPSTimeStamp))
    midnight = _seconds(_text(gps.get(GPS.GPSDateStamp)))
    return round(midnight + 3600 * hours, 3) if hours <= 24 else math.nan


def _seconds(stamp: str) -> float:
    """A date, with or without a time, whatever stands between its numbers."""
    with suppress(ValueError, TypeError, OverflowError):
        year, month, day, *time = re.findall(r"\d+", stamp)
        hour, minute, second = map(int, [*time, 0, 0, 0][:3])
        moment = datetime(int(year), int(month), int(day), hour, minute, second, 0, timezone.utc)
        return moment.timestamp() if moment.year >= _FIRST_YEAR else math.nan
    return math.nan


def _focal_mm(exif: Tags) -> float:
    """As stated, or from the true focal length and the size of the sensor's pixels."""
    if (stated := _number(exif.get(Base.FocalLengthIn35mmFilm))) > 0:
        return stated
    pixels = max(_number(exif.get(tag)) for tag in (Base.ExifImageWidth, Base.ExifImageHeight))
    unit_mm = _MM_PER_UNIT.get(_single(exif.get(Base.FocalPlaneResolutionUnit, 2)), math.nan)
    per_mm = _number(exif.get(Base.FocalPlaneXResolution)) / unit_mm
    focal_px = _number(exif.get(Base.FocalLength)) * per_mm
    return _FILM_WIDTH_MM * focal_px / pixels if focal_px > 0 and pixels > 0 else math.nan


def _placement(xmp: Tags, size: tuple[int, int]) -> Placement | None:
    """By Google's Photo Sphere tags (GPano), which keep their pixels when a photo is reduced."""
    if xmp.get("ProjectionType", "").lower() != "equirectangular":
        return None

    def stated(name: str, default: float) -> float:
        return value if math.isfinite(value := _number(xmp.get(name))) else default

    width = max(stated("CroppedAreaImageWidthPixels", size[0]), 1)
    height = width * size[1] / size[0]
    full_width = max(stated("FullPanoWidthPixels", width), width)
    full_height = stated("FullPanoHeightPixels", full_width / 2)
    left = stated("CroppedAreaLeftPixels", (full_width - width) / 2)
    top = stated("CroppedAreaTopPixels", (full_height - height) / 2)
    degrees = 360 / full_width
    return Placement(
        (left * degrees, 90 + (top - full_height / 2) * degrees),
        (width * degrees, height * degrees),
        stated("PosePitchDegrees", 0),
        stated("PoseRollDegrees", 0),
    )


def _number(value: Any) -> float:
    try:
        return math.nan if value is None else float(_single(value))
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan


def _text(value: object) -> str:
    """EXIF's text is ASCII by the standard and UTF-8 in practice; Pillow reads it as Latin-1."""
    if value is None:
        return ""
    value = _single(value)
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return " ".join(text.replace("\0", " ").split())
