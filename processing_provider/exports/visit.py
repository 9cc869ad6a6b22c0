"""What a crew entered in a field folder, in its layer or in its sheet.

Each tree's field `sent` holds, as JSON, what it said when it left the office. Only what differs
from that is an entry, so a review that went on meanwhile is not set back.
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
from .crew_sheet import SHEET, STOP, read_sheet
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
    sent: dict[str, Any] | None  # None for a tree that the crew added
    entries: dict[str, Any]  # `review` among them, if the crew gave a verdict
    lonlat: QgsPointXY | None  # if it was added or moved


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
    """Where both have an entry, the layer's holds over the sheet's."""
    trees = QgsVectorLayer(f"{folder / LAYERS}|layername=trees", "trees", "ogr")
    if not trees.isValid() or trees.fields().indexOf(SENT) < 0:
        text = tr("{0} has no {1} from “Export trees”. Choose the folder that the crew used.")
        raise UserError(text.format(folder, LAYERS))
    to_degrees = QgsCoordinateTransform(trees.crs(), WGS84, QgsProject.instance())
    stops = set(filter(None, trees.uniqueValues(trees.fields().indexOf(STOP))))
    sheet, findings = read_sheet(folder / SHEET, stops), []
    for tree in trees.getFeatures():
        values = _values(tree)
        sent = _sent(values.get(SENT))
        name = tr("stop {0}").format(values[STOP]) if STOP in values else tr("a tree")
        entries = _entries(sheet.get(values.get(STOP, 0), {}), sent or {}, f"{SHEET}, {name}")
        in_layer = {**dict.fromkeys(ENTRIES), **values}
        entries.update(_entries(in_layer, sent or {}, f"{LAYERS}, {name}"))
        place = None
        if tree.hasGeometry():
            place = to_degrees.transform(tree.geometry().centroid().asPoint())
            if sent and place.distance(*sent["lonlat"]) < MOVED_DEGREES:
                place = None
        if place is not None or (sent and entries):
            findings.append(Finding(sent, entries, place))
    return findings


def _values(feature: QgsFeature) -> dict[str, Any]:
    """Those that are not blank, by their names in lower case."""
    pairs = zip(feature.fields().names(), feature.attributes())
    plain = ((name, v) for name, v in pairs if isinstance(v, (str, int, float)))
    return {name.strip().lower(): v for name, v in plain if str(v).strip()}


def _sent(text: str | None) -> dict[str, Any] | None:
    try:
        sent = json.loads(text) if text else None
        if sent and sent["version"] > VERSION:
            raise UserError(tr("The folder is from a later version of Street Trees. Upgrade it."))
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(tr("The field “{0}” of {1} was changed.").format(SENT, LAYERS)) from error
    return sent


def _entries(values: dict[str, Any], sent: dict[str, Any], where: str) -> dict[str, Any]:
    entries = {}
    for name in (schema.REVIEW, *ENTRIES):
        if name in values and _tidy(values[name]) != _tidy(sent.get(name)):
            value = _tidy(values[name])
            understood = None if value is None else _understood(name, value)
            if value is not None and understood is None:
                text = tr("{0}: “{1}” is not understood as {2}. Correct it, and read again.")
                raise UserError(text.format(where, value, _expected(name)))
            if understood != sent.get(name):
                entries[name] = understood
    return entries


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
        cm = _number(text.lower().removesuffix("cm"))
        return cm if 0 < cm <= MAX_DBH_CM else None
    return text


def _expected(name: str) -> str:
    if name == schema.CONDITION:
        return ", ".join(CONDITIONS.values())
    return tr("yes or no") if name == schema.REVIEW else tr("a diameter in centimetres")


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
