"""What kinds and sizes of tree each zone has."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..diversity.cells import Cells
from ..diversity.indices import SAMPLE
from ..diversity.santamour import LIMITS
from ..inventory.names.taxa import Taxa

LISTED = 3  # genera
SIZE_FIELDS = ("dbh_0_20", "dbh_20_40", "dbh_40_60", "dbh_60_up")
SIZE_BREAKS_CM = (20.0, 40.0, 60.0)
RICHARDS = (0.4, 0.3, 0.2, 0.1)  # the share that each class should have (Richards 1983)
MEASURED = 20  # trees; the shares of fewer say nothing


def kind_figures(cells: Cells, taxa: Mapping[str, Taxa]) -> dict[str, np.ndarray]:
    """Diversity by genus, the commonest genera, and what breaks Santamour's 10-20-30 rule.

    Shares are of the trees known at each rank. Too few of them give no verdict.
    """
    tallies = {rank: cells.tally(taxa[rank].code) for rank in LIMITS}
    named = tallies["genus"].trees()
    telling = are_telling(named, np.bincount(cells.cell, minlength=cells.count))[cells.cell]
    genera = Cells(cells.tree[telling], cells.cell[telling], cells.count).tally(taxa["genus"].code)
    fields = {
        "named": named,
        "richness": np.where(genera.richness() > 0, genera.richness(), np.nan),
        "shannon": genera.shannon(),
        "shannon_std": genera.shannon_std(),
    }
    order = np.lexsort([-genera.count, genera.cell])
    place = np.arange(len(order)) - np.searchsorted(genera.cell, genera.cell)
    for nth in range(LISTED):
        entry = order[place == nth]
        genus, share = np.full(cells.count, None), np.full(cells.count, np.nan)
        genus[genera.cell[entry]] = taxa["genus"].names[genera.taxon[entry]]
        share[genera.cell[entry]] = genera.shares()[entry].round(4)
        fields.update({f"genus_{nth + 1}": genus, f"share_{nth + 1}": share})

    breaches: list[list[str]] = [[] for _ in range(cells.count)]
    for rank in ("genus", "species", "family"):
        tally, limit = tallies[rank], LIMITS[rank]
        known = known_trees(tally.trees(), named)
        shares = tally.count / known[tally.cell]
        over = np.flatnonzero((shares.round(9) > limit / 100) & (known[tally.cell] >= SAMPLE))
        over = over[np.argsort(-shares[over], kind="stable")]
        breaks = np.bincount(tally.cell[over], minlength=cells.count) > 0
        can_tell = (known >= SAMPLE) & (breaks | (known == tally.trees()))
        fields[f"rule_{limit}"] = np.where(can_tell, ~breaks, np.nan)
        for cell, taxon, share in zip(tally.cell[over], tally.taxon[over], shares[over]):
            breaches[cell].append(f"{rank} {taxa[rank].names[taxon]} {_percent(share, limit)}")
    fields["over_share"] = np.array(["; ".join(names) or None for names in breaches], object)
    return fields


def size_figures(cells: Cells, dbh_cm: np.ndarray) -> dict[str, np.ndarray]:
    """The share of each size class, and whether a zone is ageing.

    It is if it has fewer young trees than Richards' share, and more over 40 cm than his.
    """
    measured = dbh_cm[cells.tree] > 0
    size = np.searchsorted(SIZE_BREAKS_CM, dbh_cm[cells.tree][measured], "right")
    classes = len(SIZE_FIELDS)
    counts = np.bincount(cells.cell[measured] * classes + size, minlength=cells.count * classes)
    counts = counts.reshape(-1, classes).T
    total = counts.sum(axis=0)
    shares = counts / np.where(total >= MEASURED, total, np.nan)
    ageing = (shares[0] < RICHARDS[0]) & (
        shares[2:].sum(axis=0).round(6) > round(sum(RICHARDS[2:]), 6)
    )
    return {
        "measured": total,
        **dict(zip(SIZE_FIELDS, shares.round(4))),
        "ageing": np.where(total >= MEASURED, ageing, np.nan),
    }


def are_telling(named: np.ndarray | int, trees: np.ndarray | int) -> np.ndarray:
    """Whether the named trees can speak for all: two birches do not make a town of birches.

    >>> are_telling(np.array([2, 2, 10]), np.array([3, 600, 600])).tolist()
    [True, False, True]
    """
    return np.logical_or(named >= SAMPLE, 2 * named >= trees)


def known_trees(at_rank: np.ndarray | int, named: np.ndarray | int) -> np.ndarray:
    """What a share is of: the trees known at its rank, or where these are few, all with a genus.

    Otherwise the only species on record would seem to be every tree.

    >>> known_trees(np.array([90, 5]), np.array([100, 100])).tolist()
    [90, 100]
    """
    return np.where(2 * at_rank >= named, at_rank, named)


def _percent(share: float, limit: int) -> str:
    """A share that is over its limit must not read as the limit itself."""
    return f"{share:.0%}" if round(100 * share) > limit else f"{np.ceil(1000 * share) / 10:.1f}%"
