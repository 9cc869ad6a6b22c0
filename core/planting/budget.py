"""Sharing a budget of trees among zones."""

from __future__ import annotations

import numpy as np


def place_in_group(group: np.ndarray) -> np.ndarray:
    """How many earlier entries have the same group.

    >>> place_in_group(np.array([7, 3, 7, 7, 3])).tolist()
    [0, 0, 1, 2, 1]
    """
    order = np.argsort(group, kind="stable")
    place = np.empty(len(group), int)
    place[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return place


def fair_order(zone: np.ndarray, need: np.ndarray) -> np.ndarray:
    """The order in which to fund some trees, given the zone of each, best first within a zone.

    Wherever the money ends, each zone has a share in proportion to its `need`, by the method of
    Sainte-Laguë, or else all of its trees: what it has no room for goes to the others.

    >>> fair_order(np.array([0, 0, 0, 0, 1, 1]), np.array([30.0, 12.0])).tolist()
    [0, 4, 1, 2, 3, 5]
    """
    quotient = need[zone] / (2 * place_in_group(zone) + 1)
    return np.argsort(-quotient.round(9), kind="stable")


def affordable(trees: int | None, funds: float | None, cost: float | None) -> int | None:
    """The trees that both a budget of `trees` and one of money allow. None is no limit.

    >>> affordable(None, 1000.0, 300.0), affordable(2, 1000.0, 300.0), affordable(None, None, 9.0)
    (3, 2, None)
    """
    if funds is None or not cost:
        return trees
    bought = int(round(funds / cost, 6))
    return bought if trees is None else min(trees, bought)
