"""Two surveys to the trees kept, lost and new."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import schema
from ..core.errors import UserError
from ..core.geometry.shapes import Shapes
from ..processing_provider import parameters as p
from ..processing_provider.inputs.streets import route_of, whole
from ..processing_provider.job import Job
from ..processing_provider.layers.read import Features
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import changes
from ..processing_provider.tool import Group, Tool

if TYPE_CHECKING:
    from ..core.change.comparison import Comparison, Survey

LABELS = {
    "kept": tr("Trees kept"),
    "lost": tr("Trees lost"),
    "new": tr("New trees"),
    "uncertain": tr("Uncertain trees"),
}


class CompareSurveys(Tool):
    ID = "comparesurveys"
    TITLE = tr("Compare two surveys")
    GROUP = Group.DECIDE
    TAGS = tr("change,compare,lost,felled,new,planted,match,before,after,monitor")
    HELP = tr("""
        Matches the trees of two surveys, and maps those kept, lost, new and uncertain where both
        surveys looked.

        The drifting offset between the two GPS tracks is removed first. Trees are then paired
        within their position error.

        A drive misses some trees, so a tree that only one survey has is lost or new only if
        misses do not explain it: a row of them, or many more than the other survey lacks. The
        rest are uncertain, and worth a look at their pictures.

        Give each drive's segments as its route. A layer without a route is taken to be a complete
        inventory, and between two of those every clear difference is a change.
    """)

    def declare(self) -> list[Any]:
        trees = {"help": tr("The trees of a drive, or an inventory.")}
        route = {"help": tr("The drive's segments. Empty for an inventory."), "optional": True}
        return [
            p.layer("BEFORE", tr("Earlier trees"), p.POINTS, p.TABLE, **trees),
            p.layer("BEFORE_ROUTE", tr("Earlier route"), p.LINES, **route),
            p.layer("AFTER", tr("Later trees"), p.POINTS, p.TABLE, **trees),
            p.layer("AFTER_ROUTE", tr("Later route"), p.LINES, **route),
            p.layer(
                "STREETS",
                tr("Streets to sum the change on"),
                p.LINES,
                help=tr("By default the later route, or else the earlier."),
                optional=True,
            ),
            p.number(
                "MAX_DISTANCE",
                tr("Greatest distance from the line (m)"),
                schema.STREET_DISTANCE_M,
                3,
                200,
                help=tr("How far from its route each drive counted trees."),
            ),
            p.number(
                "MISS_RATE",
                tr("Trees that a survey misses (%)"),
                None,
                0,
                100,
                help=tr("Measured from the surveys if empty. Give 0 for checked surveys."),
                advanced=True,
            ),
            p.layer_output("TREES", tr("Trees kept, lost and new"), p.POINTS),
            p.layer_output("SEGMENTS", tr("Change by street"), p.LINES),
            *(p.number_output(status.upper(), label) for status, label in LABELS.items()),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.change.comparison import STATUSES, change_by_line, compare

        before, after = (_survey(job[name], job[f"{name}_ROUTE"]) for name in ("BEFORE", "AFTER"))
        miss_rate = None if job["MISS_RATE"] is None else job["MISS_RATE"] / 100
        found = compare(before, after, job["MAX_DISTANCE"], miss_rate, job.progress.part(0, 0.8))
        routes = [survey.route for survey in (before, after) if survey.route]
        streets = job["STREETS"] or job["AFTER_ROUTE"] or job["BEFORE_ROUTE"]
        if streets:
            progress = job.progress.part(0.8, 1)
            change = change_by_line(found, streets.shapes, routes, job["MAX_DISTANCE"], progress)
            if not change["compared_m"].any() and not len(found.status):
                raise UserError(
                    tr("The surveys share no roadside. Check the routes, and the sides they saw.")
                )
            columns = [
                *(Column(status, label, whole(change[status])) for status, label in LABELS.items()),
                Column("change", tr("New less lost"), whole(change["change"])),
                Column("compared_m", tr("Length seen by both (m)"), change["compared_m"]),
            ]
            job.write("SEGMENTS", columns, copy=streets, style=changes.changed_streets)
        else:
            job.progress.info(tr("Without streets or a route there is no change by street."))
        points = Shapes.of_points(found.xy)
        job.write("TREES", _tree_columns(job, found), points, style=changes.changed_trees)
        counts = {status: int(np.count_nonzero(found.status == status)) for status in STATUSES}
        if not counts["kept"]:
            job.progress.warn(tr("The surveys share no tree. Do they cover the same place?"))
        job.progress.info("; ".join(f"{LABELS[status]}: {n:,}" for status, n in counts.items()))
        return {status.upper(): count for status, count in counts.items()}


def _survey(trees: Features, route: Features | None) -> Survey:
    from ..core.change.comparison import Survey

    def known(name: str) -> np.ndarray:
        field = trees.find(name)
        numeric = field and trees.fields.field(field).isNumeric()
        return (trees.numbers(name) if numeric else np.full(len(trees), np.nan))[trees.shapes.owner]

    return Survey(trees.shapes.xy, known("error_m"), known("confidence"), route_of(trees, route))


def _tree_columns(job: Job, found: Comparison) -> list[Column]:
    def ids(trees: Features, rows: np.ndarray) -> np.ndarray:
        return whole(np.append(trees.ids[trees.shapes.owner], np.nan)[rows])

    in_both = (found.before >= 0) & (found.after >= 0)
    seen_in = np.select([in_both, found.before >= 0], ["both", "before"], "after")
    return [
        Column("status", tr("Status"), found.status),
        Column("seen_in", tr("Seen in"), seen_in),
        Column("before_id", tr("Feature id, earlier"), ids(job["BEFORE"], found.before)),
        Column("after_id", tr("Feature id, later"), ids(job["AFTER"], found.after)),
        Column("shift_m", tr("Offset between the surveys (m)"), found.shift_m.round(1)),
    ]
