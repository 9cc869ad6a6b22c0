"""Which trees to ask about next: active learning by the expected fall in uncertainty."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..appearances import Appearances
from ..vectors import sample_of
from .answers import CANNOT_TELL, MIXED, Answers
from .guesses import Guesses, distances

SHEET = 6  # pictures
LOOK_ALIKE = 0.55  # the least cosine between a sheet's first tree and the others
CANDIDATES, AFFECTED = 400, 2500  # the sizes of the samples
WORTHWHILE_TREES, WORTHWHILE_SHARE = 1.0, 0.002  # that an answer must settle
MOST_COUNTED = 100


@dataclass(frozen=True)
class Question:
    trees: np.ndarray  # the sheet; none if nothing is left to ask
    settles: float  # how many trees' uncertainty its answer is expected to remove
    worthwhile: int  # how many answers, this one included, are worth giving, up to MOST_COUNTED


def next_question(
    appearances: Appearances,
    xy: np.ndarray,
    answers: Answers,
    guesses: Guesses,
    group: np.ndarray,
    skipped: np.ndarray,
) -> Question:
    """The tree whose genus would settle most others, with look-alikes from its `group`."""
    askable = (
        (answers.known.code < 0) & answers.is_tree & (answers.answer != CANNOT_TELL) & ~skipped
    )
    order, unsure = appearances.order, guesses.uncertainty * answers.is_tree
    if not askable.any():
        return Question(np.empty(0, int), 0, 0)
    ranked = order[askable[order]]
    least_sure = ranked[np.argsort(-unsure[ranked], kind="stable")]
    candidates = sample_of(least_sure[: max(CANDIDATES, len(ranked) // 2)], CANDIDATES)
    affected = sample_of(order, AFFECTED)
    cosines = appearances.vectors(candidates) @ appearances.vectors(affected).T
    votes = guesses.kernel.votes(cosines, distances(xy[candidates], xy[affected]))
    best, gains = _greedy(votes / (1 + votes), unsure, candidates, affected)
    first = candidates[best]
    sheet = np.array([first])
    if answers.answer[first] != MIXED:
        fellows = np.flatnonzero(askable & (group == group[first]) & (answers.answer != MIXED))
        sheet = _with_look_alikes(appearances, first, fellows[fellows != first])
    return Question(sheet, gains[0], len(gains) - 1)


def _greedy(
    reach: np.ndarray, unsure: np.ndarray, candidates: np.ndarray, affected: np.ndarray
) -> tuple[int, list[float]]:
    """The best candidate, and the gains of the best in turn, down to the first poor one.

    `reach` is the share of each affected tree's uncertainty that a candidate's genus removes.
    """
    least = max(WORTHWHILE_TREES, WORTHWHILE_SHARE * len(unsure))
    reach = reach**2  # as for variance in a Gaussian process
    own, theirs = unsure[candidates], unsure[affected] * np.float32(len(unsure) / len(affected))
    profiles = reach / np.maximum(np.linalg.norm(reach, axis=1, keepdims=True), 1e-9)
    picks: list[int] = []
    gains: list[float] = []
    while len(gains) <= MOST_COUNTED and (not gains or gains[-1] >= least):
        gain = own * (reach @ theirs)
        picks.append(pick := int(gain.argmax()))
        gains.append(float(gain[pick]))
        theirs, own = theirs * (1 - reach[pick]), own * (1 - (profiles @ profiles[pick]) ** 2)
    return picks[0], gains


def _with_look_alikes(appearances: Appearances, first: int, fellows: np.ndarray) -> np.ndarray:
    cosines = appearances.vectors(fellows) @ appearances.vectors(np.array([first]))[0]
    closest = np.argsort(-cosines, kind="stable")[: SHEET - 1]
    return np.append(first, fellows[closest[cosines[closest] >= LOOK_ALIKE]])
