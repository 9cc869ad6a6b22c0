"""An analyst's changes to the answers. Each gives new `Answers`, so the old ones serve for undo."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

import numpy as np

from ..appearances import Appearances
from .answers import Answers


def answered(answers: Answers, trees: np.ndarray, answer: str) -> Answers:
    return replace(answers, answer=_with(answers.answer, trees, answer))


def put_together(answers: Answers, trees: np.ndarray) -> Answers:
    """With these trees in a new group of the analyst's own."""
    taken = set(answers.grouped.tolist())
    label = next(label for label in map("Group {}".format, count(1)) if label not in taken)
    return replace(answers, grouped=_with(answers.grouped, trees, label))


def split(
    answers: Answers,
    appearances: Appearances,
    group: np.ndarray,
    stay: np.ndarray,
    leave: np.ndarray,
) -> Answers:
    """With `group` in two. Each tree goes with the examples that it is most like."""
    vectors = appearances.vectors(group)
    like_stay, like_leave = (
        (vectors @ appearances.vectors(t).T).max(axis=1) for t in (stay, leave)
    )
    leaves = np.isin(group, leave) | (like_leave > like_stay) & ~np.isin(group, stay)
    return put_together(put_together(answers, group[~leaves]), group[leaves])


def _with(texts: np.ndarray, trees: np.ndarray, text: str) -> np.ndarray:
    changed = texts.copy()
    changed[trees] = text
    return changed
