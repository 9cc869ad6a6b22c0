"""The slowly changing offset between the positions of two surveys."""

from __future__ import annotations

import numpy as np

from ..geometry.shapes import ranges
from ..geometry.spatial_index import pairs_within
from ..progress import SILENT, Progress

MOST_M = 22
SHIFTS = np.arange(-MOST_M, MOST_M + 1, dtype=np.float32)  # tried along each axis
STATION_M = 25.0  # the offset is one value over this much route
WANDER_M = 1.8  # its usual change from one station to the next
USUAL_M = 6.0  # its usual size
SCATTER_M = 1.3  # between two detections of one tree, with the offset removed
STRAY = 0.05  # the weight of "this tree has no partner", against 1 for a perfect fit
JUMP = 1e-6  # the chance that the offset starts afresh at a station: a new drive, a tunnel
VOTERS = 200  # trees asked at one station
VOTES = 10  # what they weigh together, so that one more match in a long row cannot shift it


def offsets(
    trees: np.ndarray, others: np.ndarray, station: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """What to add to each of `trees` to land on `others`, given its `station` along the route.

    Evenly spaced trees fit equally well when shifted by one place. So every shift is followed
    along the whole route, as a hidden Markov model, and the gaps and row ends decide.
    """
    if not len(trees):
        return np.empty((0, 2))
    stations, place = np.unique(station, return_inverse=True)
    evidence = _evidence(trees, others, place, progress.part(0, 0.5))
    steps = np.diff(stations, prepend=stations[0] - 1, append=stations[-1] + 1)
    belief = np.empty_like(evidence)
    ahead = behind = _normal(_bell(SHIFTS, USUAL_M)[:, None] * _bell(SHIFTS, USUAL_M))
    for here in progress.part(0.5, 0.75).each(range(len(stations))):
        belief[here] = _normal(ahead * evidence[here])
        ahead = _wander(belief[here], steps[here + 1])
    for here in progress.part(0.75, 1).each(range(len(stations))[::-1]):
        belief[here] *= behind
        behind = _wander(_normal(behind * evidence[here]), steps[here])
    best = belief.reshape(len(stations), -1).argmax(axis=1)
    return SHIFTS[np.column_stack(np.divmod(best, len(SHIFTS)))][place]


def _evidence(
    trees: np.ndarray, others: np.ndarray, place: np.ndarray, progress: Progress
) -> np.ndarray:
    """How well each shift fits at each station, as (station, x, y)."""
    counts = np.bincount(place)
    every = np.repeat(-(-counts // VOTERS), counts)
    voters = np.argsort(place, kind="stable")[ranges(counts * 0, counts) % every == 0]
    score = np.zeros((len(counts), len(SHIFTS), len(SHIFTS)), np.float32)
    for voter, other, _ in pairs_within(trees[voters], others, MOST_M + 2 * SCATTER_M):
        firsts = np.flatnonzero(np.diff(voter, prepend=-1))
        apart = others[other] - trees[voters[voter]]
        groups = list(zip(voters[voter[firsts]], np.split(apart, firsts[1:])))
        for tree, gaps in progress.each(groups):
            x, y = _bell(gaps.T[:, :, None] - SHIFTS, SCATTER_M)
            score[place[tree]] += np.log(STRAY + np.minimum(x.T @ y, 1))
    score /= np.maximum(np.bincount(place[voters]) / VOTES, 1)[:, None, None]
    score -= score.max(axis=(1, 2), keepdims=True)
    return np.exp(score, out=score)


def _wander(belief: np.ndarray, steps: int) -> np.ndarray:
    """The belief so many stations further on. Offsets wander, but tend back to nothing."""
    memory = (1 - (WANDER_M / USUAL_M) ** 2) ** (steps / 2)
    move = _bell(SHIFTS[:, None] - memory * SHIFTS, USUAL_M * np.sqrt(1 - memory**2))
    return _normal(move @ belief @ move.T) + JUMP / belief.size


def _bell(x: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-0.5 * (x / width) ** 2)


def _normal(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()
