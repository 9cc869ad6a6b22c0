"""How well found boxes agree with labelled ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...progress import SILENT, Progress
from ..boxes import areas, intersections, ious
from ..dense import MIN_SCORE
from ..detector import Detector
from .examples import Example

LOOSE_IOU = 0.3  # where a trunk ends and the crown begins is a matter of opinion


@dataclass(frozen=True)
class Accuracy:
    """The scores of one detector on one set of pictures."""

    precision: float
    recall: float
    f1: float
    ap50: float
    false_alarms: int  # pictures without trunks in which one was found
    treeless: int


def detect_all(
    detector: Detector, examples: Sequence[Example], progress: Progress = SILENT
) -> list[np.ndarray]:
    """The boxes in each example, down to the weak ones that average precision needs."""
    pictures = (np.asarray(example.picture) for example in progress.each(examples))
    return [detector.detect([picture], MIN_SCORE)[0] for picture in pictures]


def match_boxes(found: np.ndarray, example: Example, min_iou: float) -> np.ndarray:
    """The confidence of each box that counts, and whether it is right. A trunk is found once.

    A box that matches no trunk does not count if most of it lies in a region to ignore.
    """
    found = found[np.argsort(-found[:, 4])]
    overlaps = ious(found, example.trunks)
    right = np.zeros(len(found), bool)
    for index, overlap in enumerate(overlaps):
        if overlap.max(initial=0) >= min_iou:
            right[index] = True
            overlaps[:, overlap.argmax()] = 0
    excused = (intersections(found, example.ignore) >= areas(found)[:, None] / 2).any(axis=1)
    return np.column_stack([found[:, 4], right])[right | ~excused]


def precision_recall(
    found: Sequence[np.ndarray], examples: Sequence[Example], min_iou: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every confidence, falling, with the precision and the recall of the boxes that reach it."""
    judged = np.vstack([match_boxes(*pair, min_iou) for pair in zip(found, examples)])
    confidence, right = judged[np.argsort(-judged[:, 0])].T
    trunks = max(sum(len(example.trunks) for example in examples), 1)
    return confidence, right.cumsum() / np.arange(1, len(right) + 1), right.cumsum() / trunks


def best_threshold(found: Sequence[np.ndarray], examples: Sequence[Example]) -> float:
    """The middle of the thresholds that come near the best F1: the very best is mostly luck."""
    confidence, precision, recall = precision_recall(found, examples, LOOSE_IOU)
    f1 = _f1(precision, recall)
    return float(np.median(confidence[f1 >= f1.max() - 0.01]))


def accuracy(
    found: Sequence[np.ndarray], examples: Sequence[Example], thresholds: float | np.ndarray
) -> Accuracy:
    """Score the boxes that reach the threshold, or their picture's own. AP50 uses all of them."""
    floors = np.broadcast_to(thresholds, len(found))
    kept = [boxes[boxes[:, 4] >= floor] for boxes, floor in zip(found, floors)]
    _, precision, recall = (
        np.append(0, values)[-1] for values in precision_recall(kept, examples, LOOSE_IOU)
    )
    alarms = [
        len(match_boxes(boxes, example, LOOSE_IOU)) > 0
        for boxes, example in zip(kept, examples)
        if not len(example.trunks)
    ]
    _, precisions, recalls = precision_recall(found, examples, 0.5)
    ap50 = np.maximum.accumulate(precisions[::-1])[::-1] @ np.diff(recalls, prepend=0)
    f1 = float(_f1(precision, recall))
    return Accuracy(float(precision), float(recall), f1, float(ap50), sum(alarms), len(alarms))


def _f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-9)
