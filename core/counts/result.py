"""What a count gives back. Needs numpy only."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..streets.density_index import StreetIndex


@dataclass(frozen=True)
class Candidates:
    """What was seen and not counted. Its fields are a tree's where they apply, and `reason`."""

    lonlat: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    fields: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lonlat)


@dataclass(frozen=True)
class Survey:
    """Counted trees, in the order in which they were passed, and the segments that they class."""

    lonlat: np.ndarray
    fields: dict[str, np.ndarray]  # side, offset_m, error_m, confidence, video, time_s, photo...
    segments: StreetIndex  # its lines are in longitude and latitude
    facings: list[str]  # of each camera
    left_out: Candidates = field(default_factory=Candidates)
    skipped: dict[str, str] = field(default_factory=dict)  # photos that were not used, and why
    counter: str = ""  # the method, its version and the detector

    def __len__(self) -> int:
        return len(self.lonlat)
