"""Small operations on arrays that have a row for each tree."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..progress import SILENT, Progress

BLOCK = 4096  # rows at a time: bounds memory, and the wait for a cancel
METRES_PER_DEGREE = 111_195.0


def unit(rows: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1; rows of zeros stay."""
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-20)[:, None]


def sums_by(label: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The sum of the rows of each label from 0 up. Label -1 is left out."""
    labels = np.arange(label.max() + 1)[:, None]
    sums = np.zeros((len(labels), rows.shape[1]), rows.dtype)
    for block in blocks(len(rows)):
        sums += (label[block] == labels).astype(rows.dtype) @ rows[block]
    return sums


def renumber(label: np.ndarray) -> np.ndarray:
    """The same groups numbered from 0 without gaps; -1 stays.

    >>> renumber(np.array([5, -1, 2, 5])).tolist()
    [1, -1, 0, 1]
    """
    used = np.bincount(label + 1, minlength=1) > 0
    used[0] = False
    return (np.cumsum(used) - 1)[label + 1]


def sample_of(rows: np.ndarray, most: int = 30_000) -> np.ndarray:
    """Evenly spaced rows. In `canonical_order`, they are as good as a random sample."""
    return rows[:: len(rows) // most + 1]


def blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, count, BLOCK)]


def blockwise(
    function: Callable[[slice], np.ndarray], count: int, progress: Progress = SILENT
) -> np.ndarray:
    """The results of `function` for each block of rows, end to end."""
    return np.concatenate([function(block) for block in progress.each(blocks(count))])


def spherical_k_means(
    rows: np.ndarray, metric: np.ndarray, count: int, progress: Progress = SILENT
) -> np.ndarray:
    """Each row's cluster, among at most `count`, by the direction of `rows @ metric`."""
    points = unit(sample_of(rows) @ metric)
    centres = _seeds(points, count)
    for _ in progress.part(0, 0.5).each(range(6)):
        centres = unit(sums_by(renumber((points @ centres.T).argmax(axis=1)), points))
    axes = metric @ centres.T
    return renumber(
        blockwise(
            lambda block: (rows[block] @ axes).argmax(axis=1), len(rows), progress.part(0.5, 1)
        )
    )


def _seeds(points: np.ndarray, count: int) -> np.ndarray:
    """Greedy k-means++, with a stronger pull towards far points so that rare genera get a seed."""
    rng, points = np.random.default_rng(0), sample_of(points, 6000)
    seeds, distance = [0], 1 - points @ points[0]
    while len(seeds) < count and distance.max() > 1e-4:
        pull = distance.astype(float) ** 2
        candidates = rng.choice(len(points), 4, p=pull / pull.sum())
        outcomes = np.minimum(distance, 1 - points[candidates] @ points.T)
        best = outcomes.sum(axis=1).argmin()
        seeds.append(candidates[best])
        distance = outcomes[best]
    return points[seeds]


def checksums(words: np.ndarray) -> np.ndarray:
    """A hash of each row of 32-bit words."""
    return np.einsum("ij,j->i", words, 2 * np.arange(words.shape[1], dtype=np.uint32) + 1)


def canonical_order(vectors: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """An order of the trees that depends on their float32 vectors and places, not on their rows."""
    return np.lexsort((*xy.T, checksums(vectors.view(np.uint32))))


def canonical_places(lonlat: np.ndarray) -> np.ndarray:
    """Local metres that are the same to the last bit, whichever CRS the trees came in."""
    lonlat = np.round(lonlat * 2**27) / 2**27  # to about a millimetre
    middle = (len(lonlat) - 1) // 2
    east, north = (lonlat - np.partition(lonlat, middle, axis=0)[middle]).T
    east = ((east + 180) % 360 - 180) * np.cos(np.radians(lonlat[:, 1]))
    return np.column_stack([east, north]) * METRES_PER_DEGREE
