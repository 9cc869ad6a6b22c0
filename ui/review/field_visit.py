"""Reading what a crew entered back into the trees under review, as one step that can be undone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from qgis.core import QgsPointXY

from ...core import schema
from ...core.change.statuses import ASSET_ID, IN_BOTH, SEEN_IN
from ...core.errors import UserError
from ...processing_provider.exports.entries import joined_notes
from ...processing_provider.exports.visit import Finding, read_visit
from ...processing_provider.inputs.tree_records import COMPARISON, COUNT
from ...processing_provider.layers.crs import WGS84
from ...processing_provider.plugin_info import tr
from ..layer_edits import features_of, unfiltered
from .corrections import CountReview
from .differences import PARTNERS_M, SHIFT_M
from .history import Change
from .review import Review

SAME_ID_M = 50.0  # ids repeat between surveys, so a namesake must also stand nearby
SAME_SPOT_M = 0.3
SEEN = (schema.SPECIES, schema.DBH_CM, schema.CONDITION)  # only a tree that stands has them


def read_back(review: Review, folder: Path) -> str:
    """Says what was read. Reading a folder again changes nothing."""
    findings, changes, strangers = read_visit(folder), [], 0
    unexplained = sum(each.is_deleted and not each.entries for each in findings)
    findings = [each for each in findings if each.entries or not each.is_deleted]
    with unfiltered(review.trees):
        trees = features_of(review.trees, review.ground).with_rejected()
        for finding in findings:
            tree = _tree_of(review, trees.ids, trees.positions, finding)
            try:
                changes += _changes(review, tree, finding)
            except UserError:  # no such tree, or one added where the drive did not look
                strangers += 1
        if strangers == len(findings) and any(finding.sent for finding in findings):
            text = tr("The crew's entries are not of the trees in “{0}”. Choose their layer.")
            raise UserError(text.format(review.trees.name()))
        review.save(changes)
    others = {
        tr("Left in the folder, as they are not in this survey: {0}."): strangers,
        tr("Deleted by the crew without an answer, and left as they were: {0}."): unexplained,
    }
    message = tr("Trees with entries from the field: {0}.").format(len(findings) - strangers)
    return " ".join([message, *(text.format(count) for text, count in others.items() if count)])


def _changes(review: Review, tree: int | None, finding: Finding) -> list[Change]:
    entries = dict(finding.entries)
    answer = entries.pop(schema.REVIEW, None)
    stands = answer != schema.REJECTED
    xy = None if finding.lonlat is None else _metres(review, finding.lonlat)
    if tree is None:
        if finding.sent or xy is None:
            raise UserError("Not one of these trees.")
        return [review.addition(review.point(xy), entries)] if stands else []

    entries.pop(schema.TREE_ID, None)
    note = review.value(tree, schema.NOTE)
    if schema.NOTE in entries and note != (finding.sent or {}).get(schema.NOTE):  # written since
        entries[schema.NOTE] = joined_notes(note, entries[schema.NOTE])
    changes = review.entry_changes(tree, entries)
    if xy is not None and not math.dist(xy, review.place(tree)) < 0.01:
        changes.append(review.movement(tree, review.point(xy)))
        if isinstance(review, CountReview) and stands:
            return changes  # the move is a verdict too
    if answer or xy is not None or any(map(entries.get, SEEN)):  # a note may say “gate locked”
        changes += review.verdict_changes(tree, stands)
    return changes


def _tree_of(review: Review, ids: np.ndarray, xy: np.ndarray, finding: Finding) -> int | None:
    known = finding.sent or finding.entries
    was = QgsPointXY(*finding.sent["lonlat"]) if finding.sent else finding.lonlat
    apart = np.hypot(*(xy - _metres(review, was)).T)
    rows = np.flatnonzero(apart <= SAME_ID_M)
    near = {int(ids[row]): apart[row] for row in rows[np.argsort(apart[rows])]}

    def sharing(key: str) -> Iterator[int]:
        return (tree for tree in near if key in known and review.value(tree, key) == known[key])

    same_kind = known.get("kind") == (COUNT if isinstance(review, CountReview) else COMPARISON)
    numbered = sharing(schema.NUMBER) if same_kind else ()
    candidates = chain(
        sharing(schema.TREE_ID),
        sharing(ASSET_ID),
        (tree for tree in numbered if _fits(review, tree, near[tree], finding)),
        (tree for tree, metres in near.items() if metres <= SAME_SPOT_M),
    )
    return next(candidates, None)


def _fits(review: Review, tree: int, apart_m: float, finding: Finding) -> bool:
    """Another run of the count or the audit gives a tree's number to its neighbour."""
    if {schema.TREE_ID, ASSET_ID} & set(finding.sent or ()):  # which this tree does not have
        return False
    if review.value(tree, schema.REVIEW) in (schema.MOVED, schema.ADDED):
        return True  # so its place says nothing
    if finding.lonlat is not None:  # where an earlier reading put it
        apart_m = min(apart_m, math.dist(review.place(tree), _metres(review, finding.lonlat)))
    is_kept = review.value(tree, SEEN_IN) == IN_BOTH
    return apart_m <= (review.value(tree, SHIFT_M) or 0) + (PARTNERS_M if is_kept else 1)


def _metres(review: Review, lonlat: QgsPointXY) -> np.ndarray:
    return review.ground.project(np.array([[lonlat.x(), lonlat.y()]]), WGS84)[0]
