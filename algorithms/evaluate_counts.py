"""Segments with counted and true numbers of trees to the paper's MAE and TCDCA."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.geometry.linear_referencing import Lines
from ..processing_provider import parameters as p
from ..processing_provider.inputs.streets import street_names
from ..processing_provider.job import Job
from ..processing_provider.layers.read import Features
from ..processing_provider.plugin_info import tr
from ..processing_provider.tool import Group, Tool


class EvaluateCounts(Tool):
    ID = "evaluatecounts"
    TITLE = tr("Evaluate counts")
    GROUP = Group.CHECK
    TAGS = tr("count,accuracy,validation,mae,tcdca,ground truth,check")
    PAGE = "counting"
    HELP = tr("""
        Compares the counted trees of street segments with their true numbers.

        Add a field to a drive's segments and fill in the true number of street trees, on the
        sides that the camera saw, for those that you checked. Segments left empty are skipped.

        MAE is the mean absolute error in trees a segment. TCDCA is the share of segments, from 0
        to 1, whose counted and true numbers fall in the same density category. Each segment is
        classed by itself, from its fields “length_m” and “sides”. Without those, its line is
        measured and it has one roadside.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer(
                "INPUT",
                tr("Segments"),
                p.LINES,
                p.TABLE,
                help=tr("Lines, or a table with a field “length_m”."),
            ),
            p.field(
                "COUNT_FIELD",
                tr("Counted trees"),
                "INPUT",
                "trees",
                help=tr("The number that is being checked."),
            ),
            p.field(
                "TRUTH_FIELD",
                tr("True trees"),
                "INPUT",
                help=tr("The number found on the ground or in an inventory."),
            ),
            p.report_output(),
            p.number_output("MAE", tr("Mean absolute error (trees a segment)")),
            p.number_output("TCDCA", tr("Share of segments in the right category")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.counts.accuracy import Counts, write_accuracy

        segments = job["INPUT"]
        counted, true = (segments.numbers(job[name]) for name in ("COUNT_FIELD", "TRUTH_FIELD"))
        roadside = _roadside_m(segments)
        usable = np.isfinite(counted + true) & (roadside > 0)
        counts = Counts(counted[usable], true[usable], roadside[usable])
        if not usable.all():
            text = tr("Segments left out for lack of a number or a surveyed length: {0:,}.")
            job.progress.warn(text.format(np.sum(~usable)))
        if path := job.draft("REPORT"):
            names = street_names(segments)
            write_accuracy(path, counts, (segments.ids if names is None else names)[usable])
        job.progress.info(tr("MAE {0:.2f}, TCDCA {1:.1%}.").format(counts.mae, counts.tcdca))
        return {"MAE": counts.mae, "TCDCA": counts.tcdca}


def _roadside_m(segments: Features) -> np.ndarray:
    if segments.dimension == 1 and not segments.find("length_m"):
        lines = segments.shapes
        length = np.bincount(lines.owner, Lines(lines).length, lines.count)
    else:
        length = segments.numbers("length_m")
    return length * (segments.numbers("sides") if segments.find("sides") else 1)
