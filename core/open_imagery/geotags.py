"""A catalogue's facts written into a JPEG as EXIF and Photo Sphere XMP, without recoding it.

QGIS's Python has no imaging library, and its own EXIF tools rewrite the file for each tag.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Union

from .picture import Picture

_START, _APP1, _SCAN = b"\xff\xd8", b"\xff\xe1", b"\xff\xda"
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
_ASCII, _SHORT, _LONG, _RATIONAL = 2, 3, 4, 5
_DENOMINATOR = 100_000
_MAKE, _MODEL, _ORIENTATION, _ARTIST, _COPYRIGHT = 0x10F, 0x110, 0x112, 0x13B, 0x8298
_EXIF_DIRECTORY, _GPS_DIRECTORY = 0x8769, 0x8825
_TAKEN, _ZONE, _SUBSECOND, _FOCAL_35MM, _SERIAL = 0x9003, 0x9011, 0x9291, 0xA405, 0xA431
_LAT_REF, _LAT, _LON_REF, _LON, _GPS_TIME, _HEADING_REF, _HEADING = 1, 2, 3, 4, 7, 16, 17
_GPS_DATE = 29

Value = Union[str, int, tuple, Mapping]  # text, a short, rationals, or a directory


def geotagged(jpeg: bytes, picture: Picture) -> bytes:
    """Raises `ValueError` for what is no whole JPEG. Of its own tags only the orientation stays."""
    *segments, image = _segments(jpeg)
    tags = [_EXIF + b"MM\0*" + struct.pack(">I", 8) + _directory(_tags(picture, segments), 8)]
    if picture.is_panorama:
        tags.append(_XMP + _photo_sphere(picture).encode())
    ours = [_APP1 + struct.pack(">H", len(body) + 2) + body for body in tags]
    return b"".join([_START, *ours, *(s for s in segments if not s.startswith(_APP1)), image])


def _segments(jpeg: bytes) -> Iterator[bytes]:
    """Those of the header, and last the rest of the file."""
    at = len(_START)
    while jpeg.startswith(_START) and jpeg[at : at + 1] == b"\xff":
        if jpeg.startswith(_SCAN, at) and jpeg.rfind(b"\xff\xd9") > at:
            yield jpeg[at:]
            return
        length = 2 + int.from_bytes(jpeg[at + 2 : at + 4], "big")
        yield jpeg[at : at + length]
        at += length
    raise ValueError("it is not a whole JPEG")


def _orientation(segments: list[bytes]) -> int:
    for tiff in (segment[10:] for segment in segments if segment[4:10] == _EXIF):
        order = "<" if tiff.startswith(b"II") else ">"
        with suppress(struct.error):
            (first,) = struct.unpack_from(f"{order}I", tiff, 4)
            for entry in range(*struct.unpack_from(f"{order}H", tiff, first)):
                tag, value = struct.unpack_from(f"{order}H6xH", tiff, first + 2 + 12 * entry)
                if tag == _ORIENTATION:
                    return value
    return 1


def _tags(picture: Picture, segments: list[bytes]) -> dict[int, Value]:
    moment = picture.moment
    exif: dict[int, Value] = {
        _TAKEN: f"{moment:%Y:%m:%d %H:%M:%S}",
        _SUBSECOND: f"{moment:%f}"[:3],
        _ZONE: "+00:00",
        _SERIAL: picture.sequence,  # keeps apart two sequences of one kind of camera
    }
    if picture.focal_mm and 1 <= picture.focal_mm < 1000:
        exif[_FOCAL_35MM] = round(picture.focal_mm)
    gps: dict[int, Value] = {
        _LAT_REF: "N" if picture.lat >= 0 else "S",
        _LAT: _sexagesimal(abs(picture.lat)),
        _LON_REF: "E" if picture.lon >= 0 else "W",
        _LON: _sexagesimal(abs(picture.lon)),
        _GPS_DATE: f"{moment:%Y:%m:%d}",
        _GPS_TIME: (moment.hour, moment.minute, moment.second + moment.microsecond / 1e6),
    }
    if picture.heading is not None:
        gps.update({_HEADING_REF: "T", _HEADING: (picture.heading % 360,)})
    return {
        _MAKE: picture.make,
        _MODEL: picture.model,
        _ORIENTATION: _orientation(segments),
        _ARTIST: picture.author,
        _COPYRIGHT: picture.credit,
        _EXIF_DIRECTORY: exif,
        _GPS_DIRECTORY: gps,
    }


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    return int(degrees), int(degrees * 60) % 60, degrees * 3600 - int(degrees * 60) * 60


def _directory(tags: Mapping[int, Value], offset: int) -> bytes:
    """A big-endian TIFF directory that begins at `offset`, followed by its longer values."""
    entries, heap = [], b""
    heap_offset = offset + 2 + 12 * len(tags) + 4
    for tag, value in sorted(tags.items()):
        place = heap_offset + len(heap)
        if isinstance(value, Mapping):
            kind, count, data = _LONG, 1, _directory(value, place)
        elif isinstance(value, str):
            kind, count, data = _ASCII, len(value.encode()) + 1, value.encode() + b"\0"
        elif isinstance(value, int):
            kind, count, data = _SHORT, 1, struct.pack(">H", value)
        else:
            parts = [struct.pack(">II", abs(round(n * _DENOMINATOR)), _DENOMINATOR) for n in value]
            kind, count, data = _RATIONAL, len(value), b"".join(parts)
        if len(data) > 4:
            heap, data = heap + data + b"\0" * (len(data) % 2), struct.pack(">I", place)
        entries.append(struct.pack(">HHI4s", tag, kind, count, data))
    return b"".join([struct.pack(">H", len(tags)), *entries, bytes(4), heap])


def _photo_sphere(picture: Picture) -> str:
    facts: dict[str, object] = {
        "ProjectionType": "equirectangular",
        "PosePitchDegrees": picture.pitch,
        "PoseRollDegrees": picture.roll,
    }
    if any(picture.margins):
        (width, height), (left, top, right, bottom) = picture.size, picture.margins
        facts.update(FullPanoWidthPixels=width, FullPanoHeightPixels=height)
        facts.update(CroppedAreaLeftPixels=left, CroppedAreaImageWidthPixels=width - left - right)
        facts.update(CroppedAreaTopPixels=top, CroppedAreaImageHeightPixels=height - top - bottom)
    attributes = " ".join(f'GPano:{name}="{value}"' for name, value in facts.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" '
        f"{attributes}/></rdf:RDF></x:xmpmeta>"
    )
