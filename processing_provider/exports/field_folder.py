"""A folder for a field crew: the trees and their pictures, a project, a GPX file and a sheet."""

from __future__ import annotations

import hashlib
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsVectorLayer

from ...core import schema
from ...core.change import statuses
from ...core.errors import UserError
from ...core.geometry.shapes import Shapes
from ...core.review.walk import walking_order
from ...core.storage import filling
from ..inputs.streets import whole
from ..inputs.tree_records import COMPARISON, COUNT, INVENTORY, SENT, TreeRecords
from ..job import Job
from ..layers.crs import WGS84
from ..layers.write import Column, copied_records, new_records
from ..plugin_info import tr
from . import visit
from .crew_sheet import SHEET, STOP, write_sheet
from .field_project import write_project
from .files import save_layer
from .visit import LAYERS

PROJECT, GPX, PICTURES = "street-trees.qgz", "stops.gpx", "pictures"
_OUR_PICTURE = re.compile(r"[0-9a-f]{16}")
COPIED = (schema.STATUS, statuses.VIEW, schema.CONDITION, schema.NOTE, schema.DATE, schema.CREDIT)


def write_field_folder(job: Job, records: TreeRecords, folder: Path) -> dict[str, Any]:
    _check_free(folder)
    trees = records.trees
    lost = records.texts(schema.STATUS) == statuses.LOST
    rows = np.flatnonzero((trees.living | lost) & np.isfinite(trees.xy[:, 0]))
    if not len(rows):
        raise UserError(tr("“{0}” has no tree to export.").format(trees.layer.name))
    stops = rows if job["STOPS"] == "all" else _in_doubt(records, rows)
    stops = stops[walking_order(trees.xy[stops], job.progress.part(0, 0.3))]
    lonlat = np.full(trees.xy.shape, np.nan)
    lonlat[rows] = job.ground.to_lonlat(trees.xy[rows]).round(8)

    with filling(folder) as drafts:
        fields = _fields(records, stops)
        fields[schema.PHOTO][rows] = _copy_pictures(job, records.pictures[rows], drafts)
        fields[SENT] = visit.as_sent(records.kind, fields, lonlat)
        save_layer(_tree_layer(job, records, fields, rows), drafts / LAYERS)
        listed = [Column(name, "", fields[name][rows]) for name in (STOP, SENT)]
        save_layer(new_records(listed, None, WGS84).in_memory(SENT), drafts / LAYERS)
        path = Shapes.of_parts(1, [lonlat[np.append(stops, stops[-1])]])
        walk = new_records([Column("stops", "", np.array([len(stops)]))], path, WGS84)
        save_layer(walk.in_memory("walk"), drafts / LAYERS)
        at_stops = {name: values[stops] for name, values in fields.items()}
        _write_gpx(at_stops, lonlat[stops], drafts / GPX)
        write_sheet(at_stops, lonlat[stops], drafts / SHEET)
        write_project(drafts / PROJECT, drafts / LAYERS, job.ground.crs)
    _remove_other_pictures(folder, set(fields[schema.PHOTO]))

    if lacking := np.count_nonzero(
        records.texts(schema.PHOTO)[rows].astype(bool) & ~records.pictures[rows].astype(bool)
    ):
        text = tr(
            "The pictures of {0:,} trees were not found. If the layer was saved in another "
            "folder, copy the folder of its pictures there, and export again."
        )
        job.progress.warn(text.format(lacking))
    km = np.hypot(*np.diff(trees.xy[stops], axis=0).T).sum() / 1000
    text = tr("{0:,} of {1:,} trees are to be checked, on {2:.1f} km as the crow flies. Open {3}.")
    job.progress.info(text.format(len(stops), len(rows), km, PROJECT))
    return {"SHEET": str(folder / SHEET), "TREE_COUNT": len(rows), "STOP_COUNT": len(stops)}


def _check_free(folder: Path) -> None:
    """Only an earlier export that nobody has filled in is overwritten."""
    files = [folder / name for name in (LAYERS, SHEET, PROJECT, GPX)]
    taken = next(filter(Path.exists, files), None)
    try:
        is_free = not taken or not visit.read_visit(folder)
    except UserError:
        is_free = False
    if not is_free:
        text = tr("{0} holds what a crew has entered, or another {1}. Choose another folder.")
        raise UserError(text.format(folder, taken and taken.name))


def _in_doubt(records: TreeRecords, rows: np.ndarray) -> np.ndarray:
    """A comparison's differences, or a count's unreviewed trees; if there are none, every tree."""
    doubtful = np.zeros(len(records.trees), bool)
    if records.kind == COMPARISON:
        statuses_now = records.texts(schema.STATUS).tolist()
        doubtful = np.array([status in statuses.DIFFERENCES for status in statuses_now])
    elif records.kind == COUNT:
        doubtful = ~records.texts(schema.REVIEW).astype(bool)
    return rows[doubtful[rows]] if doubtful[rows].any() else rows


def _fields(records: TreeRecords, stops: np.ndarray) -> dict[str, np.ndarray]:
    stop = np.full(len(records.trees), np.nan)
    stop[stops] = np.arange(len(stops)) + 1
    return {
        STOP: whole(stop),
        statuses.ASSET_ID: records.asset_id,
        schema.TREE_ID: records.texts(schema.TREE_ID),
        schema.NUMBER: whole(records.numbers(schema.NUMBER)),
        schema.REVIEW: np.full(len(stop), None),
        schema.SPECIES: records.species,
        schema.DBH_CM: records.dbh_cm().round(1),
        **{name: records.texts(name) for name in COPIED},
        schema.PHOTO: np.full(len(stop), None),
    }


def _copy_pictures(job: Job, pictures: np.ndarray, folder: Path) -> list[str | None]:
    """Their links. Two pictures of one name, from different folders, stay two."""
    (folder / PICTURES).mkdir()
    links: dict[str | None, str | None] = {None: None}
    for picture in job.progress.part(0.3, 0.7).each(set(pictures) - {None}):
        name = hashlib.sha256(picture.encode()).hexdigest()[:16] + Path(picture).suffix.lower()
        shutil.copyfile(picture, folder / PICTURES / name)
        links[picture] = f"{PICTURES}/{name}"
    return [links[picture] for picture in pictures]


def _remove_other_pictures(folder: Path, links: set[str | None]) -> None:
    """An earlier export's would be handed over too."""
    for picture in (folder / PICTURES).glob("*"):
        if _OUR_PICTURE.fullmatch(picture.stem) and f"{PICTURES}/{picture.name}" not in links:
            with suppress(OSError):  # open in a viewer
                picture.unlink()


def _tree_layer(
    job: Job, records: TreeRecords, fields: dict[str, np.ndarray], rows: np.ndarray
) -> QgsVectorLayer:
    """With an inventory's own fields, and without those of ours that the new ones replace."""
    source, xy = records.layer, records.trees.xy[rows]
    points = Shapes.of_points(job.ground.transform(xy, job.ground.crs, source.crs))
    columns = [Column(name, "", values[rows]) for name, values in fields.items()]
    layer = copied_records(columns, source, records.trees.feature[rows], points).in_memory("trees")
    ours = {records.field(name) for name in (*fields, schema.VIEWS) if records.kind != INVENTORY}
    ours.add(
        source.find(schema.PHOTO) if records.pictures.any() else None
    )  # paths of this computer
    stale = [source.fields.indexOf(name) for name in ours if name]
    layer.dataProvider().deleteAttributes(stale)
    layer.updateFields()
    return layer


def _write_gpx(stops: dict[str, np.ndarray], lonlat: np.ndarray, path: Path) -> None:
    facts = (statuses.ASSET_ID, schema.STATUS, schema.SPECIES, schema.NOTE, schema.CREDIT)
    descriptions = [", ".join(filter(None, row)) for row in zip(*(stops[name] for name in facts))]
    names = [f"{stop:0{len(str(len(lonlat)))}}" for stop in stops[STOP].tolist()]
    columns = [
        Column("name", "", np.array(names, object)),
        Column("desc", "", np.array(descriptions, object)),
    ]
    save_layer(new_records(columns, Shapes.of_points(lonlat), WGS84).in_memory("waypoints"), path)
