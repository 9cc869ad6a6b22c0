"""Tree photos or their embeddings to pseudo-taxa, and to the diversity of each cell."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..core.diversity.indices import SAMPLE, Tally, describe
from ..core.diversity.settings import Settings
from ..core.diversity.vectors import sums_by
from ..core.errors import UserError
from ..core.inventory.taxa import Taxa, at_rank
from ..processing_provider import parameters as p
from ..processing_provider.inputs import cells as cell_inputs
from ..processing_provider.inputs import paper_settings as paper_inputs
from ..processing_provider.inputs import photos as photo_inputs
from ..processing_provider.inputs.photos import PhotoTrees
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.styles import diversity as styles
from ..processing_provider.tool import Group, Tool


class Diversity(Tool):
    ID = "diversity"
    TITLE = tr("Diversity from photos")
    GROUP = Group.DIVERSITY
    TAGS = tr("diversity,photos,shannon,simpson,richness,clustering,genus,biodiversity")
    HELP = tr("""
        Groups trees that look alike into pseudo-taxa, and maps their diversity without labels.

        The adaptive method calibrates itself on your photos, and learns from planting rows, where
        neighbours tend to share a genus. Its pseudo-taxa are the same across the city. It is best
        with a thousand trees or more. Genera that you know for some trees improve it and name the
        taxa.

        The paper method is the published algorithm, which clusters each cell by itself. Its
        thresholds fit BioCLIP: for another encoder, find new ones with “Tune diversity”.

        Each cell gets its richness, its Shannon and Simpson indices with intervals, and its
        dominant taxon. Plain Shannon grows with the number of trees, so the map shows shannon_std:
        the mean Shannon index of 10 of the cell's trees. Smaller cells are marked as having too
        few trees.
    """)

    def declare(self) -> list[Any]:
        return [
            *photo_inputs.vector_parameters(),
            *cell_inputs.cell_parameters(),
            p.choice(
                "METHOD",
                tr("Method"),
                ("adaptive", "paper"),
                help=tr("adaptive needs no settings. paper takes the advanced ones."),
            ),
            p.field(
                "GENUS_FIELD",
                tr("Known genus (adaptive)"),
                "INPUT",
                help=tr("May be blank for most trees. Trees that have a genus keep it."),
                optional=True,
            ),
            p.text(
                "GENERA",
                tr("Local genera, to suggest names (adaptive, BioCLIP)"),
                help=tr(
                    "Separated by commas. Each tree's field “suggestion” gets the one that fits "
                    "its pseudo-taxon best, with a question mark: check it before you use it."
                ),
                optional=True,
                advanced=True,
            ),
            *paper_inputs.setting_parameters(),
            p.layer_output("OUTPUT", tr("Diversity"), p.POLYGONS),
            p.layer_output("TREES", tr("Trees by pseudo-taxon"), p.POINTS, optional=True),
            p.number_output("CELL_COUNT", tr("Cells")),
            p.number_output("TAXON_COUNT", tr("Pseudo-taxa")),
            p.number_output("TREE_COUNT", tr("Trees with a vector and a position")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.diversity.adaptive.pseudo_taxa import find_taxa
        from ..core.diversity.mapping import intervals, within_cells

        settings = _paper_settings(job)
        trees, xy = cell_inputs.placed_trees(job)
        cells, polygons = cell_inputs.read_cells(job, xy)
        lonlat = job.ground.to_lonlat(xy)
        progress = job.progress.part(0.2 if job["EMBEDDINGS"] else 0.7, 1)
        if settings:
            labels = calls.cluster_cells(
                vectors=trees.vectors,
                lonlat=lonlat,
                cells=cells,
                settings=settings,
                progress=progress,
            )
            (tally, taxa), others, columns = within_cells(labels, cells, len(xy)), [], []
            _warn_if_collapsed(job, tally)
        else:
            known = _known_genera(job, trees)
            found = find_taxa(trees.vectors, lonlat, known, progress)
            taxa, tally = found.taxa, cells.tally(found.taxa.code)
            others = [cells.tally(other) for other in found.alternatives]
            columns = _suggestions(job, trees, taxa)
        indices = describe(tally, taxa.names) | intervals(tally, others)
        counts = cell_inputs.write_cells(job, indices, polygons)
        columns = [Column("taxon", tr("Pseudo-taxon"), taxa.labels()), *columns, *trees.columns]
        job.write("TREES", columns, copy=trees.features, rows=trees.rows, style=styles.trees)
        return {**counts, "TAXON_COUNT": len(taxa.names), "TREE_COUNT": len(xy)}


def _paper_settings(job: Job) -> Settings | None:
    """None for the adaptive method. The other method's inputs are refused, not ignored."""
    paper = job["METHOD"] == "paper"
    for name in ("GENUS_FIELD", "GENERA") if paper else ("SETTINGS",):
        if job[name]:
            text = tr("The {method} method does not use {name}. Change the method, or clear it.")
            raise UserError(text.format(method=job["METHOD"], name=name))
    return paper_inputs.chosen_settings(job) if paper else None


def _known_genera(job: Job, trees: PhotoTrees) -> Taxa | None:
    if not (job["INPUT"] and job["GENUS_FIELD"]):
        return None
    spellings = Taxa.of(trees.features.texts(job["GENUS_FIELD"])[trees.rows])
    known = at_rank(spellings, "genus", job.progress)
    job.progress.info(tr("Trees of known genus: {0:,}.").format(np.sum(known.code >= 0)))
    return known


def _suggestions(job: Job, trees: PhotoTrees, taxa: Taxa) -> list[Column]:
    if not job["GENERA"]:
        return []
    names, chances = calls.suggest_names(
        vectors=sums_by(taxa.code, trees.vectors),
        genera=re.split(r"[,;\s]+", job["GENERA"]),
        encoder=trees.encoder,
        progress=job.progress.part(1, 1),
    )
    return [
        Column("suggestion", tr("Suggested genus (unchecked)"), (names + "?")[taxa.code]),
        Column("suggest_p", tr("Its probability among the listed genera"), chances[taxa.code]),
    ]


def _warn_if_collapsed(job: Job, tally: Tally) -> None:
    shares = tally.dominant()[1][tally.trees() >= SAMPLE]
    if len(shares) and np.median(shares) > 0.8:
        job.progress.warn(
            tr(
                "Nearly all trees of a cell fell into one pseudo-taxon. The thresholds may not fit "
                "this encoder: tune them, or use the adaptive method."
            )
        )
