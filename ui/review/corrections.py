"""An analyst's corrections to counted trees. Each is saved at once. There are no widgets here."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)

from ...core.photos.paths import resolve_photos
from ...core.schema import ACCEPTED, ADDED, CONFIDENCE, MOVED, REJECTED, REVIEW, REVIEWABLE_TREES
from ...processing_provider.inputs.photos import photo_folders
from ...processing_provider.layers.read import path_of
from ..layer_edits import check_writable, field_index, is_kind, saving, unfiltered
from . import segments

MEASURED = ("side", "offset_m", "error_m")  # by the camera, so untrue of a tree that was moved


def are_counted_trees(layer: object) -> bool:
    return is_kind(layer, REVIEWABLE_TREES)


class Review:
    """Trees go by their feature ids, and points are in the tree layer's CRS."""

    def __init__(self, trees: QgsVectorLayer) -> None:
        self.trees = trees
        self.segments: QgsVectorLayer | None = None
        self._undo: list[tuple[int | None, Callable[[], object]]] = []

    def use_segments(self, layer: QgsVectorLayer | None) -> None:
        """Let these segments follow the corrections."""
        self.segments = None
        if layer is not None:
            segments.check_same_drive(self.trees, layer)
            self.segments = layer

    def verdicts(self) -> dict[int, str | None]:
        """The verdict on each tree, least confident first."""
        review, confidence = (field_index(self.trees, name) for name in (REVIEW, CONFIDENCE))
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        rows = sorted(
            (
                tree[confidence] if isinstance(tree[confidence], float) else 2,
                tree.id(),
                tree[review],
            )
            for tree in self.trees.getFeatures(request.setSubsetOfAttributes([review, confidence]))
        )
        return {tree: verdict or None for _, tree, verdict in rows}

    def next_waiting(self, after: int | None = None) -> int | None:
        """The next tree without a verdict. Those that were skipped come round again."""
        verdicts = self.verdicts()
        order = list(verdicts)
        start = order.index(after) + 1 if after in verdicts else 0
        return next((tree for tree in order[start:] + order[:start] if not verdicts[tree]), None)

    def value(self, tree: int, name: str) -> Any:
        """None for NULL, and for a field that the layer lacks."""
        feature, index = self.trees.getFeature(tree), field_index(self.trees, name)
        value = feature[index] if feature.isValid() and index >= 0 else None
        return value if isinstance(value, (str, int, float)) else None

    def photo(self, tree: int) -> Path | None:
        folders = photo_folders(path_of(self.trees), QgsProject.instance())
        (photo,) = resolve_photos([str(self.value(tree, "photo") or "")], folders)
        return Path(photo) if photo else None

    def accept(self, tree: int) -> None:
        if self.value(tree, REVIEW) not in (MOVED, ADDED):  # which say more than "accepted"
            self._correct(tree, {REVIEW: ACCEPTED})

    def reject(self, tree: int) -> None:
        no_street = {} if self.segments is None else {"category": None}  # a recount can restore it
        self._correct(tree, {REVIEW: REJECTED, **no_street})

    def move(self, tree: int, point: QgsPointXY) -> None:
        verdict = ADDED if self.value(tree, REVIEW) == ADDED else MOVED
        self._correct(tree, {REVIEW: verdict, **dict.fromkeys(MEASURED)}, self._geometry(point))

    def add(self, point: QgsPointXY) -> int:
        values = {field_index(self.trees, REVIEW): ADDED}
        feature = QgsVectorLayerUtils.createFeature(self.trees, self._geometry(point), values)
        with unfiltered(self.trees):
            before = set(self.trees.allFeatureIds())
            self._save(partial(self.trees.addFeature, feature))
            (tree,) = set(self.trees.allFeatureIds()) - before
        self._undo.append((None, partial(self.trees.deleteFeature, tree)))
        self.recount()
        return tree

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> int | None:
        """Take back the last correction. Returns its tree, unless that had been added."""
        tree, restore = self._undo[-1]
        self._save(restore)
        self._undo.pop()
        self.recount()
        return tree

    def recount(self) -> None:
        if self.segments is not None:
            self._check_writable()
            segments.follow(self.trees, self.segments)

    def _correct(self, tree: int, values: dict[str, Any], place: QgsGeometry | None = None) -> None:
        earlier = {name: self.value(tree, name) for name in values}
        earlier_place = place and self.trees.getGeometry(tree)
        self._save(partial(self._change, tree, values, place))
        self._undo.append((tree, partial(self._change, tree, earlier, earlier_place)))
        if values[REVIEW] != ACCEPTED or earlier[REVIEW] == REJECTED:  # else no count changes
            self.recount()

    def _change(self, tree: int, values: dict[str, Any], place: QgsGeometry | None) -> None:
        for name, value in values.items():
            if (index := field_index(self.trees, name)) >= 0:
                self.trees.changeAttributeValue(tree, index, value)
        if place is not None:
            self.trees.changeGeometry(tree, place)

    def _save(self, edit: Callable[[], object]) -> None:
        self._check_writable()
        with unfiltered(self.trees), saving(self.trees):
            edit()

    def _check_writable(self) -> None:
        for layer in (self.trees, self.segments):
            if layer is not None:
                check_writable(layer)

    def _geometry(self, point: QgsPointXY) -> QgsGeometry:
        return QgsGeometry.fromPointXY(point).coerceToType(self.trees.wkbType())[0]
