"""Principal component analysis (PCA) of the embeddings, and the metrics learnt on its scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..vectors import blockwise, sample_of, sums_by
from .rows import Rows

FEWEST_AXES, MOST_AXES, TREES_PER_AXIS = 16, 128, 12
EMPHASIS = 0.4  # on an axis's variance: 0.5 is the encoder's own metric, and 0 whitens it
SCENERY = 0.3  # the correlation of unlike neighbours from which an axis is taken for scenery


@dataclass(frozen=True)
class PcaScores:
    """Trees on the principal axes of their embeddings, each scaled to variance 1.

    A metric is a matrix: trees are alike where `scores @ metric` point one way.
    """

    scores: np.ndarray
    variances: np.ndarray
    noise: float  # the largest variance that an axis could have by chance

    @classmethod
    def of(cls, vectors: np.ndarray, order: np.ndarray, progress: Progress) -> PcaScores:
        """The PCA of `vectors[order]`."""
        sample = sample_of(order)
        mean = vectors[sample].mean(axis=0, dtype=float).astype(np.float32)
        variances, axes = _eigen(_covariance(vectors[sample] - mean))
        noise = _marchenko_pastur_edge(variances, len(sample))
        if variances[0] <= noise:
            if len(sample) >= 20 and variances.sum() < 0.5:  # one picture, with noise on it
                variances[:] = 0
            noise = 0
        wanted = np.clip(len(order) // TREES_PER_AXIS, FEWEST_AXES, MOST_AXES)
        kept = np.flatnonzero(variances[:wanted] > max(1e-5 * variances[0], 1e-9))
        basis = axes[:, kept] / np.sqrt(variances[kept])
        scores = blockwise(lambda rows: (vectors[order[rows]] - mean) @ basis, len(order), progress)
        return cls(scores, variances[kept], noise)

    def details(self) -> np.ndarray:
        """The scores on the weakest axes, which tell pictures apart rather than genera."""
        return self.scores[:, len(self.variances) // 2 :][:, -32:]

    def visual(self) -> np.ndarray:
        """The encoder's metric, with its strongest axes toned down."""
        weights = self.variances**EMPHASIS
        return np.diag(weights / np.linalg.norm(weights))

    def moments(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Under the visual metric, each group's mean and the mean squared distance from it."""
        sizes, weights = np.bincount(group), np.diag(self.visual())
        means = sums_by(group, self.scores) * weights / sizes[:, None]
        squares = self.scores**2 @ weights**2
        return means, np.bincount(group, squares) / sizes - (means**2).sum(axis=1)

    def from_rows(self, rows: Rows) -> np.ndarray:
        """A metric that stresses what row mates share. Without rows, it is the visual one."""
        trees = sample_of(np.arange(len(self.scores)))
        mates = sum(self.scores[column] for column in rows.mates[trees].T) / rows.mates.shape[1]
        parts = [self.visual() / 2, _shared_axes(self.scores[trees], mates)]
        return np.hstack(parts).astype(np.float32)

    def between(self, taxon: np.ndarray) -> np.ndarray:
        """A metric that stresses what tells these taxa apart: Fisher's linear discriminants."""
        whitening, means = self.discriminant(taxon)
        weights = np.sqrt(np.bincount(taxon), dtype=np.float32)
        spread, axes = _eigen((means.T * weights) @ means)
        return whitening @ axes * (np.maximum(spread, 0) / max(spread[0], 1e-9) + 0.002) ** 0.15

    def discriminant(self, taxon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrix that makes the scatter within taxa round, and the taxa's means under it."""
        count, size = self.scores.shape
        means = sums_by(taxon, self.scores) / np.bincount(taxon).astype(np.float32)[:, None]
        within, axes = _eigen(_covariance(sample_of(self.scores) - means[sample_of(taxon)]))
        shrinkage = min(1, 0.02 + size / count)
        whitening = axes / np.sqrt((1 - shrinkage) * within + shrinkage)
        return whitening, means @ whitening

    def without_scenery(self, taxon: np.ndarray, rows: Rows, progress: Progress) -> PcaScores:
        """Drop the axes on which even neighbours of different taxa agree: light and backdrop."""
        tree, mate = sample_of(np.argwhere(taxon[rows.mates] != taxon[:, None])).T
        pairs, size = max(len(tree), 1), len(self.variances)
        shared, axes = _eigen(self.scores[tree].T @ self.scores[rows.mates[tree, mate]] / pairs)
        kept = axes[:, shared < SCENERY + 2 * np.sqrt(size / pairs)]
        if kept.shape[1] in (0, size):
            return self
        variances, turn = _eigen((kept.T * self.variances) @ kept)
        basis = kept @ turn
        scores = blockwise(lambda block: self.scores[block] @ basis, len(taxon), progress)
        return PcaScores(scores, variances, self.noise if variances[0] > self.noise else 0)


def _shared_axes(trees: np.ndarray, mates: np.ndarray) -> np.ndarray:
    """The axes on which trees agree with their mates, scaled by how far that exceeds chance."""
    shared, axes = _eigen(trees.T @ mates / len(trees))
    # Chance gives as large a positive correlation as it gives a negative one.
    beyond_chance = np.maximum(shared + min(shared[-1], 0), 0)
    return (axes * np.sqrt(beyond_chance))[:, beyond_chance > 0]


def _marchenko_pastur_edge(variances: np.ndarray, trees: int) -> float:
    """The Marchenko-Pastur edge for round noise, plus a margin.

    The level of the noise is the median variance, unless the least ones show that it is lower.
    """
    rank, longer = sorted([len(variances), max(trees - 1, 1)])
    ratio = rank / longer
    low, median = np.quantile(variances[:rank], [0.1, 0.5])
    level = min(median / (1 - ratio / 3), low / (1 - 0.99 * np.sqrt(ratio)) ** 2)
    return float(level * (1 + np.sqrt(ratio)) ** 2 * (1 + 2 / rank ** (2 / 3)))


def _covariance(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / len(rows)


def _eigen(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of the matrix's symmetric part from the largest down, and their axes."""
    values, axes = np.linalg.eigh((matrix + matrix.T).astype(float) / 2)
    return values[::-1].astype(np.float32), axes[:, ::-1].astype(np.float32)
