"""Longitude and latitude to ground metres and back, for drives anywhere on Earth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from pyproj import Geod, Proj

from ..geometry.shapes import Shapes

REGION_M = 200_000
SHEET_M = 20_000_000


@dataclass(frozen=True)
class LocalProjections:
    """A sheet for each region, in its UTM zone. The sheets lie side by side, so that code which
    works in metres sees a single plane on which distant regions are still far apart."""

    centres: tuple[tuple[float, float], ...]

    @classmethod
    def around(cls, places: Iterable[np.ndarray]) -> LocalProjections:
        """An projections with a sheet near each longitude and latitude."""
        centres: list[tuple[float, float]] = []
        for lon, lat in sorted(map(tuple, places)):
            if all(ground_distance((lon, lat), centre) > REGION_M for centre in centres):
                centres.append((float(lon), float(lat)))
        return cls(tuple(centres))

    def to_metres(self, lonlat: np.ndarray, near: np.ndarray | None = None) -> np.ndarray:
        """Each place on its nearest sheet, or all on the sheet nearest to `near`."""
        where = lonlat if near is None else near
        sheet = np.argmin([ground_distance(where, centre) for centre in self.centres], axis=0)
        return self._convert(lonlat, np.broadcast_to(sheet, len(lonlat)), inverse=False)

    def nearby(self, shapes: Shapes) -> Shapes:
        """The parts in metres, without those too far from every sheet to be projected."""
        metres = np.min([ground_distance(shapes.xy, centre) for centre in self.centres], axis=0)
        near = np.logical_and.reduceat(metres < 5 * REGION_M, shapes.starts[:-1])
        sizes = np.diff(shapes.starts)
        xy = self.to_metres(shapes.xy[np.repeat(near, sizes)])
        return replace(
            shapes, xy=xy, starts=np.r_[0, sizes[near].cumsum()], owner=shapes.owner[near]
        )

    def to_lonlat(self, xy: np.ndarray) -> np.ndarray:
        sheet = np.clip(np.round(xy[:, 0] / SHEET_M), 0, len(self.centres) - 1)
        return self._convert(xy, sheet, inverse=True)

    def _convert(self, points: np.ndarray, sheet: np.ndarray, inverse: bool) -> np.ndarray:
        result = np.full(points.shape, np.nan)
        for number, (longitude, _) in enumerate(self.centres):
            meridian, east = longitude // 6 * 6 + 3, number * SHEET_M
            project = Proj(proj="tmerc", lon_0=meridian, k_0=0.9996, x_0=east, ellps="WGS84")
            on_it = sheet == number
            x, y = points[on_it].T
            result[on_it] = np.column_stack(project(x, y, inverse=inverse))
        return result


def ground_distance(a: np.ndarray | tuple, b: np.ndarray | tuple) -> np.ndarray:
    """Metres between places given as longitude and latitude, which broadcast."""
    start, end = np.broadcast_arrays(a, b)
    return Geod(ellps="WGS84").inv(*start.T, *end.T)[2]
