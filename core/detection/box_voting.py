"""Non-maximum suppression with box voting (Gidaris and Komodakis 2015), made for trunks.

Trunks are told apart sideways, so overlap is measured across the picture only.
"""

from __future__ import annotations

import numpy as np

from .boxes import areas, hull
from .dense import COLUMNS, PATCH, DensePredictions

AGREEING_IOU = 0.2  # sideways, from which a prediction votes on a box
SUPPRESSED_OVERLAP = 0.4  # of the narrower one's width, from which a box suppresses a prediction
QUORUM = (2, 20)  # the fewest and most votes that make a box's confidence: a tenth of its cells


def vote_boxes(*views: DensePredictions) -> np.ndarray:
    """One box and confidence for each group of agreeing predictions, the most confident first.

    Each view's predictions are in about the pixels that the network saw, and count equally.
    """
    every = DensePredictions(
        box=np.vstack([view.box for view in views]),
        score=np.concatenate([view.score for view in views]),
        cell=np.vstack([view.cell for view in views]),
    )
    view_of = np.repeat(np.arange(len(views)), [len(view) for view in views])
    left = np.argsort(-every.score)
    left = left[areas(every.box[left]) > 0]
    boxes, confidences = [], []
    while len(left):
        candidates = every[left]
        box, voting = _grow_from_best(candidates)
        scores = [candidates.score[voting & (view_of[left] == view)] for view in range(len(views))]
        boxes.append(box)
        confidences.append(np.mean([_confidence(box, own) for own in scores]))
        narrower = np.minimum(_width(box), _width(candidates.box))
        apart = _shared_width(box, candidates.box) <= SUPPRESSED_OVERLAP * narrower
        left = left[~voting & apart]
    found = np.column_stack([np.reshape(boxes, (-1, 4)), confidences])
    return found[np.argsort(np.negative(confidences))]


def _grow_from_best(candidates: DensePredictions) -> tuple[np.ndarray, np.ndarray]:
    """The box that the first prediction and those like it agree on, and which they are."""
    box = candidates.box[0]
    for _ in range(2):  # the second round reaches the far end of a long trunk
        shared = _shared_width(np.add(box, (0, -PATCH, 0, PATCH)), candidates.box)
        voting = shared > AGREEING_IOU * (_width(box) + _width(candidates.box) - shared)
        voting[0] = True
        box = _voted_box(candidates[voting])
    return box, voting


def _voted_box(votes: DensePredictions) -> np.ndarray:
    """The weighted mean box, stretched to hold every strong voter, as on a trunk that leans."""
    _, top, _, foot = votes.box.T
    _, y = votes.cell.T
    from_top = (y - top) / (foot - top)
    weight = votes.score**2
    # A cell knows the nearer end of its trunk best.
    weights = [weight, weight / (0.1 + from_top) ** 2, weight, weight / (1.1 - from_top) ** 2]
    box = np.average(votes.box, axis=0, weights=np.transpose(weights))
    strong = votes.cell[votes.score >= votes.score.max() / 2]
    return hull(box, np.append(strong.min(axis=0), strong.max(axis=0)))


def _confidence(box: np.ndarray, falling_scores: np.ndarray) -> float:
    """The mean of the best scores. Votes short of the quorum count as 0."""
    cells = areas(box[None])[0] * COLUMNS / PATCH**2
    quorum = round(np.clip(cells / 10, *QUORUM))
    return falling_scores[:quorum].sum() / quorum


def _width(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2] - boxes[..., 0]


def _shared_width(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Any overlap in height will do."""
    width, height = (np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])).T
    return np.where(height > 0, width, 0)
