"""The review of a count: false, misplaced, doubled, missed and left-out trees."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from qgis.core import QgsPointXY, QgsVectorLayer

from ...core import schema
from ...core.errors import UserError
from ...core.review.carry_over import DIAMETER, MEASURED
from ...core.review.doubles import likely_doubles
from ...core.schema import ACCEPTED, ADDED, CONFIDENCE, MOVED, REJECTED, REVIEW, TREE_ID
from ...processing_provider.exports.entries import joined_notes
from ...processing_provider.layers.pictures import stored_path
from ...processing_provider.layers.table import path_of
from ...processing_provider.plugin_info import tr
from ..layer_edits import check_writable, features_of, one_of, unfiltered, value_of
from . import segments
from .history import Change
from .review import Review


class CountReview(Review):
    """Its companion holds the candidates that the count left out, and is never changed."""

    LINES, POINTS = schema.SEGMENTS, schema.LEFT_OUT_TREES

    def __init__(self, trees: QgsVectorLayer) -> None:
        super().__init__(trees)
        self._doubles: dict[int, int] | None = None
        trees.committedFeaturesAdded.connect(self._forget_doubles)  # by QGIS's own tools too
        trees.committedFeaturesRemoved.connect(self._forget_doubles)
        trees.committedGeometriesChanges.connect(self._forget_doubles)

    def use_segments(self, layer: QgsVectorLayer | None) -> None:
        self.segments = None
        if layer is not None:
            segments.check_same_drive(self.trees, layer)
            self.segments = layer

    def read_verdicts(self) -> dict[int, str | None]:
        """Least confident first."""
        rows = sorted(
            (2 if confidence is None else float(confidence), tree, verdict)
            for tree, confidence, verdict in self.rows(CONFIDENCE, REVIEW)
        )
        return {tree: verdict or None for _, tree, verdict in rows}

    def verdict_changes(self, tree: int, stands: bool) -> list[Change]:
        if not stands:
            no_street = {} if self.segments is None else {schema.CATEGORY: None}
            return [Change(tree, {REVIEW: REJECTED, **no_street})]
        says_more = self.value(tree, REVIEW) in (MOVED, ADDED)
        return [] if says_more else [Change(tree, {REVIEW: ACCEPTED})]

    def accept_from(self, least_confidence: float) -> int:
        """Accept the waiting trees that are so confident, but no likely double. Says how many."""
        doubles = self.doubles()
        sure = [
            Change(tree, {REVIEW: ACCEPTED})
            for tree, confidence, verdict in self.rows(CONFIDENCE, REVIEW)
            if not verdict and tree not in doubles and float(confidence or 0) >= least_confidence
        ]
        self.save(sure)
        return len(sure)

    def move(self, tree: int, point: QgsPointXY, in_frame: bool = False) -> None:
        self._check_filmed(point)
        super().move(tree, point, in_frame)

    def movement(self, tree: int, point: QgsPointXY, in_frame: bool = False) -> Change:
        verdict = ADDED if self.value(tree, REVIEW) == ADDED else MOVED
        return Change(tree, {REVIEW: verdict, **dict.fromkeys(MEASURED)}, point)

    def addition(self, point: QgsPointXY, values: Mapping[str, Any]) -> Change:
        self._check_filmed(point)
        return Change(None, {TREE_ID: uuid.uuid4().hex[:12], **values, REVIEW: ADDED}, point)

    def doubles(self) -> dict[int, int]:
        """Each tree's likely double, which a filter may hide, unless both have been judged."""
        if self._doubles is None:
            with unfiltered(self.trees):
                trees = features_of(self.trees, self.ground)
                names = trees.texts(TREE_ID) if trees.find(TREE_ID) else np.full(len(trees), "")
                pairs = likely_doubles(trees.positions, names, self.frames)
            self._doubles = {int(trees.ids[a]): int(trees.ids[b]) for a, b in pairs.items()}
        verdicts = self.verdicts() if self._doubles else {}
        doubles = {tree: other for tree, other in self._doubles.items() if tree in verdicts}
        if hidden := {other for tree, other in doubles.items() if verdicts[tree]} - set(verdicts):
            with unfiltered(self.trees):
                verdicts = {**verdicts, **{tree: self.value(tree, REVIEW) for tree in hidden}}
        return {a: b for a, b in doubles.items() if not (verdicts[a] and verdicts.get(b))}

    def merge(self, tree: int) -> int:
        """Of a tree and its double, keep the one placed by hand or else the more confident."""

        def rank(one: int) -> tuple[bool, float]:
            return self.value(one, REVIEW) == MOVED, self.value(one, CONFIDENCE) or 1

        pair = tree, self.doubles()[tree]
        with unfiltered(self.trees):
            kept, copy = sorted(pair, key=rank, reverse=True)
            note = tr("Double of tree {0}").format(self.value(kept, schema.NUMBER) or "").strip()
            changes = [
                *self.verdict_changes(copy, stands=False),
                Change(copy, {schema.NOTE: note}),
                Change(kept, self._merged_entries(kept, copy)),
                *self.verdict_changes(kept, stands=True),
            ]
        self.save(changes)
        return kept

    def _merged_entries(self, kept: int, copy: int) -> dict[str, Any]:
        """An entered diameter goes before a measured one, which keeps its error."""
        sized = [one for one in (kept, copy) if self.value(one, schema.DBH_CM)]
        best = min(sized, key=lambda one: bool(self.value(one, schema.DBH_ERROR_CM)), default=kept)
        names = (schema.SPECIES, schema.CONDITION)
        return {
            **{name: self.value(kept, name) or self.value(copy, name) for name in names},
            **{name: self.value(best, name) for name in DIAMETER},
            schema.NOTE: joined_notes(self.value(kept, schema.NOTE), self.value(copy, schema.NOTE)),
        }

    def left_out(self) -> list[int]:
        """The candidates that have not been taken in, most confident first."""
        if self.companion is None:
            return []
        with unfiltered(self.trees):
            taken = {name for _, name in self.rows(TREE_ID)}
        rows = self.rows(CONFIDENCE, TREE_ID, layer=self.companion)
        waiting = [(-(sure or 0), feature) for feature, sure, name in rows if name not in taken]
        return [feature for _, feature in sorted(waiting)]

    def take_in(self, candidate: int) -> int | None:
        """Make a left-out candidate a tree, with all that the count measured of it."""
        if self.companion is None or candidate not in self.left_out():
            return None
        self.make_lasting()  # first, as the picture's link starts in the layer's folder
        feature = self.companion.getFeature(candidate)
        own = set(self.companion.primaryKeyAttributes())
        names = [name for n, name in enumerate(feature.fields().names()) if n not in own]
        values = {name: value_of(feature, name) for name in names}
        if photo := self.photo(candidate, self.companion):
            values[schema.PHOTO] = stored_path(photo, path_of(self.trees))
        point = self.point(self.place(candidate, self.companion))
        return self.save([Change(None, {**values, REVIEW: ADDED}, point)])

    def catch_up(self) -> None:
        with unfiltered(self.trees):
            corrections = one_of(self.trees, REVIEW, (REJECTED, MOVED, ADDED))
            is_corrected = bool(list(self.rows(where=corrections)))
        if is_corrected and self.segments is not None and segments.lag(self.trees, self.segments):
            self.follow()

    def follow(self, changed: Sequence[Change] | None = None) -> None:
        if changed and not any(map(self._changed_the_count, changed)):
            return
        self._forget_doubles()
        if self.segments is not None:
            for layer in self.followers():
                check_writable(layer)
            segments.follow(self.trees, self.segments)

    def _forget_doubles(self, *_: object) -> None:
        self._doubles = None

    def _changed_the_count(self, inverse: Change) -> bool:
        if inverse.values is None or inverse.place is not None or inverse.tree is None:
            return True
        verdicts = inverse.values.get(REVIEW), self.value(inverse.tree, REVIEW)
        return REVIEW in inverse.values and REJECTED in verdicts

    def _check_filmed(self, point: QgsPointXY) -> None:
        """A tree elsewhere would count for the side that was filmed, or for no street at all."""
        place, answers = self.in_metres(point), []
        if self.segments is not None:
            answers.append(segments.saw(self.segments, place, self.ground))
        if self.frames is not None:
            answers.append(bool(self.frames.showing(place)))
        if answers and not any(answers):
            raise UserError(
                tr("That place was not filmed. Trees can only be put on a roadside that was.")
            )
