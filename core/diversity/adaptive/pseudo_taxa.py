"""City-wide pseudo-taxa for embeddings with no known scale: the method calibrates itself.

Trees are split into micro-clusters, which are merged where appearance and planting rows say
that they are one taxon. Each tree is then classified with the help of its neighbours.
"""

from __future__ import annotations

import numpy as np

from ...progress import SILENT, Progress
from ..appearances import Appearances, Scale, quantised
from ..vectors import blockwise, canonical_order, unit
from .classifier import classify
from .micro_clusters import MERGE_THRESHOLD, MergeScores, micro_clusters
from .pca import PcaScores
from .rows import Rows, repetition

THRESHOLD_STEP = 0.12  # in merge score, for the coarser and the finer alternative


def relative_appearances(
    vectors: np.ndarray, xy: np.ndarray, progress: Progress = SILENT
) -> Appearances:
    """Group trees by their unit vectors, from any encoder."""
    order = canonical_order(vectors, xy)
    pca = PcaScores.of(vectors, order, progress.part(0, 0.1))
    if len(pca.variances):
        scores, groupings = _learn(pca, xy[order], progress.part(0.1, 1))
    else:  # every tree has the same picture
        scores, groupings = quantised(np.ones((len(xy), 1))), np.zeros((1, len(xy)), int)
    rows = np.argsort(order)
    return Appearances(Scale.RELATIVE, scores[rows], groupings[:, rows], np.zeros(len(xy), bool))


def _learn(pca: PcaScores, xy: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The trees' scores on the discriminants of the taxa; and the taxa with their alternatives."""
    rows = Rows.of(xy, pca.details(), progress.part(0, 0.25))

    def group(metric: np.ndarray, progress: Progress) -> tuple[np.ndarray, MergeScores, np.ndarray]:
        cluster = micro_clusters(pca, metric, progress.part(0, 0.4))
        merging = MergeScores.of(cluster, pca, rows, progress.part(0.4, 0.5))
        taxon = classify(merging.merge()[cluster], pca, rows, progress.part(0.5, 1))
        return cluster, merging, taxon

    _, merging, taxon = group(pca.from_rows(rows), progress.part(0.25, 0.5))
    plain = pca.without_scenery(taxon, rows, progress.part(0.5, 0.52))
    if merging.repetition and plain is not pca:
        pca = plain
        *_, taxon = group(pca.from_rows(rows), progress.part(0.52, 0.65))
    cluster, merging, taxon = group(pca.between(taxon), progress.part(0.65, 0.9))
    groupings = [
        taxon,
        *(
            merging.merge(MERGE_THRESHOLD + step)[cluster]
            for step in (-THRESHOLD_STEP, THRESHOLD_STEP)
        ),
    ]
    if taxon.any() and not repetition(np.arange(taxon.max() + 1), *rows.join_counts(taxon)):
        # The photos of one genus fall into groups as distinct as those of ten. Only rows can tell.
        groupings.append(np.zeros_like(taxon))
    metric = pca.between(taxon).astype(np.float32)
    scores = blockwise(
        lambda block: quantised(unit(pca.scores[block] @ metric)), len(xy), progress.part(0.9, 1)
    )
    return scores, np.array(groupings)
