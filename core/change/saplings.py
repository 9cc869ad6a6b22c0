"""Whether a whip or a low sapling stands at a place that is empty at eye level.

Each frame's stems are laid on the ground. One that stands at the place is at the same spot in all
of them, while lines before or behind it slide past: a synthetic aperture.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..frames.stems import stems
from ..frames.stereo import Stereo
from .sight_lines import SightLines, disc
from .statuses import HIDDEN, IN_PLAIN_VIEW, OCCUPIED

# Set on rendered streets, with the KITTI drives in view.
SEARCHED_M = 2.5
OFFSETS = SEARCHED_M * disc(83)  # 3 cm apart
APART_M = np.hypot(*OFFSETS.T)
FRAMES = 5
AGREEMENT = np.array([0.25, 0.5, 0.25])  # the weights of the weakest of one, two and three frames
ALONE = 0.75  # and of a frame that alone shows a spot
STEM, STEM_PER_M2 = 0.9, 0.2  # what a stem must give, and how much more away from the place
PIXEL_M = 0.03  # a coarser frame could not have shown a whip
LISTED_SIGMA_M, SEEN = 0.75, 0.25  # the least chance that the tree's spot was in view


def sapling_view(place: np.ndarray, stereo: Stereo, sights: Sequence[SightLines]) -> str:
    """One of `IN_PLAIN_VIEW` (and empty), `OCCUPIED` and `HIDDEN`."""
    found, seen = [], np.zeros(len(OFFSETS), bool)
    for frame in stereo.around(place):
        strength, pixel_m = stems(stereo.frames, frame, stereo.picture(frame), place + OFFSETS)
        if np.isnan(strength).all():
            continue
        found.append(strength)
        if obstructed := [sight.obstructed(OFFSETS) for sight in sights if sight.frame == frame]:
            seen |= np.isfinite(strength) & ~np.any(obstructed, axis=0) & (pixel_m <= PIXEL_M)
        if len(found) == FRAMES:
            break
    if found and _has_stem(np.array(found)):
        return OCCUPIED
    chance = np.average(seen, weights=np.exp(-((APART_M / LISTED_SIGMA_M) ** 2) / 2))
    return IN_PLAIN_VIEW if chance >= SEEN else HIDDEN


def _has_stem(found: np.ndarray) -> bool:
    """By the three nearest frames that show each spot, from (frame, spot): far whips fade."""
    found = np.pad(found, ((0, 2), (0, 0)), constant_values=np.nan)
    nearest = np.take_along_axis(found, np.isnan(found).argsort(axis=0, kind="stable")[:3], axis=0)
    agreed = AGREEMENT @ np.fmin.accumulate(nearest) * np.where(np.isnan(nearest[1]), ALONE, 1)
    return bool((agreed >= STEM * (1 + STEM_PER_M2 * APART_M**2)).any())
