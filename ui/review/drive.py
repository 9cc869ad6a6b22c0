"""Stepping along a drive: which frame is shown, its boxes, and what a click in it means."""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QImage

from ...core import schema
from ...core.change.statuses import ASSET_ID
from ...core.errors import UserError
from ...core.frames import placing
from ...core.frames.stereo import Stereo
from ...core.frames.store import Frames
from ...processing_provider.inputs.frames import read_picture
from ...processing_provider.layers.pictures import stored_path
from ...processing_provider.layers.table import path_of
from ...processing_provider.plugin_info import tr
from ..layer_edits import one_of, unfiltered, value_of
from .corrections import CountReview
from .frame_view import CURRENT, DROPPED, JUDGED, WAITING, Mark
from .review import Review

TRUNK_M, HALF_WIDTH_M = 2.2, 0.3  # the box that is drawn for a tree which the detector did not box


class Drive:
    def __init__(self, review: Review, frames: Frames) -> None:
        self.review, self.frames = review, frames
        self.frame: int | None = 0
        self._stereo = Stereo(frames, read_picture)
        self._seen_from: int | None = None  # the frame in which the current tree was placed

    def look_at(self, layer: QgsVectorLayer, feature: int) -> None:
        """Go to the best frame of a tree or candidate, or to none if its place was not filmed."""
        box = self.frames.best_box(value_of(layer.getFeature(feature), schema.TREE_ID))
        if box is None:
            self.frame = next(
                iter(self.frames.showing(self.review.filmed_place(feature, layer))), None
            )
        else:
            self.frame = int(self.frames.boxes.frame[box])
        self._seen_from = self.frame

    def stay(self, frame: int | None) -> None:
        """The current tree was chosen or placed in this frame."""
        self.frame = self._seen_from = frame

    def step(self, frames: int) -> None:
        self.frame = int(np.clip((self.frame or 0) + frames, 0, len(self.frames) - 1))

    def marks(self, tree: int | None, candidate: int | None) -> list[Mark]:
        """The boxes in this frame, with that of the current tree or candidate stressed."""
        if self.frame is None:
            return []
        boxes = self.frames.boxes
        corners = {boxes.tree_id[n]: boxes.corners[n] for n in self.frames.boxes_in(self.frame)}
        marks = []
        trees, verdicts = self.review.trees, self.review.verdicts()
        wanted = [one_of(trees, schema.REVIEW, [schema.ADDED])]
        wanted.append(one_of(trees, schema.TREE_ID, map(str, corners)))
        names = (schema.TREE_ID, ASSET_ID, schema.NUMBER, schema.REVIEW)
        with unfiltered(trees):  # a hidden tree without a box would be taken for a missed one
            rows = {row[0]: row for row in self.review.rows(*names, where=" OR ".join(wanted))}
            if tree is not None:
                rows[tree] = (tree, *(self.review.value(tree, name) for name in names))
            places = {
                feature: self.review.filmed_place(feature)
                for feature, *_, verdict in rows.values()
                if verdict == schema.ADDED or feature == tree
            }
        for feature, tree_id, asset_id, number, verdict in rows.values():
            box = corners.pop(tree_id, None)
            if box is None and feature in places:
                box = self._box_at(self.frame, places[feature])
            if box is not None:
                waits = not verdict and (
                    feature in verdicts or isinstance(self.review, CountReview)
                )
                colour = DROPPED if verdict == schema.REJECTED else WAITING if waits else JUDGED
                colour = CURRENT if feature == tree else colour
                marks.append(Mark(box, colour, str(asset_id or number or ""), feature))
        if isinstance(self.review, CountReview) and self.review.companion is not None:
            for feature, tree_id in self.review.rows(schema.TREE_ID, layer=self.review.companion):
                if tree_id in corners:
                    colour = CURRENT if feature == candidate else DROPPED
                    marks.append(Mark(corners[tree_id], colour, "", feature, is_candidate=True))
        return marks

    def add(self, x: float, y: float) -> int | None:
        """Add the tree whose trunk was clicked."""
        frame, shots = self.frame or 0, self.frames.shots
        values: dict[str, Any] = {
            schema.VIDEO: str(shots.source[frame]),
            schema.TIME_S: round(float(shots.time_s[frame]), 3),
            schema.DATE: str(shots.date[frame]) or None,
            schema.CREDIT: str(shots.credit[frame]) or None,
        }
        place = self._clicked(frame, x, y)
        self.review.make_lasting()  # first, as the picture's link starts in the layer's folder
        values[schema.PHOTO] = self._save_picture(frame, place)
        return self.review.add(self.review.point(place), values)

    def move(self, tree: int, x: float, y: float) -> None:
        """In another frame than the tree was last placed in, the two sight lines are crossed."""
        frame, cameras, place = self.frame or 0, self.frames.shots.xy, None
        if self._seen_from not in (None, frame):
            sight = self.review.place(tree) - cameras[self._seen_from]
            earlier = cameras[self._seen_from], sight / np.hypot(*sight)
            place = placing.crossing([earlier, (cameras[frame], self.frames.ray(frame, x, y)[0])])
        place = self._clicked(frame, x, y) if place is None else place
        self.review.move(tree, self.review.point(place), in_frame=True)
        self.stay(frame)

    def _clicked(self, frame: int, x: float, y: float) -> np.ndarray:
        place = placing.place_of_click(self._stereo, frame, x, y)
        if place is None:
            raise UserError(
                tr("How far away that is cannot be told. Click the trunk's foot in a nearer frame.")
            )
        return place

    def _save_picture(self, frame: int, place: np.ndarray) -> str | None:
        """The tree at a place, cut from the frame. Returns its link, unless it cannot be saved."""
        source, box = self.frames.path(frame), self._box_at(frame, place)
        if box is None or (image := QImage(str(source))).isNull():
            return None
        x0, y0, x1, y1 = np.multiply(box, [image.width(), image.height()] * 2)
        trunk = y1 - y0
        area = QRectF((x0 + x1) / 2 - 1.5 * trunk, y1 - 3.8 * trunk, 3 * trunk, 4 * trunk).toRect()
        folder = self.review.kept_in / "photos" if self.review.kept_in else source.parents[1]
        path = folder / f"{source.stem}-{area.x()}-{area.height()}.jpg"
        saved = image.copy(area.intersected(image.rect())).save(str(path), quality=90)
        return stored_path(path, path_of(self.review.trees)) if saved else None

    def _box_at(self, frame: int, place: np.ndarray) -> list[float] | None:
        range_m = np.hypot(*(place - self.frames.shots.xy[frame]))
        x, _ = self.frames.project(frame, place)
        if not range_m <= placing.FURTHEST_M or np.isnan(x):
            return None
        model = self.frames.model(frame)
        top = np.nan_to_num(self.frames.project(frame, place, TRUNK_M)[1], nan=0)
        foot = np.nan_to_num(self.frames.project(frame, place, 0)[1], nan=1)
        half = HALF_WIDTH_M / range_m * model.focal_px / model.size[0]
        return [x - half, top, x + half, foot]
