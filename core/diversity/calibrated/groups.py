"""Pseudo-taxa by average linkage, cut at a similarity that is the same for every survey."""

from __future__ import annotations

import numpy as np

from ...progress import SILENT, Progress
from ..vectors import renumber, spherical_k_means, sums_by

LEAST_SIMILARITY = 0.35  # the mean cosine between two groups that are merged
MOST_LEAVES = 600  # more trees than this start from as many k-means clusters


def average_linkage(vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """Each tree's group. The dot product of two groups' means is their mean similarity.

    >>> average_linkage(np.array([[1, 0], [0, 1], [0.96, 0.28]])).tolist()
    [0, 1, 0]
    """
    leaf = np.arange(len(vectors))
    if len(vectors) > MOST_LEAVES:
        leaf = spherical_k_means(
            vectors, np.eye(vectors.shape[1], dtype="f"), MOST_LEAVES, progress
        )
    sizes = np.bincount(leaf)
    means = sums_by(leaf, vectors) / sizes[:, None]
    similarity, group = means @ means.T, np.arange(len(sizes))
    np.fill_diagonal(similarity, -np.inf)
    while similarity.max() > LEAST_SIMILARITY:
        kept, gone = pair = list(divmod(similarity.argmax(), len(sizes)))
        similarity[kept] = similarity[:, kept] = np.average(similarity[pair], 0, sizes[pair])
        similarity[gone] = similarity[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
        group[group == gone] = kept
    return renumber(group)[leaf]
