"""What every reader of GPS inside a video gives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..fixes import Fixes


@dataclass(frozen=True)
class Telemetry:
    """Times are real seconds from the first frame, also in a time-lapse or in joined clips."""

    frame_times: np.ndarray
    fixes: Fixes
    utc: float  # of the first frame
