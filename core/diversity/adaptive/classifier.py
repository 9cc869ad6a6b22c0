"""Each tree's likeliest taxon, by linear discriminants and a prior from its neighbours."""

from __future__ import annotations

import numpy as np

from ...progress import Progress
from ..vectors import blockwise, renumber, sample_of
from .pca import Looks
from .rows import Rows

TRUSTS = (1, 0.7, 0.5, 0.4)  # how far to believe looks: real photos stray more than the model says


def classify(
    taxon: np.ndarray,
    looks: Looks,
    rows: Rows,
    progress: Progress,
    known: np.ndarray | bool = False,
) -> np.ndarray:
    """Learn from `taxon` and decide again, twice. The trees marked in `known` keep theirs."""
    for part in (progress.part(0, 0.5), progress.part(0.5, 1)):
        taxa = np.flatnonzero(np.bincount(taxon))
        likeliest = _likeliest(renumber(taxon), looks, rows, np.flatnonzero(known), part)
        taxon = np.where(known, taxon, taxa[likeliest])
    return taxon


def _likeliest(
    taxon: np.ndarray, looks: Looks, rows: Rows, known: np.ndarray, progress: Progress
) -> np.ndarray:
    whitening, means = looks.discriminant(taxon)
    slopes, offsets = whitening @ means.T, (means**2).sum(axis=1) / 2
    shares = (np.bincount(taxon) / len(taxon)).astype(np.float32)

    def fits(trees: slice | np.ndarray) -> np.ndarray:
        return looks.scores[trees] @ slopes - offsets

    def by_looks(block: slice) -> np.ndarray:
        return (fits(block) + np.log(shares)).argmax(axis=1)

    seen = blockwise(by_looks, len(taxon), progress.part(0, 0.3))
    seen[known] = taxon[known]
    influence, count = rows.influence(seen), len(shares)
    examples = sample_of(known)
    trust = _best_trust(fits(examples), np.log(shares), taxon[examples])

    def with_neighbours(block: slice) -> np.ndarray:
        around = seen[rows.neighbours[block]]
        slots = (np.arange(len(around))[:, None] * count + around).ravel()
        votes = np.bincount(slots, np.tile(influence, len(around)), len(around) * count)
        prior = votes.reshape(-1, count).astype(np.float32) + (1 - influence.sum()) * shares
        return (trust * fits(block) + np.log(prior)).argmax(axis=1)

    return blockwise(with_neighbours, len(taxon), progress.part(0.3, 1))


def _best_trust(fits: np.ndarray, prior: np.ndarray, true: np.ndarray) -> float:
    """The weight on looks that best predicts the known trees; without any, the first."""

    def loss(trust: float) -> float:
        scores = trust * fits + prior
        return np.sum(np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(true)), true])

    return min(TRUSTS, key=loss)
