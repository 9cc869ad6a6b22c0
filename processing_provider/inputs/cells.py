"""What the diversity tools share: a grid or zones in, and cells with their indices out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.diversity.cells import Cells, grid, zones
from ...core.diversity.indices import SAMPLE
from ...core.errors import UserError
from ...core.geometry.shapes import Shapes
from ...core.inventory.names.taxa import RANKS
from .. import parameters as p
from ..job import Job
from ..layers.write import Column
from ..plugin_info import tr
from ..styles import diversity as styles
from .photos import PhotoTrees, read_vectors

ALIASES = {
    "trees": tr("Trees"),
    "unnamed": tr("Trees without a name"),
    "richness": tr("Richness (taxa)"),
    "shannon": tr("Shannon index"),
    "simpson": tr("Simpson index"),
    "shannon_std": tr("Shannon index of {0} trees").format(SAMPLE),
    "dominant": tr("Dominant taxon"),
    "dominant_share": tr("Share of the dominant taxon"),
    "shannon_low": tr("Shannon index, from (95%)"),
    "shannon_high": tr("Shannon index, to (95%)"),
    "shannon_std_low": tr("Shannon index of {0} trees, from (95%)").format(SAMPLE),
    "shannon_std_high": tr("Shannon index of {0} trees, to (95%)").format(SAMPLE),
    "evidence": tr("Evidence"),
    "simpson_low": tr("Simpson index, from (95%)"),
    "simpson_high": tr("Simpson index, to (95%)"),
    "species_share": tr("Share of the commonest species"),
    "genus_share": tr("Share of the commonest genus"),
    "family_share": tr("Share of the commonest family"),
    "rule_10": tr("No species over 10%"),
    "rule_20": tr("No genus over 20%"),
    "rule_30": tr("No family over 30%"),
}


def cell_parameters() -> list[Any]:
    """CELL_SIZE and ZONES."""
    return [
        p.number(
            "CELL_SIZE",
            tr("Cell size (m)"),
            500,
            1,
            1_000_000,
            help=tr("Cell edges are multiples of it, so grids from other runs and years line up."),
        ),
        p.layer(
            "ZONES",
            tr("Zones, instead of a grid"),
            p.POLYGONS,
            help=tr("Such as districts. Where zones overlap, a tree counts in each."),
            optional=True,
        ),
    ]


def rank_parameter() -> Any:
    return p.choice(
        "RANK",
        tr("Count taxa by"),
        RANKS,
        help=tr(
            "genus: the first word of a botanical name. species: its first two words. name: the "
            "whole text, for common names and codes. Letter case and stray spaces never matter."
        ),
    )


def truth_parameters() -> list[Any]:
    """TRUTH_FIELD, RANK, the cells and MIN_TREES."""
    return [
        p.field(
            "TRUTH_FIELD",
            tr("True taxon"),
            "INPUT",
            help=tr("The genus or species on record. Trees without one are left out."),
        ),
        rank_parameter(),
        *cell_parameters(),
        p.integer(
            "MIN_TREES",
            tr("Fewest trees in a cell"),
            SAMPLE,
            1,
            help=tr("Cells with fewer trees are not scored."),
            advanced=True,
        ),
    ]


def placed_trees(job: Job, default_encoder: str) -> tuple[PhotoTrees, np.ndarray]:
    """The trees of `vector_parameters` that have a position, and these positions.

    Each point of a multipoint is a tree, with the feature's vector.
    """
    trees = read_vectors(job, default_encoder)
    row, xy = trees.features.points()
    tree = np.full(len(trees.features), -1)
    tree[trees.rows] = np.arange(len(trees.rows))
    tree, xy = tree[row][tree[row] >= 0], xy[tree[row] >= 0]
    placed = _placed(job, xy)
    if placed.all() and len(tree) == len(trees.rows):
        return trees, xy
    tree = tree[placed]
    columns = [column._replace(values=column.values[tree]) for column in trees.columns]
    kept = replace(trees, rows=trees.rows[tree], vectors=trees.vectors[tree], columns=columns)
    return kept, xy[placed]


def read_cells(job: Job, xy: np.ndarray) -> tuple[Cells, Shapes]:
    """The cells of the trees at `xy`, and their polygons."""
    placed = _placed(job, xy)
    if job["ZONES"] is None:
        return grid(xy, job["CELL_SIZE"])
    job.record("CELL_SIZE", None)
    cells = zones(xy, job["ZONES"].shapes, job.progress.part(0, 0))
    if not len(cells.tree):
        raise UserError(tr("No tree lies in a zone. Check that both layers have the right CRS."))
    if outside := np.sum(placed & (np.bincount(cells.tree, minlength=len(xy)) == 0)):
        job.progress.warn(tr("Trees outside the zones: {0:,}.").format(outside))
    return cells, job["ZONES"].shapes


def write_cells(job: Job, fields: Mapping[str, np.ndarray], polygons: Shapes) -> dict[str, int]:
    """Write OUTPUT, and return CELL_COUNT."""
    if fields["trees"].max() < SAMPLE:
        text = tr("No cell has the {0} trees that a comparison needs. Try larger cells.")
        job.progress.warn(text.format(SAMPLE))
    columns = [Column(name, ALIASES[name], values) for name, values in fields.items()]
    shapes = polygons if job["ZONES"] is None else None
    job.write("OUTPUT", columns, shapes, copy=job["ZONES"], style=styles.cells)
    return {"CELL_COUNT": polygons.count}


def _placed(job: Job, xy: np.ndarray) -> np.ndarray:
    placed = np.isfinite(xy[:, 0])
    if not placed.any():
        raise UserError(tr("There is no tree with a position. Check the layer and its selection."))
    if missing := np.sum(~placed):
        job.progress.warn(tr("Trees left out for lack of a position: {0:,}.").format(missing))
    return placed
