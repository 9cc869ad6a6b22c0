"""Forms: many small groups of trees that look alike, and their joining into taxa."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..vectors import blockwise, renumber, sample_of, sums_by, unit
from .pca import Looks
from .rows import DOMINANT, Rows, pooled, repetition

FEWEST_FORMS, MOST_FORMS, TREES_PER_FORM = 30, 300, 10
KINSHIP = 0.4  # groups are joined above it. Parts of one genus have 1, and of two genera 0.
VISUAL_DOUBT = 0.45  # the standard error of kinship that is judged by looks alone
ROW_DOUBT = 0.1  # the least standard error of kinship that is judged by rows
TWINS = 0.06  # a distance at which forms are kin, whatever the angle between them


def find_forms(looks: Looks, measure: np.ndarray, progress: Progress) -> np.ndarray:
    """Each tree's form, by spherical k-means under `measure`."""
    trees = len(looks.scores)
    points = unit(sample_of(looks.scores) @ measure)
    centres = _seeds(points, np.clip(trees // TREES_PER_FORM, FEWEST_FORMS, MOST_FORMS))
    for _ in progress.part(0, 0.5).each(range(6)):
        centres = unit(sums_by(renumber((points @ centres.T).argmax(axis=1)), points))
    axes = measure @ centres.T
    return renumber(
        blockwise(lambda r: (looks.scores[r] @ axes).argmax(axis=1), trees, progress.part(0.5, 1))
    )


def _seeds(points: np.ndarray, count: int) -> np.ndarray:
    """Greedy k-means++, with a stronger pull towards far points so that rare genera get a seed."""
    rng, points = np.random.default_rng(0), sample_of(points, 6000)
    seeds, distance = [0], 1 - points @ points[0]
    while len(seeds) < count and distance.max() > 1e-4:
        pull = distance.astype(float) ** 2
        candidates = rng.choice(len(points), 4, p=pull / pull.sum())
        outcomes = np.minimum(distance, 1 - points[candidates] @ points.T)
        best = outcomes.sum(axis=1).argmin()
        seeds.append(candidates[best])
        distance = outcomes[best]
    return points[seeds]


@dataclass(frozen=True)
class Kinship:
    """The evidence on whether two groups of trees are one taxon, summed over pairs of trees."""

    alike: np.ndarray  # their visual similarity
    met: np.ndarray  # how often they are row mates
    expected: np.ndarray  # how often chance would have it, which is in proportion to the pairs
    repetition: float  # the share of row mates that are one taxon by design, not by chance

    @classmethod
    def of(cls, form: np.ndarray, looks: Looks, rows: Rows, progress: Progress) -> Kinship:
        """Similarity and repetition depend on the taxa, so they are calibrated in turns.

        Angles are taken at the mean of the trees. A dominant genus would lie all around that mean
        and fall apart, so the first turns look for one from a centre between the taxa.
        """
        met, expected = rows.meetings(form)
        sizes, (means, scatter) = np.bincount(form), looks.moments(form)

        # k-means splits even a single genus along the axes of noise, so distances leave them out.
        distances = _distances(means[:, looks.variances > looks.noise])
        twins = 2 - distances / TWINS

        def calibrated(taxon: np.ndarray, weights: np.ndarray, rowed: bool) -> Kinship:
            alike = _similarity(means - np.average(means, 0, weights), scatter, sizes)
            by_design = repetition(taxon, met, expected) if rowed else 0
            return cls(np.maximum(alike, twins) * expected, met, expected, by_design)

        def joined(taxon: np.ndarray, rowed: bool) -> np.ndarray:
            kinship = calibrated(taxon, _balanced(distances, sizes, taxon), rowed)
            return pooled(kinship.join(), met, expected)

        # Joining by rows would find rows even in noise, so looks alone must show that they exist.
        taxon = joined(np.arange(len(sizes)), False)
        rowed = repetition(taxon, met, expected) > 0 and not _clear_cut(distances)
        progress(0.5)
        taxon = joined(taxon, rowed)
        dominated = np.bincount(taxon, sizes).max() > DOMINANT * len(form)
        return calibrated(taxon, _balanced(distances, sizes, taxon) if dominated else sizes, rowed)

    def join(self, threshold: float = KINSHIP) -> np.ndarray:
        """The taxon of each form: the closest kin are joined until none is above `threshold`."""
        sums = np.array([self.alike, self.met, self.expected])
        taxon = forms = np.arange(len(self.met))
        kinship = self._between(sums, forms)
        np.fill_diagonal(kinship, -np.inf)
        while kinship.max() > threshold:
            kept, gone = divmod(kinship.argmax(), len(forms))
            sums[:, kept] += sums[:, gone]
            sums[:, :, kept] += sums[:, :, gone]
            taxon = np.where(taxon == gone, kept, taxon)
            others = (taxon == forms) & (forms != kept)
            kinship[gone] = kinship[:, gone] = -np.inf
            kinship[kept] = kinship[:, kept] = np.where(others, self._between(sums, kept), -np.inf)
        return renumber(taxon)

    def _between(self, sums: np.ndarray, group: np.ndarray | np.integer) -> np.ndarray:
        """The kinship of `group` with each group: looks and rows, weighted by their precision.

        Two parts of one genus meet each other as readily as each meets itself. Where trees do not
        stand in rows, or are few, that says nothing and looks decide.
        """
        alike, met, expected = sums[:, group]
        if not self.repetition:
            return alike / expected
        own_met, own_expected = (each[group, group, None] + each.diagonal() for each in sums[1:])
        strangers = 1 - self.repetition  # how readily two genera meet
        own = (own_met - 2 * np.sqrt(own_expected)) / own_expected
        lift = np.maximum(own - strangers, self.repetition)
        by_rows = np.clip((met / expected - strangers) / lift, -1, 2)
        variance = (strangers + lift / 2) / (expected * lift**2) + ROW_DOUBT**2
        trust = VISUAL_DOUBT**2 / (VISUAL_DOUBT**2 + variance)
        return trust * by_rows + (1 - trust) * alike / expected


def _distances(means: np.ndarray) -> np.ndarray:
    """The squared distances between forms, scaled so that far pairs have 1."""
    squares = (means**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * means @ means.T
    return distances / (np.quantile(distances, 0.95) + 1e-9)


def _clear_cut(distances: np.ndarray) -> bool:
    """Whether forms are either twins or far apart. Rows could then only join mixed plantings."""
    twins, doubtful = np.histogram(distances[np.triu_indices(len(distances), 1)], [-1, 0.15, 0.4])[
        0
    ]
    return doubtful < 0.25 * twins


def _balanced(distances: np.ndarray, sizes: np.ndarray, taxon: np.ndarray) -> np.ndarray:
    """Weights for forms under which each taxon, or crowd of similar taxa, counts once."""
    weights = sizes / np.bincount(taxon, sizes)[taxon]
    return weights / (np.exp(-((distances / 0.3) ** 2)) @ weights)


def _similarity(means: np.ndarray, scatter: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean cosine between the trees of two forms, scaled so that close pairs have 1."""
    directions = means / np.sqrt(np.maximum(scatter + (means**2).sum(axis=1), 1e-12))[:, None]
    similarity = directions @ directions.T
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    order = np.argsort(similarity, axis=None)
    rank = np.searchsorted(np.cumsum(pairs.flat[order]), 0.98 * pairs.sum())
    return similarity / max(similarity.flat[order[rank]], 0.01)
