"""Which of a project's layers can be reviewed, and which were made with them."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsVectorLayer

from ...core import schema
from ...core.change.statuses import COMPARED_TREES
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.table import path_of
from ..layer_edits import field_index, is_kind
from .corrections import CountReview
from .differences import ChangeReview
from .review import Review


def are_reviewable(layer: object) -> bool:
    return _are_differences(layer) or is_kind(layer, schema.REVIEWABLE_TREES)


def start_review(trees: QgsVectorLayer) -> Review:
    return ChangeReview(trees) if _are_differences(trees) else CountReview(trees)


def made_with(
    trees: QgsVectorLayer, kind: schema.LayerKind, layers: Sequence[object]
) -> QgsVectorLayer | None:
    """The layer of a kind from the same run as the trees, among layers in the legend's order."""

    def run(layer: QgsVectorLayer) -> object:
        made = Provenance.of(layer)
        return made and (made.tool, made.settings)

    def remoteness(layer: QgsVectorLayer) -> tuple[bool, bool, int]:
        """Settles between two runs that had the same settings."""
        here, there = path_of(trees), path_of(layer)
        other_folder = (here and here.parent) != (there and there.parent)
        return here != there, other_folder, abs(layers.index(layer) - layers.index(trees))

    of_kind = [layer for layer in layers if layer is not trees and is_kind(layer, kind)]
    siblings = [layer for layer in of_kind if run(layer) == run(trees)]
    return min(siblings, key=remoteness, default=None)


def _are_differences(layer: object) -> bool:
    """Those of version 0.2.0 have no field for verdicts."""
    return is_kind(layer, COMPARED_TREES) and field_index(layer, schema.REVIEW) >= 0
