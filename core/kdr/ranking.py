"""Kernel Density Ranking: a place's rank is the share of trees that stand no more densely.

The method of Chen and Dobra (2020), as Bahety et al. (2021) apply it to street trees.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from ..errors import UserError
from ..geometry.shapes import Shapes
from ..geometry.spatial_index import distinct, nearest, z_order
from ..progress import SILENT, Progress
from .kernels import KERNELS, Kernels, sums_at_points, sums_on_tiles
from .tiles import TILE, Area, Raster

NO_DATA = -1.0
MAX_PIXELS = 2**36
MAX_FILLED = 10**9  # pixels in the tiles that are not empty
MAX_WEIGHT = 1e18  # the raster is in single precision
USUAL_FILLED = 10**8  # the most that a default pixel size gives
CORRIDOR = 30.0
LEAST_REACH = 10.0  # of a default kernel
# Densities that differ by less are equal, or a plantation's ranks would be the errors' pattern.
EXACT_TIE, BINNED_TIE = 5e-7, 1e-3


@dataclass(frozen=True)
class Tile:
    column: int
    row: int
    rank: np.ndarray
    density: np.ndarray  # trees per hectare


class DensityMap:
    """The plan of a map of `trees` (ground metres), refused at once if it is too large.

    Its pixels are those in reach of a tree or, given `surveyed`, those inside these polygons or
    within `corridor` of these lines. The rest are `NO_DATA`. A tree counts as `weights` trees.
    """

    def __init__(
        self,
        trees: np.ndarray,
        bandwidth: float | None = None,
        pixel: float | None = None,
        kernel: str = "quartic",
        weights: np.ndarray | None = None,
        surveyed: Shapes | None = None,
        corridor: float = CORRIDOR,
        progress: Progress = SILENT,
    ) -> None:
        if not len(trees) and surveyed is None:
            raise UserError("There are no points to map. Check the layer's filter and selection.")
        self.trees, self.weights = _counted(trees, weights, progress)
        self.kernel, self.surveyed, self.corridor = KERNELS[kernel], surveyed, corridor
        if surveyed is not None and not len(surveyed.xy):
            raise UserError("The surveyed layer is empty. Choose another, or leave it out.")
        spread = self.kernel.spread
        self.bandwidth = bandwidth or _rounded(
            max(_neighbour_distance(self.trees, progress), 2 * (pixel or 0)) / spread
        )
        if not pixel:
            pixel = self._pixel_that_fits(_rounded(self.bandwidth * spread / 12), USUAL_FILLED)
            self.bandwidth = bandwidth or max(self.bandwidth, _rounded(2 * pixel / spread))
        self.raster = self._raster(pixel)
        wanted = self._wanted(self.raster, MAX_FILLED)
        if wanted is None:
            raise UserError(self._too_large())
        self.wanted = wanted
        progress.info(
            f"Bandwidth: {self.bandwidth:g} m ({kernel}). Pixel size: {pixel:g} m. "
            f"Raster: {self.raster.columns:,} × {self.raster.rows:,} pixels."
        )
        if self.bandwidth * spread < pixel:
            progress.warn("The pixels are wider than the kernel, so some trees will not show.")

    @property
    def radius(self) -> float:
        return self.bandwidth * self.kernel.radius

    def ranks(self, progress: Progress = SILENT) -> Ranks:
        """The scale that the trees' own densities set."""
        if not len(self.trees):  # a survey that found none ranks 0 throughout
            return Ranks(np.ones(1), np.ones(1))
        sums, are_exact = sums_at_points(self._kernels, progress)
        tie = EXACT_TIE if are_exact and self._kernels.are_affordable else BINNED_TIE
        return Ranks(sums * self._per_hectare, self._kernels.weights, tie)

    def tiles(self, ranks: Ranks, progress: Progress = SILENT) -> Iterator[Tile]:
        """The tiles that hold data, in no set order."""
        raster, total = self.raster, np.count_nonzero(self.wanted)
        area = None if self.surveyed is None else Area(self.surveyed, self.corridor, raster)
        for done, (corner, sums) in enumerate(self._sums(progress)):
            progress(done / total)
            inside = np.s_[: raster.rows - corner[1], : raster.columns - corner[0]]
            shown = (sums > 0 if area is None else area.mask(corner))[inside]
            if shown.any():
                density = sums[inside] * self._per_hectare
                bands = (np.where(shown, band, NO_DATA) for band in (ranks(density), density))
                yield Tile(int(corner[0]), int(corner[1]), *bands)

    @cached_property
    def _kernels(self) -> Kernels:
        positions, radius = self.raster.locate(self.trees), self.radius / self.raster.pixel
        # With near trees near each other in memory, every later step is quicker.
        order = np.argsort(z_order(positions, positions)) if len(positions) else np.arange(0)
        return Kernels(positions.take(order, 0), self.weights[order], self.kernel, radius)

    @cached_property
    def _per_hectare(self) -> np.float32:
        """The density where the kernels sum to 1."""
        return np.float32(10_000 / (self.kernel.volume * self.bandwidth**2))

    def _sums(self, progress: Progress) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The corner and the sums of every wanted tile."""
        treeless = self.wanted.copy()
        for corner, sums in sums_on_tiles(self._kernels, self.wanted, progress):
            treeless[corner[1] // TILE, corner[0] // TILE] = False
            yield corner, sums
        for corner in np.argwhere(treeless)[:, ::-1] * TILE:
            yield corner, np.zeros((TILE, TILE), np.float32)

    def _raster(self, pixel: float) -> Raster:
        reaches = [(self.trees, self.radius)] if len(self.trees) else []
        if self.surveyed is not None:
            reaches.append((self.surveyed.xy, max(self.corridor, pixel)))
        low = np.min([[axis.min() - reach for axis in xy.T] for xy, reach in reaches], axis=0)
        high = np.max([[axis.max() + reach for axis in xy.T] for xy, reach in reaches], axis=0)
        return Raster.over(low, high, pixel)

    def _wanted(self, raster: Raster, limit: int) -> np.ndarray | None:
        """Which tiles may hold data, or None if the raster is too large."""
        if max(raster.columns, TILE) * max(raster.rows, TILE) > MAX_PIXELS:
            return None
        if self.surveyed is None:
            positions, radius = raster.locate(self.trees), self.radius / raster.pixel
            wanted = raster.touched(positions - radius, positions + radius)
        else:
            wanted = raster.touched(*Area(self.surveyed, self.corridor, raster).boxes())
        return wanted if int(wanted.sum()) * TILE**2 <= limit else None

    def _pixel_that_fits(self, least: float, limit: int) -> float:
        sizes = _round_numbers(least)
        return next(size for size in sizes if self._wanted(self._raster(size), limit) is not None)

    def _too_large(self) -> str:
        raster = self.raster
        width, height = (pixels * raster.pixel / 1000 for pixels in (raster.columns, raster.rows))
        return (
            f"The raster would be too large: {raster.columns:,} × {raster.rows:,} pixels over "
            f"{width:,.1f} × {height:,.1f} km. A pixel size of "
            f"{self._pixel_that_fits(raster.pixel, MAX_FILLED):g} m or more would work."
        )


class Ranks:
    """The weighted share of some densities that are at most a given one, by look-up.

    Positive floats sort like their bits, so the leading bits index a table on a log scale.
    """

    def __init__(self, densities: np.ndarray, weights: np.ndarray, tie: float = EXACT_TIE) -> None:
        bits = (densities * (1 - tie)).astype(np.float32).view(np.int32)
        self.shift = max(int(np.ptp(bits)).bit_length() - 20, 0)
        self.first = (int(bits.min()) >> self.shift) - 1
        shares = np.bincount((bits >> self.shift) - self.first, weights).cumsum() / weights.sum()
        # Steps of 1/4096 make the file much smaller and quicker to write.
        self.table = (np.round(shares * 4096) / 4096).astype(np.float32)

    def __call__(self, density: np.ndarray) -> np.ndarray:
        return self.table.take((density.view(np.int32) >> self.shift) - self.first, mode="clip")

    def densities(self, shares: Sequence[float]) -> list[float]:
        """The densities at which the rank reaches these shares."""
        bits = (np.searchsorted(self.table, shares) + self.first) << self.shift
        return bits.astype(np.int32).view(np.float32).tolist()


def _counted(
    trees: np.ndarray, weights: np.ndarray | None, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The trees that count, and their weights."""
    if weights is None or not len(trees):
        return trees, np.ones(len(trees))
    known = np.isfinite(weights)
    if (weights[known] < 0).any():
        raise UserError("Some weights are negative. Filter them out, or choose another field.")
    if (weights[known] > MAX_WEIGHT).any():
        raise UserError(f"Some weights are above {MAX_WEIGHT:g}. Filter them out, or scale them.")
    counted = known & (weights > 0)
    if not counted.any():
        raise UserError("No point has a weight above 0. Choose another weight field, or none.")
    if not known.all():
        progress.warn(f"{(~known).sum():,} points have no weight and are left out.")
    return trees[counted], weights[counted]


def _neighbour_distance(trees: np.ndarray, progress: Progress) -> float:
    """The median distance to a position's 30th neighbour (fewer in small layers)."""
    if not len(trees):
        return LEAST_REACH
    places = distinct(trees)
    k = min(math.isqrt(len(places) - 1), 30)
    distances = nearest(places[:: len(places) // 2000 + 1], places, k + 1, progress)[1]
    return max(float(np.median(distances[:, -1])), LEAST_REACH)


def _round_numbers(least: float) -> Iterator[float]:
    """1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10 and so on at every scale, from `least` up."""
    for power in count(math.floor(math.log10(least))):
        numbers = (float(f"{digits}e{power}") for digits in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5))
        yield from (number for number in numbers if number >= least * 0.99)


def _rounded(size: float) -> float:
    return next(_round_numbers(size))
