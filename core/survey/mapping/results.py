"""What mapping gives back. Lists have an item for each stream, in the order of `all_streams`."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...cameras.model import CameraPath

# Why a candidate was left out
TOO_FAR = "too far"
TOO_FAINT = "too faint"
SHRUB = "shrub"
OTHER_SIDE = "side not filmed"
NOT_CONFIRMED = "missed on another pass"
GONE = "gone in newer imagery"


@dataclass(frozen=True)
class Placed:
    """Things beside the route, in the order in which they were first passed."""

    xy: np.ndarray
    side: np.ndarray  # "left" or "right" of the direction of travel when first passed
    offset_m: np.ndarray  # distance from the route
    error_m: np.ndarray  # standard error of the position, the GPS's included
    confidence: np.ndarray  # 0 to 1
    tree_of_box: list[np.ndarray]  # the row that each box shows, or -1

    def __len__(self) -> int:
        return len(self.xy)


@dataclass(frozen=True)
class LeftOut(Placed):
    """Candidates that were not counted."""

    reason: np.ndarray


@dataclass(frozen=True)
class Trees(Placed):
    """Counted trees. The paper's method gives none of the fields below."""

    left_out: LeftOut | None = None
    cameras: list[CameraPath] = field(default_factory=list)
    # Ground metres from the camera to what each box shows, as its own pass placed it; or NaN.
    range_of_box: list[np.ndarray] = field(default_factory=list)
    # Its standard error, without the lens's: `CameraModel.focal_sigma` has that.
    range_sigma_of_box: list[np.ndarray] = field(default_factory=list)
