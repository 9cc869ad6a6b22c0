"""The coordinates in which a job measures: metres on the ground."""

from __future__ import annotations

import struct

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
)

from ...core.errors import UserError
from ...core.progress import SILENT, Progress
from ..plugin_info import tr

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")
SCALE_TOLERANCE = 0.004  # national grids pass; Web Mercator does not, even on the equator
UTM_REACH_M = 900_000  # from the central meridian


class Ground:
    """The first layer projected decides the CRS: its own if true to scale, else its UTM zone."""

    def __init__(
        self, transforms: QgsCoordinateTransformContext, progress: Progress = SILENT
    ) -> None:
        self.crs = QgsCoordinateReferenceSystem()
        self._transforms, self._progress = transforms, progress

    def project(self, xy: np.ndarray, crs: QgsCoordinateReferenceSystem) -> np.ndarray:
        if not len(xy):
            return xy
        if crs.isGeographic() and (np.abs(xy).max(axis=0) > (360, 90)).any():
            raise self._misfit(crs)
        if self.crs.isValid():
            return self.transform(xy, crs, self.crs)
        self.crs = self._choose(xy, crs)
        xy = self.transform(xy, crs, self.crs)
        if self.crs != crs and np.abs(xy[:, 0] - 500_000).max() > UTM_REACH_M:
            text = tr("The layer is too wide for {crs}: distances at its edges are over 1% off.")
            self._progress.warn(text.format(crs=self.crs.description()))
        return xy

    def to_lonlat(self, xy: np.ndarray) -> np.ndarray:
        """Longitude and latitude of ground coordinates."""
        return self.transform(xy, self.crs, WGS84)

    def transform(
        self,
        xy: np.ndarray,
        source: QgsCoordinateReferenceSystem,
        target: QgsCoordinateReferenceSystem,
    ) -> np.ndarray:
        if source == target or not len(xy):
            return xy
        line = QgsGeometry()  # one line string carries all the points through PROJ at once
        header = struct.pack("<BII", 1, 2, len(xy))
        line.fromWkb(header + xy.astype("<f8").tobytes())
        try:
            line.transform(QgsCoordinateTransform(source, target, self._transforms))
        except QgsCsException:
            raise self._misfit(source) from None
        moved = np.frombuffer(bytearray(line.asWkb().data()[len(header) :]), "<f8").reshape(-1, 2)
        if np.isfinite(moved).sum() < np.isfinite(xy).sum():
            raise self._misfit(source)
        return moved

    def _choose(
        self, xy: np.ndarray, crs: QgsCoordinateReferenceSystem
    ) -> QgsCoordinateReferenceSystem:
        # Medians, so that a stray point cannot move the zone, and of actual coordinates,
        # so that the centre of a layer across the antimeridian is not on the far side of the globe.
        sample = np.sort(xy[:: len(xy) // 100_000 + 1], axis=0)
        centre = sample[(len(sample) - 1) // 2]
        if crs.mapUnits() == Qgis.DistanceUnit.Meters and self._true_to_scale(centre, crs):
            return crs
        longitude, latitude = self.transform(centre[None], crs, WGS84)[0]
        zone = int((longitude + 180) % 360 // 6) + 1
        return QgsCoordinateReferenceSystem(f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}")

    def _true_to_scale(self, centre: np.ndarray, crs: QgsCoordinateReferenceSystem) -> bool:
        steps = np.array([[0, 0], [100, 0], [0, 100], [60, 80]])
        origin, *ends = (QgsPointXY(*p) for p in self.transform(centre + steps, crs, WGS84))
        ruler = QgsDistanceArea()
        ruler.setSourceCrs(WGS84, self._transforms)
        ruler.setEllipsoid("EPSG:7030")
        return all(abs(ruler.measureLine(origin, end) / 100 - 1) < SCALE_TOLERANCE for end in ends)

    @staticmethod
    def _misfit(crs: QgsCoordinateReferenceSystem) -> UserError:
        return UserError(
            tr(
                "Some coordinates are impossible in {crs}, or far from the rest. Check the layer's "
                "CRS, and that longitude and latitude are not swapped."
            ).format(crs=crs.userFriendlyIdentifier())
        )
