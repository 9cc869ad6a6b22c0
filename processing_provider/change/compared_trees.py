"""The fields of compared trees: what either survey knows of each, and the picture to judge by."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...core import schema
from ...core.change import statuses
from ...core.change.comparison import Comparison
from ...core.progress import Progress
from ..exports.entries import ENTRIES
from ..inputs.streets import whole
from ..inputs.tree_records import first_known
from ..layers.pictures import stored_path
from ..layers.write import Column
from ..plugin_info import tr
from .surveys import Side

ALIASES = {
    schema.STATUS: tr("Status"),
    statuses.SEEN_IN: tr("Seen in"),
    "before_id": tr("Feature id, earlier"),
    "after_id": tr("Feature id, later"),
    "shift_m": tr("Offset between the surveys (m)"),
    schema.NUMBER: tr("Number"),
    schema.REVIEW: tr("Review"),
    statuses.VIEW: tr("Its place in the pictures"),
    statuses.ASSET_ID: tr("Id in the inventory"),
    schema.TREE_ID: tr("Id in the count"),
    statuses.LISTED_CM: tr("Earlier diameter (cm)"),
    schema.DBH_ERROR_CM: tr("Uncertainty of the diameter (cm)"),
    schema.DATE: tr("Date seen"),
    schema.PHOTO: tr("Photo"),
    schema.CREDIT: tr("Credit for the photo"),
    statuses.FILMED_AT[0]: tr("Longitude in the later drive"),
    statuses.FILMED_AT[1]: tr("Latitude in the later drive"),
    **ENTRIES,
}
ALWAYS = 7  # of those; the others are left out where no tree has a value


def tree_fields(
    found: Comparison, before: Side, after: Side, folder: Path, progress: Progress
) -> dict[str, np.ndarray]:
    """`photo` is a full path. The views of places without a tree are saved into `folder`."""

    def earlier(values: np.ndarray) -> np.ndarray:
        return _at(values, found.before)

    def later(values: np.ndarray) -> np.ndarray:
        return _at(values, found.after)

    def latest(name: str) -> np.ndarray:
        return later(after.records.texts(name)) if after.records.field(name) else nothing.copy()

    def either(name: str) -> np.ndarray:
        if not before.records.field(name):
            return latest(name)
        return first_known(latest(name), earlier(before.records.texts(name)))

    nothing = np.full(len(found.status), None)
    kinds = np.array([statuses.IN_BOTH, statuses.EARLIER_ONLY, statuses.LATER_ONLY], object)
    fields = {
        schema.STATUS: found.status,
        statuses.SEEN_IN: kinds[np.select([found.after < 0, found.before < 0], [1, 2], 0)],
        "before_id": whole(earlier(_feature_ids(before))),
        "after_id": whole(later(_feature_ids(after))),
        "shift_m": found.shift_m.round(1),
        schema.NUMBER: np.arange(len(found.status)) + 1,
        schema.REVIEW: nothing.copy(),
        statuses.VIEW: found.view,
        statuses.ASSET_ID: first_known(
            earlier(before.records.asset_id), later(after.records.asset_id)
        ),
        schema.TREE_ID: either(schema.TREE_ID),
        schema.SPECIES: first_known(later(after.records.species), earlier(before.records.species)),
        statuses.LISTED_CM: earlier(before.dbh_cm).round(1),
        schema.DBH_CM: later(after.dbh_cm).round(1),
        schema.DBH_ERROR_CM: later(after.records.numbers(schema.DBH_ERROR_CM)),
        schema.CONDITION: latest(schema.CONDITION),
        schema.NOTE: latest(schema.NOTE),
        schema.DATE: latest(schema.DATE),
        schema.PHOTO: first_known(later(after.records.pictures), earlier(before.records.pictures)),
        schema.CREDIT: either(schema.CREDIT),
    }
    unpictured = (found.after < 0) | ~fields[schema.PHOTO].astype(bool)
    for row in progress.each(np.flatnonzero(unpictured) if after.frames else np.empty(0, int)):
        for name, value in after.picture_of(_in_later_survey(found, int(row)), folder).items():
            fields[name][row] = value
    if after.frames:
        lonlat = np.where((found.after < 0)[:, None], after.to_lonlat(found.other_xy), np.nan)
        fields.update(zip(statuses.FILMED_AT, lonlat.round(7).T))
    confirmed = latest(schema.REVIEW).astype(bool)
    fields[schema.REVIEW][confirmed & (found.status == statuses.NEW)] = schema.ACCEPTED
    return fields


def tree_columns(fields: dict[str, np.ndarray], layer_file: Path | None) -> list[Column]:
    always = list(ALIASES)[:ALWAYS]
    fields = {**fields, schema.PHOTO: links(fields[schema.PHOTO], layer_file)}
    return [
        Column(name, ALIASES[name], values)
        for name, values in fields.items()
        if name in always or _any_known(values)
    ]


def links(pictures: np.ndarray, layer_file: Path | None) -> np.ndarray:
    """Full paths as a layer stores them."""
    stored, known = pictures.copy(), np.flatnonzero(pictures.astype(bool))
    stored[known] = [stored_path(picture, layer_file) for picture in pictures[known]]
    return stored


def _in_later_survey(found: Comparison, row: int) -> np.ndarray:
    return (found.other_xy if found.after[row] < 0 else found.xy)[row]


def _feature_ids(side: Side) -> np.ndarray:
    return side.trees.layer.ids[side.trees.feature].astype(float)


def _at(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The values in these rows, and an unknown one for the row -1."""
    return np.append(values, [None if values.dtype == object else np.nan])[rows]


def _any_known(values: np.ndarray) -> bool:
    return any(values.tolist()) if values.dtype == object else bool(np.isfinite(values).any())
