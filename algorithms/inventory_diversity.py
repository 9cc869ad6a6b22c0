"""Trees with recorded names to their true diversity in each cell."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.diversity.indices import describe
from ..core.errors import UserError
from ..core.geometry.shapes import Shapes
from ..core.inventory.taxa import Taxa, at_rank
from ..processing_provider import parameters as p
from ..processing_provider.inputs import cells as cell_inputs
from ..processing_provider.job import Job
from ..processing_provider.plugin_info import tr
from ..processing_provider.tool import Group, Tool


class InventoryDiversity(Tool):
    ID = "inventorydiversity"
    TITLE = tr("Diversity from an inventory")
    GROUP = Group.DIVERSITY
    TAGS = tr("diversity,inventory,genus,species,shannon,simpson,richness,10-20-30,biodiversity")
    HELP = tr("""
        Maps the diversity of trees whose genus or species is on record.

        Each cell gets its richness, its Shannon and Simpson indices and its dominant taxon. Plain
        Shannon grows with the number of trees, so the map shows shannon_std: the mean Shannon
        index of 10 of the cell's trees. Smaller cells are marked as having too few trees.

        Letter case, stray spaces and cultivars make no new taxa. Blanks and words such as
        “unknown” or “stump” are no taxon: these trees are only counted, in the field unnamed.

        The 10-20-30 rule asks that no species exceeds 10% of the trees, no genus 20% and no family
        30%. The fields rule_10, rule_20 and rule_30 are 1 where a cell meets it, for the ranks
        that your fields give.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer(
                "INPUT",
                tr("Trees"),
                p.POINTS,
                p.TABLE,
                help=tr("Points, or a table with longitude and latitude."),
            ),
            p.field(
                "TAXON_FIELD",
                tr("Genus or species"),
                "INPUT",
                help=tr("Names such as Acer, or Acer rubrum 'October Glory'."),
            ),
            cell_inputs.rank_parameter(),
            *cell_inputs.cell_parameters(),
            p.field(
                "SPECIES_FIELD",
                tr("Species, if in a field of its own"),
                "INPUT",
                help=tr("Either rubrum or Acer rubrum."),
                optional=True,
            ),
            p.field(
                "FAMILY_FIELD",
                tr("Family"),
                "INPUT",
                help=tr("For the 30% of the 10-20-30 rule."),
                optional=True,
            ),
            p.layer_output("OUTPUT", tr("Inventory diversity"), p.POLYGONS),
            p.number_output("CELL_COUNT", tr("Cells")),
            p.number_output("TAXON_COUNT", tr("Taxa")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.diversity.santamour import check_rule, ranks_of, with_epithets

        layer = job["INPUT"]
        xy, feature = _trees(layer.shapes)
        cells, polygons = cell_inputs.read_cells(job, xy)
        job.progress(0.4)
        epithets, families = (
            layer.texts(job[name])[feature] if job[name] else None
            for name in ("SPECIES_FIELD", "FAMILY_FIELD")
        )
        spellings = with_epithets(Taxa.of(layer.texts(job["TAXON_FIELD"])[feature]), epithets)
        taxa = at_rank(spellings, job["RANK"], job.progress)
        if not len(taxa.names):
            text = tr("No tree has a name in the field “{0}”. Choose another field.")
            raise UserError(text.format(job["TAXON_FIELD"]))
        job.progress(0.7)
        fields = describe(cells.tally(taxa.code), taxa.names)
        fields["unnamed"] = np.bincount(cells.cell[taxa.code[cells.tree] < 0], None, cells.count)
        fields |= check_rule(ranks_of(spellings, families), cells, job.progress)
        return {**cell_inputs.write_cells(job, fields, polygons), "TAXON_COUNT": len(taxa.names)}


def _trees(shapes: Shapes) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's position (NaN for none) and feature. Each point of a multipoint is a tree."""
    empty = np.flatnonzero(np.bincount(shapes.owner, minlength=shapes.count) == 0)
    xy = np.vstack([shapes.xy, np.full((len(empty), 2), np.nan)])
    return xy, np.concatenate([shapes.vertex_owner(), empty])
