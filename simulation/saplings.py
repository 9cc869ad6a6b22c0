"""Young trees that a trunk detector does not box: bare whips, staked or not, and low saplings."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from . import sprites
from .sprites import SCALE, Rng, Sprite
from .street import Thing

WHIP, STAKED, LOW = "bare whip", "staked whip", "low sapling"
# For each kind: the ranges of its stem's thickness and of its whole height.
SIZES = {
    WHIP: ((0.02, 0.05), (1.5, 3.0)),
    STAKED: ((0.02, 0.05), (1.5, 3.0)),
    LOW: ((0.01, 0.02), (0.5, 1.0)),
}
FINER = 4  # they are drawn so much larger and then shrunk, as a twig is thinner than a pixel


def planted(rng: Rng, tree: Thing, kind: str) -> Thing:
    """A young tree in the place of this one."""
    width, height = (rng.uniform(*span) for span in SIZES[kind])
    return tree._replace(kind=kind, width=width, height=height)


def draw(rng: Rng, thing: Thing) -> np.ndarray:
    """As `sprites.draw`. A whip leans by a few degrees, bends, and tapers to half its thickness."""
    sprite = Sprite(FINER * 1.25, FINER * np.ceil(thing.height * SCALE) / SCALE)

    def rod(foot: complex, angle: float, length: float, girths: tuple, colour: Any) -> np.ndarray:
        way = np.exp(1j * (np.pi / 2 + angle + np.cumsum(rng.normal(0, 0.012, 12))))
        spine = foot + (np.cumsum(way) - way[0]) * length / 11
        drawn = np.linspace(girths[0], girths[1], 12) - 1 / SCALE / FINER  # less the outline
        across = 0.5j * way * drawn
        outline = FINER * np.r_[spine + across, (spine - across)[::-1]]
        sprite.polygon(np.c_[outline.real, outline.imag], colour)
        return spine

    if thing.kind == STAKED:
        timber, top = np.array([170, 145, 105]) * rng.uniform(0.6, 1.1), rng.uniform(0.6, 1.5)
        for foot in (-0.25, 0.25)[: rng.integers(1, 3)]:
            rod(foot + 0j, rng.normal(0, 0.02), top, (0.06, 0.06), timber)
    bark = np.array([92, 78, 64]) * rng.uniform(0.6, 1.4) + rng.normal(0, 3, 3)
    stem = rod(0j, rng.normal(0, 0.03), thing.height, (thing.width, thing.width / 2), bark)
    for fork in rng.choice(stem[6:11], rng.integers(0, 6)):
        rod(fork, rng.choice([-0.6, 0.6]), 0.15 * thing.height, (0.01, 0.005), bark)
    if thing.kind == LOW:
        green = np.array([rng.uniform(62, 100), rng.uniform(100, 122), rng.uniform(38, 58)])
        leaves = rng.choice(stem[4:11], 90) + rng.normal(0, 0.1 * thing.height, (90, 2)) @ [1, 0.5j]
        light = rng.uniform(0.4, 1.3, (90, 1))
        sprite.discs(FINER * np.c_[leaves.real, leaves.imag], FINER * 0.025, light * green)
    sprite.shade(1 + 0.1 * sprites.noise(rng, sprite.pixels.shape, (60, 20)))
    return cv2.resize(sprite.pixels, None, fx=1 / FINER, fy=1 / FINER, interpolation=cv2.INTER_AREA)
