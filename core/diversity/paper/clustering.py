"""The paper's Algorithm 1: pseudo-taxa within each cell. Runs in the vision runtime."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from hdbscan import hdbscan
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from threadpoolctl import threadpool_limits

from ...embedding.geoclip import load_location_encoder
from ...errors import UserError
from ...progress import SILENT, Progress
from ..cells import Cells
from ..settings import Settings
from ..vectors import canonical_order, canonical_places, renumber, sums_by, unit

OUTLIER = -1
CROWDED = 4000  # trees in a cell; beyond it a matrix of their distances takes too much memory
MOST_TREES = 20_000  # in a cell


@dataclass(frozen=True)
class Stand:
    """The trees of one cell."""

    members: np.ndarray  # their places in `Cells`
    vectors: np.ndarray
    xy: np.ndarray
    distances: np.ndarray | None  # None in a crowded cell


def cluster_cells(
    vectors: np.ndarray,
    lonlat: np.ndarray,
    cells: Cells,
    settings: Settings,
    progress: Progress = SILENT,
) -> np.ndarray:
    """For each entry of `cells`, the number of its pseudo-taxon within its cell."""
    labels = np.zeros(len(cells.tree), int)
    for stand in stands(vectors, lonlat, cells, settings.location, progress):
        labels[stand.members] = refine(pseudo_clusters(stand, settings), stand.vectors, settings)
    return labels


def stands(
    vectors: np.ndarray,
    lonlat: np.ndarray,
    cells: Cells,
    location: str,
    progress: Progress,
) -> Iterator[Stand]:
    """The cells that hold trees, one at a time."""
    sizes = np.bincount(cells.cell, minlength=1)
    if sizes.max() > MOST_TREES:
        raise UserError(
            f"A cell holds {sizes.max():,} trees, and the paper's method takes at most "
            f"{MOST_TREES:,}. Use smaller cells, or the adaptive method."
        )
    encode = load_location_encoder() if location == "taxabind" else None
    if encode and sizes.max() > CROWDED:
        progress.warn(f"Cells of over {CROWDED:,} trees are clustered on metres, not TaxaBind.")
    xy = canonical_places(lonlat)
    rank = np.argsort(canonical_order(vectors, xy))
    order = np.lexsort((rank[cells.tree], cells.cell))
    for members in progress.each(np.split(order, np.cumsum(sizes[sizes > 0])[:-1])):
        trees = cells.tree[members]
        if len(trees) > CROWDED:
            distances = None
        elif encode:
            places = unit(encode(lonlat[trees]))
            distances = np.maximum(1 - places @ places.T, 0)
        else:
            distances = cdist(xy[trees], xy[trees])
        yield Stand(members, vectors[trees], xy[trees], distances)


def pseudo_clusters(stand: Stand, settings: Settings) -> np.ndarray:
    """Step 1: HDBSCAN on location. In a cell that is too small for it, all trees are outliers."""
    sizes = (settings.min_cluster_size, settings.min_samples)
    if len(stand.xy) < 2 * settings.min_cluster_size:
        return np.full(len(stand.xy), OUTLIER)
    if stand.distances is None:
        return hdbscan(stand.xy, *sizes, algorithm="prims_kdtree")[0]
    return hdbscan(stand.distances, *sizes, metric="precomputed")[0]


@threadpool_limits.wrap(1, "blas")  # on small matrices, threads only wait for each other
def refine(labels: np.ndarray, vectors: np.ndarray, settings: Settings) -> np.ndarray:
    """Step 2, on unit vectors. Outliers that are left at the end become singletons."""
    for _ in range(settings.n_iter):
        if settings.eliminate:
            labels = eliminate(labels, coherence(labels, vectors), settings.outlier_frac)
        if settings.merge:
            labels = merge(labels, vectors, settings.sim_thresh_merge)
        if settings.group:
            labels = group(labels, vectors, settings.sim_thresh_outliers)
        if settings.reassign:
            labels = reassign(labels, vectors, settings.sim_thresh_reassign)
    outlier = labels == OUTLIER
    return np.where(outlier, labels.max() + np.cumsum(outlier), labels)


def coherence(labels: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each tree's summed similarity to its cluster, which ranks the members as the mean does."""
    return np.einsum("ij,ij->i", vectors, sums_by(labels + 1, vectors)[labels + 1])


def eliminate(labels: np.ndarray, merit: np.ndarray, fraction: float) -> np.ndarray:
    """The lowest `fraction` of each cluster, rounded down, become outliers."""
    sizes = np.bincount(labels + 1)
    rank = np.argsort(np.lexsort((merit, labels))) - (np.cumsum(sizes) - sizes)[labels + 1]
    return np.where(rank + 1 <= fraction * sizes[labels + 1] + 1e-9, OUTLIER, labels)


def merge(labels: np.ndarray, vectors: np.ndarray, threshold: float) -> np.ndarray:
    """Join clusters while the average similarity between their centroids exceeds `threshold`."""
    joined = _link(unit(sums_by(labels, vectors)), threshold, "average")
    return np.append(joined, OUTLIER)[labels]


def group(labels: np.ndarray, vectors: np.ndarray, threshold: float) -> np.ndarray:
    """Outliers that all exceed `threshold` in similarity to one another become new clusters."""
    outliers = np.flatnonzero(labels == OUTLIER)
    groups = _link(vectors[outliers], threshold, "complete")
    grouped = labels.copy()
    grouped[outliers] = np.where(np.bincount(groups)[groups] > 1, groups + labels.max() + 1, -1)
    return renumber(grouped)


def reassign(labels: np.ndarray, vectors: np.ndarray, threshold: float) -> np.ndarray:
    """An outlier joins the cluster with the most similar centroid, if that exceeds `threshold`."""
    outliers = np.flatnonzero(labels == OUTLIER)
    if len(outliers) in (0, len(labels)):
        return labels
    similarity = vectors[outliers] @ unit(sums_by(labels, vectors)).T
    assigned = labels.copy()
    assigned[outliers] = np.where(similarity.max(axis=1) > threshold, similarity.argmax(axis=1), -1)
    return assigned


def _link(rows: np.ndarray, threshold: float, method: str) -> np.ndarray:
    """Agglomerative clusters of unit rows, numbered from 0."""
    count = len(rows)
    distances = np.maximum(1 - squareform(rows @ rows.T, checks=False), 0) if count else np.empty(0)
    if not (distances < 1 - threshold).any():
        return np.arange(count)
    # This is `fcluster`, whose checks of its input take longer than all the clustering.
    joins = linkage(distances, method)
    pairs = joins[joins[:, 2] < 1 - threshold, :2].astype(int)
    parent = np.arange(count + len(pairs))
    parent[pairs] = count + np.arange(len(pairs))[:, None]
    for _ in range(count.bit_length()):
        parent = parent[parent]
    return renumber(parent[:count])
