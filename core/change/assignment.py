"""The linear assignment problem on a sparse graph, where a row may also stay unassigned.

Every row first takes its cheapest column. Only the rows that then clash need a shortest augmenting
path (Jonker and Volgenant 1987), so the time is close to that of a greedy match.
"""

from __future__ import annotations

import heapq
from collections import defaultdict

import numpy as np

from ..progress import SILENT, Progress

NOBODY = -1


def assign(
    row: np.ndarray,
    column: np.ndarray,
    cost: np.ndarray,
    unassigned_cost: float,
    progress: Progress = SILENT,
) -> tuple[np.ndarray, np.ndarray]:
    """Of these edges, the rows and columns of the one-to-one set with the least total cost.

    Each row that is left without a column costs `unassigned_cost`, which is more than any edge.

    >>> rows, columns = assign(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([1, 2, 2]), 9)
    >>> rows.tolist(), columns.tolist()
    ([0, 1], [1, 0])
    """
    order = np.lexsort([cost, row])
    row, column, cost = row[order], column[order], cost[order]
    rows, cheapest = np.unique(row, return_index=True)
    taken, first_comer = np.unique(column[cheapest], return_index=True)
    owner = np.full(column.max(initial=0) + 1, NOBODY)
    owner[taken] = first_comer

    search = _Search(np.append(cheapest, len(row)), column, cost, unassigned_cost, owner)
    clashing = np.setdiff1d(np.arange(len(rows)), first_comer, assume_unique=True)
    for batch in progress.each(np.array_split(clashing, len(clashing) // 1000 + 1)):
        for start in batch.tolist():
            search.augment(start)

    assigned = np.flatnonzero(owner != NOBODY)
    assigned = assigned[np.argsort(owner[assigned])]
    return rows[owner[assigned]], assigned


class _Search:
    """Dijkstra's algorithm on reduced costs. Staying unassigned is a row's own column, `~row`."""

    def __init__(
        self,
        starts: np.ndarray,
        column: np.ndarray,
        cost: np.ndarray,
        unassigned_cost: float,
        owner: np.ndarray,
    ) -> None:
        self._starts, self._column, self._cost = starts, column, cost
        self._unassigned_cost, self._owner = unassigned_cost, owner
        self._price: dict[int, float] = defaultdict(float)  # the columns' dual variables

    def augment(self, start: int) -> None:
        """Give the row `start` a column, moving others along where that costs least."""
        queue: list[tuple[float, int, int]] = []
        reached: dict[int, tuple[float, int]] = {}  # each column's distance, and from which row
        held: dict[int, int] = {}
        row, offset, edges = start, 0.0, self._edges(start)
        while True:
            for column, cost in edges.items():
                if column not in reached:
                    heapq.heappush(queue, (offset + cost, column, row))
            distance, column, row = heapq.heappop(queue)
            while column in reached:
                distance, column, row = heapq.heappop(queue)
            reached[column] = distance, row
            if column < 0 or self._owner[column] == NOBODY:
                break
            row = int(self._owner[column])
            held[row], edges = column, self._edges(row)
            offset = distance - edges[column]

        for passed, (passed_at, _) in reached.items():
            self._price[passed] += distance - passed_at
        while True:
            row = reached[column][1]
            if column >= 0:
                self._owner[column] = row
            if row == start:
                return
            column = held[row]

    def _edges(self, row: int) -> dict[int, float]:
        own = slice(self._starts[row], self._starts[row + 1])
        pairs = zip(self._column[own].tolist(), self._cost[own].tolist())
        edges = {column: cost + self._price[column] for column, cost in pairs}
        return {**edges, ~row: self._unassigned_cost}
