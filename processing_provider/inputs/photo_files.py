"""Where the photos of a tree layer are, or the layer of a folder's geotagged photos."""

from __future__ import annotations

from itertools import islice
from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingFeatureSource, QgsProject

from ...core import schema
from ...core.errors import UserError
from ...core.geometry.shapes import Shapes
from ...core.photos.paths import PHOTO_FIELDS, resolve_photos
from ..job import Job
from ..layers.crs import WGS84
from ..layers.read import Features
from ..layers.write import Column, new_records
from ..plugin_info import tr
from ..runtime import calls

MAX_LISTED = 100


def further_photos(job: Job, trees: Features) -> list[list[str]]:
    """The files of each tree's further photos, which a count of street imagery saves."""
    if not trees.find(schema.VIEWS):
        return [[]] * len(trees)
    written = [[path for path in text.split("|") if path] for text in trees.texts(schema.VIEWS)]
    starts = photo_folders(trees.path, job.context.project(), job["FOLDER"])
    found = iter(resolve_photos([path for own in written for path in own], starts))
    return [list(filter(None, islice(found, len(own)))) for own in written]


def tree_photos(job: Job, trees: Features) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's photo as the layer has it, and as the path of a file."""
    name = (job["INPUT"] and job["PHOTO_FIELD"]) or trees.find(*PHOTO_FIELDS)
    if not name:
        raise UserError(
            tr("Choose the field of “{layer}” that names the photos.").format(layer=trees.name)
        )
    if not len(trees):
        raise UserError(tr("The layer “{layer}” has no trees.").format(layer=trees.name))
    starts = photo_folders(trees.path, job.context.project(), job["FOLDER"])
    written = trees.texts(name)
    return written, np.array(
        resolve_photos(written.tolist(), starts, job.progress.part(0, 0)), object
    )


def photo_folders(
    layer_file: Path | None, project: QgsProject | None, chosen: Path | None = None
) -> list[Path]:
    """Where a layer's relative paths may start, likeliest first."""
    folders = [chosen, layer_file and layer_file.parent, project and project.homePath(), "."]
    return [Path(folder).absolute() for folder in folders if folder]


def required_folder(job: Job) -> Path:
    if job["FOLDER"] is None:
        raise UserError(tr("Choose a tree layer with a photo field, or a folder of photos."))
    return job["FOLDER"]


def report_skipped(job: Job, skipped: list[tuple[str, str]], any_left: bool) -> None:
    """List the skipped photos in the log, and fail if there are no others."""
    lines = [" ".join(entry) for entry in skipped[:MAX_LISTED]]
    if skipped:
        heading = tr("Photos skipped: {count}.").format(count=len(skipped))
        job.progress.warn("\n".join([heading, *lines, *["…"] * (len(skipped) > MAX_LISTED)]))
    if not any_left:
        text = tr("No photo can be used. Check the photo field and the folder. For example: {0}.")
        raise UserError(text.format("".join(lines[:1])))


def geotagged(job: Job) -> tuple[Features, list[tuple[str, str]]]:
    """A layer with a point for each photo in the folder, and the photos without a position."""
    positions, skipped = calls.locate_pictures(
        folder=required_folder(job), progress=job.progress.part(0, 0.02)
    )
    if not positions:
        report_skipped(job, list(skipped.items()), any_left=False)
    photos = Column("photo", tr("Photo"), np.array(list(positions), object))
    records = new_records([photos], Shapes.of_points(np.array(list(positions.values()))), WGS84)
    layer = records.in_memory(job["FOLDER"].name)
    source = QgsProcessingFeatureSource(layer, job.context)
    return Features(source, layer, job.ground, job.progress.part(0, 0)), list(skipped.items())
