"""Santamour's 10-20-30 rule: at most 10% of one species, 20% of a genus and 30% of a family."""

from __future__ import annotations

import numpy as np

from ..inventory.names.taxa import Taxa
from ..progress import SILENT, Progress
from .cells import Cells
from .indices import SAMPLE, Tally

LIMITS = {"species": 10, "genus": 20, "family": 30}  # percent


def check_rule(
    ranks: dict[str, Taxa], cells: Cells, progress: Progress = SILENT
) -> dict[str, np.ndarray]:
    """For each rank, the largest share in each cell, and 1 or 0 for whether it meets the rule.

    Shares are of the trees known at that rank. A cell with too few of them has no verdict.
    """
    fields = {}
    for rank, taxa in ranks.items():
        tally = cells.tally(taxa.code)
        share = fields[f"{rank}_share"] = tally.dominant()[1]
        meets = (share <= LIMITS[rank] / 100).astype(int)
        fields[f"rule_{LIMITS[rank]}"] = np.ma.masked_where(tally.trees() < SAMPLE, meets)
        (top,), (overall,) = Tally.of(np.zeros_like(taxa.code), taxa.code, 1).dominant()
        progress.info(
            f"The commonest {rank} is {taxa.names[top]}, with {overall:.1%} of the trees. "
            f"The rule allows {LIMITS[rank]}%."
        )
    return fields
