"""Any tree layer and street lines to the category map."""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import QgsProperty

from ..core import schema
from ..core.errors import UserError
from ..core.streets.density_index import StreetIndex, Streets, street_index
from ..processing_provider import parameters as p
from ..processing_provider.inputs.streets import index_columns, route_of, street_names
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import index as styles
from ..processing_provider.tool import Group, Tool


class DensityIndex(Tool):
    ID = "densityindex"
    TITLE = tr("Tree density by street")
    GROUP = Group.DENSITY
    TAGS = tr("density,index,category,street,trees per km,inventory,count,roadside")
    HELP = tr("""
        Classes streets from Very Low to Very Good by their trees per km of roadside.

        Each tree counts for the nearest street, by default within 15 m. The categories begin at
        20, 30, 40 and 50 trees per km of one roadside. Each carriageway of a divided road has
        one roadside.

        So that one tree cannot change a category, connected pieces of a street share the density
        of a pool at least 300 m long. Each piece keeps its own count. Streets too short for that
        are drawn thin.

        An inventory is taken to be complete. Trees counted on a drive need that drive's segments
        as the surveyed lines: then only the lengths and sides that it saw are classed.
    """)

    def declare(self) -> list[Any]:
        return [
            p.layer(
                "INPUT",
                tr("Trees"),
                p.POINTS,
                p.TABLE,
                help=tr("An inventory, or the trees of a drive."),
            ),
            p.layer(
                "STREETS",
                tr("Street centre lines"),
                p.LINES,
                help=tr("Or the segments of a drive."),
            ),
            p.layer(
                "SURVEYED",
                tr("Surveyed lines (the segments of a drive)"),
                p.LINES,
                help=tr("A field “seen” (left, right or both) says which sides were surveyed."),
                optional=True,
            ),
            p.field(
                "NAME_FIELD",
                tr("Street name"),
                "STREETS",
                help=tr(
                    "By default a field such as “name” or “street”. Lines without a name are "
                    "pooled where one carries straight on from another."
                ),
                optional=True,
            ),
            p.text(
                "SIDES",
                tr("Roadsides of a street (1, 2 or a field)"),
                "2",
                help=tr(
                    "With 2, or where the field is empty, divided roads are found and get one "
                    "for each carriageway. A 0 in the field leaves a line out."
                ),
            ),
            p.number(
                "MAX_DISTANCE",
                tr("Greatest distance from the line (m)"),
                schema.STREET_DISTANCE_M,
                0.1,
                200,
                help=tr("Trees further from every street, as in parks, are left out."),
            ),
            p.number(
                "SEGMENT_LENGTH",
                tr("Segment length (m)"),
                schema.SEGMENT_LENGTH_M,
                0,
                help=tr("Lines three times as long are cut to about this. 0 never cuts."),
                advanced=True,
            ),
            p.number(
                "POOL_LENGTH",
                tr("Pool pieces to (m)"),
                300,
                0,
                5000,
                help=tr("0 classes every piece by itself."),
                advanced=True,
            ),
            p.layer_output("OUTPUT", tr("Tree density by street"), p.LINES),
            p.layer_output("TREES", tr("Trees by street category"), p.POINTS, on_request=True),
            p.number_output("TREE_COUNT", tr("Street trees")),
            p.number_output("LEFT_OUT", tr("Trees left out")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        trees, streets = job["INPUT"], job["STREETS"]
        lines = streets.shapes  # first, so that lengths are in the streets' own CRS if it is true
        names = street_names(streets, job["NAME_FIELD"])
        are_segments = streets.are(schema.SEGMENTS)  # they stay uncut
        index = street_index(
            trees.shapes.xy,
            Streets(lines, names, _sides(job, are_segments)),
            route_of(trees, job["SURVEYED"]),
            from_drive=trees.are(schema.COUNTED_TREES),
            max_distance=job["MAX_DISTANCE"],
            segment_length=0 if are_segments else job["SEGMENT_LENGTH"],
            pool_length=job["POOL_LENGTH"],
            progress=job.progress,
        )
        shapes = None if np.diff(index.street).all() else index.lines  # uncut lines keep their Z
        columns = index_columns(index)
        job.write("OUTPUT", columns, shapes, copy=streets, rows=index.street, style=styles.segments)
        category = np.full(len(trees), None)
        category[trees.shapes.owner] = index.tree_category
        columns = [Column("category", tr("Category of the street"), category)]
        job.write("TREES", columns, copy=trees, style=styles.trees)
        return _summary(job, index)


def _sides(job: Job, are_segments: bool) -> np.ndarray | None:
    streets, override = job["STREETS"], job.parameters.get("SIDES")
    typed = override.asExpression() if isinstance(override, QgsProperty) else job["SIDES"]
    text = (typed or "2").strip('" ')
    if text == "2" and are_segments:  # a carriageway stays one, although its twin is not there
        return np.where(streets.texts("seen") == "both", streets.numbers("sides"), np.nan)
    if text == "2":
        return None
    sides = np.full(len(streets), float(text)) if text.isdecimal() else streets.numbers(text)
    if not np.isin(sides[~np.isnan(sides)], (0, 1, 2)).all():
        raise UserError(
            tr("A street has 1 or 2 roadsides, but “{0}” gives other numbers.").format(text)
        )
    return sides


def _summary(job: Job, index: StreetIndex) -> dict[str, int]:
    counted = int(np.count_nonzero(index.tree_line >= 0))
    left_out = len(index.tree_line) - counted
    if not index.lines.count:
        raise UserError(tr("The street layer has no lines. Check its filter and selection."))
    if not index.fields["sides"].any():
        raise UserError(tr("No street was surveyed. Check that the layers cover the same place."))
    if not counted:
        job.progress.warn(tr("No tree is near a street. Check the layers' CRSs and filters."))
    job.progress.info(
        tr("{0:,} street trees. {1:,} trees are not beside a surveyed roadside.").format(
            counted, left_out
        )
    )
    return {"TREE_COUNT": counted, "LEFT_OUT": left_out}
