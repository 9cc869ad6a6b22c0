"""The order in which to visit places on foot: nearest neighbour, improved by 2-opt (Croes 1958)."""

from __future__ import annotations

import numpy as np

from ..progress import SILENT, Progress

DISTRICT = 1000  # stops that are ordered together; more are halved, so that the time stays linear
PASSES = 8


def walking_order(xy: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """The rows of `xy` along a short open path that starts at an outermost place.

    >>> walking_order(np.array([(30.0, 0), (0, 0), (45, 0), (10, 0)])).tolist()
    [2, 0, 3, 1]
    """
    if not len(xy):
        return np.empty(0, int)
    here = xy[np.argmax(np.hypot(*(xy - xy.mean(axis=0)).T).round(3))]
    waiting = [np.arange(len(xy))]
    order: list[int] = []
    while waiting:
        rows = waiting.pop()
        if len(rows) > DISTRICT:
            rows = rows[np.argsort(xy[rows, np.ptp(xy[rows], axis=0).argmax()], kind="stable")]
            halves = np.array_split(rows, 2)
            waiting += sorted(halves, key=lambda half: -np.hypot(*(xy[half] - here).T).min())
        else:
            progress(len(order) / len(xy))
            order += rows[_two_opt(xy[rows], _nearest_neighbour(xy[rows], here))].tolist()
            here = xy[order[-1]]
    return np.array(order)


def _nearest_neighbour(xy: np.ndarray, start: np.ndarray) -> np.ndarray:
    visited, order = np.zeros(len(xy), bool), np.empty(len(xy), int)
    for step in range(len(xy)):
        order[step] = np.where(visited, np.inf, np.hypot(*(xy - start).T)).argmin()
        visited[order[step]], start = True, xy[order[step]]
    return order


def _two_opt(xy: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Reverse stretches of the path for as long as that shortens it. Its end is free.

    With don't-look bits: a leg is tried again only if one of its ends was relinked.
    """
    x, y = xy.T
    apart = np.zeros((len(xy) + 1, len(xy) + 1))  # a last place that is near everything
    apart[:-1, :-1] = np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2)
    path, to_try = np.append(order, len(xy)), np.ones(len(xy) + 1, bool)
    for _ in range(PASSES):
        relinked = np.zeros_like(to_try)
        for first in 1 + np.flatnonzero(to_try[path[:-3]] | to_try[path[1:-2]]):
            a, b, c, d = path[first - 1], path[first], path[first:-1], path[first + 1 :]
            saved = apart[a, b] + apart[c, d] - apart[a][c] - apart[b][d]
            best = saved.argmax()
            if saved[best] > 1e-6:
                relinked[[a, b, c[best], d[best]]] = True
                path[first : first + best + 1] = c[best::-1].copy()
        to_try = relinked
    return path[:-1]
