"""Trees with an estimated and a true taxon to the paper's measures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qgis.core import Qgis

from ..core.diversity.evaluation import evaluate
from ..core.diversity.metrics import Comparison
from ..core.diversity.reports import LABELS, write_evaluation
from ..core.inventory.names.taxa import Taxa, at_rank
from ..processing_provider import parameters as p
from ..processing_provider.inputs import cells as cell_inputs
from ..processing_provider.inputs import photos as photo_inputs
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.runtime import calls
from ..processing_provider.tool import Group, Tool

RETURNED = [name for name in LABELS if name not in ("coverage", "score")]


class EvaluateDiversity(Tool):
    ID = "evaluatediversity"
    TITLE = tr("Evaluate diversity")
    GROUP = Group.CHECK
    TAGS = tr("diversity,accuracy,validation,v-score,wasserstein,inventory")
    PAGE = "diversity"
    HELP = tr("""
        Compares the diversity of pseudo-taxa with that of the taxa on record, cell by cell.

        Give it the trees from “Diversity from photos”, with the cell size or zones of that run. It
        reports the V-score, the error in richness and the Wasserstein distances of the Shannon and
        Simpson indices, with bootstrap intervals. Beside them stands what guessing the mean, or
        the number of trees alone, would achieve.

        The report also checks for diversity that is inflated by splitting, and compares Moran's I
        of the estimate and the truth. If you choose embeddings or a photo field, it adds a linear
        probe: what a classifier achieves that learns from the true taxa. Only that needs the
        vision runtime.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer(
                "INPUT",
                tr("Trees"),
                p.POINTS,
                p.TABLE,
                help=tr("Points with an estimated and a true taxon."),
            ),
            p.field(
                "TAXON_FIELD",
                tr("Estimated taxon"),
                "INPUT",
                "taxon",
                help=tr("Any labels: they need not be the true names."),
            ),
            *cell_inputs.truth_parameters(),
            *_probe_parameters(),
            p.layer_output("OUTPUT", tr("Diversity measures"), p.TABLE, optional=True),
            p.report_output(),
            *(p.number_output(name.upper(), tr(LABELS[name])) for name in RETURNED),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        layer = job["INPUT"]
        estimated = Taxa.of(layer.texts(job["TAXON_FIELD"])).renamed(_unmarked).code
        true = at_rank(Taxa.of(layer.texts(job["TRUTH_FIELD"])), job["RANK"], job.progress).code
        row, xy = layer.points()
        probed = _probe(job, true)[row] if job["EMBEDDINGS"] or job["PHOTO_FIELD"] else None
        estimated, true = estimated[row], true[row]
        usable = (estimated >= 0) & (true >= 0) & (True if probed is None else probed >= 0)
        if not usable.all():
            text = tr("Trees left out for lack of a taxon or a vector: {0:,}.")
            job.progress.warn(text.format(np.sum(~usable)))
        cells, polygons = cell_inputs.read_cells(job, xy)
        cells, features = cells.scored(usable, job["MIN_TREES"])
        evaluation = evaluate(
            Comparison(cells.cell, estimated[cells.tree], true[cells.tree]),
            polygons,
            features,
            None if probed is None else probed[cells.tree],
            job.progress.part(0.6, 1),
        )
        if path := job.draft("REPORT"):
            write_evaluation(path, evaluation)
        names, figures = zip(*evaluation.figures())
        value, low, high = np.array(figures).T
        job.write(
            "OUTPUT",
            [
                Column("measure", tr("Measure"), np.array(names, object)),
                Column("value", tr("Value"), value),
                Column("low", tr("From (95%)"), low),
                Column("high", tr("To (95%)"), high),
            ],
        )
        returned = {name.upper(): evaluation.accuracy[name].value for name in RETURNED}
        return {name: None if np.isnan(value) else value for name, value in returned.items()}


def _unmarked(taxon: str) -> str:
    """A guess, such as "Acer?", counts as its genus."""
    return taxon.strip().removesuffix("?")


def _probe_parameters() -> Iterator[Any]:
    for parameter in photo_inputs.vector_parameters():
        if parameter.name() != "INPUT":
            parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
            yield parameter


def _probe(job: Job, true: np.ndarray) -> np.ndarray:
    """Each tree's taxon by the linear probe, and -1 without a vector."""
    trees = photo_inputs.read_vectors(job)
    probed = np.full(len(true), -1)
    probed[trees.rows] = calls.linear_probe(
        vectors=trees.vectors,
        xy=trees.features.positions[trees.rows],
        true=true[trees.rows],
        progress=job.progress.part(0.2, 0.6),
    )
    return probed
