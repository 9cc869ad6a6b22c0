"""Made-up drives as geotagged photos, flat or panoramic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from streettrees.cameras.camera import AROUND, Camera
from streettrees.cameras.lenses import PANORAMA
from streettrees.cameras.model import CameraModel

from .render import film
from .sample import START, lonlat
from .street import LEFT, RIGHT, make_street
from .trip import Trip, gps_fixes, make_trip

SPEED = 8.0  # m/s
PANORAMIC = CameraModel.nominal(Camera(AROUND, PANORAMA))._replace(height_m=2.2)


class PhotoDrive(NamedTuple):
    pictures: Iterator[np.ndarray]
    time: np.ndarray  # of each picture, in seconds since 1970
    lonlat: np.ndarray  # as its GPS has it
    trees: np.ndarray  # longitude and latitude of the street trees on both sides

    def save(self, folder: Path, **tags: dict) -> Path:
        for number, (rgb, place, time) in enumerate(zip(self.pictures, self.lonlat, self.time)):
            write_photo(folder / f"{number}.jpg", rgb, place, time, **tags)
        return folder


def photo_drive(
    model: CameraModel,
    size: tuple[int, int],
    length_m: float,
    spacing_m: float,
    seed: int = 0,
    corners: int = 0,
) -> PhotoDrive:
    """A street with a tree every 20 m on each side. A picture is taken every `spacing_m`."""
    rng = np.random.default_rng(seed)
    street = make_street(rng, length_m, dict.fromkeys((LEFT, RIGHT), int(length_m / 20)), corners)
    trip = make_trip(rng, street.centre, SPEED, stops={})
    fix_time, xy = gps_fixes(rng, trip, rate=1, drift_m=0.7, jitter_m=0.2)
    distance = np.cumsum(np.r_[0, np.abs(np.diff(trip.place))])
    taken = np.searchsorted(distance, np.arange(0, distance[-1], spacing_m))
    shots = Trip(trip.time[taken], trip.place[taken], trip.heading[taken])
    places = np.column_stack([np.interp(shots.time, fix_time, axis) for axis in xy.T])
    return PhotoDrive(
        film(rng, street, shots, model, size),
        START.timestamp() + shots.time,
        lonlat(places),
        lonlat(street.trees((LEFT, RIGHT))),
    )


def write_photo(
    path: Path,
    picture: np.ndarray | None = None,
    lonlat: Iterable[float] | None = None,
    time: float | None = None,
    *,
    gps: dict | None = None,
    exif: dict | None = None,
    main: dict | None = None,
    pano: dict | None = None,
) -> Path:
    """`time` is the camera's own. `gps`, `exif` and `main` are further tags; `pano` is GPano's."""
    tags = Image.Exif()
    tags.update({Base.Make: "Maker", Base.Model: "One", **(main or {})})
    if lonlat is not None:
        lon, lat = map(float, lonlat)
        tags.get_ifd(IFD.GPSInfo).update(
            {
                GPS.GPSLongitudeRef: "EW"[lon < 0],
                GPS.GPSLongitude: (int(abs(lon)), abs(lon) % 1 * 60, 0),
                GPS.GPSLatitudeRef: "NS"[lat < 0],
                GPS.GPSLatitude: (int(abs(lat)), abs(lat) % 1 * 60, 0),
            }
        )
    if time is not None:
        moment = datetime.fromtimestamp(time, timezone.utc)
        tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{moment:%Y:%m:%d %H:%M:%S}"
        if time % 1:
            tags.get_ifd(IFD.Exif)[Base.SubsecTimeOriginal] = f"{moment:%f}"
    for ifd, more in ((IFD.GPSInfo, gps), (IFD.Exif, exif)):
        if more:
            tags.get_ifd(ifd).update(more)
    stated = {"ProjectionType": "equirectangular", **(pano or {})}
    xmp = "".join(f' GPano:{name}="{value}"' for name, value in stated.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.zeros((24, 32, 3), np.uint8) if picture is None else picture).save(
        path,
        exif=tags,
        quality=92,
        comment=path.name,
        xmp=b"" if pano is None else f"<rdf:Description{xmp}/>".encode(),
    )
    return path
