"""What is known of a camera before its pictures are looked at."""

from __future__ import annotations

from dataclasses import dataclass

from .lenses import Lens

FACINGS = {"forward": 0.0, "left": 90.0, "right": -90.0}  # degrees anticlockwise from ahead


@dataclass(frozen=True)
class Camera:
    facing: str  # a key of FACINGS, or "auto" until it is found
    lens: Lens | None = None  # None if unknown
