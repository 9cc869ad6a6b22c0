"""Index lines to a ranked list of where to plant."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..core import schema
from ..core.errors import UserError
from ..core.geometry.linear_referencing import Lines
from ..core.geometry.polygons import containing
from ..core.planting.priority import TARGETS, priorities, trees_needed
from ..processing_provider import parameters as p
from ..processing_provider.inputs.streets import whole
from ..processing_provider.job import Job
from ..processing_provider.layers.read import Features
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import decisions
from ..processing_provider.tool import Group, Tool


class PlantingPriority(Tool):
    ID = "plantingpriority"
    TITLE = tr("Planting priority")
    GROUP = Group.DECIDE
    TAGS = tr("plant,priority,budget,rank,need,heat,equity,street")
    HELP = tr("""
        Ranks streets by the trees that they need to reach a category, and says where a budget of
        trees should go.

        A street's priority is the number of trees that it lacks; streets that were not surveyed
        have none. A need field, such as heat or population, multiplies it: by 2 where its value is
        highest, and by ½ where it is lowest. Diversity cells do the same, in favour of the least
        diverse. Streets without a value keep their priority.

        The budget is spent from rank 1 down. The tool does not know where there is room to plant.
    """)

    def declare(self) -> list[Any]:
        target: Any = p.choice(
            "TARGET",
            tr("Category to reach"),
            TARGETS,
            help=tr("From 20, 30, 40 or 50 trees per km of roadside."),
        )
        target.setDefaultValue("Good")
        return [
            p.layer(
                "INPUT",
                tr("Streets with the density index"),
                p.LINES,
                help=tr("From “Tree density by street”, or the segments of a drive."),
            ),
            target,
            p.integer(
                "BUDGET", tr("Budget (trees)"), None, 0, help=tr("If empty, all that are needed.")
            ),
            p.field(
                "NEED_FIELD",
                tr("Need"),
                "INPUT",
                help=tr("Higher values come first. Only their order matters."),
                optional=True,
            ),
            p.layer(
                "DIVERSITY",
                tr("Diversity cells"),
                p.POLYGONS,
                help=tr("From either diversity tool."),
                optional=True,
            ),
            p.layer_output("OUTPUT", tr("Planting priority"), p.LINES),
            p.number_output("TREES_NEEDED", tr("Trees needed")),
            p.number_output("TREES_PLANTED", tr("Trees to plant")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        streets = job["INPUT"]
        if not all(map(streets.find, ("trees", "length_m", "sides"))):
            raise UserError(
                tr(
                    "“{0}” lacks the fields trees, length_m and sides. Run “Tree density by "
                    "street” first."
                ).format(streets.name)
            )
        roadside = streets.numbers("length_m") * streets.numbers("sides")
        needed = trees_needed(streets.numbers("trees"), roadside, _pools(streets), job["TARGET"])
        lines = Lines(streets.shapes)
        middles = np.full((len(streets), 2), np.nan)
        middles[streets.shapes.owner] = lines.middles
        place = np.zeros(len(streets), int)
        place[streets.shapes.owner] = lines.rank

        needs = [streets.numbers(job["NEED_FIELD"])] if job["NEED_FIELD"] else []
        if cells := job["DIVERSITY"]:
            cell = containing(cells.shapes, middles, job.progress)
            needs.append(-np.append(cells.numbers("shannon_std"), np.nan)[cell])
        if any(np.isnan(need).all() for need in needs):
            job.progress.warn(tr("No street has a need or diversity value, so it has no effect."))

        plan = priorities(needed, roadside, needs, job["BUDGET"], place)
        columns = [
            Column("trees_needed", tr("Trees needed"), whole(needed)),
            Column("priority", tr("Priority (weighted trees needed)"), plan["priority"]),
            Column("rank", tr("Rank"), whole(plan["rank"])),
            Column("plant", tr("Trees to plant"), whole(plan["plant"])),
        ]
        style = partial(decisions.priorities, last_funded=int((plan["plant"] > 0).sum()))
        job.write("OUTPUT", columns, copy=streets, style=style)
        return {
            "TREES_NEEDED": int(np.nansum(needed)),
            "TREES_PLANTED": int(np.nansum(plan["plant"])),
        }


def _pools(streets: Features) -> np.ndarray:
    """Merged layers repeat pool numbers, so a pool is known by its length too."""
    if not streets.are(schema.SEGMENTS):
        return np.arange(len(streets))
    pool = streets.numbers("pool") + 1j * streets.numbers("pool_m")
    return np.where(np.isnan(pool), -np.arange(len(streets)), pool)
