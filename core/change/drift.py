"""The slowly changing offset between the positions of two surveys."""

from __future__ import annotations

import numpy as np

from ..geometry.offsets import OffsetModel, gaussian
from ..geometry.shapes import ranges
from ..geometry.spatial_index import nearest, pairs_within
from ..progress import SILENT, Progress

STATION_M = 25.0  # the offset is one value over this much route
GPS = OffsetModel(reach_m=22, cell_m=1, sigma_m=6, step_m=1.8, reset=1e-6)
MATCH_SIGMA_M = 1.3  # between two detections of one tree, with the offset removed
OUTLIER_WEIGHT = 0.05  # the weight of "this tree has no partner", against 1 for a perfect fit
MAX_SAMPLE = 200  # trees that enter one station's likelihood
EFFECTIVE_SAMPLE = 10  # what they weigh together: one more match must not shift a long row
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
    posterior = GPS.posterior(_likelihood(trees, others, place, progress), stations)
    likeliest = GPS.likeliest(posterior)
    shift = np.column_stack([likeliest.real, likeliest.imag])
    near_x, near_y = (np.abs(GPS.shifts - axis[:, None]) <= EXACT_M for axis in shift.T)
    chance = np.einsum("sx,sxy,sy->s", near_x, posterior, near_y)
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
    score = np.zeros((place.max() + 1, *GPS.grid.shape), np.float32)
    for sampled, other, _ in pairs_within(trees[sample], others, GPS.reach_m + 2 * MATCH_SIGMA_M):
        firsts = np.flatnonzero(np.diff(sampled, prepend=-1))
        apart = others[other] - trees[sample[sampled]]
        groups = list(zip(sample[sampled[firsts]], np.split(apart, firsts[1:])))
        for tree, gaps in progress.each(groups):
            x, y = gaussian(gaps.T[:, :, None] - GPS.shifts, MATCH_SIGMA_M)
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
