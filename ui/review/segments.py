"""The segments of a drive: what they saw, and keeping them true to the reviewed trees."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer

from ...core import schema
from ...core.change import views
from ...core.counts.recount import recount
from ...core.errors import UserError
from ...core.progress import SILENT
from ...processing_provider.inputs.streets import class_limits, read_surveyed
from ...processing_provider.layers.crs import Ground
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.read import Features
from ...processing_provider.layers.write import Column
from ...processing_provider.plugin_info import tr
from ..layer_edits import features_of, field_index, save_columns, unfiltered

MISMATCH = 0.1  # the share of trees that may count elsewhere before the layers are called strangers
GPS_M = 3.0  # by which a tree may seem further from the route than it is


def follow(trees: QgsVectorLayer, segments: QgsVectorLayer) -> None:
    """Recount the segments, and save their fields and the trees' categories."""
    with unfiltered(trees), unfiltered(segments):
        points, lines, fields, category = _recount(trees, segments)
        unseen = ~(lines.numbers(schema.SIDES) > 0)
        masked = {name: np.ma.masked_array(values, unseen) for name, values in fields.items()}
        save_columns(lines, [Column(name, "", values) for name, values in masked.items()])
        save_columns(points, [Column(schema.CATEGORY, "", category)])


def lag(trees: QgsVectorLayer, segments: QgsVectorLayer) -> bool:
    """Whether the segments' counts are other than those of the trees as they are now."""
    with unfiltered(trees), unfiltered(segments):
        _, lines, fields, _ = _recount(trees, segments)
        return bool((np.nan_to_num(lines.numbers(schema.TREES)) != fields[schema.TREES]).any())


def saw(segments: QgsVectorLayer, place: np.ndarray, ground: Ground) -> bool:
    """Whether a place, in ground metres, is on a roadside that these segments surveyed."""
    with unfiltered(segments):
        route = read_surveyed(features_of(segments, ground))
    return bool(views.margin(place[None], route, _reach(segments) + GPS_M, SILENT)[0] >= 0)


def check_same_drive(trees: QgsVectorLayer, segments: QgsVectorLayer) -> None:
    """Refuse segments whose counts are not of these trees, because a recount would erase them."""
    with unfiltered(trees), unfiltered(segments):
        _, lines, fields, _ = _recount(trees, segments)
        review = field_index(trees, schema.REVIEW)
        corrected = sum(
            tree[review] in (schema.REJECTED, schema.MOVED, schema.ADDED)
            for tree in trees.getFeatures()
        )
        stored = np.nan_to_num(lines.numbers(schema.TREES))
    # A correction that was made without these segments changes the count of up to two of them.
    if np.abs(stored - fields[schema.TREES]).sum() > 2 * (corrected + MISMATCH * stored.sum()):
        text = tr("“{segments}” counts other trees than “{trees}”. Choose this drive's segments.")
        raise UserError(text.format(segments=segments.name(), trees=trees.name()))


def _recount(
    trees: QgsVectorLayer, segments: QgsVectorLayer
) -> tuple[Features, Features, dict[str, np.ndarray], np.ndarray]:
    ground = Ground(QgsProject.instance().transformContext())
    points, lines = features_of(trees, ground), features_of(segments, ground)
    surveyed = read_surveyed(lines)
    sides, length_m, pool = (
        np.nan_to_num(lines.numbers(name)) for name in (schema.SIDES, schema.LENGTH_M, schema.POOL)
    )
    offset_m = points.numbers(schema.OFFSET_M) if points.find(schema.OFFSET_M) else np.nan
    taken_in = (points.texts(schema.REVIEW) == schema.ADDED) & np.isfinite(offset_m)
    counts = recount(
        points.positions,
        surveyed,
        sides,
        length_m,
        pool.astype(int),
        _reach(segments),
        taken_in,
        class_limits(segments),
    )
    return points, lines, *counts


def _reach(segments: QgsVectorLayer) -> float:
    settings = made.settings if (made := Provenance.of(segments)) else {}
    stated = settings.get("STREET_DISTANCE") or settings.get("MAX_DISTANCE")
    return float(stated or schema.STREET_DISTANCE_M)
