"""Any tree layer and street lines to the category map."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from qgis.core import QgsProperty

from ..core import schema
from ..core.errors import UserError
from ..core.geometry.polygons import containing
from ..core.streets.categories import limits_text, parse_limits
from ..core.streets.density_index import POOL_LENGTH_M, StreetIndex, Streets, street_index
from ..core.streets.segments import MEDIAN
from ..core.streets.setback import ROW_DISTANCE_M
from ..processing_provider import parameters as p
from ..processing_provider.inputs import streets as street_inputs
from ..processing_provider.inputs.counted_trees import are_counted
from ..processing_provider.inputs.inventory import (
    Inventory,
    inventory_outputs,
    inventory_parameters,
    read_inventory,
)
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import index as styles
from ..processing_provider.tool import Group, Tool

PARK_TREE, OFF_STREET = "park tree", "not beside a street"


class DensityIndex(Tool):
    ID = "densityindex"
    TITLE = tr("Tree density by street")
    GROUP = Group.DENSITY
    PAGE = "density-index"
    TAGS = tr("density,index,category,street,trees per km,inventory,count,roadside")
    HELP = tr("""
        Classes streets from Very Low to Very Good by their trees per km of roadside.

        Each living tree counts for the nearest street within 15 m, or 25 m if it stands in a row
        along it. By default the categories begin at 20, 30, 40 and 50 trees per km of one
        roadside. Each carriageway of a divided road has one roadside.

        Vacant sites, stumps, dead trees and park trees are left out. Footways, driveways, tunnels,
        motorways and repeated lines get no category, and the field “reason” says why.

        So that one tree cannot change a category, connected pieces of a street share the density
        of a pool at least 300 m long. Each piece keeps its own count. Streets too short for that
        are drawn pale.

        Streets beyond an inventory's area are unsurveyed. Trees counted on a drive need that
        drive's segments as the surveyed lines: then only what it saw is classed.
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
            p.text(
                "LIMITS",
                tr("Class limits (trees per km)"),
                help=tr("Where Low, Moderate, Good and Very Good begin. By default 20,30,40,50."),
                optional=True,
            ),
            p.layer(
                "AREA",
                tr("Area that the inventory covers"),
                p.POLYGONS,
                help=tr("By default it is judged from where the inventory has rows."),
                optional=True,
                advanced=True,
            ),
            p.number(
                "ROW_DISTANCE",
                tr("Greatest distance of a row along a wide road (m)"),
                None,
                0,
                100,
                help=tr("By default 25, unless you have changed the greatest distance."),
                advanced=True,
            ),
            p.switch("PARK_TREES", tr("Count park trees beside streets"), False, advanced=True),
            p.switch("ALL_LINES", tr("Class footways and other lines too"), False, advanced=True),
            *inventory_parameters(),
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
                POOL_LENGTH_M,
                0,
                5000,
                help=tr("0 classes every piece by itself."),
                advanced=True,
            ),
            p.layer_output("OUTPUT", tr("Tree density by street"), p.LINES),
            p.layer_output("TREES", tr("Trees by street category"), p.POINTS, on_request=True),
            p.number_output("TREE_COUNT", tr("Street trees")),
            p.number_output("LEFT_OUT", tr("Rows left out, for any reason")),
            p.number_output("PARK_COUNT", tr("Park trees")),
            p.number_output("OFF_STREET_COUNT", tr("Trees not beside a surveyed roadside")),
            *inventory_outputs(),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        are_segments = job["STREETS"].are(schema.SEGMENTS)  # they stay uncut
        # The streets come first, so that lengths are in their own CRS if it is true.
        streets = _streets(job, are_segments)
        limits = parse_limits(job["LIMITS"])
        if are_segments and not job["LIMITS"]:
            limits = street_inputs.class_limits(job["STREETS"])
        job.record("LIMITS", limits_text(limits))
        rows = read_inventory(job)
        from_drive = are_counted(rows.layer)
        in_park = rows.living & (False if job["PARK_TREES"] else rows.in_park)
        candidates = rows.living & ~in_park
        index = street_index(
            rows.xy if candidates.all() else np.where(candidates[:, None], rows.xy, np.nan),
            streets,
            street_inputs.route_of(rows.layer, job["SURVEYED"]),
            from_drive=from_drive,
            near_route=from_drive and _near_route(job, rows),
            max_distance=job["MAX_DISTANCE"],
            segment_length=0 if are_segments else job["SEGMENT_LENGTH"],
            pool_length=job["POOL_LENGTH"],
            row_distance=0 if from_drive else _row_distance(job),
            beyond=_beyond(job, rows),
            limits=limits,
            progress=job.progress,
        )
        off_street = candidates & (index.tree_line < 0)
        results = _summary(job, rows, index, int(in_park.sum()), int(off_street.sum()))
        shapes = None if np.diff(index.street).all() else index.lines  # uncut lines keep their Z
        columns = street_inputs.index_columns(index)
        columns.append(street_inputs.limits_column(limits, len(index.street)))
        job.write(
            "OUTPUT", columns, shapes, copy=job["STREETS"], rows=index.street, style=styles.segments
        )
        if job.wants("TREES"):
            reason = np.where(in_park, PARK_TREE, np.where(off_street, OFF_STREET, rows.reason))
            _write_trees(job, rows, index.tree_category, reason, limits)
        return results


def _streets(job: Job, are_segments: bool) -> Streets:
    streets = street_inputs.read_streets(job["STREETS"], job["NAME_FIELD"])
    sides, is_street = _sides(job, are_segments), None if job["ALL_LINES"] else streets.is_street
    if sides is not None and (sides == 0).any():
        is_street = sides != 0 if is_street is None else is_street & (sides != 0)
    return replace(streets, sides=sides, is_street=is_street)


def _row_distance(job: Job) -> float:
    if job["ROW_DISTANCE"] is not None:
        return job["ROW_DISTANCE"]
    return ROW_DISTANCE_M if job["MAX_DISTANCE"] == schema.STREET_DISTANCE_M else 0


def _near_route(job: Job, rows: Inventory) -> np.ndarray | bool:
    """The trees that their count measured within the greatest distance of its camera."""
    if not rows.layer.find(schema.OFFSET_M):
        return False
    return rows.layer.numbers(schema.OFFSET_M)[rows.feature] <= job["MAX_DISTANCE"]


def _beyond(job: Job, rows: Inventory) -> Callable[[np.ndarray], np.ndarray] | None:
    if job["AREA"]:
        return lambda xy: containing(job["AREA"].shapes, xy) < 0
    return None if job["SURVEYED"] else lambda xy: rows.area.beyond(xy)


def _write_trees(
    job: Job, rows: Inventory, category: np.ndarray, reason: np.ndarray, limits: tuple[float, ...]
) -> None:
    """A multipoint keeps its one row, which speaks of its first tree."""
    first = np.unique(rows.feature, return_index=True)[1]
    columns = [
        Column(schema.CATEGORY, tr("Category of the street"), category[first]),
        Column("left_out", tr("Why it was left out"), reason[first]),
        street_inputs.limits_column(limits, len(first)),
    ]
    job.write("TREES", columns, copy=rows.layer, style=styles.trees)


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


def _summary(
    job: Job, rows: Inventory, index: StreetIndex, parks: int, off_street: int
) -> dict[str, int]:
    if not index.lines.count:
        raise UserError(tr("The street layer has no lines. Check its filter and selection."))
    medians = MEDIAN in index.fields["reason"]
    if not index.fields["sides"].any() and not medians:
        raise UserError(
            tr("No street was surveyed. Check the layers' CRSs, and that they cover one place.")
        )
    counted = int(np.count_nonzero(index.tree_line >= 0))
    if not counted and not medians:
        job.progress.warn(tr("No tree is near a street. Check the layers' CRSs and filters."))
    said = tr("{0:,} street trees. {1:,} trees are not beside a surveyed roadside.")
    said = said.format(counted, off_street)
    if parks:
        said += " " + tr("{0:,} are park trees, going by “{1}”.").format(parks, rows.park_field)
    job.progress.info(said)
    job.record("COUNTED", f"{rows.summary()} {said}")
    for why in sorted(set(index.fields["reason"]) - {None}):
        km = index.fields["length_m"][index.fields["reason"] == why].sum() / 1000
        job.progress.info(tr("Lines without a category, {0}: {1:,.1f} km.").format(why, km))
    return {
        "TREE_COUNT": counted,
        "LEFT_OUT": len(rows) - counted,
        "PARK_COUNT": parks,
        "OFF_STREET_COUNT": off_street,
        **rows.counts(),
    }
