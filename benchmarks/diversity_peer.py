"""The paper's Algorithm 1 for one cell, written plainly on hdbscan and scikit-learn."""

from __future__ import annotations

import numpy as np
from hdbscan import HDBSCAN
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances

from streettrees.diversity.settings import Settings


def plain_loop(vectors: np.ndarray, xy: np.ndarray, settings: Settings) -> np.ndarray:
    labels = np.full(len(xy), -1)
    if len(xy) > 3:
        model = HDBSCAN(settings.min_cluster_size, settings.min_samples, metric="precomputed")
        labels = model.fit_predict(euclidean_distances(xy))

    def clusters() -> list[np.ndarray]:
        return [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]

    def centroids() -> np.ndarray:
        return np.array([vectors[members].mean(axis=0) for members in clusters()])

    for _ in range(settings.n_iter):
        for members in clusters():
            similarity = cosine_similarity(vectors[members]).mean(axis=1)
            labels[
                members[np.argsort(similarity)[: int(settings.outlier_frac * len(members))]]
            ] = -1
        merged = _link(centroids(), settings.sim_thresh_merge, "average")
        for members, label in zip(clusters(), merged):
            labels[members] = label
        outliers = np.flatnonzero(labels < 0)
        groups = _link(vectors[outliers], settings.sim_thresh_outliers, "complete")
        for group in np.flatnonzero(np.bincount(groups) > 1):
            labels[outliers[groups == group]] = labels.max() + 1
        outliers, names = np.flatnonzero(labels < 0), np.unique(labels[labels >= 0])
        if len(outliers) and len(names):
            similarity = cosine_similarity(vectors[outliers], centroids())
            close = similarity.max(axis=1) > settings.sim_thresh_reassign
            labels[outliers[close]] = names[similarity.argmax(axis=1)[close]]
    labels[labels < 0] = labels.max() + 1 + np.arange(np.sum(labels < 0))
    return labels


def _link(rows: np.ndarray, threshold: float, linkage: str) -> np.ndarray:
    if len(rows) < 2:
        return np.arange(len(rows))
    model = AgglomerativeClustering(
        None, metric="cosine", linkage=linkage, distance_threshold=1 - threshold
    )
    return model.fit_predict(rows)
