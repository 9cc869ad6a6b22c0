"""The 10-20-30 rule: no species over 10% of the trees, no genus over 20%, no family over 30%."""

from __future__ import annotations

import numpy as np

from ..inventory.taxa import Taxa, are_common_names, genus_of, species_of, whole_name
from ..progress import SILENT, Progress
from .cells import Cells
from .indices import SAMPLE, Tally

LIMITS = {"species": 10, "genus": 20, "family": 30}  # percent


def with_epithets(spellings: Taxa, epithets: np.ndarray | None) -> Taxa:
    """Names completed from a field of species, which may repeat the genus."""
    if epithets is None:
        return spellings
    second = Taxa.of(epithets)
    pairs, code = np.unique(spellings.code * len(second.names) + second.code, return_inverse=True)
    first, other = np.divmod(pairs, len(second.names))
    return Taxa(
        code, np.array(list(map(_joined, spellings.names[first], second.names[other])), object)
    )


def ranks_of(spellings: Taxa, families: np.ndarray | None) -> dict[str, Taxa]:
    """The trees' taxa at each rank that the fields give."""
    if are_common_names(spellings):
        ranks = {"species": spellings.renamed(whole_name)}
    else:
        ranks = {"species": spellings.renamed(species_of), "genus": spellings.renamed(genus_of)}
    if families is not None:
        ranks["family"] = Taxa.of(families).renamed(whole_name)
    return {rank: taxa for rank, taxa in ranks.items() if len(taxa.names)}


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


def _joined(name: str, epithet: str) -> str:
    genus = genus_of(name)
    if not genus or not whole_name(epithet):
        return name
    return epithet if genus_of(epithet) == genus else f"{genus} {epithet}"
