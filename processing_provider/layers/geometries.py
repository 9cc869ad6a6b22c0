"""What can be wrong with a layer's geometries: strays, no CRS, or none at all."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsUnitTypes

from ...core.errors import UserError
from ...core.geometry import strays
from ...core.geometry.shapes import Shapes
from ..plugin_info import tr

if TYPE_CHECKING:
    from .read import Features

MOST_NAMED = 10  # rows in one warning


def without_strays(shapes: Shapes, crs: QgsCoordinateReferenceSystem) -> tuple[Shapes, np.ndarray]:
    """The shapes less their stray points or vertices, and the features that had any."""
    metres = QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), Qgis.DistanceUnit.Meters)
    unit_m = None if crs.isGeographic() else metres
    if shapes.dimension == 1:
        return strays.without_spikes(shapes, unit_m)
    if shapes.dimension == 2:
        return shapes, np.empty(0, int)
    # Cameras and inventories write 0, 0 for an unknown position.
    stray = (shapes.xy[:, 0] == 0) & (shapes.xy[:, 1] == 0) & (unit_m is None)
    stray[~stray] = strays.stray_points(shapes.xy[~stray] if stray.any() else shapes.xy, unit_m)
    if not stray.any():
        return shapes, np.empty(0, int)
    kept = replace(shapes, xy=np.where(stray[:, None], np.nan, shapes.xy)).finite()
    return kept, np.unique(shapes.owner[stray])


def name_rows(layer: Features, rows: np.ndarray) -> str:
    """Rows by their number below the header, each with its first field."""
    first = next(iter(layer.fields.names()), None)
    labels = layer.texts(first, strict=False) if first else np.full(len(layer), "")
    named = [
        f"{row + 1} ({first}: {labels[row][:30]})" if labels[row] else str(row + 1)
        for row in rows[:MOST_NAMED]
    ]
    more = tr(" and {0:,} more").format(len(rows) - MOST_NAMED) if len(rows) > MOST_NAMED else ""
    return ", ".join(named) + more


def no_geometry(layer: Features) -> UserError:
    text = tr(
        "The layer “{layer}” has no geometry, and no coordinates among its fields ({fields}). "
        "A line near its top must name the columns, such as longitude and latitude."
    ).format(layer=layer.name, fields=", ".join(layer.fields.names()[:40]))
    file = layer.layer.dataProvider() if layer.layer is not None else None
    if file is not None and len(sheets := file.subLayers()) > 1:
        names = [sheet.split(file.sublayerSeparator())[1] for sheet in sheets]
        text += " " + tr(
            "The file has the sheets {sheets}. Add the right one to the project, or put "
            "|layername={last} after the file's name."
        ).format(sheets=", ".join(f"“{name}”" for name in names), last=names[-1])
    return UserError(text)


def no_crs(layer: Features) -> UserError:
    if layer.coordinates is None:
        text = tr(
            "The layer “{layer}” has no CRS, so its distances are unknown. "
            "Set it in Layer Properties ▸ Source."
        )
        return UserError(text.format(layer=layer.name))
    text = tr(
        "The coordinates of “{layer}” ({fields}) are not degrees, and their CRS is unknown. For an "
        "inventory, give it under Advanced Parameters (CRS=EPSG:25832, say). Or add the file with "
        "Layer ▸ Add Delimited Text Layer, and choose its CRS there."
    )
    return UserError(text.format(layer=layer.name, fields=", ".join(layer.coordinates.fields)))
