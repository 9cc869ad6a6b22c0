"""Trees with recorded names to their true diversity in each cell."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.diversity.indices import describe
from ..core.errors import UserError
from ..core.inventory.names.taxa import Taxa, whole_name
from ..processing_provider import parameters as p
from ..processing_provider.inputs import cells as cell_inputs
from ..processing_provider.inputs.inventory import (
    Inventory,
    inventory_outputs,
    inventory_parameters,
    read_inventory,
)
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.tool import Group, Tool


class InventoryDiversity(Tool):
    ID = "inventorydiversity"
    TITLE = tr("Diversity from an inventory")
    GROUP = Group.DIVERSITY
    PAGE = "inventories"
    TAGS = tr("diversity,inventory,genus,species,shannon,simpson,richness,10-20-30,biodiversity")
    HELP = tr("""
        Maps the diversity of trees whose genus or species is on record.

        Each cell gets its richness, its Shannon and Simpson indices and its dominant taxon. Plain
        Shannon grows with the number of trees, so the map shows shannon_std: the mean Shannon
        index of 10 of the cell's trees. Smaller cells are marked as having too few trees.

        Botanical and common names are looked up in a table of genera; cultivars and slips of
        spelling make no new taxa. Vacant sites, stumps and dead trees are left out. Trees whose
        name is blank or not understood are only counted, in the field unnamed.

        The 10-20-30 rule asks that no species exceeds 10% of the trees, no genus 20% and no family
        30%. The fields rule_10, rule_20 and rule_30 are 1 where a cell meets it, for the ranks
        that the names give.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer(
                "INPUT",
                tr("Trees"),
                p.POINTS,
                p.TABLE,
                help=tr("Points, or a table with coordinates."),
            ),
            *inventory_parameters(names=True),
            cell_inputs.rank_parameter(),
            *cell_inputs.cell_parameters(),
            p.layer_output("OUTPUT", tr("Inventory diversity"), p.POLYGONS),
            p.number_output("CELL_COUNT", tr("Cells")),
            p.number_output("TAXON_COUNT", tr("Taxa")),
            p.number_output("UNNAMED_COUNT", tr("Unidentified trees")),
            p.text_output("NOT_UNDERSTOOD", tr("Names that were not understood")),
            *inventory_outputs(),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.diversity.santamour import check_rule

        rows = read_inventory(job)
        trees = rows.trees
        if not len(trees) and np.isfinite(rows.xy).any():
            raise UserError(rows.summary())
        cells, polygons = cell_inputs.read_cells(job, trees.xy)
        job.progress(0.4)
        taxa = _taxa(trees, job["RANK"])
        job.record("TAXON_FIELD", trees.name_field)
        job.progress(0.7)
        fields = describe(cells.tally(taxa.code), taxa.names)
        fields["unnamed"] = np.bincount(cells.cell[taxa.code[cells.tree] < 0], None, cells.count)
        ranks = {"species": trees.species, "genus": trees.genus, "family": trees.family}
        fields |= check_rule({r: t for r, t in ranks.items() if len(t.names)}, cells, job.progress)
        return {
            **cell_inputs.write_cells(job, fields, polygons),
            "TAXON_COUNT": len(taxa.names),
            "UNNAMED_COUNT": int(np.sum(taxa.code < 0)),
            "NOT_UNDERSTOOD": "; ".join(trees.identified.not_understood.names),
            **rows.counts(),
        }


def _taxa(trees: Inventory, rank: str) -> Taxa:
    if trees.name_field is None:
        text = tr("No field of “{0}” holds names of trees. Choose one: {1}.")
        raise UserError(text.format(trees.layer.name, ", ".join(trees.layer.fields.names())))
    taxa = trees.spellings.renamed(whole_name) if rank == "name" else trees.identified.at_rank(rank)
    if not len(taxa.names):
        text = tr("No tree has a name in the field “{0}”. Choose another field.")
        raise UserError(text.format(trees.name_field))
    return taxa
