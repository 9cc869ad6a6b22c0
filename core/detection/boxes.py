"""Boxes as rows of x0, y0, x1, y1, and how the network's grid of votes becomes boxes."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

PATCH = 14  # pixels on a side of the backbone's patches
STRETCH = 1.6  # pictures are widened so much: telling thin trunks apart takes columns, not rows
COLUMNS = 4  # cells across one patch: trunks are thin, so cells are tall and narrow
WEAKEST = 0.05  # cells that score less do not vote
QUORUM = (2, 20)  # the fewest and most votes that make a box's confidence: a tenth of its cells
BROAD = (3, 12)  # rows and columns of cells that only a very near trunk fills


def areas(boxes: np.ndarray) -> np.ndarray:
    """The area of each box."""
    return (boxes[:, 2:4] - boxes[:, :2]).prod(axis=1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each box of `a` shares with each box of `b`."""
    sides = np.minimum(a[:, None, 2:4], b[:, 2:4]) - np.maximum(a[:, None, :2], b[:, :2])
    return sides.clip(0).prod(axis=2)


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection over union of each box of `a` with each box of `b`."""
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)


def cell_centres(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and the y of every cell of the grid, in pixels."""
    y, x = np.indices((rows, columns), np.float32) + 0.5
    return x * PATCH / COLUMNS, y * PATCH


def votes(grid: np.ndarray, size: tuple[int, int], mirrored: bool = False) -> np.ndarray:
    """The box, the score and the x and y of each cell that may lie on a trunk.

    The five planes of `grid` are a logit, then in patches: the step to the trunk's middle, and
    the logarithms of its width and of the distances to its top and its foot. The result is in the
    pixels of a picture of `size`, of which the network may have seen the mirror image.
    """
    if mirrored:
        grid = grid[..., ::-1] * np.reshape([1, -1, 1, 1, 1], (5, 1, 1))
    scores = (1 + np.tanh(grid[0] / 2)) / 2
    voting = scores > WEAKEST
    x, y = (centres[voting] for centres in cell_centres(*scores.shape))
    middle = x + PATCH * grid[1, voting]
    width, up, down = PATCH * np.exp(grid[2:, voting])
    boxes = np.column_stack([middle - width / 2, y - up, middle + width / 2, y + down])
    points = np.column_stack([_hull(boxes, _broad_boxes(scores)[voting]), x, y])
    seen = PATCH * np.array(scores.shape[::-1]) / (COLUMNS, 1)
    points = (points / np.tile(seen, 3)).clip(0, 1) * np.tile(size, 3)
    return np.insert(points, 4, scores[voting], axis=1)


def _broad_boxes(scores: np.ndarray) -> np.ndarray:
    """For each cell, the box of the broad area of trunk that it lies in, or NaN.

    A cell cannot see the edges of a trunk that fills the picture, so its vote is only for a part.
    """
    area, _ = ndimage.label(ndimage.binary_opening(scores > 0.35, np.ones(BROAD)))
    cells = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(area)]
    centres = np.add([[np.nan] * 4, *cells], (0.5, 0.5, -0.5, -0.5))
    return (centres * np.tile([PATCH / COLUMNS, PATCH], 2))[area]


def _hull(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The boxes that hold both."""
    return np.hstack([np.fmin(a, b)[..., :2], np.fmax(a, b)[..., 2:]])


def elect(*views: np.ndarray) -> np.ndarray:
    """One box and confidence for each group of agreeing votes, the most confident first.

    Each view's votes are in about the pixels that the network saw, and count equally.
    """
    votes = np.vstack([np.insert(cast, 7, view, axis=1) for view, cast in enumerate(views)])
    votes = votes[np.argsort(-votes[:, 4])]
    votes = votes[areas(votes) > 0]
    elected = []
    while len(votes):
        box = votes[0, :4]
        for _ in range(2):  # the second round reaches the far end of a long trunk
            shared = _shared_width(np.add(box, (0, -PATCH, 0, PATCH)), votes)
            agreeing = shared > 0.2 * (box[2] - box[0] + votes[:, 2] - votes[:, 0] - shared)
            agreeing[0] = True
            box = _agreed_box(votes[agreeing])
        quorum = round(np.clip(areas(box[None])[0] * COLUMNS / PATCH**2 / 10, *QUORUM))
        best = [votes[agreeing & (votes[:, 7] == view), 4][:quorum] for view in range(len(views))]
        elected.append([*box, np.concatenate(best).sum() / quorum / len(views)])
        narrower = np.minimum(box[2] - box[0], votes[:, 2] - votes[:, 0])
        votes = votes[~agreeing & (_shared_width(box, votes) <= 0.4 * narrower)]
    found = np.reshape(elected, (-1, 5))
    return found[np.argsort(-found[:, 4])]


def _shared_width(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Trunks are told apart sideways: any overlap in height will do."""
    width, height = (np.minimum(box[2:], others[:, 2:4]) - np.maximum(box[:2], others[:, :2])).T
    return np.where(height > 0, width, 0)


def _agreed_box(votes: np.ndarray) -> np.ndarray:
    """The mean box, stretched to hold every strong voter, as on a trunk that leans."""
    boxes, scores, cells = votes[:, :4], votes[:, 4:5], votes[:, 5:7]
    above = (cells[:, 1] - boxes[:, 1]) / (boxes[:, 3] - boxes[:, 1])
    weights = np.tile(scores**2, 4)
    # A cell knows the nearer end of its trunk best.
    weights[:, 1::2] /= (0.1 + np.column_stack([above, 1 - above])) ** 2
    box = np.average(boxes, axis=0, weights=weights)
    strong = cells[scores[:, 0] >= scores.max() / 2]
    return _hull(box, np.append(strong.min(axis=0), strong.max(axis=0)))
