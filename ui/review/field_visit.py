"""Reading what a crew entered back into the trees under review, as one step that can be undone."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from qgis.core import QgsPointXY

from ...core import schema
from ...core.errors import UserError
from ...processing_provider.exports.visit import KEYS, Finding, read_visit
from ...processing_provider.inputs.tree_records import COMPARISON, COUNT
from ...processing_provider.layers.crs import WGS84
from ...processing_provider.plugin_info import tr
from ..layer_edits import features_of, unfiltered
from .corrections import CountReview
from .history import Change
from .review import Review

SAME_ID_M = 50.0  # ids repeat between surveys, so a namesake must also stand nearby
SAME_SPOT_M = 0.3


def read_back(review: Review, folder: Path) -> str:
    """Says what was read. Reading a folder again changes nothing."""
    findings, changes, strangers = read_visit(folder), [], 0
    with unfiltered(review.trees):
        trees = features_of(review.trees, review.ground).with_rejected()
        for finding in findings:
            tree = _tree_of(review, trees.ids, trees.positions, finding)
            try:
                changes += _changes(review, tree, finding)
            except UserError:  # no such tree, or one added where the drive did not look
                strangers += 1
        if findings and strangers == len(findings):
            text = tr("The crew's entries are not of the trees in “{0}”. Choose their layer.")
            raise UserError(text.format(review.trees.name()))
        review.save(changes)
    message = tr("Trees with entries from the field: {0}.").format(len(findings) - strangers)
    others = tr("Left in the folder, as they lie outside this survey: {0}.").format(strangers)
    return f"{message} {others}" if strangers else message


def _changes(review: Review, tree: int | None, finding: Finding) -> list[Change]:
    entries = dict(finding.entries)
    stands = entries.pop(schema.REVIEW, None) != schema.REJECTED
    point = None if finding.lonlat is None else review.point(_metres(review, finding.lonlat))
    if tree is None:
        if finding.sent or point is None:
            raise UserError("Not one of these trees.")
        return [review.addition(point, entries)] if stands else []
    changes = review.entry_changes(tree, entries)
    if point is not None and finding.sent:
        moves = [review.movement(tree, point)]
        if isinstance(review, CountReview) and stands:
            return changes + moves  # which is a verdict too
        changes += moves
    return changes + review.verdict_changes(tree, stands)


def _tree_of(review: Review, ids: np.ndarray, xy: np.ndarray, finding: Finding) -> int | None:
    sent = finding.sent or {}
    was = QgsPointXY(*sent["lonlat"]) if sent else finding.lonlat
    apart = np.hypot(*(xy - _metres(review, was)).T)
    near = np.flatnonzero(apart <= SAME_ID_M)
    near = near[np.argsort(apart[near])].tolist()
    same_kind = sent.get("kind") == (COUNT if isinstance(review, CountReview) else COMPARISON)
    for key in KEYS:
        if key in sent and (same_kind or key != schema.NUMBER):
            for row in near:
                if review.value(int(ids[row]), key) == sent[key]:
                    return int(ids[row])
    return int(ids[near[0]]) if near and apart[near[0]] <= SAME_SPOT_M else None


def _metres(review: Review, lonlat: QgsPointXY) -> np.ndarray:
    return review.ground.project(np.array([[lonlat.x(), lonlat.y()]]), WGS84)[0]
