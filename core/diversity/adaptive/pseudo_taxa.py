"""City-wide pseudo-taxa that need no labels and no thresholds.

Trees are split into micro-clusters, which are merged where appearance and planting rows say
that they are one taxon. Each tree is then classified with the help of its neighbours.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...inventory.taxa import Taxa
from ...progress import SILENT, Progress
from ..vectors import canonical_order, canonical_places, renumber
from .classifier import classify
from .micro_clusters import MERGE_THRESHOLD, MergeScores, micro_clusters
from .pca import PcaScores
from .rows import Rows, repetition

THRESHOLD_STEP = 0.12  # in merge score, for the coarser and the finer alternative


@dataclass(frozen=True)
class PseudoTaxa:
    taxa: Taxa
    alternatives: list[np.ndarray]  # other groupings that are nearly as plausible


def find_taxa(
    vectors: np.ndarray, lonlat: np.ndarray, known: Taxa | None = None, progress: Progress = SILENT
) -> PseudoTaxa:
    """Group trees by their unit vectors. Known genera are kept, and name the taxa they are in."""
    xy = canonical_places(lonlat)
    order = canonical_order(vectors, xy)
    genus = np.full(len(order), -1) if known is None else known.code[order]
    genera = np.array([], object) if known is None else known.names
    pca = PcaScores.of(vectors, order, progress.part(0, 0.1))
    if len(pca.variances):
        taxon, *alternatives = _learn(pca, xy[order], genus, len(genera), progress.part(0.1, 1))
    else:  # every tree has the same picture
        taxon, alternatives = np.where(genus < 0, len(genera), genus), []
    rows = np.argsort(order)
    return PseudoTaxa(_named(taxon[rows], genera), [other[rows] for other in alternatives])


def _learn(
    pca: PcaScores, xy: np.ndarray, genus: np.ndarray, genera: int, progress: Progress
) -> list[np.ndarray]:
    """The taxa, numbered from `genera` up unless they are a known genus, and their alternatives."""
    rows = Rows.of(xy, pca.details(), progress.part(0, 0.25))

    def group(metric: np.ndarray, progress: Progress) -> tuple[np.ndarray, MergeScores, np.ndarray]:
        cluster = micro_clusters(pca, metric, progress.part(0, 0.4))
        merging = MergeScores.of(cluster, pca, rows, progress.part(0.4, 0.5))
        taxon = classify(merging.merge()[cluster], pca, rows, progress.part(0.5, 1))
        return cluster, merging, renumber(taxon)

    _, merging, taxon = group(pca.from_rows(rows, genus), progress.part(0.25, 0.5))
    plain = pca.without_scenery(taxon, rows, progress.part(0.5, 0.52))
    if merging.repetition and plain is not pca:
        pca = plain
        *_, taxon = group(pca.from_rows(rows, genus), progress.part(0.52, 0.65))
    cluster, merging, taxon = group(pca.between(taxon), progress.part(0.65, 0.9))
    groupings = [
        taxon,
        *(
            merging.merge(MERGE_THRESHOLD + step)[cluster]
            for step in (-THRESHOLD_STEP, THRESHOLD_STEP)
        ),
    ]
    if taxon.any() and not repetition(np.arange(taxon.max() + 1), *rows.meetings(taxon)):
        # The photos of one genus fall into groups as distinct as those of ten. Only rows can tell.
        groupings.append(np.zeros_like(taxon))
        progress.warn(
            "No planting rows confirm these taxa, so the intervals allow for a single genus. If "
            "nearly all the trees are one, the map overstates their diversity: check their photos."
        )
    if genera:
        groupings = [_with_genera(grouping, cluster, genus, genera) for grouping in groupings]
        groupings[0] = classify(groupings[0], pca, rows, progress.part(0.9, 1), genus >= 0)
    return groupings


def _with_genera(
    taxon: np.ndarray, cluster: np.ndarray, genus: np.ndarray, genera: int
) -> np.ndarray:
    """A tree's own genus, else its cluster's, else its taxon's, else its taxon from `genera` up."""
    choices = [
        genus,
        _majority_genus(cluster, genus, genera, 3),
        _majority_genus(taxon, genus, genera, 1),
    ]
    return np.select([choice >= 0 for choice in choices], choices, taxon + genera)


def _majority_genus(group: np.ndarray, genus: np.ndarray, genera: int, quorum: int) -> np.ndarray:
    """For each tree, the genus of most known trees in its group, or -1."""
    sizes, known = np.bincount(group), genus >= 0
    votes = np.bincount(group[known] * genera + genus[known], minlength=len(sizes) * genera)
    votes = votes.reshape(-1, genera)
    winner, most = votes.argmax(axis=1), votes.max(axis=1)
    # If only the maples are known, a few stray maples must not make maples of every group.
    home = votes.argmax(axis=0)[winner]
    dense = most * sizes[home] >= 0.3 * votes[home, winner] * sizes
    return np.where((most >= quorum) & (2 * most > votes.sum(axis=1)) & dense, winner, -1)[group]


def _named(taxon: np.ndarray, genera: np.ndarray) -> Taxa:
    """Taxa without a genus are numbered from the commonest down."""
    sizes = np.bincount(taxon)[len(genera) :]
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    names = [*genera, *(f"Taxon {number + 1}" for number in range(np.count_nonzero(sizes)))]
    code = np.concatenate([np.arange(len(genera)), len(genera) + place])[taxon]
    return Taxa(code, np.array(names, object))
