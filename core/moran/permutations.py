"""What Moran's statistics would be if the values lay at random.

Shuffling a whole layer once for each permutation is slow. Both tests here draw many
permutations from each shuffle, and every one of them is still uniformly random.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..progress import Progress
from .weights import Weights

FEWEST = 1 << 18  # values that the local test shuffles in all, however small the layer
DRAWN = 1 << 20  # values that it shuffles at a time
CACHED = 1 << 17  # values gathered at a time for the global test
WIDEST = 1 << 24  # the same, at the most, for a feature that has very many neighbours
EQUAL = 1e-8  # sums of standardised values that are this close are ties


def shuffled_products(
    z: np.ndarray, weights: Weights, strength: np.ndarray, count: int, seed: int, progress: Progress
) -> np.ndarray:
    """The sum over pairs of `strength * z[first] * z[second]`, for `count` permutations of `z`.

    The features take random seats round a ring of shuffled values, and each turn of the ring is
    a permutation. A feature's values over all turns are then one slice.
    """
    rng, order = np.random.default_rng(seed), _order_regardless_of_rows(z, weights)
    turns = max(min(len(z) // 2, count, 1024, WIDEST // weights.neighbours.max()), 1)
    blocks = _blocks(weights, strength.astype(np.float32), CACHED // turns)
    products = np.zeros((-(-count // turns), turns))
    values, seat = z[order].astype(np.float32), np.empty(len(z), np.int64)
    for done, total in enumerate(products):
        seat[order] = rng.permutation(len(z))
        seen = sliding_window_view(np.resize(rng.permutation(values), len(z) + turns), turns)
        for block, (features, partners, pull) in enumerate(blocks):
            if block % 256 == 0:
                progress((done + block / len(blocks)) / len(products))
            lags = (pull @ seen[seat[partners]])[:, 0]
            total += np.einsum("ft,ft->t", lags, seen[seat[features]])
    return products.ravel()[:count]


def _blocks(
    weights: Weights, strength: np.ndarray, size: int
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """(features, their partners, the strengths) in rectangles of about `size` pairs."""
    partners = np.bincount(weights.first, minlength=weights.count)
    starts, blocks = np.cumsum(partners) - partners, []
    for width, alike in _grouped(partners):
        pairs = starts[alike, None] + np.arange(width)
        second, pull = weights.second[pairs], strength[pairs][:, None]
        step = max(size // width, 1)
        for at in range(0, len(alike), step):
            blocks.append((alike[at : at + step], second[at : at + step], pull[at : at + step]))
    return blocks


def _grouped(numbers: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each positive number with the places where it occurs."""
    present = np.flatnonzero(np.bincount(numbers)).tolist()
    return [(k, np.flatnonzero(numbers == k)) for k in present if k]


def _order_regardless_of_rows(z: np.ndarray, weights: Weights) -> np.ndarray:
    """The features by value, and equal ones by their neighbours, those neighbours' and so on."""
    kinds, kind = np.unique(z, return_inverse=True)
    # Whole numbers add up the same in any order.
    marks = np.random.default_rng(0).integers(1 << 24, size=len(z)).astype(float)
    reverse = replace(weights, forward=weights.backward, backward=weights.forward)
    for _ in range(12):
        if (known := len(kinds)) == len(z):
            break
        around = (weights.sums(marks[kind]) + 1001 * reverse.sums(marks[kind])) % 2**32
        kinds, kind = np.unique(kind << 32 | around.astype(np.int64), return_inverse=True)
        if len(kinds) == known:
            break
    return np.argsort(kind * len(z) + np.arange(len(z)))


def local_p_values(
    z: np.ndarray,
    sums: np.ndarray,
    neighbours: np.ndarray,
    least: int,
    seed: int,
    progress: Progress,
) -> np.ndarray:
    """How unusual each feature's sum of neighbours is among sums of as many other values.

    Two-sided. Shuffles are cut into hands of k values, which serve every feature that has k
    neighbours. Each gets at least `least` hands, and typically as many as there are features.
    """
    rng, n, order = np.random.default_rng(seed), len(z), np.argsort(z)
    z, sums, neighbours = z[order], sums[order], neighbours[order]
    card = np.searchsorted(z, z)  # equal values play the same card, whatever their rows
    groups = [(k, alike[np.argsort(sums[alike])]) for k, alike in _grouped(neighbours)]
    usual = max(FEWEST / n, neighbours.mean())
    shuffles = math.ceil(max(usual, least / (n // neighbours.max())))
    step = DRAWN // n + 1
    below, above, drawn = np.zeros((3, n), np.int64)
    for done in progress.each(range(0, shuffles, step)):
        decks = rng.permuted(np.tile(np.arange(n), (min(step, shuffles - done), 1)), axis=1)
        dealt, place = z[decks], np.empty_like(decks)
        np.put_along_axis(place, decks, np.arange(n), axis=1)
        running = np.zeros((len(decks), n + 1))
        np.cumsum(dealt, axis=1, out=running[:, 1:])
        for k, alike in groups:
            if done >= usual and drawn[alike[0]] >= least:
                continue
            hands = np.diff(running[:, ::k])
            drawn[alike] += hands.size
            table, low, high = np.sort(hands, axis=None), sums[alike] - EQUAL, sums[alike] + EQUAL
            below[alike] += np.searchsorted(table, high, "right")
            above[alike] += len(table) - np.searchsorted(table, low)
            # A feature is not its own neighbour: the hand that holds it takes the next card.
            deck, hand = np.arange(len(decks))[:, None], place[:, card[alike]] // k
            held = np.where(hand < n // k, hands[deck, hand % (n // k)], np.nan)
            swapped = held - z[alike] + dealt[deck, (hand + 1) * k % n]
            below[alike] += (swapped <= high).sum(axis=0) - (held <= high).sum(axis=0)
            above[alike] += (swapped >= low).sum(axis=0) - (held >= low).sum(axis=0)
    rarer = np.minimum(below, above)
    tail = (rarer + 1) / (drawn + 1)
    if len(beyond := np.flatnonzero(rarer == 0)):
        tail[beyond] = np.minimum(tail[beyond], _tail_bound(z, sums[beyond], neighbours[beyond]))
    p_values = np.empty(n)
    p_values[order] = np.minimum(2 * tail, 1)
    return p_values


def _tail_bound(z: np.ndarray, sums: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Chernoff's upper bound on the chance of sums so far from 0, for those that no hand reached.

    It holds for draws without replacement too (Hoeffding 1963), here from n - 1 of the values.
    """
    exponent = np.zeros(len(sums))
    for tilt in np.outer([-1, 1], np.geomspace(0.05, 12, 12)).flat:
        peak = (tilt * z).max()
        cumulant = peak + np.log(np.exp(tilt * z - peak).sum() / (len(z) - 1))
        np.minimum(exponent, neighbours * cumulant - tilt * sums, out=exponent)
    return np.exp(exponent)
