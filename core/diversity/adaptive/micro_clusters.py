"""Micro-clusters of trees that look alike, and their agglomerative merging into taxa."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..vectors import renumber, spherical_k_means
from .pca import PcaScores
from .rows import DOMINANT, Rows, pooled, repetition

FEWEST_CLUSTERS, MOST_CLUSTERS, TREES_PER_CLUSTER = 30, 300, 10
MERGE_THRESHOLD = 0.4  # on the merge score, which is 1 within a genus and 0 between genera
VISUAL_SIGMA = 0.45  # the standard error of a merge score from appearance alone
ROW_SIGMA = 0.1  # the least standard error of a merge score from rows
TWINS = 0.06  # a distance at which clusters are merged, whatever the angle between them


def micro_clusters(pca: PcaScores, metric: np.ndarray, progress: Progress) -> np.ndarray:
    """Each tree's cluster, by spherical k-means under `metric`."""
    count = np.clip(len(pca.scores) // TREES_PER_CLUSTER, FEWEST_CLUSTERS, MOST_CLUSTERS)
    return spherical_k_means(pca.scores, metric, count, progress)


@dataclass(frozen=True)
class MergeScores:
    """The evidence on whether two groups of trees are one taxon, summed over pairs of trees."""

    alike: np.ndarray  # their visual similarity
    joins: np.ndarray  # how often they are row mates
    expected: np.ndarray  # how often chance would have it, which is in proportion to the pairs
    repetition: float  # the share of row mates that are one taxon by design, not by chance

    @classmethod
    def of(cls, cluster: np.ndarray, pca: PcaScores, rows: Rows, progress: Progress) -> MergeScores:
        """Similarity and repetition depend on the taxa, so they are calibrated in turns.

        Angles are taken at the mean of the trees. A dominant genus would lie all around that mean
        and fall apart, so the first turns look for one from a centre between the taxa.
        """
        joins, expected = rows.join_counts(cluster)
        sizes, (means, scatter) = np.bincount(cluster), pca.moments(cluster)

        # k-means splits even a single genus along the axes of noise, so distances leave them out.
        distances = _distances(means[:, pca.variances > pca.noise])
        twins = 2 - distances / TWINS

        def calibrated(taxon: np.ndarray, weights: np.ndarray, rowed: bool) -> MergeScores:
            alike = _similarity(means - np.average(means, 0, weights), scatter, sizes)
            by_design = repetition(taxon, joins, expected) if rowed else 0
            return cls(np.maximum(alike, twins) * expected, joins, expected, by_design)

        def merged(taxon: np.ndarray, rowed: bool) -> np.ndarray:
            scores = calibrated(taxon, _balanced(distances, sizes, taxon), rowed)
            return pooled(scores.merge(), joins, expected)

        # Joining by rows would find rows even in noise, so appearance must first show them.
        taxon = merged(np.arange(len(sizes)), False)
        rowed = repetition(taxon, joins, expected) > 0 and not _clear_cut(distances)
        progress(0.5)
        taxon = merged(taxon, rowed)
        dominated = np.bincount(taxon, sizes).max() > DOMINANT * len(cluster)
        return calibrated(taxon, _balanced(distances, sizes, taxon) if dominated else sizes, rowed)

    def merge(self, threshold: float = MERGE_THRESHOLD) -> np.ndarray:
        """The taxon of each cluster: the best pair is merged until none is above `threshold`."""
        sums = np.array([self.alike, self.joins, self.expected])
        taxon = clusters = np.arange(len(self.joins))
        scores = self._between(sums, clusters)
        np.fill_diagonal(scores, -np.inf)
        while scores.max() > threshold:
            kept, gone = divmod(scores.argmax(), len(clusters))
            sums[:, kept] += sums[:, gone]
            sums[:, :, kept] += sums[:, :, gone]
            taxon = np.where(taxon == gone, kept, taxon)
            others = (taxon == clusters) & (clusters != kept)
            scores[gone] = scores[:, gone] = -np.inf
            scores[kept] = scores[:, kept] = np.where(others, self._between(sums, kept), -np.inf)
        return renumber(taxon)

    def _between(self, sums: np.ndarray, group: np.ndarray | np.integer) -> np.ndarray:
        """The merge score of `group` with each group: appearance and rows, weighted by precision.

        Two parts of one genus meet each other as readily as each meets itself. Where trees do not
        stand in rows, or are few, that says nothing and appearance decides.
        """
        alike, joins, expected = sums[:, group]
        if not self.repetition:
            return alike / expected
        own_joins, own_expected = (each[group, group, None] + each.diagonal() for each in sums[1:])
        strangers = 1 - self.repetition  # how readily two genera meet
        own = (own_joins - 2 * np.sqrt(own_expected)) / own_expected
        lift = np.maximum(own - strangers, self.repetition)
        by_rows = np.clip((joins / expected - strangers) / lift, -1, 2)
        variance = (strangers + lift / 2) / (expected * lift**2) + ROW_SIGMA**2
        row_weight = VISUAL_SIGMA**2 / (VISUAL_SIGMA**2 + variance)
        return row_weight * by_rows + (1 - row_weight) * alike / expected


def _distances(means: np.ndarray) -> np.ndarray:
    """The squared distances between clusters, scaled so that far pairs have 1."""
    squares = (means**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * means @ means.T
    return distances / (np.quantile(distances, 0.95) + 1e-9)


def _clear_cut(distances: np.ndarray) -> bool:
    """Whether clusters are twins or far apart. Rows could then only merge mixed plantings."""
    pairs = distances[np.triu_indices(len(distances), 1)]
    (twins, doubtful), _ = np.histogram(pairs, [-1, 0.15, 0.4])
    return doubtful < 0.25 * twins


def _balanced(distances: np.ndarray, sizes: np.ndarray, taxon: np.ndarray) -> np.ndarray:
    """Weights for clusters under which each taxon, or crowd of similar taxa, counts once."""
    weights = sizes / np.bincount(taxon, sizes)[taxon]
    return weights / (np.exp(-((distances / 0.3) ** 2)) @ weights)


def _similarity(means: np.ndarray, scatter: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean cosine between the trees of two clusters, scaled so that close pairs have 1."""
    directions = means / np.sqrt(np.maximum(scatter + (means**2).sum(axis=1), 1e-12))[:, None]
    similarity = directions @ directions.T
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    order = np.argsort(similarity, axis=None)
    rank = np.searchsorted(np.cumsum(pairs.flat[order]), 0.98 * pairs.sum())
    return similarity / max(similarity.flat[order[rank]], 0.01)
