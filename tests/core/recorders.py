"""GPS records, MP4 boxes and geotagged photos, as dashcams, 360° cameras and phones write them."""

import struct
from datetime import datetime, timezone
from functools import reduce

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base


def utc(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc)


def minutes(degrees):
    """DDMM.mmmm"""
    return 100 * int(abs(degrees)) + 60 * (abs(degrees) % 1)


def nmea(body):
    return f"${body}*{reduce(int.__xor__, body.encode()):02X}\r\n".encode()


def rmc(time, lon, lat, knots=10.0, status="A"):
    place = f"{minutes(lat):.5f},{'NS'[lat < 0]},{minutes(lon):011.5f},{'EW'[lon < 0]}"
    return nmea(f"GPRMC,{utc(time):%H%M%S.%f},{status},{place},{knots},0.0,{utc(time):%d%m%y},,,A")


def box(name, *content):
    return struct.pack(">I4s", 8 + sum(map(len, content)), name) + b"".join(content)


def append(path, data):
    path.write_bytes(path.read_bytes() + data)
    return path


def insert(path, names, data):
    """Add to the end of a box within `moov`, which FFmpeg writes last."""
    whole = bytearray(path.read_bytes())
    start = whole.rindex(b"moov") - 4
    for name in (b"moov", *names):
        start = whole.index(name, start) - 4
        size = int.from_bytes(whole[start : start + 4], "big")
        whole[start : start + 4] = (size + len(data)).to_bytes(4, "big")
    whole[start + size : start + size] = data
    path.write_bytes(whole)
    return path


def write_photo(path, picture=None, lonlat=None, time=None, *, gps=(), exif=(), main=(), pano=None):
    """`time` is the camera's own. `gps`, `exif` and `main` are further tags; `pano` is GPano's."""
    tags = Image.Exif()
    tags.update({Base.Make: "Maker", Base.Model: "One", **dict(main)})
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
        tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{utc(time):%Y:%m:%d %H:%M:%S}"
        if time % 1:
            tags.get_ifd(IFD.Exif)[Base.SubsecTimeOriginal] = f"{utc(time):%f}"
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
