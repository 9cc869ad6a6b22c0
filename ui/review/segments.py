"""The segments of a drive: which layer they are, and keeping them true to the reviewed trees."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer

from ...core import schema
from ...core.counts.recount import recount
from ...core.errors import UserError
from ...processing_provider.inputs.streets import read_surveyed
from ...processing_provider.layers.crs import Ground
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.read import Features, path_of
from ...processing_provider.layers.write import Column
from ...processing_provider.plugin_info import tr
from ..layer_edits import features_of, field_index, is_kind, save_columns, unfiltered

MISMATCH = 0.1  # the share of trees that may count elsewhere before the layers are called strangers


def are_segments(layer: object) -> bool:
    return is_kind(layer, schema.SEGMENTS)


def segments_of(trees: QgsVectorLayer, layers: Sequence[object]) -> QgsVectorLayer | None:
    """The segments that were made with these trees, among layers in the legend's order."""

    def run(layer: QgsVectorLayer) -> object:
        made = Provenance.of(layer)
        return made and (made.tool, made.settings)

    def remoteness(layer: QgsVectorLayer) -> tuple[bool, bool, int]:
        """Settles between two runs that had the same settings."""
        here, there = path_of(trees), path_of(layer)
        other_folder = (here and here.parent) != (there and there.parent)
        return here != there, other_folder, abs(layers.index(layer) - layers.index(trees))

    siblings = [layer for layer in layers if are_segments(layer) and run(layer) == run(trees)]
    return min(siblings, key=remoteness, default=None)


def follow(trees: QgsVectorLayer, segments: QgsVectorLayer) -> None:
    """Recount the segments, and save their fields and the trees' categories."""
    with unfiltered(trees), unfiltered(segments):
        points, lines, fields, category = _recount(trees, segments)
        unseen = ~(lines.numbers(schema.SIDES) > 0)
        masked = {name: np.ma.masked_array(values, unseen) for name, values in fields.items()}
        save_columns(lines, [Column(name, "", values) for name, values in masked.items()])
        save_columns(points, [Column("category", "", category)])


def check_same_drive(trees: QgsVectorLayer, segments: QgsVectorLayer) -> None:
    """Refuse segments whose counts are not of these trees, because a recount would erase them."""
    with unfiltered(trees), unfiltered(segments):
        _, lines, fields, _ = _recount(trees, segments)
        review = field_index(trees, schema.REVIEW)
        corrected = sum(
            tree[review] in (schema.REJECTED, schema.MOVED, schema.ADDED)
            for tree in trees.getFeatures()
        )
        stored = np.nan_to_num(lines.numbers("trees"))
    # A correction that was made without these segments changes the count of up to two of them.
    if np.abs(stored - fields["trees"]).sum() > 2 * (corrected + MISMATCH * stored.sum()):
        text = tr("“{segments}” counts other trees than “{trees}”. Choose this drive's segments.")
        raise UserError(text.format(segments=segments.name(), trees=trees.name()))


def _recount(
    trees: QgsVectorLayer, segments: QgsVectorLayer
) -> tuple[Features, Features, dict[str, np.ndarray], np.ndarray]:
    ground = Ground(QgsProject.instance().transformContext())
    points, lines = features_of(trees, ground), features_of(segments, ground)
    surveyed = read_surveyed(lines)
    sides, length_m, pool = (
        np.nan_to_num(lines.numbers(name)) for name in (schema.SIDES, "length_m", schema.POOL)
    )
    settings = made.settings if (made := Provenance.of(segments)) else {}
    reach = (
        settings.get("STREET_DISTANCE") or settings.get("MAX_DISTANCE") or schema.STREET_DISTANCE_M
    )
    counts = recount(points.positions, surveyed, sides, length_m, pool.astype(int), float(reach))
    return points, lines, *counts
