"""Kernel density estimation: exact sums where that is quick, else binned and convolved by FFT.

A kernel is 1 at its centre here. Nothing depends on the unit of length.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..geometry.spatial_index import batches, pairs_within
from ..progress import Progress
from .tiles import TILE, in_discs, near_squares, near_tile

# Costs, counted in pixels that one point adds to
AFFORDABLE = 60_000_000  # a job this small is exact throughout
FFT_COST = 6 * TILE**2
PAIR_COST = 10


@dataclass(frozen=True)
class Kernel:
    shape: Callable[[np.ndarray], np.ndarray]  # of the squared distance, in radii
    radius: float  # in bandwidths; the kernel is 0 beyond it
    volume: float  # in square bandwidths
    spread: float  # the bandwidth of a quartic kernel with the same variance, in bandwidths
    nodes: int  # the fewest in a radius with which `BinnedSums` is within 0.4% of a peak


KERNELS = {
    "quartic": Kernel(lambda q: np.square(np.maximum(1 - q, 0)), 1, math.pi / 3, 1, 9),
    "gaussian": Kernel(lambda q: np.exp(-8 * q) * (q < 1), 4, 2 * math.pi, math.sqrt(8), 12),
}


@dataclass(frozen=True)
class Kernels:
    """One kernel around each point, as high as the point's weight."""

    xy: np.ndarray
    weights: np.ndarray
    kernel: Kernel
    radius: float

    def part(self, chosen: np.ndarray, origin: np.ndarray) -> Kernels:
        return Kernels(
            self.xy.take(chosen, 0) - origin, self.weights[chosen], self.kernel, self.radius
        )

    @property
    def width(self) -> int:
        """The most pixels across that one kernel covers in a tile."""
        return min(int(2 * self.radius) + 1, TILE)

    @property
    def cost_each(self) -> float:
        """Of adding one kernel exactly to the tiles that it touches."""
        return self.width**2 * (2 * self.radius / TILE + 1) ** 2

    @property
    def are_affordable(self) -> bool:
        """Whether every tile is summed exactly."""
        return self.radius < self.kernel.nodes or self.cost_each * len(self.xy) <= AFFORDABLE


def sums_at_points(kernels: Kernels, progress: Progress) -> tuple[np.ndarray, bool]:
    """The sum at each of the points themselves, and whether all are exact."""
    xy, spacing = kernels.xy, kernels.radius / (kernels.kernel.nodes + 1)
    sums, side = np.empty(len(xy)), TILE * spacing
    progress(0)
    corners, patch, crowded = _crowded_patches(xy, kernels.radius, side)
    progress(0)
    exact = np.flatnonzero(~crowded[patch])
    split = len(exact) / len(xy)
    for one, other, apart in pairs_within(xy[exact], xy, kernels.radius, progress.part(0, split)):
        first = np.flatnonzero(np.diff(one, prepend=-1))
        heights = kernels.kernel.shape(np.square(apart / kernels.radius)) * kernels.weights[other]
        sums[exact[one[first]]] = np.add.reduceat(heights, first)
    busy = np.flatnonzero(crowded)
    for done, (at, near) in enumerate(near_squares(corners[busy], side, xy, kernels.radius)):
        progress.part(split, 1)(done / len(busy))
        local, own = kernels.part(near, corners[busy[at]]), patch[near] == busy[at]
        sums[near[own]] = BinnedSums(local, spacing).at(local.xy[own])
    return np.maximum(sums, kernels.weights), not len(busy)


def _crowded_patches(
    xy: np.ndarray, radius: float, side: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners of the squares that hold points, each point's square, and which need an FFT."""
    across = round(side / radius)
    x, y = np.floor(xy.T / radius).astype(np.int64)
    column, row = x // across, y // across
    west, south, rows = column.min(), row.min(), np.ptp(row) + 1
    keys, patch = np.unique((column - west) * rows + row - south, return_inverse=True)
    cells, counts = np.unique(
        (patch * across + x % across) * across + y % across, return_counts=True
    )
    # A point has about four cells' worth of candidates.
    cost = np.bincount(cells // across**2, np.square(counts, dtype=float)) * 4 * PAIR_COST
    crowded = (cost > FFT_COST) & (cost.sum() > AFFORDABLE)
    return np.column_stack([keys // rows + west, keys % rows + south]) * side, patch, crowded


def sums_on_tiles(
    kernels: Kernels, wanted: np.ndarray, progress: Progress
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The corner and the sums of each wanted tile that a kernel may reach. Units are pixels."""
    # A wide kernel is smooth enough for a coarser lattice, which then serves several tiles.
    step = max(int(kernels.radius / 24), 1)
    tiles = np.argwhere(wanted)[:, ::-1]
    patches, patch = np.unique(tiles // step, axis=0, return_inverse=True)
    for at, near in near_squares(patches * step * TILE, step * TILE, kernels.xy, kernels.radius):
        origin = patches[at] * step * TILE
        local, corners = kernels.part(near, origin), tiles[patch.ravel() == at] * TILE
        if kernels.are_affordable or kernels.cost_each * len(near) < FFT_COST * len(corners):
            yield from (
                (corner, _exact_tile(local, corner - origin, progress)) for corner in corners
            )
        else:
            yield from zip(corners, _binned_tiles(local, step, corners - origin))


def _exact_tile(kernels: Kernels, corner: np.ndarray, progress: Progress) -> np.ndarray:
    """The exact sums on a tile."""
    kernels = kernels.part(near_tile(kernels.xy - corner, kernels.radius), corner)
    first = np.clip(np.ceil(kernels.xy - kernels.radius), 0, TILE - kernels.width).astype(np.int64)
    steps, sums = np.arange(kernels.width), np.zeros(TILE * TILE)
    window = (steps[:, None] * TILE + steps).ravel()
    for batch in batches(np.full(len(first), len(window)), 1 << 15):
        progress(0)  # one tile may hold millions of points
        offsets = (first[batch] - kernels.xy[batch]).T[:, :, None] + steps
        across, down = np.square(offsets / kernels.radius)
        heights = kernels.kernel.shape(down[:, :, None] + across[:, None])
        heights *= kernels.weights[batch, None, None]
        pixels = (first[batch, 1:] * TILE + first[batch, :1]) + window
        np.add.at(sums, pixels.ravel(), heights.ravel())
    return sums.reshape(TILE, TILE).astype(np.float32)


def _binned_tiles(kernels: Kernels, step: int, corners: np.ndarray) -> Iterator[np.ndarray]:
    """The sums on some tiles, from one lattice with a node at every `step`th pixel."""
    binned = BinnedSums(kernels, step)
    for corner in corners:
        sums = binned.on_tile(corner)
        # The lattice ripples faintly past the kernels' rims, so the rims are drawn exactly.
        if sums.min() < binned.ripple:
            reached = in_discs(binned.outline - corner, kernels.radius)
            sums = np.maximum(sums, np.float32(1e-6 * kernels.weights.min())) * reached
        yield sums


class BinnedSums:
    """The sums on a lattice of `TILE` nodes a side from (0, 0), and a margin.

    Each point is shared among 16 nodes with the weights of cubic interpolation. That is some ten
    times as accurate as the usual linear binning, which ranks need.
    """

    def __init__(self, kernels: Kernels, spacing: float) -> None:
        self.spacing, self.margin = spacing, math.ceil(kernels.radius / spacing) + 3
        self.size = next(n for n in (540, 576, 600, 640) if n >= TILE + 2 * self.margin)
        mass = np.zeros(self.size**2)
        for batch in batches(np.full(len(kernels.xy), 16)):
            nodes, shares = self._stencils(kernels.xy[batch])
            np.add.at(mass, nodes.ravel(), (shares * kernels.weights[batch]).ravel())
        spectrum = np.fft.rfft2(mass.astype(np.float32).reshape(self.size, -1))
        spectrum *= _spectrum(kernels.kernel, kernels.radius / spacing, self.size)
        self.sums = np.fft.irfft2(spectrum).astype(np.float32, copy=False)
        self.kernels = kernels
        self.ripple = 0.02 * self.sums.max()

    @cached_property
    def outline(self) -> np.ndarray:
        """The points less those that nearly coincide: enough to tell how far the kernels reach."""
        x, y = np.floor(self.kernels.xy.T * (64 / self.kernels.radius))
        return self.kernels.xy[np.unique(y * 2**16 + x, return_index=True)[1]]

    def at(self, xy: np.ndarray) -> np.ndarray:
        stencils = (self._stencils(xy[batch]) for batch in batches(np.full(len(xy), 16)))
        return np.concatenate(
            [(self.sums.take(at) * shares).sum(axis=0) for at, shares in stencils]
        )

    def on_tile(self, corner: np.ndarray) -> np.ndarray:
        if self.spacing == 1:
            return self.sums[self.margin :, self.margin :][:TILE, :TILE]
        (columns, across), (rows, down) = (self._cubic(at + np.arange(TILE)) for at in corner)
        top, bottom = rows.min(), rows.max() + 1
        return _blend(_blend(self.sums[top:bottom].T, columns, across).T, rows - top, down)

    def _stencils(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The 16 nodes around each point, and their shares of it."""
        (columns, across), (rows, down) = map(self._cubic, xy.T)
        nodes, shares = rows[:, None] * self.size + columns, down[:, None] * across
        return nodes.reshape(16, -1), shares.reshape(16, -1)

    def _cubic(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The 4 nodes around each coordinate, and their Lagrange weights."""
        position = along / self.spacing + self.margin
        node = position.astype(np.int64)
        t = position - node
        outer, inner = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
        shares = np.array([outer * (2 - t), inner * (t - 1), inner * -t, outer * (t + 1)])
        return node + np.arange(-1, 3)[:, None], shares


def _blend(values: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """New rows, each a weighted sum of four of the given ones."""
    return np.einsum("kn,knm->nm", shares.astype(np.float32), np.ascontiguousarray(values)[rows])


@lru_cache(maxsize=2)
def _spectrum(kernel: Kernel, radius: float, size: int) -> np.ndarray:
    squares = np.square(np.fft.fftfreq(size) * size / radius)
    return np.fft.rfft2(kernel.shape(squares[:, None] + squares)).real.astype(np.float32)
