"""What every review does: verdicts and entries that are saved at once, and can be undone.

There are no widgets here. Trees go by their feature ids, and points are in the tree layer's CRS.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest, QgsPointXY, QgsProject, QgsVectorLayer

from ...core import schema
from ...core.change.statuses import FILMED_AT
from ...core.errors import UserError
from ...core.frames.store import Frames
from ...core.review.carry_over import CLEARED, DBH_NOTE
from ...processing_provider.inputs.frames import frames_of, picture_files
from ...processing_provider.layers.crs import WGS84, Ground
from ...processing_provider.layers.table import path_of
from ...processing_provider.plugin_info import tr
from ...processing_provider.styles.counted import ring_reviewed
from ..layer_edits import check_writable, field_index, unfiltered, value_of
from . import history, keeping
from .history import Change


class Review:
    """A subclass says what a verdict does, and how the layers made with the trees follow it."""

    LINES: ClassVar[schema.LayerKind]
    POINTS: ClassVar[schema.LayerKind]

    def __init__(self, trees: QgsVectorLayer) -> None:
        self.trees = trees
        self.segments: QgsVectorLayer | None = None  # of the kind LINES
        self.companion: QgsVectorLayer | None = None  # of the kind POINTS
        self.ground = Ground(QgsProject.instance().transformContext())
        self.kept_in: Path | None = None  # the folder to which temporary layers were saved
        self._has_own_pictures = False
        self._undo: list[list[Change]] = []
        self._undo_of: list[list[str | None]] = []  # the `tree_id` of each change
        self._verdicts: dict[int, str | None] | None = None
        for changed in (
            trees.afterCommitChanges,
            trees.afterRollBack,
            trees.layerModified,
            trees.dataChanged,
            trees.subsetStringChanged,
        ):
            changed.connect(self._forget_verdicts)

    def verdicts(self) -> dict[int, str | None]:
        """The verdict on each tree that is up for review, in the order of reviewing."""
        if self._verdicts is None:
            self._verdicts = self.read_verdicts()
        return self._verdicts

    def read_verdicts(self) -> dict[int, str | None]:
        raise NotImplementedError

    def verdict_changes(self, tree: int, stands: bool) -> list[Change]:
        raise NotImplementedError

    def addition(self, point: QgsPointXY, values: Mapping[str, Any]) -> Change:
        """The change that adds a tree which the survey missed."""
        raise NotImplementedError

    def follow(self, changed: Sequence[Change] | None = None) -> None:
        """Bring the other layers up to date, after changes that these would take back."""
        raise NotImplementedError

    def use_segments(self, layer: QgsVectorLayer | None) -> None:
        """Let these lines follow the corrections."""
        self.segments = layer

    def use_companion(self, layer: QgsVectorLayer | None) -> None:
        self.companion = layer

    def catch_up(self) -> None:
        """Let the other layers follow what was reviewed while they were not open."""
        raise NotImplementedError

    def accept(self, tree: int) -> None:
        self.save(self.verdict_changes(tree, stands=True))

    def reject(self, tree: int) -> None:
        self.save(self.verdict_changes(tree, stands=False))

    def move(self, tree: int, point: QgsPointXY, in_frame: bool = False) -> None:
        self.save([self.movement(tree, point, in_frame)])

    def movement(self, tree: int, point: QgsPointXY, in_frame: bool = False) -> Change:
        """A point found `in_frame` has the error of the drive's GPS."""
        return Change(tree, {}, point)

    def add(self, point: QgsPointXY, values: Mapping[str, Any] | None = None) -> int | None:
        return self.save([self.addition(point, values or {})])

    def describe(self, tree: int, entries: Mapping[str, Any]) -> None:
        """Enter a species, diameter, condition or note."""
        self.save(self.entry_changes(tree, entries))

    def entry_changes(self, tree: int, entries: Mapping[str, Any]) -> list[Change]:
        values = {name: new for name, new in entries.items() if new != self.value(tree, name)}
        if schema.DBH_CM in values:
            values[schema.DBH_ERROR_CM] = None  # which tells an entered diameter from a measured
            values[DBH_NOTE] = None if values[schema.DBH_CM] else CLEARED
        return [Change(tree, values)] if values else []

    def save(self, changes: Sequence[Change]) -> int | None:
        """Save changes as one step of the review. Returns the last tree added or changed."""
        if not changes:
            return None
        self._undo.append(self._apply(changes))
        self._undo_of.append(self._identities(self._undo[-1]))
        self.follow(self._undo[-1])
        return self._undo[-1][-1].tree

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def undo(self) -> int | None:
        """Take back the last step. Returns its first tree, unless that had been added."""
        if self._identities(self._undo[-1]) != self._undo_of[-1]:
            self._undo.clear()
            raise UserError(tr("The trees were counted again, so earlier steps cannot be undone."))
        redo = self._apply(self._undo[-1])
        self._undo_of.pop()
        first = self._undo.pop()[0]
        self.follow(redo)
        return None if first.values is None else first.tree

    def next_waiting(self, after: int | None = None) -> int | None:
        """The next tree without a verdict. Those that were skipped come round again."""
        verdicts = self.verdicts()
        order = list(verdicts)
        start = order.index(after) + 1 if after in verdicts else 0
        return next((tree for tree in order[start:] + order[:start] if not verdicts[tree]), None)

    def value(self, tree: int, name: str) -> Any:
        """None for NULL, and for a field that the layer lacks."""
        return value_of(self.trees.getFeature(tree), name)

    def rows(
        self, *names: str, layer: QgsVectorLayer | None = None, where: str = ""
    ) -> Iterator[tuple]:
        """Each tree's id, followed by its values."""
        layer = self.trees if layer is None else layer
        places = [field_index(layer, name) for name in names]
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        request.setSubsetOfAttributes([place for place in places if place >= 0])
        if where:
            request.setFilterExpression(where)
        for feature in layer.getFeatures(request):
            values = (feature[place] if place >= 0 else None for place in places)
            yield feature.id(), *(v if isinstance(v, (str, int, float)) else None for v in values)

    def photo(self, tree: int, layer: QgsVectorLayer | None = None) -> Path | None:
        layer = self.trees if layer is None else layer
        (photo,) = _picture_files([value_of(layer.getFeature(tree), schema.PHOTO)], layer)
        return Path(photo) if photo else None

    @cached_property
    def frames(self) -> Frames | None:
        """Those that the count kept, in the metres of `ground`. Version 0.2.0 kept none."""
        if field_index(self.trees, schema.TREE_ID) < 0:
            return None
        with unfiltered(self.trees):
            filmed = self.filmed_trees()
        ids, links = [tree_id for tree_id, _ in filmed], [link for _, link in filmed]
        own = frames_of(ids, _picture_files(links, self.trees), path_of(self.trees), self.ground)
        return own or (keeping.frames_left_behind(ids, self.ground) if any(ids) else None)

    def filmed_trees(self) -> list[tuple[str, str]]:
        """The `tree_id` and `photo` of the trees whose frames are shown."""
        return [(name or "", link) for _, name, link in self.rows(schema.TREE_ID, schema.PHOTO)]

    def place(self, tree: int, layer: QgsVectorLayer | None = None) -> np.ndarray:
        """A feature's position in ground metres, or NaN."""
        layer = self.trees if layer is None else layer
        shape = layer.getGeometry(tree)
        if shape.isEmpty():
            return np.full(2, np.nan)
        return self.in_metres(shape.centroid().asPoint(), layer)

    def filmed_place(self, tree: int, layer: QgsVectorLayer | None = None) -> np.ndarray:
        """Where the frames have a feature, which the GPS's error puts apart from an inventory's."""
        feature = (self.trees if layer is None else layer).getFeature(tree)
        lonlat = [value_of(feature, name) for name in FILMED_AT]
        if None in lonlat:
            return self.place(tree, layer)
        return self.ground.project(np.array([lonlat]), WGS84)[0]

    def in_metres(self, point: QgsPointXY, layer: QgsVectorLayer | None = None) -> np.ndarray:
        crs = (self.trees if layer is None else layer).crs()
        if not crs.isValid():
            raise UserError(tr("The trees have no CRS. Set it in Layer Properties ▸ Source."))
        return self.ground.project(np.array([[point.x(), point.y()]]), crs)[0]

    def point(self, xy: np.ndarray, layer: QgsVectorLayer | None = None) -> QgsPointXY:
        crs = (self.trees if layer is None else layer).crs()
        return QgsPointXY(*self.ground.transform(xy[None], self.ground.crs, crs)[0])

    def followers(self) -> list[QgsVectorLayer]:
        """The layers that a correction changes."""
        return [layer for layer in (self.trees, self.segments) if layer is not None]

    def _forget_verdicts(self) -> None:
        self._verdicts = None

    def _identities(self, changes: Sequence[Change]) -> list[str | None]:
        """A recount into the same file gives the feature ids to other trees."""
        with unfiltered(self.trees):
            return [self.value(change.tree, schema.TREE_ID) for change in changes]  # type: ignore[arg-type]

    def _apply(self, changes: Sequence[Change]) -> list[Change]:
        self.make_lasting()
        ring_reviewed(self.trees)
        return history.save(self.trees, changes)

    def make_lasting(self) -> None:
        """Refuse layers that cannot be saved, and turn temporary ones into files."""
        for layer in self.followers():
            check_writable(layer)
        layers = [self.trees, self.segments, self.companion]
        present = [layer for layer in layers if layer is not None]
        if temporary := list(filter(keeping.is_temporary, present)):
            self.kept_in = keeping.keep(temporary, self.frames, self.kept_in)
        if not self._has_own_pictures and self.kept_in is None:
            keeping.fetch_pictures(self.trees, self.frames)
        self._has_own_pictures = True


def _picture_files(links: Sequence[str | None], layer: QgsVectorLayer) -> list[str]:
    return picture_files([str(link or "") for link in links], path_of(layer), QgsProject.instance())
