"""What a count gives back. Needs numpy only."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..streets.density_index import StreetIndex


@dataclass(frozen=True)
class Survey:
    """Counted trees, in the order in which they were passed, and the segments that they class."""

    lonlat: np.ndarray
    fields: dict[str, np.ndarray]  # side, offset_m, error_m, confidence, video, time_s, photo...
    segments: StreetIndex  # its lines are in longitude and latitude
    facings: list[str]  # of each recording's camera

    def __len__(self) -> int:
        return len(self.lonlat)
