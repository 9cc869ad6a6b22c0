"""The review of a comparison: does a tree stand where only one survey has it?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from qgis.core import QgsPointXY, QgsVectorLayer

from ...core import schema
from ...core.change import drift, statuses
from ...core.change.by_street import change_by_street
from ...core.change.statuses import AUDIT, EARLIER_ONLY, IN_BOTH, LATER_ONLY, SEEN_IN
from ...core.schema import ACCEPTED, ADDED, NUMBER, REJECTED, REVIEW, STATUS
from ...processing_provider.change.updated_inventory import FINDINGS
from ...processing_provider.inputs.streets import whole
from ...processing_provider.layers.pictures import stored_path
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.table import path_of
from ...processing_provider.layers.write import Column
from ..layer_edits import features_of, field_index, one_of, save_columns, unfiltered
from . import history
from .history import Change
from .review import Review


class ChangeReview(Review):
    """Its companion is the updated inventory, which follows, as does the change by street.

    A lost tree is `accepted` as lost: every tool would leave out a `rejected` one.
    """

    LINES, POINTS = statuses.CHANGED_STREETS, statuses.UPDATED_INVENTORY

    def read_verdicts(self) -> dict[int, str | None]:
        """The trees that only one survey has, along the route."""
        rows = self.rows(REVIEW, where=one_of(self.trees, SEEN_IN, (EARLIER_ONLY, LATER_ONLY)))
        return {tree: verdict or None for tree, verdict in sorted(rows)}

    def verdict_changes(self, tree: int, stands: bool) -> list[Change]:
        status = statuses.status_after_a_look(self.value(tree, SEEN_IN), stands)
        verdict = REJECTED if status == statuses.NO_TREE else ACCEPTED
        return [Change(tree, {STATUS: status, REVIEW: verdict})]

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
        changed = {change.tree for change in inverse}
        among_trees = among_records = ""  # without changes, everything catches up
        if inverse:
            numbers = [self.value(tree, NUMBER) for tree in changed if tree is not None]
            numbers += [(change.values or {}).get(NUMBER) for change in inverse]  # of deleted trees
            among_trees = one_of(self.trees, NUMBER, filter(None, numbers))
            among_records = one_of(inventory, f"{AUDIT}no", filter(None, numbers))
        rows = self.rows(f"{AUDIT}no", f"{AUDIT}{STATUS}", layer=inventory, where=among_records)
        records = {number: (record, status) for record, number, status in rows if number}
        entered = {(change.tree, name) for change in inverse for name in change.values or ()}
        changes = []
        for tree, number, status, seen_in in self.rows(NUMBER, STATUS, SEEN_IN, where=among_trees):
            record, recorded = records.pop(number, (None, None))
            if seen_in == LATER_ONLY and status != statuses.NEW:
                changes += [] if record is None else [Change(record, None)]
            elif record is not None and (tree in changed or status != recorded):
                moves = seen_in == LATER_ONLY and tree in changed
                place = self._in_inventory(tree, inventory) if moves else None
                # A record may hold an earlier audit's findings, and has a species of its own.
                values = {
                    AUDIT + FINDINGS[name]: value
                    for name, value in self._findings(tree, inventory).items()
                    if (tree, name) in entered or (value is not None and name != schema.SPECIES)
                }
                changes.append(Change(record, values, place))
            elif record is None and seen_in == LATER_ONLY:
                found = self._findings(tree, inventory)
                values = {AUDIT + FINDINGS[name]: value for name, value in found.items()}
                changes.append(Change(None, values, self._in_inventory(tree, inventory)))
        undone = [record for record, status in records.values() if status == statuses.NEW]
        changes += [Change(record, None) for record in undone]
        if changes:
            history.save(inventory, changes)

    def _findings(self, tree: int, inventory: QgsVectorLayer) -> dict[str, Any]:
        values, photo = {name: self.value(tree, name) for name in FINDINGS}, self.photo(tree)
        return {**values, schema.PHOTO: photo and stored_path(photo, path_of(inventory))}

    def _in_inventory(self, tree: int, inventory: QgsVectorLayer) -> QgsPointXY:
        """A counted tree's place, less the GPS's offset from the inventory there."""
        if not self.value(tree, schema.DATE):  # it was put on the map, and is in no frame
            return self.point(self.place(tree), inventory)
        trees, records = features_of(self.trees, self.ground), features_of(inventory, self.ground)
        numbers = np.where(trees.texts(SEEN_IN) == IN_BOTH, trees.numbers(NUMBER), np.nan)
        _, own, listed = np.intersect1d(numbers, records.numbers(f"{AUDIT}no"), return_indices=True)
        place, anchors = self.place(tree), trees.positions[own]
        offset = drift.local_offsets(place[None], anchors, records.positions[listed] - anchors)
        return self.point(place + np.nan_to_num(offset[0]), inventory)
