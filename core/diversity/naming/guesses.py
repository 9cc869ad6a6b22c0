"""Each tree's chance of being each named genus, by a kernel classifier with an open class.

Every named tree votes for its genus, the more the more alike and near it is. A constant vote stands
for the genera that nobody has named yet. The kernel is recalibrated on the named trees themselves,
by leaving one out at a time.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ...geometry.spatial_index import nearest
from ...progress import SILENT, Progress
from ..appearances import Appearances, Scale
from ..vectors import blockwise, sample_of, sums_by
from .answers import Answers

MOST_VOTERS = 600  # of more named trees, a sample votes, and each tree's nearest few
NEAREST_VOTERS = 8
PIVOT_COSINE, PIVOT_M, GPS_ERROR_M = 0.45, 30.0, 3.0
UNDER_NAMED = 0.25  # a group named at under this share of the usual rate is another genus
FEWEST_GENERA = 3  # to recalibrate on: fewer show little of how genera differ
BY_HAND = 0.9  # the chance that a tree has the genus of the group that the analyst put it in
MISNAMED = 0.02  # the share of names that are wrong
PRIOR_SIGMAS = {
    True: (0.1, 0.2, 0.3),
    False: (0.4, 0.3, 1.5),
}  # if calibrated: log slope, decay, level
SURE, SURE_IF_BARE, LIKELY = 0.8, 0.95, 0.5  # chances; see `Guesses.written`
LIKELY_SHARE, LIKELY_PER_NAMED = 0.42, 2.3  # of the unnamed trees; and for each share named


@dataclass(frozen=True)
class Kernel:
    """The log of a vote. `scripts/benchmark diversity fit` fits it to the real surveys."""

    slope: float = 8.8  # for each unit of cosine
    decay: float = 0.47  # for each unit of the log of distance
    level: float = 0.4  # at the pivots

    def votes(self, cosines: np.ndarray, metres: np.ndarray) -> np.ndarray:
        spatial = self.decay * np.log((metres + GPS_ERROR_M) / PIVOT_M)
        return np.exp(self.level + self.slope * (cosines - PIVOT_COSINE) - spatial)


KERNEL = Kernel()


@dataclass(frozen=True)
class Guesses:
    chances: np.ndarray  # (tree, named genus); 0 or 1 for a known tree
    kernel: Kernel

    @cached_property
    def other(self) -> np.ndarray:
        """The chance of a genus that nobody has named."""
        return np.maximum(1 - self.chances.sum(axis=1), 0)

    @cached_property
    def uncertainty(self) -> np.ndarray:
        """From 0 for a known tree to 1 for one that is like no named tree: the Gini impurity."""
        return np.maximum(1 - np.einsum("tg,tg->t", self.chances, self.chances), 0)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.chances.max(axis=1, initial=0)

    @cached_property
    def likeliest(self) -> np.ndarray:
        return self.chances.argmax(axis=1) if self.chances.size else np.full(len(self.chances), -1)

    def written(self, unnamed: np.ndarray, scale: Scale) -> np.ndarray:
        """Which of the `unnamed` trees get a guess: the sure ones, and the best likely ones.

        With a fifth named, the surest two fifths are about 90% right on real surveys, although
        their confidences are too high on one and too low on another. That needs the scale.
        """
        least = SURE_IF_BARE if scale is Scale.BARE else SURE
        if scale is Scale.CALIBRATED and unnamed.any():
            share = min(LIKELY_SHARE, LIKELY_PER_NAMED * np.mean(self.uncertainty == 0))
            least = np.clip(np.quantile(self.confidence[unnamed], 1 - share), LIKELY, SURE)
        return unnamed & (self.confidence >= least)


def guess(
    appearances: Appearances,
    xy: np.ndarray,
    answers: Answers,
    prior: Kernel = KERNEL,
    progress: Progress = SILENT,
) -> Guesses:
    genus, genera = answers.known.code, len(answers.known.names)
    if not genera:
        return Guesses(np.zeros((len(xy), 0), np.float32), prior)
    ballot = _Ballot(appearances, xy, genus, genera)
    contrasted = genera >= FEWEST_GENERA or appearances.scale is Scale.ALIKE
    kernel = _recalibrated(ballot, prior, appearances.scale) if contrasted else prior
    covered = np.minimum(_naming_rate(appearances.groupings[0], genus >= 0) / UNDER_NAMED, 1)

    def chances_of(block: slice) -> np.ndarray:
        trees = unnamed[block]
        votes = ballot.tally(kernel, ballot.voters_of(trees))
        return votes * (covered[trees] / (1 + votes.sum(axis=1)))[:, None]

    chances = (genus[:, None] == np.arange(genera)).astype(np.float32)
    if len(unnamed := np.flatnonzero(genus < 0)):
        chances[unnamed] = blockwise(chances_of, len(unnamed), progress)
        _follow_own_groups(chances, genus, answers.groups)
    return Guesses(chances, kernel)


@dataclass(frozen=True)
class _Voters:
    """For each of some trees, in rows, its voters in columns."""

    cosines: np.ndarray
    metres: np.ndarray  # infinite for a tree and itself
    near_genus: np.ndarray  # of the last columns, which differ from tree to tree


class _Ballot:
    def __init__(
        self, appearances: Appearances, xy: np.ndarray, genus: np.ndarray, genera: int
    ) -> None:
        self.appearances, self.xy, self.genus = appearances, xy, genus
        self.named = appearances.order[genus[appearances.order] >= 0]
        self.sample = _stratified(self.named, genus)
        counts, sampled = (np.bincount(genus[trees]) for trees in (self.named, self.sample))
        is_genus = genus[self.sample, None] == np.arange(genera)
        self.weights = (is_genus * counts / sampled).astype(np.float32)

    @cached_property
    def _nearest(self) -> tuple[np.ndarray, np.ndarray]:
        return nearest(self.xy, self.xy[self.named], NEAREST_VOTERS)

    def voters_of(self, trees: np.ndarray) -> _Voters:
        vectors = self.appearances.vectors(trees)
        cosines = vectors @ self.appearances.vectors(self.sample).T
        metres = distances(self.xy[trees], self.xy[self.sample])
        metres[trees[:, None] == self.sample] = np.inf
        if len(self.sample) == len(self.named):
            return _Voters(cosines, metres, np.empty((len(trees), 0), int))
        found, near_m = (values[trees] for values in self._nearest)
        near = self.named[found]
        metres = np.maximum(metres, near_m[:, -1:].astype(np.float32))  # those nearer vote below
        near_m = np.where(near == trees[:, None], np.inf, near_m).astype(np.float32)
        near_cosines = np.einsum("ta,tna->tn", vectors, self.appearances.vectors(near))
        cosines, metres = np.hstack([cosines, near_cosines]), np.hstack([metres, near_m])
        return _Voters(cosines, metres, self.genus[near])

    def tally(self, kernel: Kernel, voters: _Voters) -> np.ndarray:
        """The votes as (tree, genus)."""
        sampled, near = np.hsplit(kernel.votes(voters.cosines, voters.metres), [len(self.sample)])
        votes = sampled @ self.weights
        for genus, vote in zip(voters.near_genus.T, near.T):
            votes[np.arange(len(votes)), genus] += vote
        return votes


def _naming_rate(group: np.ndarray, named: np.ndarray) -> np.ndarray:
    """How often the trees of each tree's group are named, as a multiple of the survey's rate.

    If an inventory holds only the maples, all votes are for maples. This is what disagrees.
    """
    expected = np.bincount(group) * named.mean()
    return ((np.bincount(group, named) + 0.5) / (expected + 0.5))[group]


def distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The metres from each of `these` to each of `those`, in single precision."""
    (x, y), (other_x, other_y) = ((xy - those[0]).T.astype(np.float32) for xy in (these, those))
    return np.sqrt((x[:, None] - other_x) ** 2 + (y[:, None] - other_y) ** 2)


def _stratified(named: np.ndarray, genus: np.ndarray) -> np.ndarray:
    """At most `MOST_VOTERS` trees, or one of each genus: the genera take turns."""
    by_genus = named[np.argsort(genus[named], kind="stable")]
    turn = np.arange(len(named)) - np.searchsorted(genus[by_genus], genus[by_genus])
    return by_genus[np.argsort(turn, kind="stable")[: max(MOST_VOTERS, genus.max() + 1)]]


def _recalibrated(ballot: _Ballot, prior: Kernel, scale: Scale) -> Kernel:
    """The kernel with the greatest posterior on a grid. Few names leave it near the prior."""
    slope_sigma, decay_sigma, level_sigma = PRIOR_SIGMAS[scale is Scale.CALIBRATED]
    held_out = sample_of(ballot.named, 250)
    voters, true = ballot.voters_of(held_out), ballot.genus[held_out]
    shifts, trials = np.linspace(-4, 4, 33), []
    for factor, decay in product((0.4, 0.6, 0.8, 1, 1.2, 1.6, 2.2), (-0.3, 0, 0.3)):
        kernel = replace(prior, slope=prior.slope * factor, decay=prior.decay + decay)
        loss = _log_loss(ballot.tally(kernel, voters), true, np.exp(shifts))
        loss += (np.log(factor) / slope_sigma) ** 2 / 2 + (decay / decay_sigma) ** 2 / 2
        loss += (shifts / level_sigma) ** 2 / 2
        level = prior.level + float(shifts[loss.argmin()])
        trials.append((loss.min(), replace(kernel, level=level)))
    return min(trials, key=lambda trial: trial[0])[1]


def _log_loss(votes: np.ndarray, true: np.ndarray, boosts: np.ndarray) -> np.ndarray:
    """For each factor on the votes. The only named tree of its genus is of the open class."""
    right, total = votes[np.arange(len(true)), true, None], votes.sum(axis=1, keepdims=True)
    chance = np.where(right > 0, right * boosts, 1) / (1 + total * boosts)
    return -np.log((1 - MISNAMED) * chance + MISNAMED / (votes.shape[1] + 1)).sum(axis=0)


def _follow_own_groups(chances: np.ndarray, genus: np.ndarray, group: np.ndarray) -> None:
    if group.max() < 0:
        return
    named = sums_by(group, chances * (genus >= 0)[:, None])
    follows = (genus < 0) & (group >= 0) & (named.sum(axis=1) > 0)[group]
    shares = named[group[follows]] / named[group[follows]].sum(axis=1, keepdims=True)
    chances[follows] = BY_HAND * shares + (1 - BY_HAND) * chances[follows]
