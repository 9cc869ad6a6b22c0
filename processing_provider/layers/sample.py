"""The made-up town as layers."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsVectorLayer

from ...core.geometry.shapes import Shapes
from ...core.sample.town import CRS, make_town
from ..plugin_info import tr
from .write import Column, new_records


def town_layers(blocks: int = 20) -> tuple[QgsVectorLayer, QgsVectorLayer, QgsVectorLayer]:
    """Memory layers of its inventory, which lists vacant sites too, its streets and its wards."""
    town = make_town(blocks)
    empty = len(town.vacant)
    trees = _layer(
        tr("Sample trees"),
        Shapes.of_points(np.vstack([town.trees, town.vacant])),
        genus=np.append(town.genera, ["Vacant site"] * empty),
        dbh_cm=np.append(town.dbh_cm, np.full(empty, np.nan)),
    )
    streets = _layer(tr("Sample streets"), town.streets, name=town.street_names)
    wards = _layer(tr("Sample zones"), town.wards, name=town.ward_names, heat=town.ward_heat)
    return trees, streets, wards


def _layer(title: str, shapes: Shapes, **fields: np.ndarray) -> QgsVectorLayer:
    columns = [Column(name, "", values) for name, values in fields.items()]
    return new_records(columns, shapes, QgsCoordinateReferenceSystem(CRS)).in_memory(title)
