"""Diversity from the chance that two trees are one genus, with no hard clusters.

Every index is a mean over trees of a function of how many others share the tree's genus, as in
similarity-sensitive diversity (Leinster and Cobbold 2012). Sums of chances estimate those counts.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import SILENT, Progress
from ..appearances import Appearances, Scale
from ..cells import Cells
from ..indices import from_mates, largest_values
from ..mapping import Z_95
from ..naming.guesses import Guesses
from ..vectors import blocks, sample_of

MOST_PARTNERS = 400  # a tree of a larger cell is compared with a sample of this many
BY_HAND = 4.0  # the log-odds, for or against, of trees that the analyst put together or apart
SIGMAS = {"shannon": 0.28, "shannon_std": 0.26, "simpson": 0.16}  # cover the worst real survey
WIDER = 1.7  # their factor where the scale is not calibrated, as found on Ohio


@dataclass(frozen=True)
class PairModel:
    """The log-odds of one genus are `slope * (cosine - midpoint)`.

    `scripts/benchmark diversity fit` fits the midpoint to the indices of the real surveys.
    """

    midpoint: float = 0.42
    slope: float = 24.0  # steeper than the pairs themselves suggest, as their errors go together
    base_rate: float = 0.15  # the share of a patch's pairs that are one genus


PAIR_MODEL = PairModel()


def pair_indices(
    appearances: Appearances,
    guesses: Guesses,
    grouped: np.ndarray,
    cells: Cells,
    model: PairModel = PAIR_MODEL,
    progress: Progress = SILENT,
) -> dict[str, np.ndarray]:
    """Each cell's indices with 95% intervals. `grouped` holds the analyst's own groups, or -1."""
    entries = np.lexsort((np.argsort(appearances.order)[cells.tree], cells.cell))
    sizes = np.bincount(cells.cell, minlength=cells.count)
    mates = [
        _mates(appearances, guesses, grouped, trees, model)
        for trees in progress.each(np.split(cells.tree[entries], np.cumsum(sizes)[:-1]))
        if len(trees)
    ]
    fields = from_mates(cells.cell[entries], np.concatenate([[], *mates]), cells.count)
    # Errors are shared by a cell's trees, so only names shrink them; more trees do not.
    unsure = cells.mean(guesses.uncertainty) ** 0.25
    unsure *= 1 if appearances.scale is Scale.CALIBRATED else WIDER
    growth = {"shannon": np.log(np.maximum(sizes, 20)) / np.log(20)}
    for index, most in largest_values(sizes).items():
        margin = Z_95 * SIGMAS[index] * unsure * growth.get(index, 1)
        fields[f"{index}_low"] = np.maximum(fields[index] - margin, 0)
        fields[f"{index}_high"] = np.maximum(
            np.minimum(fields[index] + margin, most), fields[index]
        )
    return fields


def _mates(
    appearances: Appearances,
    guesses: Guesses,
    grouped: np.ndarray,
    trees: np.ndarray,
    model: PairModel,
) -> np.ndarray:
    """For each tree of one cell, how many of the others are expected to share its genus."""
    partners, mates = sample_of(trees, MOST_PARTNERS), np.zeros(len(trees))
    for block in blocks(len(trees)):
        some = trees[block]
        chance = same_genus(appearances, guesses, grouped, some, partners, model)
        others = some[:, None] != partners
        mates[block] = (chance * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1)
    mates *= len(trees) - 1
    return mates if len(partners) == len(trees) else _exact_for_known(mates, guesses, trees)


def _exact_for_known(mates: np.ndarray, guesses: Guesses, trees: np.ndarray) -> np.ndarray:
    """A known tree needs no sample of partners, which would miss rare genera."""
    chances = guesses.chances[trees]
    return np.where(guesses.uncertainty[trees] == 0, chances @ chances.sum(axis=0) - 1, mates)


def same_genus(
    appearances: Appearances,
    guesses: Guesses,
    grouped: np.ndarray,
    trees: np.ndarray,
    partners: np.ndarray,
    model: PairModel,
) -> np.ndarray:
    """The chance for each tree and partner: from the names, and from their photos while unsure."""
    by_names = guesses.chances[trees] @ guesses.chances[partners].T
    by_names += np.outer(guesses.other[trees], guesses.other[partners]) * model.base_rate
    by_photos = np.full_like(by_names, _logit(model.base_rate))
    if appearances.scale is not Scale.BARE:
        cosines = appearances.vectors(trees) @ appearances.vectors(partners).T
        by_photos = model.slope * (cosines - model.midpoint)
    own, theirs = grouped[trees, None], grouped[partners]
    if own.max() >= 0:
        by_hand = np.where(own == theirs, np.maximum(by_photos, BY_HAND), -BY_HAND)
        by_photos = np.where((own >= 0) & (theirs >= 0), by_hand, by_photos)
    weight = np.outer(guesses.uncertainty[trees] ** 0.25, guesses.uncertainty[partners] ** 0.25)
    odds_ratio = np.exp(weight * (by_photos - _logit(model.base_rate)))
    by_names = np.clip(by_names, 0, 1)
    return by_names * odds_ratio / (by_names * odds_ratio + (1 - by_names))


def _logit(chance: float) -> float:
    return float(np.log(chance / (1 - chance)))
