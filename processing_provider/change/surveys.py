"""One side of a comparison: a drive's trees with its route and frames, or an inventory."""

from __future__ import annotations

from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen

from ...core import schema
from ...core.change.comparison import Survey
from ...core.change.sight import Thresholds, view_of
from ...core.frames.stereo import Stereo
from ...core.frames.store import Frames
from ...core.inventory import sizes, stature
from ...core.progress import Progress
from ...core.storage import replacing
from ..inputs.frames import frames_of, read_picture
from ..inputs.inventory import read_inventory
from ..inputs.streets import route_of
from ..inputs.tree_records import TreeRecords
from ..job import Job
from ..layers.destinations import cannot_write

CONFIRMING = (schema.ACCEPTED, schema.MOVED, schema.ADDED)
MARKED_M, SHOWN_M = 3.0, (10.0, 7.5)  # the marker's height; the picture's width and height there


class Side:
    def __init__(self, job: Job, name: str) -> None:
        self._job, self.to_lonlat = job, job.ground.to_lonlat
        self.inventory = read_inventory(job, name, f"{name}_")
        self.trees = self.inventory.trees
        self.records = TreeRecords(job, self.trees)
        self.route = route_of(self.trees.layer, job[f"{name}_ROUTE"])
        self.dbh_cm = self.records.dbh_cm()

    def survey(self, later: Side | None = None) -> Survey:
        """The frames of a `later` survey will be searched for its trees."""
        error_m, confidence = (
            self.records.numbers(name, in_any=True) for name in (schema.ERROR_M, schema.CONFIDENCE)
        )
        if self.route is None:
            return Survey(
                self.trees.xy,
                error_m,
                confidence,
                dbh_cm=self.dbh_cm,
                stature=self._stature(later.frames) if later and later.frames else None,
                sites=self.inventory.xy,
            )
        verdicts = self.records.texts(schema.REVIEW).tolist()
        return Survey(
            self.trees.xy,
            error_m,
            confidence,
            self.route,
            self.dbh_cm,
            confirmed=np.array([verdict in CONFIRMING for verdict in verdicts], bool),
            look=self._look if self.frames else None,
            counter=self.counter,
        )

    @cached_property
    def counter(self) -> str:
        """Blank for version 0.2.0, which did not say."""
        return " ".join(sorted(set(filter(None, self.records.texts(schema.COUNTER)))))

    @cached_property
    def frames(self) -> Frames | None:
        if self.route is None or not self.records.field(schema.TREE_ID):
            return None
        ids = list(filter(None, self.records.texts(schema.TREE_ID)))
        pictures = list(filter(None, self.records.pictures))
        return frames_of(ids, pictures, self.trees.layer.path, self._job.ground)

    def picture_of(self, place: np.ndarray, folder: Path) -> dict[str, str | None]:
        """Save the best view of a place, marked. Returns its `photo`, `date` and `credit`."""
        frames = self.frames
        frame = next(iter(frames.showing(place)), None) if frames else None
        if frames is None or frame is None or (image := QImage(str(frames.path(frame)))).isNull():
            return {}
        model, range_m = frames.model(frame), max(np.hypot(*(place - frames.shots.xy[frame])), 1)
        scale = model.focal_px / model.size[0] * image.width() / range_m  # pixels for a metre there
        x, y = frames.project(frame, place, MARKED_M / 2) * [image.width(), image.height()]

        def around(width_m: float, above_m: float, below_m: float) -> QRectF:
            size = width_m * scale, (above_m + below_m) * scale
            return QRectF(x - size[0] / 2, y - above_m * scale, *size)

        image = image.convertToFormat(QImage.Format.Format_RGB32)
        painter = QPainter(image)
        painter.setPen(QPen(QColor("magenta"), 2, Qt.PenStyle.DashLine))
        painter.drawRect(around(2 * Thresholds.radius_m, MARKED_M / 2, MARKED_M / 2))
        painter.end()
        shown = around(SHOWN_M[0], SHOWN_M[1] - MARKED_M, MARKED_M).toRect()
        path = folder / f"{frames.path(frame).stem}-{x:.0f}-{scale:.0f}.jpg"
        with replacing(path) as draft:
            if not image.copy(shown.intersected(image.rect())).save(str(draft), quality=85):
                raise cannot_write(path, "the picture was not saved")
        day, credit = (
            str(texts[frame]) or None for texts in (frames.shots.date, frames.shots.credit)
        )
        return {schema.PHOTO: str(path), schema.DATE: day, schema.CREDIT: credit}

    def _stature(self, frames: Frames) -> np.ndarray:
        """Of an inventory's trees, when these frames were taken."""
        layer, filmed = self.trees.layer, max(frames.shots.date.tolist(), default="")
        day = date.fromisoformat(filmed[:10]) if filmed else date.today()
        usual = sizes.usual_units(*self.to_lonlat(frames.shots.xy[:1])[0])
        found = stature.by_record(layer.fields.names(), layer.coded, len(layer), day, usual)
        return found[self.trees.feature]

    def _look(self, places: np.ndarray, statures: np.ndarray, progress: Progress) -> np.ndarray:
        stereo = self.frames and Stereo(self.frames, read_picture)
        trees = progress.each(list(zip(places, statures)))
        return np.array([stereo and view_of(xy, stereo, size) for xy, size in trees], object)
