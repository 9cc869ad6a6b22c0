"""Two surveys to the trees kept, lost and new, and an inventory brought up to date."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import Qgis

from ..core import schema
from ..core.errors import UserError
from ..core.geometry.shapes import Shapes
from ..processing_provider import parameters as p
from ..processing_provider.inputs.inventory import inventory_outputs, inventory_parameters
from ..processing_provider.inputs.streets import whole
from ..processing_provider.job import Job
from ..processing_provider.layers.pictures import picture_folder
from ..processing_provider.layers.read import Features
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import changes
from ..processing_provider.tool import Group, Tool

if TYPE_CHECKING:
    from ..core.change.comparison import Comparison
    from ..core.streets.coverage import Surveyed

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
    TAGS = tr("change,compare,audit,update,inventory,lost,felled,new,planted,match,monitor")
    PAGE = "audit"
    HELP = tr("""
        Matches the trees of two surveys, and maps those kept, lost, new and uncertain where both
        surveys looked. With an inventory as the earlier one, it brings that inventory up to date.

        The drifting offset of a GPS track is removed first. Trees are then paired by position and
        size.

        A tree that the later drive lacks is lost if the drive's pictures show its place in plain
        view and empty. A counted tree that an inventory lacks is new once it has been accepted in
        review. Other differences are uncertain, unless they are too many to be misses. They all
        open in the review panel, with their pictures.

        Give each drive's segments as its route. A layer without a route is taken to be a complete
        inventory of its area, and between two of those every clear difference is a change.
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
            *_reading_parameters("BEFORE"),
            *_reading_parameters("AFTER"),
            p.layer_output("TREES", tr("Trees kept, lost and new"), p.POINTS),
            p.layer_output("SEGMENTS", tr("Change by street"), p.LINES),
            p.layer_output(
                "UPDATED",
                tr("Updated inventory"),
                p.POINTS,
                help=tr("The earlier layer, unchanged, with the findings and the new trees added."),
                optional=True,
            ),
            *(p.number_output(status.upper(), label) for status, label in LABELS.items()),
            p.number_output("NOT_COMPARED", tr("Trees where the other survey did not look")),
            *inventory_outputs("BEFORE_"),
            *inventory_outputs("AFTER_"),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.change.comparison import compare
        from ..processing_provider.change.compared_trees import tree_columns, tree_fields
        from ..processing_provider.change.surveys import Side
        from ..processing_provider.change.updated_inventory import write_updated

        before, after = Side(job, "BEFORE"), Side(job, "AFTER")
        miss_rate = None if job["MISS_RATE"] is None else job["MISS_RATE"] / 100
        surveys = before.survey(after), after.survey()
        found = compare(*surveys, job["MAX_DISTANCE"], miss_rate, job.progress.part(0, 0.8))
        if before.route and after.route and before.counter != after.counter and miss_rate is None:
            job.progress.info(
                tr(
                    "The drives were counted by different versions or detectors, so a difference "
                    "is a change only where the pictures show it."
                )
            )
        if streets := job["STREETS"] or job["AFTER_ROUTE"] or job["BEFORE_ROUTE"]:
            _write_streets(job, found, streets, [s.route for s in surveys if s.route])
        else:
            job.progress.info(tr("Without streets or a route there is no change by street."))

        file = job.destination("TREES")
        pictures = picture_folder(file or job.destination("UPDATED"))
        fields = tree_fields(found, before, after, pictures, job.progress.part(0.9, 1))
        points = Shapes.of_points(found.xy)
        job.write("TREES", tree_columns(fields, file), points, style=changes.changed_trees)
        if job.wants("UPDATED"):
            write_updated(job, found, fields, before, after)

        counts = {status: int(np.count_nonzero(found.status == status)) for status in LABELS}
        if found.misplaced:
            job.progress.warn(
                tr(
                    "A drive's clock is unconfirmed and few of its trees have a partner, so those "
                    "trees are uncertain. Count it again with TIME_OFFSET: 0 if the clock is right."
                )
            )
        elif not counts["kept"]:
            job.progress.warn(tr("The surveys share no tree. Do they cover the same place?"))
        job.progress.info("; ".join(f"{LABELS[status]}: {n:,}" for status, n in counts.items()))
        not_compared = len(before.trees) + len(after.trees) - len(found.status) - counts["kept"]
        return {
            **{status.upper(): count for status, count in counts.items()},
            "NOT_COMPARED": not_compared,
            **before.inventory.counts("BEFORE_"),
            **after.inventory.counts("AFTER_"),
        }


def _reading_parameters(name: str) -> list[Any]:
    """All are advanced here: names and sizes only help to match and describe the trees."""
    parameters = inventory_parameters(name, f"{name}_", names=True, sizes=True)
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return [parameter for parameter in parameters if "FAMILY" not in parameter.name()]


def _write_streets(job: Job, found: Comparison, streets: Features, routes: list[Surveyed]) -> None:
    from ..core.change.by_street import change_by_street, compared_length

    metres = compared_length(streets.shapes, routes, job.progress.part(0.8, 0.85))
    if not metres.any() and not len(found.status):
        raise UserError(
            tr("The surveys share no roadside. Check the routes, and the sides they saw.")
        )
    reach = job["MAX_DISTANCE"] + (float(found.shift_m.max(initial=0)) if routes else 0)
    job.record("REACH", reach)  # for the review, which sums the change again
    progress = job.progress.part(0.85, 0.9)
    change = change_by_street(found.xy, found.status, streets.shapes, metres > 0, reach, progress)
    columns = [
        *(Column(status, label, whole(change[status])) for status, label in LABELS.items()),
        Column("change", tr("New less lost"), whole(change["change"])),
        Column("compared_m", tr("Length seen by both (m)"), metres.round(2)),
    ]
    job.write("SEGMENTS", columns, copy=streets, style=changes.changed_streets)
