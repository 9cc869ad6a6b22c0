"""Whole streets from the pieces that they were digitised in.

A stroke is a chain of pieces in good continuation (Thomson and Richardson 1999). A street is the
strokes of one name that lie near each other. Neither depends on where the lines were cut.
"""

from __future__ import annotations

import numpy as np

from ..geometry.linear_referencing import Lines
from ..geometry.shapes import Shapes, ranges
from ..geometry.spatial_index import pairs_within
from ..streets.coverage import PARALLEL
from ..streets.network import joints

NAMESAKE_M = 250.0  # strokes of one name that lie further apart are different streets


class Strokes:
    """The `pieces` joined end to end. `name` numbers each piece's name, with 0 for none."""

    def __init__(self, pieces: Lines, name: np.ndarray) -> None:
        # The pieces stroke by stroke, and whether each runs against its stroke.
        self.piece, self.backwards, first = _walk(pieces, _partners(pieces, name))
        self.stroke = np.cumsum(first) - 1  # of each entry of `piece`
        self.lines = _joined(pieces.shapes, self.piece, self.backwards, first)
        self.length = pieces.length[self.piece]
        before = np.cumsum(self.length) - self.length
        self.along = before - before[first][self.stroke]  # where each piece begins on its stroke
        self.street = _streets(self.lines, name[self.piece[first]])  # of each stroke

    def of_pieces(self) -> np.ndarray:
        """The stroke of each piece, in the pieces' own order."""
        return self.stroke[np.argsort(self.piece)]

    def piece_at(self, stroke: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The piece at each place on a stroke."""
        starts = self.lines.start[self.stroke] + self.along
        return self.piece[np.searchsorted(starts, self.lines.start[stroke] + along, "right") - 1]


def _partners(pieces: Lines, name: np.ndarray) -> np.ndarray:
    """For each end, the end that carries it on, or -1: each must be the other's straightest."""
    a, b, bend = joints(pieces)
    alone = np.bincount(a, minlength=2 * len(pieces))[a] == 1
    straight = bend < np.where(name[a // 2] > 0, -0.5, -PARALLEL)
    fits = np.flatnonzero((name[a // 2] == name[b // 2]) & (a // 2 != b // 2) & (alone | straight))
    fits = fits[np.argsort(bend[fits], kind="stable")]
    ends, straightest = np.unique(a[fits], return_index=True)
    partner = np.full(2 * len(pieces), -1)
    partner[ends] = b[fits[straightest]]
    return np.where(partner[partner] == np.arange(len(partner)), partner, -1)


def _walk(pieces: Lines, partner: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pieces in walking order, which are walked backwards, and which begin a stroke.

    Walks start from loose ends, west to east; rings come last.
    """
    eastwards = (pieces.ends() @ np.array([1, 0.37])).round(2)  # askew, as grids have many ties
    onward, walked = partner.tolist(), [False] * len(pieces)
    entered, first = [], []
    for start in np.lexsort([eastwards, partner >= 0]).tolist():
        end = start
        while end >= 0 and not walked[end // 2]:
            walked[end // 2] = True
            entered.append(end)
            first.append(end == start)
            end = onward[end ^ 1]
    piece, far_end = np.divmod(np.array(entered, int), 2)
    return piece, far_end == 1, np.array(first, bool)


def _joined(shapes: Shapes, piece: np.ndarray, backwards: np.ndarray, first: np.ndarray) -> Lines:
    sizes = np.diff(shapes.starts)[piece]
    step = ranges(np.zeros_like(sizes), sizes)
    step = np.where(np.repeat(backwards, sizes), np.repeat(sizes - 1, sizes) - step, step)
    xy = shapes.xy[np.repeat(shapes.starts[piece], sizes) + step]
    starts = np.append((np.cumsum(sizes) - sizes)[first], len(xy))
    return Lines(Shapes(1, xy, starts, np.arange(len(starts) - 1), len(starts) - 1))


def _streets(strokes: Lines, name: np.ndarray) -> np.ndarray:
    """Number the strokes by street, as connected components."""
    stroke, along = strokes.stations(NAMESAKE_M / 2)
    shares_a_name = ((name > 0) & (np.bincount(name)[name] > 1))[stroke]
    stroke, places = stroke[shares_a_name], strokes.at(stroke, along)[shares_a_name]
    links = [np.empty((2, 0), int)]
    for one, other, _ in pairs_within(places, places, NAMESAKE_M):
        pairs = np.stack([stroke[one], stroke[other]])
        links.append(pairs[:, (name[pairs[0]] == name[pairs[1]]) & (pairs[0] != pairs[1])])
    a, b = np.concatenate(links, axis=1)
    street = np.arange(len(strokes))
    while (street[a] != street[b]).any():
        np.minimum.at(street, a, street[b])
        street = street[street]
    return np.unique(street, return_inverse=True)[1]
