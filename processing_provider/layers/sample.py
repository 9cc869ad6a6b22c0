"""The made-up town as layers."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsVectorLayer

from ...core.geometry.shapes import Shapes
from ...core.sample.town import CRS, make_town
from ..plugin_info import tr
from .write import Column, new_records


def town_layers(blocks: int = 20) -> tuple[QgsVectorLayer, QgsVectorLayer]:
    """Memory layers of its trees, with `genus`, and of its streets, with `name`."""
    town = make_town(blocks)
    return (
        _layer(tr("Sample trees"), Column("genus", "", town.genera), Shapes.of_points(town.trees)),
        _layer(tr("Sample streets"), Column("name", "", town.street_names), town.streets),
    )


def _layer(name: str, column: Column, shapes: Shapes) -> QgsVectorLayer:
    return new_records([column], shapes, QgsCoordinateReferenceSystem(CRS)).in_memory(name)
