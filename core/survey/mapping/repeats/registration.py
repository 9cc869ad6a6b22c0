"""The offset between a pass's GPS and those before it, from the pattern of the trees in both.

An even row fits as well when it is shifted by one place, so every offset is followed along the
whole pass, and the gaps and row ends decide. The rows of two streets fit for a few trees by chance,
so each fit weighs by how unlikely it is.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....geometry.offsets import OffsetModel, gaussian
from ....schema import STREET_DISTANCE_M

SUREST = 30.0  # the greatest log likelihood of a station, so that none overflows


@dataclass(frozen=True)
class Registration:
    """Set on made-up drives past the real trees of western Cambridge: see `benchmarks.passes`."""

    station_m: float = 25.0  # the offset is one value over this much driving
    reach_m: float = 40.0
    cell_m: float = 1.0
    sigma_m: float = 9.0  # its usual size,
    step_m: float = 2.0  # and change from one station to the next
    reset: float = 0.003  # the chance that all starts afresh at a station,
    unrelated: float = 0.3  # and that the pass is then on another street
    match_m: float = 0.9  # between two sightings of a tree, with the offset removed,
    error_ratio: float = 0.5  # and more for their errors
    missed: float = 0.2  # the likelihood of a tree without a partner,
    out_of_view: float = 0.7  # and where the earlier pass did not look
    scatter_m: float = 30.0  # the width over which another street's trees are taken to be spread
    end_m: float = 4.0  # a tree so far beyond the earlier pass's may be beyond its end
    neighbour_m: float = 12.0  # a row so far to the side may be another road's,
    facing_ratio: float = 0.35  # or from facing views, so much of their two offsets
    trusted_ratio: float = 0.4  # of those: nearer, it is not
    furthest_facing_ratio: float = 1.5  # and further, a facing row is
    even_trees: int = 16  # either way, among which a row is judged even,
    even_m: float = 1.4  # to within this: no wider than a match, or even rows would seem to fit


ANY_GPS = Registration()
GOOD_GPS = Registration(reach_m=15, sigma_m=5, step_m=0.8, scatter_m=6)


def register(
    trees: np.ndarray, tree: np.ndarray, others: np.ndarray, facing: np.ndarray, p: Registration
) -> tuple[np.ndarray, np.ndarray]:
    """What to add to each of a pass's `trees`, and whether the pass is a repeat there.

    `others` are the earlier passes' trees nearby, each paired with the `tree` that it may be, and
    seen from the same side or one `facing` it.
    """
    gps = OffsetModel(p.reach_m, p.cell_m, p.sigma_m, p.step_m, p.reset, p.unrelated)
    own = trees[tree]
    gap = (others["place"] - own["place"]) / own["outward"]  # real: across; imaginary: along
    # From facing views, an avenue's two rows would pass for one that is shifted by its width.
    offsets_m = own["offset_m"] + others["offset_m"]
    across = np.abs(gap.real) / np.where(facing, p.facing_ratio * offsets_m, p.neighbour_m)
    pairs = np.flatnonzero(~facing | (across < p.furthest_facing_ratio))
    pairs = pairs[np.argsort(tree[pairs], kind="stable")]
    paired, firsts = np.unique(tree[pairs], return_index=True)

    stations, station = np.unique(trees["passed"] // p.station_m, return_inverse=True)
    score = np.zeros((len(stations), *gps.grid.shape), np.float32)
    for number, near in zip(paired, np.split(pairs, firsts[1:])):
        # An even row may be another road's where there is room for one, or go on beyond the pass.
        beyond = gap[near].imag.min() > p.end_m or gap[near].imag.max() < -p.end_m
        doubt = np.interp(across[near], [p.trusted_ratio, 1], [beyond, 1])
        scattered = max(np.sum(np.abs(gap[near]) <= p.reach_m), 1) / (2 * p.reach_m * p.scatter_m)
        by_chance = scattered * max(_evenness(trees, number, p) / scattered, 1) ** doubt
        partnered = _density(trees[number], others[near], 1 / by_chance, gps, p)
        nearest = others[near[np.argmin(np.abs(gap[near]))]]
        in_view = _in_view(trees["place"][number] + gps.grid.astype(complex), nearest) & (
            not beyond
        )
        alone = np.where(in_view, p.missed, p.out_of_view)
        score[station[number]] += np.log(alone + (1 - p.missed) * partnered)
    posterior = gps.posterior(np.exp(score.clip(-SUREST, SUREST)), stations)
    repeat = posterior.sum(axis=(1, 2)) > 0.5
    return np.where(repeat, gps.likeliest(posterior), 0)[station], repeat[station]


def _density(
    tree: np.void, others: np.ndarray, weight: np.ndarray, gps: OffsetModel, p: Registration
) -> np.ndarray:
    """Of the others, per square metre, where each offset puts the tree."""
    gap = others["place"] - tree["place"]
    sigma_m = np.hypot(p.match_m, p.error_ratio * np.hypot(tree["error_m"], others["error_m"]))
    x, y = (gaussian(axis - gps.shifts[:, None], sigma_m) for axis in (gap.real, gap.imag))
    return x * weight / (2 * np.pi * sigma_m**2) @ y.T


def _in_view(places: np.ndarray, other: np.void) -> np.ndarray:
    """Which are on the roadside where the `other` tree was seen."""
    aside_m = ((places - other["place"]) / other["outward"]).real + other["offset_m"]
    return (aside_m > 0) & (aside_m < STREET_DISTANCE_M)


def _evenness(trees: np.ndarray, tree: int, p: Registration) -> float:
    """How many trees to a square metre follow their neighbours as this one does the one before."""
    rows = np.arange(max(tree - p.even_trees, 0), min(tree + p.even_trees, len(trees)))
    rows = rows[trees["left"][rows] == trees["left"][tree]]
    place, own = trees["passed"][rows] + 1j * trees["offset_m"][rows], np.searchsorted(rows, tree)
    if not own or len(rows) < 4:
        return 0.0
    step, around = place[own] - place[own - 1], np.delete(place, [own - 1, own])
    alike = gaussian(np.abs(around - around[:, None] - step), p.even_m)
    return float(alike.sum() - alike.trace()) / len(around) / (2 * np.pi * p.even_m**2)
