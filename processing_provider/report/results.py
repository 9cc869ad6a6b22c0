"""The layers that a summary, a report or an atlas is given, known by their kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import QgsMapLayer

from ...core import schema
from ...core.change.statuses import AUDIT, CHANGED_STREETS, COMPARED_TREES
from ...core.errors import UserError
from .. import parameters as p
from ..inputs.inventory import Inventory, inventory_parameters, read_inventory
from ..job import Job
from ..layers.provenance import Provenance
from ..layers.read import Features
from ..plugin_info import tr

CELLS = ("shannon_std", "trees", "richness")
CLUSTERS = ("local_i", "cluster")
MOST_CREDITS = 12
OPENSTREETMAP = "© OpenStreetMap contributors (ODbL)"


def result_parameters(trees_help: str, optional: bool = False) -> list[Any]:
    """LAYERS, and TREES with the fields of an inventory."""
    return [
        p.layers(
            "LAYERS",
            tr("Results"),
            help=tr("Any layers, rasters and tables that Street Trees has made, in any order."),
            optional=optional,
        ),
        p.layer("TREES", tr("Trees"), p.POINTS, p.TABLE, help=trees_help, optional=True),
        *inventory_parameters("TREES", names=True, sizes=True),
    ]


def has(layer: Features, fields: tuple[str, ...]) -> bool:
    return all(map(layer.find, fields))


def map_layer(result: Features | QgsMapLayer) -> QgsMapLayer:
    return result.layer if isinstance(result, Features) else result


class Results:
    """The first layer of each kind, or None."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.all: list[Features | QgsMapLayer] = job["LAYERS"]
        for layer in map(map_layer, self.all):
            if layer.isSpatial() and not layer.crs().isValid():
                text = tr("“{0}” has no CRS. Set it in Layer Properties.")
                raise UserError(text.format(layer.name()))
        self.vectors = [layer for layer in self.all if isinstance(layer, Features)]
        self.plan = self._first(schema.PLANNED_LINES)
        self.sites = self._first(schema.PLANTING_SITES)
        given = [job["ZONES"]] if job["ZONES"] else []
        self.summary = next(
            (z for z in [*given, *self.vectors] if z.are(schema.ZONE_SUMMARY)), None
        )
        classed = [layer for layer in self.vectors if layer.are(schema.CLASSED_LINES)]
        classed.sort(
            key=lambda layer: layer.are(schema.PLANNED_LINES) or layer.are(CHANGED_STREETS)
        )
        self.streets = next(iter(classed), None)  # a plan has the index's fields too
        self.cells = next(filter(_are_cells, self.vectors), None)
        self.trees = job["TREES"] or next(filter(_are_trees, self.vectors), None)
        if self.streets:
            self.streets.shapes  # noqa: B018  first, so that lengths are in the streets' own CRS

    @cached_property
    def inventory(self) -> Inventory | None:
        return read_inventory(self._job, "TREES", layer=self.trees) if self.trees else None

    def setting(self, name: str) -> str:
        """What the first of the results to record it says, or ""."""
        layers = [self.summary, self.sites, self.plan, self.streets, *self.all]
        made = (Provenance.of(map_layer(layer)) for layer in layers if layer)
        return next((m.settings[name] for m in made if m and name in m.settings), "")

    def places(self, whole: bool = False) -> np.ndarray:
        """Where the results lie, in ground metres: all of them, or else their surveyed streets."""
        if self.streets and not whole:
            surveyed = self.streets.texts(schema.CATEGORY) != ""
            xy = self.streets.shapes.xy[surveyed[self.streets.shapes.vertex_owner()]]
            if len(xy):
                return xy
        layers = [
            layer for layer in [self.trees, *self.vectors] if layer and layer.dimension is not None
        ]
        xy = np.vstack([np.empty((0, 2)), *(layer.shapes.xy for layer in layers)])
        if not len(xy):
            raise UserError(tr("No layer has streets, trees or sites. Check their filters."))
        return xy

    def sources(self) -> list[str]:
        """The data behind the results, by name, and the credits that it asks for."""
        layers = [layer for layer in [*self.all, self._job["TREES"], self._job["ZONES"]] if layer]
        names, credits = [], Counter[str]()
        for result in layers:
            layer = map_layer(result)
            made = Provenance.of(layer)
            if made is None and layer is not None:
                names.append(layer.name())
            elif made and made.tool in ("densityindex", "inventorydiversity", "kdr"):
                names += [made.settings.get(key, "") for key in ("INPUT", "STREETS")]
            if made and "CREDIT" in made.settings:
                credits.update(made.settings["CREDIT"].split("; "))
            if layer is not None:
                credits.update(layer.metadata().rights())
            if isinstance(result, Features):
                credits.update(_credits(result))
        listed = [credit for credit, _ in credits.most_common(MOST_CREDITS)]
        if len(credits) > MOST_CREDITS:
            listed.append(
                tr("{0:,} more in the field “credit”").format(len(credits) - MOST_CREDITS)
            )
        return list(filter(None, dict.fromkeys([*names, *listed])))

    def _first(self, kind: schema.LayerKind) -> Features | None:
        return next((layer for layer in self.vectors if layer.are(kind)), None)


def _credits(layer: Features) -> Iterator[str]:
    if layer.find("osm_id", "osm_way_id"):
        yield OPENSTREETMAP
    for field in filter(layer.find, (schema.CREDIT, AUDIT + schema.CREDIT)):
        yield from filter(None, layer.texts(field))


def _are_cells(layer: Features) -> bool:
    return has(layer, CELLS) and not layer.are(schema.ZONE_SUMMARY)


def _are_trees(layer: Features) -> bool:
    """Points that our tools made as trees, or that have a usual field for trees' names."""
    others = (schema.PLANTING_SITES, schema.LEFT_OUT_TREES, COMPARED_TREES)
    if layer.dimension != schema.POINTS or any(map(layer.are, others)):
        return False
    made = Provenance.of(layer.layer)
    if made:
        return made.output != "LEFT_OUT"
    words = ("genus", "spec", "botan", "taxon", "latin", "scien", "dbh", "gattung", "tree")
    return any(word in field.lower() for field in layer.fields.names() for word in words)
