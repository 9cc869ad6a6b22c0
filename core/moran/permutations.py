"""Permutation tests: total for global Moran's I, and conditional (Anselin 1995) for local I.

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

    The features take random positions in the shuffled values, and each cyclic shift of those is
    a permutation. A feature's values over all shifts are then one slice.
    """
    rng, order = np.random.default_rng(seed), _order_regardless_of_rows(z, weights)
    shifts = max(min(len(z) // 2, count, 1024, WIDEST // weights.neighbours.max()), 1)
    blocks = _blocks(weights, strength.astype(np.float32), CACHED // shifts)
    products = np.zeros((-(-count // shifts), shifts))
    values, position = z[order].astype(np.float32), np.empty(len(z), np.int64)
    for done, total in enumerate(products):
        position[order] = rng.permutation(len(z))
        seen = sliding_window_view(np.resize(rng.permutation(values), len(z) + shifts), shifts)
        for block, (features, partners, pair_strength) in enumerate(blocks):
            if block % 256 == 0:
                progress((done + block / len(blocks)) / len(products))
            lags = (pair_strength @ seen[position[partners]])[:, 0]
            total += np.einsum("ft,ft->t", lags, seen[position[features]])
    return products.ravel()[:count]


def _blocks(
    weights: Weights, strength: np.ndarray, size: int
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """(features, their partners, the strengths) in rectangles of about `size` pairs."""
    partners = np.bincount(weights.first, minlength=weights.count)
    starts, blocks = np.cumsum(partners) - partners, []
    for width, alike in _grouped(partners):
        pairs = starts[alike, None] + np.arange(width)
        second, pair_strength = weights.second[pairs], strength[pairs][:, None]
        step = max(size // width, 1)
        for at in range(0, len(alike), step):
            blocks.append(
                (alike[at : at + step], second[at : at + step], pair_strength[at : at + step])
            )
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

    A two-sided conditional permutation test. Shuffles are cut into samples of k values, shared by
    all features with k neighbours. Each gets at least `least`, and typically one for each feature.
    """
    rng, n, order = np.random.default_rng(seed), len(z), np.argsort(z)
    z, sums, neighbours = z[order], sums[order], neighbours[order]
    rank = np.searchsorted(z, z)  # equal values share a rank, whatever their rows
    groups = [(k, alike[np.argsort(sums[alike])]) for k, alike in _grouped(neighbours)]
    usual = max(FEWEST / n, neighbours.mean())
    shuffles = math.ceil(max(usual, least / (n // neighbours.max())))
    step = DRAWN // n + 1
    below, above, drawn = np.zeros((3, n), np.int64)
    for done in progress.each(range(0, shuffles, step)):
        permuted = rng.permuted(np.tile(np.arange(n), (min(step, shuffles - done), 1)), axis=1)
        values, place = z[permuted], np.empty_like(permuted)
        np.put_along_axis(place, permuted, np.arange(n), axis=1)
        running = np.zeros((len(permuted), n + 1))
        np.cumsum(values, axis=1, out=running[:, 1:])
        for k, alike in groups:
            if done >= usual and drawn[alike[0]] >= least:
                continue
            sample_sums = np.diff(running[:, ::k])
            drawn[alike] += sample_sums.size
            table, low, high = (
                np.sort(sample_sums, axis=None),
                sums[alike] - EQUAL,
                sums[alike] + EQUAL,
            )
            below[alike] += np.searchsorted(table, high, "right")
            above[alike] += len(table) - np.searchsorted(table, low)
            # A feature is not its own neighbour: the sample that holds it takes the next value.
            shuffle, sample = np.arange(len(permuted))[:, None], place[:, rank[alike]] // k
            held = np.where(sample < n // k, sample_sums[shuffle, sample % (n // k)], np.nan)
            swapped = held - z[alike] + values[shuffle, (sample + 1) * k % n]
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
    """Chernoff's upper bound on the chance of sums so far from 0, where no sample reached them.

    It holds for draws without replacement too (Hoeffding 1963), here from n - 1 of the values.
    """
    exponent = np.zeros(len(sums))
    for tilt in np.outer([-1, 1], np.geomspace(0.05, 12, 12)).flat:
        peak = (tilt * z).max()
        cumulant = peak + np.log(np.exp(tilt * z - peak).sum() / (len(z) - 1))
        np.minimum(exponent, neighbours * cumulant - tilt * sums, out=exponent)
    return np.exp(exponent)
