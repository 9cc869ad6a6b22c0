"""Each tree's likeliest taxon, by linear discriminant analysis and a prior from its neighbours."""

from __future__ import annotations

import numpy as np

from ...progress import Progress
from ..vectors import blockwise, renumber
from .pca import PcaScores
from .rows import Rows


def classify(taxon: np.ndarray, pca: PcaScores, rows: Rows, progress: Progress) -> np.ndarray:
    """Learn from `taxon` and decide again, twice."""
    for part in (progress.part(0, 0.5), progress.part(0.5, 1)):
        taxon = _likeliest(renumber(taxon), pca, rows, part)
    return renumber(taxon)


def _likeliest(taxon: np.ndarray, pca: PcaScores, rows: Rows, progress: Progress) -> np.ndarray:
    whitening, means = pca.discriminant(taxon)
    slopes, offsets = whitening @ means.T, (means**2).sum(axis=1) / 2
    shares = (np.bincount(taxon) / len(taxon)).astype(np.float32)

    def log_likelihoods(trees: slice) -> np.ndarray:
        return pca.scores[trees] @ slopes - offsets

    def by_appearance(block: slice) -> np.ndarray:
        return (log_likelihoods(block) + np.log(shares)).argmax(axis=1)

    seen = blockwise(by_appearance, len(taxon), progress.part(0, 0.3))
    influence, count = rows.influence(seen), len(shares)

    def with_neighbours(block: slice) -> np.ndarray:
        around = seen[rows.neighbours[block]]
        slots = (np.arange(len(around))[:, None] * count + around).ravel()
        votes = np.bincount(slots, np.tile(influence, len(around)), len(around) * count)
        prior = votes.reshape(-1, count).astype(np.float32) + (1 - influence.sum()) * shares
        return (log_likelihoods(block) + np.log(prior)).argmax(axis=1)

    return blockwise(with_neighbours, len(taxon), progress.part(0.3, 1))
