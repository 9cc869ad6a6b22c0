"""Result layers as the chapters of a report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsRasterLayer

from ...core import schema
from ...core.errors import UserError
from ...core.report import findings
from ...core.report.findings import Finding, Result
from ..inputs.streets import street_names
from ..job import Job
from ..layers.provenance import Provenance
from ..layers.read import Features
from ..plugin_info import tr
from ..styles import index
from ..styles.legend import colours

Kind = Callable[[Result], Finding]

# The fields that tell a result. A tool keeps its input's fields, so later steps come first.
KINDS: dict[Kind, tuple[str, ...]] = {
    findings.changed_streets: ("compared_m", "kept", "lost", "new", "uncertain"),
    findings.changed_trees: ("status", "seen_in"),
    findings.planting: ("trees_needed", "rank", "plant"),
    findings.clusters: ("local_i", "cluster"),
    findings.diversity: ("shannon_std", "trees", "richness"),
    findings.density: ("category", "trees", "length_m", "sides"),
}


@dataclass(frozen=True)
class Chapter:
    layer: QgsMapLayer
    made: Provenance | None
    kind: Kind | None  # None for a plain map
    finding: Finding
    xy: np.ndarray  # the ground that its map must show

    @property
    def place(self) -> float:
        """Density opens a report, then come the plain maps, then what builds on them."""
        return list(KINDS)[::-1].index(self.kind) if self.kind else 0.5


def read_chapter(job: Job, layer: QgsMapLayer) -> Chapter:
    if not layer.crs().isValid() and layer.isSpatial():
        raise UserError(tr("“{0}” has no CRS. Set it in Layer Properties.").format(layer.name()))
    made, metadata = Provenance.of(layer), layer.metadata()
    plain = Finding(metadata.title() or layer.name(), metadata.abstract())
    if isinstance(layer, QgsRasterLayer):
        box = layer.extent()
        x, y = np.meshgrid([box.xMinimum(), box.xMaximum()], [box.yMinimum(), box.yMaximum()])
        corners = job.ground.project(np.column_stack([x.ravel(), y.ravel()]), layer.crs())
        return Chapter(layer, made, None, plain, corners)

    source = QgsProcessingUtils.variantToSource(layer, job.context)
    if source is None or not layer.isSpatial():
        raise UserError(tr("“{0}” cannot be drawn as a map. Leave it out.").format(layer.name()))
    features = Features(source, layer, job.ground, job.progress.part(0, 0))
    shapes = features.shapes
    kind = next((kind for kind, fields in KINDS.items() if all(map(features.find, fields))), None)
    if kind is None:
        if made and shapes.dimension == 0:
            plain = Finding(plain.title, tr("The map shows {0:,} trees.").format(len(shapes.xy)))
        return Chapter(layer, made, None, plain, shapes.xy)
    if kind is findings.density and layer.renderer().type() == "singleSymbol":
        index.segments(layer)
    settings = made.settings if made else {}
    places = _places(job, features, settings.get("NAME_FIELD", ""))
    finding = kind(Result(features.numbers, features.texts, places, colours(), settings))
    # A short drive would be lost on a map of all the streets that it did not see.
    extent = features.find("compared_m", "sides")
    seen = (features.numbers(extent) > 0)[shapes.vertex_owner()] if extent else np.False_
    return Chapter(layer, made, kind, finding, shapes.xy[seen] if seen.any() else shapes.xy)


def _places(job: Job, features: Features, name_field: str) -> np.ndarray:
    """Each feature's name, or else the latitude and longitude of it or of its pool."""
    xy = features.positions
    if features.are(schema.SEGMENTS):
        pool = np.nan_to_num(features.numbers("pool"))
        _, first, inverse = np.unique(pool, return_index=True, return_inverse=True)
        xy = xy[first[inverse]]
    places = street_names(features, features.find(name_field))
    places = np.full(len(features), "", object) if places is None else places
    unnamed = (np.char.strip(places.astype(str)) == "") & np.isfinite(xy[:, 0])
    near = tr("Near {1:.4f}, {0:.4f}")
    places[unnamed] = [near.format(*place) for place in job.ground.to_lonlat(xy[unnamed]).tolist()]
    return places
