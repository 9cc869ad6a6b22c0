"""Procedural pictures of the things in a street: RGBA, standing on the middle of the lower edge."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .street import Thing

SCALE = 64  # pixels a metre
TAPER = np.linspace(1.05, 0.88, 12) + 0.45 * np.exp(-np.arange(12) / 0.9)  # from foot to fork
Rng = np.random.Generator


def noise(rng: Rng, shape: tuple[int, ...], *grains: tuple[float, float]) -> np.ndarray:
    """A sum of smooth noises, each with its grain's (height, width) in pixels."""
    coarse = [
        rng.standard_normal((int(shape[0] / h) + 2, int(shape[1] / w) + 2), np.float32)
        for h, w in grains
    ]
    layers = [cv2.resize(layer, shape[1::-1], interpolation=cv2.INTER_CUBIC) for layer in coarse]
    return np.sum(layers, axis=0) / np.float32(np.sqrt(len(grains)))


class Sprite:
    """A transparent canvas that is drawn on in metres: x from its middle, y above the ground."""

    def __init__(self, width: float, height: float) -> None:
        self.pixels = np.zeros((round(height * SCALE), round(width * SCALE), 4), np.uint8)

    def _at(self, points: ArrayLike) -> np.ndarray:
        rows, columns = self.pixels.shape[:2]
        return (np.multiply(points, [SCALE, -SCALE]) + np.array([columns / 2, rows])).astype(
            np.int32
        )

    def polygon(self, corners: ArrayLike, colour: ArrayLike) -> None:
        cv2.fillPoly(self.pixels, [self._at(corners)], np.append(colour, 255).tolist())

    def rectangle(self, x0: float, y0: float, x1: float, y1: float, colour: ArrayLike) -> None:
        self.polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], colour)

    def discs(self, centres: ArrayLike, radius: float, colours: ArrayLike) -> None:
        points = self._at(centres)
        opaque = np.c_[np.broadcast_to(colours, (len(points), 3)), np.full(len(points), 255)]
        for point, colour in zip(points.tolist(), opaque.tolist()):
            cv2.circle(self.pixels, point, round(radius * SCALE), colour, -1)

    def shade(self, light: np.ndarray) -> None:
        self.pixels[..., :3] = np.clip(self.pixels[..., :3] * light[..., None], 0, 255)

    def roundness(self, radius: float) -> np.ndarray:
        """Light from the left on whatever is drawn, as if it were round."""
        body = cv2.blur(self.pixels[..., 3] / np.float32(255), (round(2 * radius * SCALE) | 1, 3))
        return 0.5 + 0.5 * body + 0.7 * radius * SCALE * np.gradient(body, axis=1)


def diameter_m(tree: Thing) -> float:
    """Of a tree's trunk at 1.3 m, as it is drawn: with the pixel that its outline adds."""
    return float(tree.width * np.interp(1.3, np.linspace(0, tree.height, 12), TAPER) + 1 / SCALE)


def _tree(rng: Rng, thing: Thing) -> Sprite:
    limb = 0.9 + 1.3 * thing.width
    sprite = Sprite(4 * limb + 1.5, thing.height + 2.6 * limb + 1.3)
    bark = np.array([92, 78, 64]) * rng.uniform(0.7, 1.3) + rng.normal(0, 3, 3)
    tips: list[complex] = []

    def grow(start: complex, angle: float, length: float, girth: np.ndarray, forks: int) -> None:
        direction = np.exp(1j * (angle + np.cumsum(rng.normal(0, 0.025 + 0.02 * (3 - forks), 12))))
        spine = start + (np.cumsum(direction) - direction[0]) * length / 11
        across = 0.5j * direction * girth * rng.normal(1, 0.03, 12)
        outline = np.r_[spine + across, (spine - across)[::-1]]
        sprite.polygon(np.c_[outline.real, outline.imag], bark)
        if forks < 3:
            tips.append(spine[-1])
        for lean in [-0.5, 0.5, 0][: rng.integers(2, 4)] if forks else []:
            onward = 0.6 * angle + 0.4 * np.pi / 2 + lean + rng.normal(0, 0.15)
            reach = limb * rng.uniform(0.75, 1.1) * 0.8 ** (3 - forks)
            base = spine[-1] - direction[-1] * girth[-1] * (0.6 - 0.3j * lean)
            grow(base, onward, reach, girth[-1] * np.linspace(0.7, 0.45, 12), forks - 1)

    grow(0j, rng.normal(np.pi / 2, 0.03), thing.height, thing.width * TAPER, 3)
    shape = sprite.pixels.shape
    furrows = np.abs(noise(rng, shape, (14, 2.5), (5, 1.5)))
    dapple = noise(rng, shape, (30, 20), (3, 3))
    sprite.shade(
        sprite.roundness(thing.width / 2) * (0.62 + 0.5 * furrows.clip(0, 1.3) + 0.13 * dapple)
    )
    _foliage(rng, sprite, np.repeat(tips, 2) + 0.2j, 0.42)
    return sprite


def _foliage(rng: Rng, sprite: Sprite, around: np.ndarray, spread: float) -> None:
    """Clumps of leaves, dark within and sunlit on top."""
    green = np.array([rng.uniform(62, 100), rng.uniform(100, 122), rng.uniform(38, 58)])
    clumps = np.c_[around.real, around.imag] + rng.uniform(-spread, spread, (len(around), 2))
    for radius, count, light in (0.07, 50, 0.42), (0.035, 130, 0.95):
        scatter = rng.normal(size=(len(clumps), count, 2)).clip(-1.9, 1.9) * [0.8, 0.55] * spread
        sun = rng.normal(1, 0.2, scatter.shape[:2]) + scatter @ [-0.2, 0.5] / spread
        sun *= light * rng.uniform(0.7, 1.25, (len(clumps), 1))
        leaves = (clumps[:, None] + scatter).reshape(-1, 2)
        sprite.discs(leaves, radius, sun.reshape(-1, 1).clip(0.2) * green)


def _shrub(rng: Rng, thing: Thing) -> Sprite:
    sprite = Sprite(thing.width + 1, thing.height + 0.5)
    arc = np.exp(1j * rng.uniform(0, np.pi, 26)) * np.sqrt(rng.random(26))
    _foliage(rng, sprite, arc.real * thing.width * 0.4 + 0.8j * arc.imag * thing.height, 0.2)
    return sprite


def _pole(rng: Rng, thing: Thing) -> Sprite:
    sprite, half, top = Sprite(1.6, thing.height), thing.width / 2, thing.height
    steel = np.array([150, 154, 158]) * rng.uniform(0.6, 1.2)
    sprite.rectangle(-0.7 * half, 0, 0.7 * half, top, steel)
    sprite.rectangle(-half, 0, half, 0.9, steel)
    sprite.shade(sprite.roundness(half))
    if top < 4.5:
        sprite.discs([(0, top - 0.35)], 0.33, (190, 40, 40))
        sprite.discs([(0, top - 0.35)], 0.24, (235, 235, 235))
    else:
        sprite.rectangle(-half, top - 0.14, 0.75, top, 0.8 * steel)
    return sprite


def _house(rng: Rng, thing: Thing) -> Sprite:
    sprite, half, eaves = Sprite(thing.width + 0.6, thing.height), thing.width / 2, thing.height - 2
    wall = rng.choice([(214, 200, 172), (164, 104, 84), (226, 224, 216), (176, 184, 190)])
    sprite.rectangle(-half, 0, half, eaves, wall)
    sprite.rectangle(-half, 0, half, 0.45, (128, 124, 118))
    sprite.rectangle(-half, eaves - 0.35, half, eaves, 0.65 * wall)
    roof = [
        (-half - 0.3, eaves),
        (half + 0.3, eaves),
        (half - 1.5, eaves + 2),
        (1.5 - half, eaves + 2),
    ]
    sprite.polygon(roof, rng.choice([(120, 70, 56), (78, 78, 84)]))
    bays = np.linspace(1.5 - half, half - 1.5, round(half / 1.4))
    for x in bays:
        for sill in np.arange(1.1, eaves - 1.8, 2.7):
            sprite.rectangle(x - 0.7, sill - 0.1, x + 0.7, sill + 1.5, (238, 238, 232))
            for pane in x - 0.6, x + 0.04:
                glass = np.array([52, 66, 82]) * rng.uniform(0.6, 1.5)
                sprite.rectangle(pane, sill, pane + 0.56, sill + 1.4, glass)
    door = rng.choice(bays)
    sprite.rectangle(door - 0.7, 0.15, door + 0.7, 2.6, (238, 238, 232))
    sprite.rectangle(door - 0.55, 0.15, door + 0.55, 2.4, rng.uniform(30, 110, 3))
    sprite.shade(0.95 + 0.035 * noise(rng, sprite.pixels.shape, (90, 90), (5, 14)))
    return sprite


def _vehicle(rng: Rng, thing: Thing) -> Sprite:
    sprite, size = Sprite(thing.width, thing.height), np.array([thing.width / 2, thing.height])
    boot = [(0.45, 1), (0.75, 0.68), (1, 0.62)] if thing.kind == "car" else [(1, 1)]
    body = [(-1, 0.17), (-0.98, 0.52), (-0.55, 0.64), (-0.25, 1), *boot, (1, 0.17)]
    sprite.polygon(
        body * size, rng.choice([(225, 225, 228), (150, 36, 36), (44, 66, 110), (96, 100, 106)])
    )
    sprite.polygon([(-0.46, 0.66), (-0.22, 0.94), (0.42, 0.94), (0.62, 0.66)] * size, (40, 52, 62))
    sprite.shade(np.linspace(1.15, 0.65, len(sprite.pixels))[:, None])
    for radius, grey in (0.33, 24), (0.19, 165):
        sprite.discs([(-0.62 * size[0], 0.33), (0.6 * size[0], 0.33)], radius, grey)
    return sprite


def _person(rng: Rng, thing: Thing) -> Sprite:
    sprite, top = Sprite(thing.width, thing.height), thing.height
    for foot in -0.17, 0.15:
        sprite.polygon(
            [(foot - 0.06, 0), (foot + 0.07, 0), (0.14, 0.9), (-0.14, 0.9)], (44, 54, 84)
        )
    coat = [(-0.2, 0.85), (0.2, 0.85), (0.22, top - 0.36), (0, top - 0.24), (-0.22, top - 0.36)]
    sprite.polygon(coat, rng.uniform(40, 200, 3))
    sprite.discs([(0, top - 0.13)], 0.11, np.array([214, 166, 136]) * rng.uniform(0.45, 1))
    return sprite


def draw(rng: Rng, thing: Thing) -> np.ndarray:
    painters = {"tree": _tree, "park tree": _tree, "shrub": _shrub, "pole": _pole}
    painters |= {"house": _house, "car": _vehicle, "van": _vehicle, "person": _person}
    return painters[thing.kind](rng, thing).pixels
