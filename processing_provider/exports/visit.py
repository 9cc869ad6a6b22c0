"""What a crew entered in a field folder, in its layer or in its sheet.

Each tree's field `sent` holds, as JSON, what it said when it left the office. Only what differs
from that is an entry, so a review that went on meanwhile is not set back. The table `sent`
lists them again, which tells the trees that were deleted.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsFeature, QgsPointXY, QgsProject, QgsVectorLayer

from ...core import schema
from ...core.change.statuses import ASSET_ID
from ...core.errors import UserError
from ..inputs.tree_records import SENT
from ..layers.crs import WGS84
from ..layers.write import Column
from ..plugin_info import tr
from .crew_sheet import STOP, Sent, number, read_sheets
from .entries import CONDITIONS, ENTRIES, MAX_DBH_CM

VERSION = 1
LAYERS = "trees.gpkg"
KEYS = (schema.TREE_ID, schema.NUMBER, ASSET_ID)
MOVED_DEGREES = 2e-6  # about 0.2 m
ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "ja", "j", "oui", "si", "sí"), schema.ACCEPTED),
    **dict.fromkeys(("no", "n", "false", "0", "nein", "nee", "non"), schema.REJECTED),
    **{verdict: verdict for verdict in (schema.ACCEPTED, schema.REJECTED)},
}


class Finding(NamedTuple):
    sent: Sent | None  # None for a tree that the crew added
    entries: dict[str, Any]  # `review` among them, if the crew gave a verdict
    lonlat: QgsPointXY | None  # if it was added or moved
    is_deleted: bool = False  # from the layer


def as_sent(kind: str, fields: dict[str, np.ndarray], lonlat: np.ndarray) -> np.ndarray:
    names = (*KEYS, *ENTRIES)
    rows = zip(*(Column(name, "", fields[name]).attributes() for name in names))
    known = ({name: v for name, v in zip(names, row) if v is not None} for row in rows)
    texts = (
        json.dumps({"version": VERSION, "kind": kind, "lonlat": place, **values})
        for place, values in zip(lonlat.tolist(), known)
    )
    return np.array(list(texts), object)


def read_visit(folder: Path) -> list[Finding]:
    """Where both have an entry, the layer's holds over a sheet's."""
    trees = _layer(folder, "trees")
    if not trees.isValid() or trees.fields().indexOf(SENT) < 0:
        text = tr("{0} has no {1} from “Export trees”. Choose the folder that the crew used.")
        raise UserError(text.format(folder, LAYERS))
    rows = _rows(trees)
    present = {values.get(SENT) for values, _ in rows}
    listed = map(_values, _layer(folder, SENT).getFeatures())  # version 0.3.0 kept no list
    deleted = [values for values in listed if values[SENT] not in present]
    exported = [*deleted, *(values for values, _ in rows if SENT in values)]
    in_sheets = _sheet_entries(folder, {v[STOP]: _sent(v[SENT]) for v in exported if STOP in v})

    findings = [
        Finding(_sent(values[SENT]), in_sheets.get(values.get(STOP, 0), {}), None, is_deleted=True)
        for values in deleted
    ]
    for values, place in rows:
        sent = _sent(values[SENT]) if SENT in values else {}
        name = tr("stop {0}").format(values[STOP]) if STOP in values else tr("a tree")
        entries = _entries({**dict.fromkeys(ENTRIES), **values}, sent, f"{LAYERS}, {name}")
        if sent:
            entries = {**in_sheets.get(values.get(STOP, 0), {}), **entries}
        elif schema.TREE_ID in values:
            entries[schema.TREE_ID] = values[schema.TREE_ID]
        if place is not None or (sent and entries):
            findings.append(Finding(sent or None, entries, place))
    return findings


def _layer(folder: Path, name: str) -> QgsVectorLayer:
    return QgsVectorLayer(f"{folder / LAYERS}|layername={name}", name, "ogr")


def _rows(trees: QgsVectorLayer) -> list[tuple[dict[str, Any], QgsPointXY | None]]:
    """Each tree's values, and its place if that is new. A copy put elsewhere is an added tree."""
    to_degrees = QgsCoordinateTransform(trees.crs(), WGS84, QgsProject.instance())
    rows, seen = [], set()
    for tree in trees.getFeatures():
        values, place = _values(tree), None
        if tree.hasGeometry():
            place = to_degrees.transform(tree.geometry().centroid().asPoint())
            if SENT in values and place.distance(*_sent(values[SENT])["lonlat"]) < MOVED_DEGREES:
                place = None
        if place is not None and SENT in values and values[SENT] in seen:
            values = {name: values[name] for name in (schema.REVIEW, *ENTRIES) if name in values}
        seen.add(values.get(SENT))
        rows.append((values, place))
    return rows


def _sheet_entries(folder: Path, sent: dict[int, Sent]) -> dict[int, dict[str, Any]]:
    """Those of each stop. Crews that share the stops may each have filled in a copy."""
    entries: dict[int, dict[str, Any]] = {}
    for file, stop, cells in read_sheets(folder, sent):
        where = f"{file}, {tr('stop {0}').format(stop)}"
        for name, value in _entries(cells, sent[stop], where).items():
            if (other := entries.setdefault(stop, {}).setdefault(name, value)) != value:
                text = tr("{0}: “{1}” is “{2}” in another sheet. Correct one, and read again.")
                raise UserError(text.format(where, value, other))
    return entries


def _values(feature: QgsFeature) -> dict[str, Any]:
    """Those that are not blank, by their names in lower case."""
    pairs = zip(feature.fields().names(), feature.attributes())
    plain = ((name, v) for name, v in pairs if isinstance(v, (str, int, float)))
    return {name.strip().lower(): v for name, v in plain if str(v).strip()}


def _sent(text: str) -> Sent:
    try:
        sent = json.loads(text)
        if sent["version"] > VERSION:
            raise UserError(tr("The folder is from a later version of Street Trees. Upgrade it."))
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(tr("The field “{0}” of {1} was changed.").format(SENT, LAYERS)) from error
    return sent


def _entries(values: dict[str, Any], sent: Sent, where: str) -> dict[str, Any]:
    entries = {}
    for name in (schema.REVIEW, *ENTRIES):
        if name in values and not _is_unchanged(value := _tidy(values[name]), sent.get(name)):
            understood = None if value is None else _understood(name, value)
            if value is not None and understood is None:
                text = tr("{0}: “{1}” is not understood as {2}. Correct it, and read again.")
                raise UserError(text.format(where, value, _expected(name)))
            if understood != sent.get(name):
                entries[name] = understood
    return entries


def _is_unchanged(text: str | None, sent: Any) -> bool:
    """A spreadsheet program may write blanks and numbers in its own way."""
    if text is None or sent is None:
        return text == (_tidy(sent) or None)
    return text.split() == str(sent).split() or number(text) == number(str(sent))


def _tidy(value: Any) -> str | None:
    return None if value is None else str(value).strip()


def _understood(name: str, text: str) -> Any:
    if name == schema.REVIEW:
        return ANSWERS.get(text.lower())
    if name == schema.CONDITION:
        words = {
            word.lower(): value for value, label in CONDITIONS.items() for word in (value, label)
        }
        return words.get(text.lower())
    if name == schema.DBH_CM:
        cm = number(text.lower().removesuffix("cm"))
        return cm if 0 < cm <= MAX_DBH_CM else None
    return text


def _expected(name: str) -> str:
    if name == schema.CONDITION:
        return ", ".join(CONDITIONS.values())
    return tr("yes or no") if name == schema.REVIEW else tr("a diameter in centimetres")
