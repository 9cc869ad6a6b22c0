"""Panoramax: the federated catalogue, or any one instance. Both speak STAC, and need no account."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from ..errors import UserError
from .picture import Box, Picture, plain
from .search import Dates, is_worth_repeating, listed
from .web import Web

FEDERATED = "https://api.panoramax.xyz/api"
_STATED_HEADINGS = ("Exif.GPSInfo.GPSImgDirection", "Xmp.GPano.PoseHeadingDegrees")


def api_address(typed: str | None) -> str:
    """An instance's API, from its address as people paste it.

    >>> api_address("panoramax.example.org/?map=17/48/2"), api_address("http://host:5000/api/")
    ('https://panoramax.example.org/api', 'http://host:5000/api')
    """
    typed = (typed or "").strip() or FEDERATED
    try:
        parts = urlsplit(typed if "://" in typed else f"https://{typed}")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UserError("The address must be a Panoramax instance's, beginning with https://.")
    return f"{parts.scheme}://{parts.netloc}{re.sub('(/api(/.*)?|/)$', '', parts.path)}/api"


@dataclass
class Panoramax:
    web: Web
    full_page: int = 5000  # records weigh 8 kB each
    longest_side: float = 0.2

    def records(self, box: Box, dates: Dates) -> list[Any]:
        query = {"bbox": ",".join(f"{edge:.7f}" for edge in box), "limit": self.full_page}
        if dates.first or dates.last:
            first = f"{dates.first}T00:00:00Z" if dates.first else ".."
            last = f"{dates.last}T23:59:59.999Z" if dates.last else ".."
            query["datetime"] = f"{first}/{last}"
        pause_s = 2 if self.web.home == FEDERATED else 0.5
        url = f"{self.web.home}/search?{urlencode(query)}"
        return listed(self.web.get(url, pause_s, is_worth_repeating), "features")

    def picture(self, record: Any) -> Picture:
        stated, links = record["properties"], record.get("links") or []
        optics = stated.get("pers:interior_orientation") or {}
        angle = float(optics.get("field_of_view") or 0)
        lon, lat = map(float, record["geometry"]["coordinates"][:2])
        small, full = (self._asset(record, name) for name in ("sd", "hd"))
        if not (small or full):
            raise ValueError("no picture")
        authors = [plain(provider.get("name")) for provider in record.get("providers") or []]
        instance = next((link.get("instance_name") for link in links if link["rel"] == "via"), None)
        return Picture(
            id=plain(record["id"]),
            sequence=plain(record["collection"]),
            rank=float(stated.get("geovisio:rank_in_collection") or 0),
            time=_seconds(stated["datetime"]),
            lon=lon,
            lat=lat,
            heading=_heading(stated),
            is_panorama=angle == 360,
            size=tuple(map(int, optics.get("sensor_array_dimensions") or (0, 0))),  # type: ignore[arg-type]
            small_url=small,
            full_url=full,
            author=", ".join(dict.fromkeys(filter(None, authors)))
            or plain(stated.get("geovisio:producer")),
            licence=plain(stated.get("license")) or "licence unknown",
            service=f"Panoramax ({plain(instance or urlsplit(self.web.home).hostname)})",
            make=plain(optics.get("camera_manufacturer")),
            model=plain(optics.get("camera_model")),
            focal=0.5 / math.tan(math.radians(angle / 2)) if 0 < angle < 150 else None,
            pitch=float(stated.get("pers:pitch") or 0),
            roll=float(stated.get("pers:roll") or 0),
            margins=tuple(map(int, optics.get("visible_area") or (0, 0, 0, 0))),
        )

    def _asset(self, record: Any, name: str) -> str:
        address = record["assets"].get(name, {}).get("href")
        return urljoin(f"{self.web.home}/", address) if address else ""


def _seconds(stamp: str) -> float:
    """Python 3.9 reads neither "Z" nor most fractions of a second."""
    whole, fraction, zone = re.findall(r"^(.{19})(\.\d+)?(.*)$", stamp)[0]
    moment = datetime.fromisoformat(whole + zone.replace("Z", "+00:00"))
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() + float(fraction or 0)


def _heading(stated: Any) -> float | None:
    """Where the camera gave none, the server fills in the direction of travel."""
    exif = stated.get("exif")
    is_made_up = bool(exif) and not any(tag in exif for tag in _STATED_HEADINGS)
    azimuth = stated.get("view:azimuth")
    return None if is_made_up or azimuth is None else float(azimuth)
