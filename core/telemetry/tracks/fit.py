"""FIT, from sports watches and bicycle computers."""

from __future__ import annotations

from datetime import datetime
from io import BytesIO

import fitdecode

from ...errors import UserError
from ..times import timestamp
from .markup import Point

DEGREES_PER_SEMICIRCLE = 180 / 2**31


def read(data: bytes) -> list[list[Point]]:
    points: list[Point] = []
    try:
        for frame in fitdecode.FitReader(
            BytesIO(data),
            check_crc=fitdecode.CrcCheck.DISABLED,
            error_handling=fitdecode.ErrorHandling.IGNORE,
        ):
            if frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name == "record":
                time, lon, lat = (
                    frame.get_value(name, fallback=None)
                    for name in ("timestamp", "position_long", "position_lat")
                )
                if isinstance(time, datetime) and isinstance(lon, int) and isinstance(lat, int):
                    points.append(
                        (
                            timestamp(time),
                            lon * DEGREES_PER_SEMICIRCLE,
                            lat * DEGREES_PER_SEMICIRCLE,
                        )
                    )
    except Exception as error:  # damage raises many kinds of error; the points before it stand
        if not points:
            raise UserError("it is not a whole FIT file") from error
    return [points]
