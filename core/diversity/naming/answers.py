"""What people have said about the trees: an inventory's genera, and an analyst's answers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.spatial_index import nearest
from ...inventory.names.taxa import Taxa, genus_of, whole_name

NOT_A_TREE, MIXED, CANNOT_TELL = REMARKS = ("not a tree", "mixed", "can't tell")
SAME_PLACE_M, MOVED_M, MOST_STACKED = 0.2, 20.0, 64
_SPELLINGS = {
    "notatree": NOT_A_TREE,
    "notree": NOT_A_TREE,
    "mixed": MIXED,
    "canttell": CANNOT_TELL,
    "cannottell": CANNOT_TELL,
}


def tidy_answer(text: str) -> str:
    """One of `REMARKS`, a genus, or "" for no answer.

    >>> [tidy_answer(text) for text in (" ACER rubrum", "Not_a_tree", "Can\u2019t tell", "n/a")]
    ['Acer', 'not a tree', "can't tell", '']
    """
    remark = _SPELLINGS.get(re.sub(r"[\W_]", "", text.lower()))
    return remark or genus_of(text) or whole_name(text.rstrip("? "))


@dataclass(frozen=True)
class Answers:
    """A text for each tree in each array, or "" for none."""

    answer: np.ndarray  # from `tidy_answer`; it overrules the recorded genus
    recorded: np.ndarray  # a genus from an inventory
    grouped: np.ndarray  # any label that the trees of one of the analyst's own groups share

    @classmethod
    def none(cls, count: int) -> Answers:
        return cls(*np.full((3, count), "", object))

    @cached_property
    def known(self) -> Taxa:
        """Each tree's genus, where somebody has given it."""
        unnamed = (self.answer == "") | (self.answer == MIXED) | (self.answer == CANNOT_TELL)
        given = np.where(unnamed, self.recorded, np.where(self.is_tree, self.answer, ""))
        return Taxa.of(given).renamed(str.strip)

    @cached_property
    def is_tree(self) -> np.ndarray:
        return self.answer != NOT_A_TREE

    @cached_property
    def groups(self) -> np.ndarray:
        """The number of each tree's group among the analyst's own, or -1."""
        return Taxa.of(self.grouped).renamed(str.strip).code

    @property
    def given(self) -> np.ndarray:
        """Which trees hold some of the analyst's work."""
        return (self.answer != "") | (self.grouped != "")


def matched_answers(
    answers: Answers,
    xy: np.ndarray,
    photos: np.ndarray,
    earlier: Answers,
    earlier_xy: np.ndarray,
    earlier_photos: np.ndarray,
) -> tuple[Answers, int]:
    """`answers` with its blanks filled from an earlier layer, and how many found no tree.

    A tree is the same if it has the same photo and has hardly moved, or is alone at the same place.
    """
    given = np.flatnonzero(earlier.given)
    answer, grouped, lost = answers.answer.copy(), answers.grouped.copy(), 0
    for row, near, metres in zip(given, *nearest(earlier_xy[given], xy, MOST_STACKED)):
        photo, there = earlier_photos[row], near[metres <= SAME_PLACE_M]
        near = near[metres <= MOVED_M] if photo else there
        choices = (there[photos[there] == photo], near[photos[near] == photo], there)
        tree = next((trees[0] for trees in choices if len(trees) == 1), None)
        if tree is None:
            lost += 1
        else:
            answer[tree] = answer[tree] or earlier.answer[row]
            grouped[tree] = grouped[tree] or earlier.grouped[row]
    return Answers(answer, answers.recorded, grouped), lost
