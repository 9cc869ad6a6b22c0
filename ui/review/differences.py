"""The review of a comparison: does a tree stand where only one survey has it?"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from qgis.core import QgsPointXY, QgsVectorLayer

from ...core import schema
from ...core.change import drift, statuses
from ...core.change.by_street import change_by_street
from ...core.change.statuses import AUDIT, EARLIER_ONLY, IN_BOTH, LATER_ONLY, SEEN_IN
from ...core.errors import UserError
from ...core.schema import ACCEPTED, ADDED, NUMBER, REJECTED, REVIEW, STATUS
from ...processing_provider.change.updated_inventory import FINDINGS
from ...processing_provider.inputs.streets import whole
from ...processing_provider.layers.pictures import stored_path
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.table import path_of
from ...processing_provider.layers.write import Column
from ...processing_provider.plugin_info import tr
from ..layer_edits import features_of, field_index, one_of, save_columns, unfiltered, value_of
from . import history
from .history import Change
from .review import Review

SHIFT_M = "shift_m"
DESCRIBED = (schema.DBH_CM, schema.CONDITION, schema.NOTE)
PARTNERS_M = 6.0  # at most, between a kept tree and its record, once the offset is removed


class ChangeReview(Review):
    """Its companion is the updated inventory, which follows, as does the change by street.

    A lost tree is `accepted` as lost: every tool would leave out a `rejected` one.
    """

    LINES, POINTS = statuses.CHANGED_STREETS, statuses.UPDATED_INVENTORY

    def __init__(self, trees: QgsVectorLayer) -> None:
        super().__init__(trees)
        # By number and field, what a tree and its record said before the first entry.
        self._before: dict[tuple[int, str], tuple[Any, Any]] = {}

    def use_companion(self, layer: QgsVectorLayer | None) -> None:
        """Another run of the audit numbers the trees otherwise, so its inventory is refused."""
        if layer is not None:
            with unfiltered(self.trees), unfiltered(layer):
                trees, records, shift_m = self._paired(layer, EARLIER_ONLY, IN_BOTH)
            strangers = np.count_nonzero(np.hypot(*(trees - records).T) > shift_m + PARTNERS_M)
            if strangers > 2 + len(trees) / 50:  # a few may have been moved
                text = tr("“{0}” is from another comparison than “{1}”, and is left as it is.")
                raise UserError(text.format(layer.name(), self.trees.name()))
        self.companion = layer

    def read_verdicts(self) -> dict[int, str | None]:
        """The trees that only one survey has, along the route."""
        rows = self.rows(REVIEW, where=one_of(self.trees, SEEN_IN, (EARLIER_ONLY, LATER_ONLY)))
        return {tree: verdict or None for tree, verdict in sorted(rows)}

    def verdict_changes(self, tree: int, stands: bool) -> list[Change]:
        status = statuses.status_after_a_look(self.value(tree, SEEN_IN), stands)
        verdict = REJECTED if status == statuses.NO_TREE else ACCEPTED
        return [Change(tree, {STATUS: status, REVIEW: verdict})]

    def movement(self, tree: int, point: QgsPointXY, in_frame: bool = False) -> Change:
        """A place on the map has no offset from the inventory."""
        shift_m = (self.value(tree, SHIFT_M) or None) if in_frame else 0.0
        return Change(tree, {SHIFT_M: shift_m}, point)

    def addition(self, point: QgsPointXY, values: Mapping[str, Any]) -> Change:
        new = {STATUS: statuses.NEW, SEEN_IN: LATER_ONLY, REVIEW: ADDED}
        return Change(None, {**values, **new}, point)

    def save(self, changes: Sequence[Change]) -> int | None:
        """An added tree gets the next `number`, by which the updated inventory knows it."""
        with unfiltered(self.trees):
            last = self.trees.maximumValue(field_index(self.trees, NUMBER)) or 0
        return super().save(
            [
                change._replace(values={**(change.values or {}), NUMBER: last + step})
                if change.tree is None
                else change
                for step, change in enumerate(changes, 1)
            ]
        )

    def filmed_trees(self) -> list[tuple[str, str]]:
        rows = self.rows(schema.TREE_ID, schema.PHOTO, SEEN_IN)
        return [(name or "", link) for _, name, link, seen_in in rows if seen_in != EARLIER_ONLY]

    def followers(self) -> list[QgsVectorLayer]:
        return [*super().followers(), *([] if self.companion is None else [self.companion])]

    def catch_up(self) -> None:
        with unfiltered(self.trees):
            is_reviewed = any(verdict for _, verdict in self.rows(REVIEW))
        if is_reviewed:
            self.follow()

    def follow(self, changed: Sequence[Change] | None = None) -> None:
        with unfiltered(self.trees):
            if self.segments is not None:
                with unfiltered(self.segments):
                    self._recount(self.segments)
            if self.companion is not None:
                with unfiltered(self.companion):
                    self._update(self.companion, changed or ())

    def _recount(self, streets: QgsVectorLayer) -> None:
        trees, lines = features_of(self.trees, self.ground), features_of(streets, self.ground)
        made = Provenance.of(streets)
        reach = float((made and made.settings.get("REACH")) or schema.STREET_DISTANCE_M)
        compared = lines.numbers("compared_m") > 0
        counts = change_by_street(
            trees.positions, trees.texts(STATUS), lines.shapes, compared, reach
        )
        save_columns(lines, [Column(name, "", whole(values)) for name, values in counts.items()])

    def _update(self, inventory: QgsVectorLayer, inverse: Sequence[Change]) -> None:
        """The inventory's own records stay. An unlisted tree is in it for as long as it is new."""
        replaced: dict[int | None, dict[str, Any]] = {}
        for change in inverse:
            replaced.setdefault(change.tree, {}).update(change.values or {})
        moved = {change.tree for change in inverse if change.place is not None}
        among_trees = among_records = ""  # without changes, everything catches up
        if inverse:
            numbers = [self.value(tree, NUMBER) for tree in replaced if tree is not None]
            numbers += [values.get(NUMBER) for values in replaced.values()]  # of deleted trees
            among_trees = one_of(self.trees, NUMBER, filter(None, numbers))
            among_records = one_of(inventory, f"{AUDIT}no", filter(None, numbers))
        audited = (AUDIT + FINDINGS[name] for name in (NUMBER, STATUS, *DESCRIBED))
        records = {row[1]: row for row in self.rows(*audited, layer=inventory, where=among_records)}
        rows = self.rows(NUMBER, STATUS, SEEN_IN, REVIEW, *DESCRIBED, where=among_trees)
        changes = []
        for tree, number, status, seen_in, verdict, *found in rows:
            record, _, _, *recorded = records.pop(number, (None, None, None))
            is_described = any(new not in (None, old) for new, old in zip(found, recorded))
            if not (tree in replaced or verdict or is_described):
                continue  # so an unreviewed copy of the trees sets nothing back
            if seen_in == LATER_ONLY and status != statuses.NEW:
                changes += [] if record is None else [Change(record, None)]
            elif record is not None:
                values = self._news(tree, inventory, record, replaced.get(tree, {}))
                place = self._new_place(tree, inventory, record, tree in moved)
                changes += [Change(record, values, place)] if values or place else []
            elif seen_in == LATER_ONLY:
                findings = self._findings(tree, inventory)
                values = {AUDIT + FINDINGS[name]: value for name, value in findings.items()}
                changes.append(Change(None, values, self._in_inventory(tree, inventory)))
        if inverse:  # the records left are of additions that were undone
            changes += [Change(row[0], None) for row in records.values() if row[2] == statuses.NEW]
        if changes:
            history.save(inventory, changes)

    def _news(
        self, tree: int, inventory: QgsVectorLayer, record: int, replaced: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The findings that a record lacks. It may hold an earlier audit's, which Undo restores."""
        feature, findings = inventory.getFeature(record), self._findings(tree, inventory)
        listed = " ".join(map(str, feature.attributes())).lower()
        news = {}
        for name, value in findings.items():
            recorded = value_of(feature, AUDIT + FINDINGS[name])
            if name in replaced:
                key = findings[NUMBER], name
                said, held = self._before.setdefault(key, (replaced[name], recorded))
                value = held if value == said and name != STATUS else value
            elif value is None and not (name == schema.DBH_ERROR_CM and findings[schema.DBH_CM]):
                continue
            elif name == schema.SPECIES and all(word in listed for word in value.lower().split()):
                continue  # the record's own
            if value != recorded:
                news[AUDIT + FINDINGS[name]] = value
        return news

    def _new_place(
        self, tree: int, inventory: QgsVectorLayer, record: int, was_moved: bool
    ) -> QgsPointXY | None:
        """Of an unlisted tree that has been moved, just now or earlier on the map."""
        is_unlisted = self.value(tree, SEEN_IN) == LATER_ONLY
        if not (is_unlisted and (was_moved or self._is_on_the_map(tree))):
            return None
        place = self._in_inventory(tree, inventory)
        apart_m = math.dist(self.in_metres(place, inventory), self.place(record, inventory))
        return None if apart_m < 0.1 else place

    def _findings(self, tree: int, inventory: QgsVectorLayer) -> dict[str, Any]:
        values, photo = {name: self.value(tree, name) for name in FINDINGS}, self.photo(tree)
        return {**values, schema.PHOTO: photo and stored_path(photo, path_of(inventory))}

    def _is_on_the_map(self, tree: int) -> bool:
        """Whether it was put there, and not found by the drive's GPS."""
        return not self.value(tree, schema.DATE) or self.value(tree, SHIFT_M) == 0

    def _in_inventory(self, tree: int, inventory: QgsVectorLayer) -> QgsPointXY:
        """A counted tree's place, less the GPS's offset from the inventory there."""
        place = self.place(tree)
        if not self._is_on_the_map(tree):
            anchors, records, _ = self._paired(inventory, IN_BOTH)
            place += np.nan_to_num(drift.local_offsets(place[None], anchors, records - anchors)[0])
        return self.point(place, inventory)

    def _paired(self, inventory: QgsVectorLayer, *seen_in: str) -> tuple[np.ndarray, ...]:
        """The positions of the trees so seen and of their records, and the offsets there."""
        trees, records = features_of(self.trees, self.ground), features_of(inventory, self.ground)
        numbers = np.where(np.isin(trees.texts(SEEN_IN), seen_in), trees.numbers(NUMBER), np.nan)
        _, own, listed = np.intersect1d(numbers, records.numbers(f"{AUDIT}no"), return_indices=True)
        return trees.positions[own], records.positions[listed], trees.numbers(SHIFT_M)[own]
