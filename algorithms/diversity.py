"""Tree photos or their embeddings to pseudo-taxa, and to the diversity of each cell."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import Any

import numpy as np

from ..core import schema
from ..core.diversity.appearances import Scale
from ..core.diversity.cells import Cells
from ..core.diversity.indices import SAMPLE, Tally, describe
from ..core.diversity.settings import Settings
from ..core.diversity.vectors import sums_by
from ..core.errors import UserError
from ..core.geometry.shapes import Shapes
from ..core.inventory.names.taxa import Taxa
from ..core.pretrained.model_folders import DEFAULT_ENCODER, DEFAULT_RECIPE, PAPER_ENCODER
from ..core.progress import Progress
from ..processing_provider import parameters as p
from ..processing_provider.inputs import answers as answer_inputs
from ..processing_provider.inputs import cells as cell_inputs
from ..processing_provider.inputs import paper_settings as paper_inputs
from ..processing_provider.inputs import photos as photo_inputs
from ..processing_provider.inputs.counted_trees import are_counted
from ..processing_provider.inputs.photos import PhotoTrees
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.styles import photos as styles
from ..processing_provider.tool import Group, Tool

Fields = dict[str, np.ndarray]
WHY = {
    Scale.UNTESTED: tr("No scale has been measured for pictures from street imagery."),
    Scale.ALIKE: tr("These photos differ no more than those of one genus can."),
    Scale.BARE: tr("Most photos show leafless trees or trunks, whose genera look alike."),
    Scale.RELATIVE: tr("This encoder or kind of photo has no known scale: one genus may be split."),
    Scale.CALIBRATED: tr("Some cells have only photos of leafless trees or trunks."),
}


class Diversity(Tool):
    ID = "diversity"
    TITLE = tr("Diversity from photos")
    GROUP = Group.DIVERSITY
    TAGS = tr("diversity,photos,shannon,simpson,richness,clustering,genus,biodiversity")
    PAGE = "diversity"
    HELP = tr("""
        Maps the diversity of photographed trees without labels, or says that photos cannot tell.

        The adaptive method weighs, for every two trees of a cell, the chance that they are one
        genus. The field “evidence” says what a cell rests on. It is calibrated for whole trees in
        leaf with the default encoder, and unconfirmed for other encoders and kinds of photo. Where
        it is insufficient, as with leafless trees, the indices are empty until you name some trees.

        Name them in the panel “Name the trees”, in the trees' field “answer”, or by a field of
        known genera. Answers are kept when you run the tool again. Other trees get a guessed genus,
        in its own field and with its chance of being right.

        The paper method is the published algorithm, which clusters each cell by itself. Its
        thresholds fit BioCLIP: for another encoder, find new ones with “Tune diversity”.

        Plain Shannon grows with the number of trees, so the map shows shannon_std: the mean Shannon
        index of 10 of the cell's trees. Smaller cells are marked as having too few trees.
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
            p.layer(
                "ANSWERS",
                tr("Earlier answers (adaptive)"),
                p.POINTS,
                help=tr("Trees that you named after another run, matched by place and photo."),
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
            p.number_output("KNOWN_COUNT", tr("Trees of known genus")),
            p.number_output("GUESSED_COUNT", tr("Trees with a guessed genus")),
            p.number_output("NOT_TREE_COUNT", tr("Left out as “not a tree”")),
            p.number_output("UNCONFIRMED_COUNT", tr("Unconfirmed cells")),
            p.number_output("INSUFFICIENT_COUNT", tr("Cells of which the photos cannot tell")),
            *photo_inputs.skipped_outputs(),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        settings = _paper_settings(job)
        encoder = PAPER_ENCODER if settings or job["GENERA"] else DEFAULT_ENCODER
        trees, xy = cell_inputs.placed_trees(job, encoder)
        cells, polygons = cell_inputs.read_cells(job, xy)
        progress = job.progress.part(0.2 if job["EMBEDDINGS"] else 0.7, 1)
        if settings:
            indices, columns, counts = _by_the_paper(job, trees, xy, cells, settings, progress)
        else:
            indices, columns, counts = _adaptive(job, trees, xy, cells, progress)
        columns += trees.columns_in(job.destination("TREES"))
        points = Shapes.of_points(xy) if (np.diff(trees.rows) == 0).any() else None  # multipoints
        job.write("TREES", columns, points, copy=trees.features, rows=trees.rows, style=styles.taxa)
        return {
            **dict.fromkeys(("KNOWN_COUNT", "GUESSED_COUNT", "NOT_TREE_COUNT"), 0),
            **counts,
            **cell_inputs.write_cells(job, indices, polygons),
            **photo_inputs.write_skipped(job, trees),
            "TREE_COUNT": len(xy),
            "UNCONFIRMED_COUNT": int(np.sum(indices[schema.EVIDENCE] == schema.UNCONFIRMED)),
            "INSUFFICIENT_COUNT": int(np.sum(indices[schema.EVIDENCE] == schema.INSUFFICIENT)),
        }


def _adaptive(
    job: Job, trees: PhotoTrees, xy: np.ndarray, cells: Cells, progress: Progress
) -> tuple[Fields, list[Column], dict[str, int]]:
    from ..core.diversity.estimate import appearances_of, estimate

    answers = answer_inputs.read_answers(job, trees, xy)
    appearances = appearances_of(
        trees.vectors,
        job.ground.to_lonlat(xy),
        default_encoder=trees.recipe == DEFAULT_RECIPE,
        from_street=are_counted(trees.features),
        progress=progress.part(0, 0.7),
    )
    found = estimate(appearances, xy, cells, answers, progress.part(0.7, 1))
    if {schema.UNCONFIRMED, schema.INSUFFICIENT} & set(found.cells[schema.EVIDENCE]):
        advice = tr("Cells stay unconfirmed or empty until you name trees in “Name the trees”.")
        job.progress.warn(f"{WHY[appearances.scale]} {advice}")
    fields = found.trees | answer_inputs.answer_fields(answers)
    if job.wants("TREES"):
        fields[schema.APPEARANCE] = appearances.to_texts()
    columns = answer_inputs.tree_columns(fields, trees.features.are(schema.NAMEABLE_TREES))
    counts = {
        "TAXON_COUNT": len(np.unique(found.taxa.code[answers.is_tree])),
        "KNOWN_COUNT": int(np.sum(answers.known.code >= 0)),
        "GUESSED_COUNT": int(np.isfinite(found.trees[schema.GUESS_P]).sum()),
        "NOT_TREE_COUNT": int(np.sum(~answers.is_tree)),
    }
    return found.cells, [*columns, *_suggestions(job, trees, found.taxa)], counts


def _by_the_paper(
    job: Job,
    trees: PhotoTrees,
    xy: np.ndarray,
    cells: Cells,
    settings: Settings,
    progress: Progress,
) -> tuple[Fields, list[Column], dict[str, int]]:
    """Its thresholds are a scale only for BioCLIP, or once they have been tuned."""
    from ..core.diversity.mapping import intervals, within_cells

    answer_inputs.refuse_to_replace_answers(job)
    labels = calls.cluster_cells(
        vectors=trees.vectors,
        lonlat=job.ground.to_lonlat(xy),
        cells=cells,
        settings=settings,
        progress=progress,
    )
    tally, taxa = within_cells(labels, cells, len(xy))
    _warn_if_collapsed(job, tally)
    on_scale = trees.encoder == PAPER_ENCODER or job["SETTINGS"]
    evidence = np.full(cells.count, schema.CALIBRATED if on_scale else schema.UNCONFIRMED, object)
    evidence[tally.trees() == 0] = None
    indices = describe(tally, taxa.names) | intervals(tally) | {schema.EVIDENCE: evidence}
    columns = answer_inputs.tree_columns({schema.TAXON: taxa.labels()})
    return indices, columns, {"TAXON_COUNT": len(taxa.names)}


def _paper_settings(job: Job) -> Settings | None:
    """None for the adaptive method. The other method's inputs are refused, not ignored."""
    paper = job["METHOD"] == "paper"
    for name in ("GENUS_FIELD", "GENERA", "ANSWERS") if paper else ("SETTINGS",):
        if job[name]:
            text = tr("The {method} method does not use {name}. Change the method, or clear it.")
            raise UserError(text.format(method=job["METHOD"], name=name))
    if paper:
        return paper_inputs.chosen_settings(job)
    for name in asdict(Settings()):
        job.record(name.upper(), None)
    return None


def _suggestions(job: Job, trees: PhotoTrees, taxa: Taxa) -> list[Column]:
    if not job["GENERA"]:
        return []
    names, chances = calls.suggest_names(
        vectors=sums_by(taxa.code, trees.vectors),
        genera=re.split(r"[,;\s]+", job["GENERA"]),
        encoder=trees.encoder,
        progress=job.progress.part(1, 1),
    )
    suggestion, chance = (
        Taxa(taxa.code, names + "?").labels(),
        np.append(chances, np.nan)[taxa.code],
    )
    return [
        Column("suggestion", tr("Suggested genus (unchecked)"), suggestion),
        Column("suggest_p", tr("Its probability among the listed genera"), chance),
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
