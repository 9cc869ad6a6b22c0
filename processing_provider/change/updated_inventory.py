"""The earlier survey with every record and value that it had, the findings, and the new trees."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core import schema
from ...core.change import statuses
from ...core.change.comparison import Comparison
from ...core.change.statuses import AUDIT
from ...core.inventory.status import UNPLACED
from ..inputs.streets import whole
from ..job import Job
from ..layers.read import Features
from ..layers.write import Column, Records, copied_records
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
        schema.PHOTO: links(fields[schema.PHOTO], job.destination("UPDATED")),
    }
    values = {
        name: np.append(fields[name], [None if fields[name].dtype == object else np.nan])[compared]
        for name in FINDINGS
    }
    values[schema.NUMBER] = whole(values[schema.NUMBER])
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
    job.write_records(
        "UPDATED", _with_new(records, listed, places, added), columns, changes.updated
    )


def _trees(side: Side) -> np.ndarray:
    """Which rows are trees, whether or not they have a position."""
    return side.inventory.living | (side.inventory.reason == UNPLACED)


def _compared_rows(found: Comparison, before: Side, listed: Features) -> np.ndarray:
    """Each record's row in the comparison, or -1. Of a multipoint, a tree that still stands."""
    rows = np.flatnonzero(found.before >= 0)
    rows = rows[np.argsort(found.status[rows] != statuses.LOST, kind="stable")]
    ids = before.trees.layer.ids[before.trees.feature[found.before[rows]]]
    order = np.argsort(listed.ids)
    compared = np.full(len(listed), -1)
    compared[order[np.searchsorted(listed.ids, ids, sorter=order)]] = rows
    return compared


def _with_new(
    records: Records, listed: Features, places: np.ndarray, columns: list[Column]
) -> Records:
    """The inventory's own fields are empty for a new tree, but for a table's coordinates."""
    rows = []
    for (x, y), *findings in zip(places.tolist(), *(column.attributes() for column in columns)):
        own: list[Any] = [None] * len(listed.fields)
        for name, text in _coordinates(listed, x, y).items():
            own[listed.fields.indexOf(name)] = text
        point = QgsGeometry.fromPointXY(QgsPointXY(x, y)).coerceToType(records.wkb_type)[0]
        rows.append((point, own + findings))
    return replace(records, count=records.count + len(rows), rows=chain(records.rows, rows))


def _coordinates(table: Features, x: float, y: float) -> dict[str, object]:
    if (found := table.coordinates) is None:
        return {}
    pair = (round(y, 7), round(x, 7)) if found.y_first else (round(x, 7), round(y, 7))
    if len(found.fields) == 2:
        return dict(zip(found.fields, pair))
    return {found.fields[0]: f"POINT ({x} {y})" if found.is_geometry else "{}, {}".format(*pair)}
