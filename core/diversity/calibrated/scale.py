"""The default encoder's vectors on an absolute scale, and whether that scale holds for a survey."""

from __future__ import annotations

import numpy as np

from ...pretrained.tree_probes import BARE, BARK, tree_probes
from ...progress import SILENT, Progress
from ..appearances import AXES, Appearances, Scale, quantised
from ..vectors import blockwise, canonical_order, checksums, sample_of, unit
from .groups import average_linkage

# The share of photos from which a subject marks a survey. Leafless Ohio has 0.8, and Recco, in
# winter but with many evergreens, under 0.4.
MOSTLY = 0.6
# The median cosine distance that the photos of one genus stay under, for all but one of the real
# surveys' genera. It falls as photos near the typical tree: whole crowns vary less than saplings.
SPREAD_OF_A_GENUS, SPREAD_PER_TYPICALITY = 0.59, -0.25
ONE_GENUS = 0.26  # the cosine distance at which a pair is as likely one genus as two
PRIOR_GENERA = 3  # the weight of the typical tree in a survey's centre, in genera
SAMPLE = 2000


def scale_of(vectors: np.ndarray, from_street: bool = False) -> Scale:
    """What a survey's unit vectors, from the default encoder, can say about its genera."""
    subjects = tree_probes().subjects(vectors)
    bare, bark = np.mean(subjects == BARE), np.mean(subjects == BARK)
    if bare + bark >= MOSTLY:
        return Scale.BARE if bare > bark else Scale.RELATIVE
    if could_be_one_genus(vectors):
        return Scale.ALIKE
    return Scale.UNTESTED if from_street else Scale.CALIBRATED


def could_be_one_genus(vectors: np.ndarray) -> bool:
    """Whether the photos differ no more than those of one genus can."""
    sample = vectors[sample_of(np.argsort(checksums(vectors.view(np.uint32))), SAMPLE)]
    distances = 1 - (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    typicality = np.mean(sample @ unit(tree_probes().typical_tree[None])[0])
    limit = SPREAD_OF_A_GENUS + SPREAD_PER_TYPICALITY * typicality
    return len(sample) < 2 or bool(np.median(distances) < limit)


def calibrated_appearances(
    vectors: np.ndarray, xy: np.ndarray, scale: Scale, progress: Progress = SILENT
) -> Appearances:
    """Vectors as directions from the survey's centre, on their principal axes."""
    order = canonical_order(vectors, xy)
    sample = vectors[sample_of(order, SAMPLE)]
    centre = _centre(sample)
    directions = unit(sample - centre).astype(float)
    axes = np.linalg.eigh(directions.T @ directions)[1][:, ::-1][:, :AXES].astype(np.float32)
    scores = blockwise(
        lambda rows: unit(vectors[order[rows]] - centre) @ axes, len(order), progress.part(0, 0.5)
    )
    group, rows = average_linkage(scores, progress.part(0.5, 1)), np.argsort(order)
    bare = tree_probes().subjects(vectors) == BARE
    return Appearances(scale, quantised(scores)[rows], group[None, rows], bare)


def _centre(sample: np.ndarray) -> np.ndarray:
    """The mean of the genera, not of the trees, shrunk towards the typical tree.

    Seen from the plain mean, a dominant genus would lie in all directions and fall apart.
    """
    distances = np.maximum(1 - sample @ sample.T, 0)
    weights = 1 / (1 / (1 + (distances / ONE_GENUS) ** 4.5)).sum(axis=1)  # a genus sums to about 1
    total = weights @ sample + PRIOR_GENERA * tree_probes().typical_tree
    return (total / (weights.sum() + PRIOR_GENERA)).astype(np.float32)
