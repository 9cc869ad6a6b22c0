"""Mapillary's Graph API, version 4, with the user's own token."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from ..errors import UserError
from .picture import Box, Picture, plain
from .search import Dates, is_worth_repeating, listed
from .web import Answer, Unavailable, Web

API = "https://graph.mapillary.com"
TERMS = "https://www.mapillary.com/terms"
LIMIT = 2000
THROTTLED, BAD_TOKEN = 4, 190  # error codes
FIELDS = (
    *("id", "sequence", "captured_at", "geometry", "computed_geometry", "compass_angle"),
    *("computed_compass_angle", "camera_type", "camera_parameters", "width", "height"),
    *("creator", "make", "model", "thumb_2048_url", "thumb_original_url"),
)


def authorization(secrets: Iterable[str]) -> dict[str, str]:
    """The header for the token among a stored configuration's values, whatever its method."""
    tokens = [token for text in secrets for token in re.findall(r"MLY\|[\w|]+", text, re.ASCII)]
    if not tokens:
        raise UserError(
            "Mapillary needs your own client token, which begins with MLY|. Store it in an "
            "authentication configuration, as the password of a basic one, and choose that."
        )
    return {"Authorization": f"OAuth {tokens[0]}"}


@dataclass
class Mapillary:
    web: Web
    full_page: int = LIMIT * 3 // 4  # a cut answer may hold somewhat fewer than the limit
    longest_side: float = 0.009

    def records(self, box: Box, dates: Dates) -> list[Any]:
        bbox = ",".join(f"{edge:.7f}" for edge in box)
        query = {"bbox": bbox, "fields": ",".join(FIELDS), "limit": LIMIT}
        if dates.first:
            query["start_captured_at"] = f"{dates.first}T00:00:00Z"
        if dates.last:
            query["end_captured_at"] = f"{dates.last}T23:59:59Z"
        try:
            answer = self.web.get(f"{self.web.home}/images?{urlencode(query)}", 0.1, _is_passing)
        except Unavailable as error:
            if _error_code(error.answer) == BAD_TOKEN:
                raise UserError("Mapillary refused the token. Store a valid one.") from None
            raise
        return listed(answer, "data")

    def picture(self, record: Any) -> Picture:
        """Positions and headings are those from structure from motion, where it has run."""
        place = record.get("computed_geometry") or record["geometry"]
        lon, lat = map(float, place["coordinates"][:2])
        heading = record.get("computed_compass_angle", record.get("compass_angle"))
        kind, optics = record.get("camera_type"), record.get("camera_parameters")
        return Picture(
            id=plain(record["id"]),
            sequence=plain(record["sequence"]),
            rank=0,
            time=record["captured_at"] / 1000,
            lon=lon,
            lat=lat,
            heading=None if heading is None else float(heading),
            is_panorama=kind in ("spherical", "equirectangular"),
            size=(int(record.get("width") or 0), int(record.get("height") or 0)),
            small_url=str(record.get("thumb_2048_url") or record["thumb_original_url"]),
            full_url=str(record.get("thumb_original_url") or ""),
            author=plain((record.get("creator") or {}).get("username")),
            licence="CC-BY-SA-4.0",
            service="Mapillary (https://www.mapillary.com)",
            make=plain(record.get("make")),
            model=plain(record.get("model")),
            focal=float(optics[0]) if kind == "perspective" and optics else None,
        )


def _error_code(answer: Answer) -> object:
    body = answer.json()
    error = body.get("error") if isinstance(body, dict) else None
    return error.get("code") if isinstance(error, dict) else None


def _is_passing(answer: Answer) -> bool:
    return _error_code(answer) == THROTTLED or is_worth_repeating(answer)
