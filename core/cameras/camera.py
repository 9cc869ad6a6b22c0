"""What is known of a camera before its pictures are looked at."""

from __future__ import annotations

from dataclasses import dataclass

from .lenses import Lens

# Degrees anticlockwise from ahead.
FACINGS = {"forward": 0.0, "left": 90.0, "right": -90.0, "rear": 180.0}
AROUND = "around"  # a panorama's facing


@dataclass(frozen=True)
class Camera:
    facing: str  # a key of FACINGS, AROUND, or "auto" until it is found
    lens: Lens | None = None  # None if unknown
