"""The slowly changing offset between the positions of two surveys.

A hidden Markov model over a grid of offsets, solved by the forward-backward algorithm (Rabiner
1989). The offset is a first-order Gauss-Markov process along the route.
"""

from __future__ import annotations

import numpy as np

from ..geometry.shapes import ranges
from ..geometry.spatial_index import nearest, pairs_within
from ..progress import SILENT, Progress

MAX_OFFSET_M = 22
SHIFTS = np.arange(-MAX_OFFSET_M, MAX_OFFSET_M + 1, dtype=np.float32)  # tried along each axis
STATION_M = 25.0  # the offset is one value over this much route
STEP_SIGMA_M = 1.8  # its usual change from one station to the next
PRIOR_SIGMA_M = 6.0  # its usual size
MATCH_SIGMA_M = 1.3  # between two detections of one tree, with the offset removed
OUTLIER_WEIGHT = 0.05  # the weight of "this tree has no partner", against 1 for a perfect fit
RESET_CHANCE = 1e-6  # the chance that the offset starts afresh at a station: a new drive, a tunnel
MAX_SAMPLE = 200  # trees that enter one station's likelihood
EFFECTIVE_SAMPLE = (
    10  # what they weigh together, so that one more match in a long row cannot shift it
)
EXACT_M = 3.0  # about half the spacing of a close row
ANCHORS, ANCHOR_M = 5, 60.0  # so many matched trees, this near, give the exact offset at a place


def offsets(
    trees: np.ndarray, others: np.ndarray, station: np.ndarray, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """What to add to each of `trees` to land on `others`, given its `station` along the route.

    Evenly spaced trees fit equally well when shifted by one place. So every shift is followed
    along the whole route, as a hidden Markov model, and the gaps and row ends decide. Also gives
    the chance that each shift is right to within `EXACT_M`.
    """
    if not len(trees):
        return np.empty((0, 2)), np.empty(0)
    stations, place = np.unique(station, return_inverse=True)
    likelihood = _likelihood(trees, others, place, progress.part(0, 0.5))
    steps = np.diff(stations, prepend=stations[0] - 1, append=stations[-1] + 1)
    posterior = np.empty_like(likelihood)
    prior = _normalised(
        _gaussian(SHIFTS, PRIOR_SIGMA_M)[:, None] * _gaussian(SHIFTS, PRIOR_SIGMA_M)
    )
    forward = backward = prior
    for here in progress.part(0.5, 0.75).each(range(len(stations))):
        posterior[here] = _normalised(forward * likelihood[here])
        forward = _predict(posterior[here], steps[here + 1])
    for here in progress.part(0.75, 1).each(range(len(stations))[::-1]):
        posterior[here] *= backward
        backward = _predict(_normalised(backward * likelihood[here]), steps[here])
    best = posterior.reshape(len(stations), -1).argmax(axis=1)
    shift = SHIFTS[np.column_stack(np.divmod(best, len(SHIFTS)))]
    near_x, near_y = (np.abs(SHIFTS - axis[:, None]) <= EXACT_M for axis in shift.T)
    chance = np.einsum("sx,sxy,sy->s", near_x, posterior, near_y) / posterior.sum(axis=(1, 2))
    return shift[place], chance[place]


def local_offsets(places: np.ndarray, anchors: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The median of the offsets `known` at the anchors near each place; NaN if there are none."""
    found = np.full(places.shape, np.nan)
    if len(places) and len(anchors):
        anchor, apart = nearest(places, anchors, ANCHORS)
        near = apart[:, 0] <= ANCHOR_M
        around = np.where(apart[near, :, None] <= ANCHOR_M, known[anchor[near]], np.nan)
        found[near] = np.nanmedian(around, axis=1) if near.any() else np.nan
    return found


def _likelihood(
    trees: np.ndarray, others: np.ndarray, place: np.ndarray, progress: Progress
) -> np.ndarray:
    """How well each shift fits at each station, as (station, x, y)."""
    sample = _thinned(place)
    score = np.zeros((place.max() + 1, len(SHIFTS), len(SHIFTS)), np.float32)
    for sampled, other, _ in pairs_within(trees[sample], others, MAX_OFFSET_M + 2 * MATCH_SIGMA_M):
        firsts = np.flatnonzero(np.diff(sampled, prepend=-1))
        apart = others[other] - trees[sample[sampled]]
        groups = list(zip(sample[sampled[firsts]], np.split(apart, firsts[1:])))
        for tree, gaps in progress.each(groups):
            x, y = _gaussian(gaps.T[:, :, None] - SHIFTS, MATCH_SIGMA_M)
            score[place[tree]] += np.log(OUTLIER_WEIGHT + np.minimum(x.T @ y, 1))
    score /= np.maximum(np.bincount(place[sample]) / EFFECTIVE_SAMPLE, 1)[:, None, None]
    score -= score.max(axis=(1, 2), keepdims=True)
    return np.exp(score, out=score)


def _thinned(place: np.ndarray) -> np.ndarray:
    """At most `MAX_SAMPLE` trees of each station, evenly spread."""
    counts = np.bincount(place)
    stride = np.repeat(np.ceil(counts / MAX_SAMPLE).astype(int), counts)
    number_at_station = ranges(np.zeros_like(counts), counts)
    return np.argsort(place, kind="stable")[number_at_station % stride == 0]


def _predict(posterior: np.ndarray, steps: int) -> np.ndarray:
    """The posterior so many stations further on. Offsets drift, but revert to zero."""
    correlation = (1 - (STEP_SIGMA_M / PRIOR_SIGMA_M) ** 2) ** (steps / 2)
    transition = _gaussian(
        SHIFTS[:, None] - correlation * SHIFTS, PRIOR_SIGMA_M * np.sqrt(1 - correlation**2)
    )
    return _normalised(transition @ posterior @ transition.T) + RESET_CHANCE / posterior.size


def _gaussian(x: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-0.5 * (x / width) ** 2)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()
