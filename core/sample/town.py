"""A made-up town with streets, wards and a tree inventory, for trying and timing the tools."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.shapes import Shapes

CRS = "EPSG:32631"  # the town lies in the open sea, so that nobody takes it for a real one
ORIGIN = (400_000.0, 100_000.0)
BLOCK_M = 150.0
PITS = 12  # places for a tree on each side of a block
GENERA = (
    "Acer", "Tilia", "Platanus", "Quercus", "Prunus", "Fraxinus", "Ulmus", "Ginkgo", "Betula",
    "Carpinus", "Sorbus", "Malus", "Gleditsia", "Aesculus", "Celtis", "Zelkova",
)  # fmt: skip
VACANT_SHARE = 0.06  # of the empty pits, that are on record
WARD_BLOCKS = 7  # along a ward's side
WARDS = (
    "Dockside", "Southgate", "The Works", "Old Town", "Market", "Eastfield", "Hillside",
    "Northgate", "Newlands",
)  # fmt: skip


@dataclass(frozen=True)
class Town:
    streets: Shapes
    street_names: np.ndarray
    trees: np.ndarray
    genera: np.ndarray
    dbh_cm: np.ndarray
    vacant: np.ndarray  # empty pits that the inventory lists
    wards: Shapes
    ward_names: np.ndarray
    ward_heat: np.ndarray  # of a summer afternoon, in °C


def make_town(blocks: int = 20, seed: int = 0) -> Town:
    """A square of `blocks` by `blocks`, with about 20 trees a block.

    Trees are scarce towards the south-east, and old and mostly of one genus towards the west.
    """
    rng = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(*[np.arange(blocks + 1.0)] * 2), axis=-1)
    corners = BLOCK_M * (grid + 0.5 * np.sin(grid[..., ::-1] / 3))
    rows = np.concatenate([corners, corners.swapaxes(0, 1)])
    start, end = rows[:, :-1].reshape(-1, 1, 2), rows[:, 1:].reshape(-1, 1, 2)
    names = [f"{kind} {n + 1}" for kind in ("Street", "Avenue") for n in range(blocks + 1)]

    along = np.tile(np.linspace(0.1, 0.9, PITS), 2)[:, None]
    aside = np.repeat([7.0, -7.0], PITS)[:, None] / BLOCK_M
    pits = start + along * (end - start) + aside * (end - start)[..., ::-1] * (-1, 1)
    east, north = np.moveaxis(pits / (BLOCK_M * blocks), -1, 0)
    care = np.repeat(rng.normal(0, 0.1, len(rows)), blocks)[:, None]
    planted = rng.random(east.shape) < 0.42 + 0.3 * (north - east) + care

    popularity = 1 / np.arange(1, len(GENERA) + 1)
    mixed = rng.choice(len(GENERA), east.shape, p=popularity / popularity.sum())
    genus = np.where(rng.random(east.shape) < 1.6 * east, mixed, 0)
    trees = pits[planted] + rng.normal(0, 0.8, (planted.sum(), 2))
    dbh_cm = rng.lognormal(np.log(46 - 30 * east[planted].clip(0, 1)), 0.5).round().clip(4, 150)
    vacant = ~planted & (rng.random(east.shape) < VACANT_SHARE)
    return Town(
        Shapes.of_parts(1, np.concatenate([start, end], axis=1) + ORIGIN),
        np.repeat(np.array(names, object), blocks),
        trees + ORIGIN,
        np.array(GENERA, object)[genus[planted]],
        dbh_cm,
        pits[vacant] + ORIGIN,
        *_wards(corners),
    )


def _wards(corners: np.ndarray) -> tuple[Shapes, np.ndarray, np.ndarray]:
    """Squares of blocks whose borders follow the streets, and pass outside the outermost."""
    corners, blocks = corners.copy(), len(corners) - 1
    corners[:, [0, -1], 0] += (-30, 30)
    corners[[0, -1], :, 1] += np.array([-30, 30])[:, None]
    across = max(round(blocks / WARD_BLOCKS), 2 if blocks > 1 else 1)
    cuts = np.linspace(0, blocks, across + 1).round().astype(int)
    rings = []
    for south, north in zip(cuts, cuts[1:]):
        for west, east in zip(cuts, cuts[1:]):
            ward = corners[south : north + 1, west : east + 1]
            rings.append(
                np.vstack([ward[0], ward[1:, -1], ward[-1, -2::-1], ward[-2::-1, 0]]) + ORIGIN
            )
    row, column = np.divmod(np.arange(len(rings)), across)
    names = WARDS if len(rings) == len(WARDS) else [f"Ward {n + 1}" for n in range(len(rings))]
    heat = (31 + 4 * (column - 0.6 * row) / across).round(1)
    return Shapes.of_parts(2, rings), np.array(names, object), heat
