"""Trees with embeddings and true taxa to the best settings of the paper's method."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.diversity.reports import LABELS, write_tuning
from ..core.diversity.settings import write_settings
from ..core.errors import UserError
from ..core.inventory.names.taxa import Taxa, at_rank
from ..core.pretrained.model_folders import PAPER_ENCODER
from ..processing_provider import parameters as p
from ..processing_provider.inputs import cells as cell_inputs
from ..processing_provider.inputs import paper_settings as paper_inputs
from ..processing_provider.inputs import photos as photo_inputs
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.tool import Group, Tool

RETURNED = ("score", "v_score", "richness_rmse", "shannon_rmse", "w1_shannon")


class TuneDiversity(Tool):
    ID = "tunediversity"
    TITLE = tr("Tune diversity")
    GROUP = Group.CHECK
    TAGS = tr("diversity,tuning,settings,latin hypercube,ablation,thresholds")
    PAGE = "diversity"
    HELP = tr("""
        Finds the settings of the paper's diversity method that suit your encoder and trees.

        It needs trees whose true taxon is on record. It tries settings spread over the paper's
        ranges by Latin hypercube sampling, and ranks them by the paper's score. Give the resulting
        file to “Diversity from photos” with the method paper. The adaptive method needs no tuning.

        The report also shows what each step contributes, by switching steps off, and whether
        eliminating dissimilar trees beats eliminating trees at random.
    """)
    NEEDS_RUNTIME = True

    def declare(self) -> list[Any]:
        return [
            *photo_inputs.vector_parameters(),
            *cell_inputs.truth_parameters(),
            paper_inputs.location_parameter(),
            p.integer("SAMPLES", tr("Trials"), 100, 2, 10_000, help=tr("The paper ran 100.")),
            p.integer(
                "MAX_TREES",
                tr("Most trees to tune on"),
                20_000,
                1,
                help=tr("From a larger city, whole cells are drawn at random."),
                advanced=True,
            ),
            *(
                p.number(
                    name,
                    label,
                    default,
                    -1,
                    1,
                    help=tr(
                        "For all three thresholds. Widen the range if the best lie at its end."
                    ),
                    advanced=True,
                )
                for name, label, default in (
                    ("MIN_SIMILARITY", tr("Lowest similarity to try"), 0.5),
                    ("MAX_SIMILARITY", tr("Highest similarity to try"), 0.9),
                )
            ),
            p.integer(
                "SEED",
                tr("Random seed"),
                0,
                0,
                help=tr("The same seed gives the same trials."),
                advanced=True,
            ),
            p.file_output("SETTINGS", tr("Best settings"), "JSON files (*.json)"),
            p.layer_output("TRIALS", tr("Trials"), p.TABLE, optional=True),
            p.layer_output("ABLATION", tr("Ablation"), p.TABLE, optional=True),
            p.report_output(optional=True),
            *(p.number_output(name.upper(), tr(LABELS[name])) for name in RETURNED),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        if job["INPUT"] is None:
            raise UserError(tr("Choose a tree layer that has the true taxa."))
        if job["MIN_SIMILARITY"] >= job["MAX_SIMILARITY"]:
            raise UserError(tr("The lowest similarity must be below the highest."))
        paper_inputs.require_location(job["LOCATION"])
        true = at_rank(Taxa.of(job["INPUT"].texts(job["TRUTH_FIELD"])), job["RANK"], job.progress)
        trees, xy = cell_inputs.placed_trees(job, PAPER_ENCODER)
        cells, _ = cell_inputs.read_cells(job, xy)
        cells, _ = cells.scored(true.code[trees.rows] >= 0, job["MIN_TREES"])
        cells = cells.sample(job["MAX_TREES"], job["SEED"])
        tuning = calls.tune(
            vectors=trees.vectors[cells.tree],
            lonlat=job.ground.to_lonlat(xy[cells.tree]),
            cells=replace(cells, tree=np.arange(len(cells.tree))),
            true=true.code[trees.rows[cells.tree]],
            location=job["LOCATION"],
            trials=job["SAMPLES"],
            similarities=(job["MIN_SIMILARITY"], job["MAX_SIMILARITY"]),
            seed=job["SEED"],
            progress=job.progress.part(0.2 if job["EMBEDDINGS"] else 0.7, 1),
        )
        if path := job.draft("SETTINGS"):
            write_settings(path, tuning.best)
        labels = LABELS | {name: label for name, (label, _) in paper_inputs.TEXTS.items()}
        for output, table in (("TRIALS", tuning.trials), ("ABLATION", tuning.ablation)):
            job.write(output, [Column(name, labels[name], table[name]) for name in table])
        if path := job.draft("REPORT"):
            write_tuning(path, tuning, len(cells.tree), cells.count)
        return {name.upper(): float(tuning.trials[name][0]) for name in RETURNED}
