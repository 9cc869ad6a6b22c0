"""The earlier survey with every record and value that it had, the findings, and the new trees."""

from __future__ import annotations

import numpy as np

from ...core import schema
from ...core.change import statuses
from ...core.change.comparison import Comparison
from ...core.change.statuses import AUDIT
from ...core.inventory.status.reasons import UNPLACED
from ..inputs.streets import whole
from ..inputs.tree_records import first_known
from ..job import Job
from ..layers.read import Features
from ..layers.write import Column, Points, copied_records
from ..styles import changes
from .compared_trees import ALIASES, links
from .surveys import Side

# The fields of compared trees that are added, and their names after the prefix.
FINDINGS = {
    schema.NUMBER: "no",
    **{name: name for name in (schema.STATUS, statuses.VIEW, schema.DATE, schema.DBH_CM)},
    schema.DBH_ERROR_CM: "error_cm",
    **{name: name for name in (schema.SPECIES, schema.CONDITION, schema.NOTE)},
    **{name: name for name in (schema.PHOTO, schema.CREDIT)},
}


def write_updated(
    job: Job, found: Comparison, fields: dict[str, np.ndarray], before: Side, after: Side
) -> None:
    listed = before.trees.layer.with_rejected()
    new = np.flatnonzero(found.status == statuses.NEW)
    compared = np.append(_compared_rows(found, before, listed), new)
    fields = {
        **fields,
        schema.NUMBER: fields[schema.NUMBER].astype(float),
        schema.SPECIES: np.append(after.records.species, [None])[found.after],
    }
    values = {
        name: np.append(fields[name], [None if fields[name].dtype == object else np.nan])[compared]
        for name in FINDINGS
    }
    if before.records.is_updated:
        _keep_earlier_findings(values, before, _rows_in(listed, before))
    values[schema.NUMBER] = whole(values[schema.NUMBER])
    values[schema.PHOTO] = links(values[schema.PHOTO], job.destination("UPDATED"))
    is_tree = np.isin(listed.ids, before.trees.layer.ids[before.inventory.feature[_trees(before)]])
    unseen = np.flatnonzero(compared < 0)
    values[schema.STATUS][unseen] = np.where(
        is_tree[unseen], statuses.NOT_COMPARED, statuses.NO_TREE
    )
    if after.route is not None:
        values[statuses.VIEW][unseen[is_tree[unseen]]] = statuses.NOT_PASSED

    columns = [Column(AUDIT + FINDINGS[name], ALIASES[name], values[name]) for name in FINDINGS]
    own = [column._replace(values=column.values[: len(listed)]) for column in columns]
    added = [column._replace(values=column.values[len(listed) :]) for column in columns]
    records = copied_records(own, listed, None, None)
    places = job.ground.transform(found.other_xy[new], job.ground.crs, listed.crs)
    records = records.with_points(_new_trees(listed, places, added))
    job.write_records("UPDATED", records, columns, changes.updated)


def _keep_earlier_findings(values: dict[str, np.ndarray], before: Side, rows: np.ndarray) -> None:
    """What an earlier audit found of a standing tree holds until a later one finds it anew."""
    records = before.records
    unmeasured = np.isnan(values[schema.DBH_CM][rows])
    for name in schema.DBH_CM, schema.DBH_ERROR_CM:
        values[name][rows[unmeasured]] = records.numbers(name)[unmeasured]
    unpictured = ~values[schema.PHOTO][rows].astype(bool)
    values[schema.PHOTO][rows[unpictured]] = records.pictures[unpictured]
    values[schema.CREDIT][rows[unpictured]] = records.texts(schema.CREDIT)[unpictured]
    for name in schema.DATE, schema.SPECIES, schema.CONDITION, schema.NOTE:
        values[name][rows] = first_known(values[name][rows], records.texts(name))


def _rows_in(listed: Features, before: Side) -> np.ndarray:
    """The record of each standing tree."""
    order, ids = np.argsort(listed.ids), before.trees.layer.ids[before.trees.feature]
    return order[np.searchsorted(listed.ids, ids, sorter=order)]


def _trees(side: Side) -> np.ndarray:
    """Which rows are trees, whether or not they have a position."""
    return side.inventory.living | (side.inventory.reason == UNPLACED)


def _compared_rows(found: Comparison, before: Side, listed: Features) -> np.ndarray:
    """Each record's row in the comparison, or -1. Of a multipoint, a tree that still stands."""
    rows = np.flatnonzero(found.before >= 0)
    rows = rows[np.argsort(found.status[rows] != statuses.LOST, kind="stable")]
    compared = np.full(len(listed), -1)
    compared[_rows_in(listed, before)[found.before[rows]]] = rows
    return compared


def _new_trees(listed: Features, places: np.ndarray, columns: list[Column]) -> Points:
    """The inventory's own fields are empty for a new tree, but for a table's coordinates."""
    given = [_coordinates(listed, x, y) for x, y in places.tolist()]
    own = [[row.get(name) for row in given] for name in listed.fields.names()]
    return Points(places, own + [column.attributes() for column in columns])


def _coordinates(table: Features, x: float, y: float) -> dict[str, object]:
    if (found := table.coordinates) is None:
        return {}
    pair = (round(y, 7), round(x, 7)) if found.y_first else (round(x, 7), round(y, 7))
    if len(found.fields) == 2:
        return dict(zip(found.fields, pair))
    return {found.fields[0]: f"POINT ({x} {y})" if found.is_geometry else "{}, {}".format(*pair)}
