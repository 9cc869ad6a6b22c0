"""GPS records and MP4 boxes, as dashcams, 360° cameras and phones write them."""

import struct
from datetime import datetime, timezone
from functools import reduce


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
