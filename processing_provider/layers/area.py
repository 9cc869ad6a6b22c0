"""An area that the user drew, typed, or gave as a layer of polygons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import QgsRectangle

from ...core.errors import UserError
from ...core.geometry.polygons import containing
from ..plugin_info import tr
from .crs import WGS84, Ground
from .read import Features


@dataclass
class Area:
    bounds: tuple[float, ...]  # west, south, east and north, in degrees
    polygons: Features | None
    ground: Ground

    @classmethod
    def of(cls, degrees: QgsRectangle, polygons: Features | None, ground: Ground) -> Area:
        bounds = (degrees.xMinimum(), degrees.yMinimum(), degrees.xMaximum(), degrees.yMaximum())
        if degrees.isEmpty() or not (np.abs(bounds) <= (180, 90, 180, 90)).all():
            raise UserError(
                tr("The area is empty or not on Earth. Give its CRS, as in “… [EPSG:4326]”.")
            )
        ground.project(np.reshape(bounds, (2, 2)).mean(axis=0, keepdims=True), WGS84)  # its zone
        return cls(bounds, polygons, ground)

    def project(self, lonlat: np.ndarray) -> np.ndarray:
        return self.ground.project(lonlat, WGS84)

    def contains(self, xy: np.ndarray) -> np.ndarray:
        """Of points in ground metres."""
        if self.polygons is not None:
            return containing(self.polygons.shapes, xy) >= 0
        lonlat = self.ground.to_lonlat(xy)
        return np.logical_and.reduce((lonlat >= self.bounds[:2]) & (lonlat <= self.bounds[2:]), 1)
