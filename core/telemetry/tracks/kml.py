"""KML and KMZ: `gx:Track`, or else placemarks with time stamps."""

from __future__ import annotations

import zlib
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from ...errors import UserError
from .markup import Point, elements, point

MAX_UNZIPPED_MEGABYTES = 500


def read(data: bytes) -> list[list[Point]]:
    tracks: list[list[Point]] = []
    placemarks: list[Point] = []
    times: list[str] = []
    places: list[str] = []
    for name, element in elements(data):
        if name == "when":
            times.append(element.text)
        elif name == "coord":
            places.append(element.text or "")
        elif name == "Track":
            # A placemark's own time stamp may come before those of its track.
            pairs = enumerate(zip(times[len(times) - len(places) :], places), 1)
            tracks.append([_point(time, place, n) for n, (time, place) in pairs if place.strip()])
        elif name == "Placemark" and (place := element.findtext("{*}Point/{*}coordinates")):
            placemarks.append(_point(times[-1] if times else "", place, len(placemarks) + 1))
        if name in ("Track", "Placemark"):
            times, places = [], []
            element.clear()
    return tracks or [placemarks]


def read_zipped(data: bytes) -> list[list[Point]]:
    try:
        with ZipFile(BytesIO(data)) as archive:
            main = next(f for f in archive.infolist() if f.filename.lower().endswith(".kml"))
            if main.file_size > MAX_UNZIPPED_MEGABYTES * 1e6:
                raise UserError(f"it unpacks to over {MAX_UNZIPPED_MEGABYTES} MB")
            return read(archive.read(main))
    except (BadZipFile, StopIteration, zlib.error, RuntimeError, ValueError, EOFError) as error:
        raise UserError("it is not a whole KMZ file") from error


def _point(time: str, place: str, number: int) -> Point:
    lon, lat, *_ = *place.replace(",", " ").split(), "", ""
    return point(time, lon, lat, number)
