"""Each tree's likeliest taxon, by linear discriminant analysis and a prior from its neighbours."""

from __future__ import annotations

import numpy as np

from ...progress import Progress
from ..vectors import blockwise, renumber, sample_of
from .pca import PcaScores
from .rows import Rows

TEMPERINGS = (1, 0.7, 0.5, 0.4)  # powers of the likelihood: real photos stray more than it says


def classify(
    taxon: np.ndarray,
    pca: PcaScores,
    rows: Rows,
    progress: Progress,
    known: np.ndarray | bool = False,
) -> np.ndarray:
    """Learn from `taxon` and decide again, twice. The trees marked in `known` keep theirs."""
    for part in (progress.part(0, 0.5), progress.part(0.5, 1)):
        taxa = np.flatnonzero(np.bincount(taxon))
        likeliest = _likeliest(renumber(taxon), pca, rows, np.flatnonzero(known), part)
        taxon = np.where(known, taxon, taxa[likeliest])
    return taxon


def _likeliest(
    taxon: np.ndarray, pca: PcaScores, rows: Rows, known: np.ndarray, progress: Progress
) -> np.ndarray:
    whitening, means = pca.discriminant(taxon)
    slopes, offsets = whitening @ means.T, (means**2).sum(axis=1) / 2
    shares = (np.bincount(taxon) / len(taxon)).astype(np.float32)

    def log_likelihoods(trees: slice | np.ndarray) -> np.ndarray:
        return pca.scores[trees] @ slopes - offsets

    def by_appearance(block: slice) -> np.ndarray:
        return (log_likelihoods(block) + np.log(shares)).argmax(axis=1)

    seen = blockwise(by_appearance, len(taxon), progress.part(0, 0.3))
    seen[known] = taxon[known]
    influence, count = rows.influence(seen), len(shares)
    examples = sample_of(known)
    tempering = _best_tempering(log_likelihoods(examples), np.log(shares), taxon[examples])

    def with_neighbours(block: slice) -> np.ndarray:
        around = seen[rows.neighbours[block]]
        slots = (np.arange(len(around))[:, None] * count + around).ravel()
        votes = np.bincount(slots, np.tile(influence, len(around)), len(around) * count)
        prior = votes.reshape(-1, count).astype(np.float32) + (1 - influence.sum()) * shares
        return (tempering * log_likelihoods(block) + np.log(prior)).argmax(axis=1)

    return blockwise(with_neighbours, len(taxon), progress.part(0.3, 1))


def _best_tempering(log_likelihoods: np.ndarray, prior: np.ndarray, true: np.ndarray) -> float:
    """The power of the likelihood that best predicts the known trees; without any, the first."""

    def loss(tempering: float) -> float:
        scores = tempering * log_likelihoods + prior
        return np.sum(np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(true)), true])

    return min(TEMPERINGS, key=loss)
