"""Paint ivy, shoots and bushes: foliage that is cut from real pictures, and drawn leaves."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulation.sprites import noise
from streettrees.detection.training.examples import Example

from .painting import Rng

PATCH = 56  # pixels across a piece of real foliage
LEAF = np.exp(1j * np.linspace(0, 2 * np.pi, 8, endpoint=False))


def foliage_in(examples: Sequence[Example]) -> list[np.ndarray]:
    """The squares that are green all over, rougher than a lawn, and no mossy trunk."""
    found = []
    for example in examples:
        picture = np.array(example.picture)
        for x0, y0, x1, y1 in example.trunks.astype(int):
            picture[y0:y1, x0:x1] = 0
        tiles = sliding_window_view(picture, (PATCH, PATCH, 3))[::PATCH, ::PATCH, 0]
        tiles = tiles.reshape(-1, PATCH, PATCH, 3)
        red, green, blue = np.moveaxis(tiles.astype(np.float32), -1, 0)
        leafy = ((green > 0.97 * red) & (green > 1.1 * blue)).mean((1, 2)) > 0.85
        rough = np.abs(green[..., 2:] - green[..., :-2]).mean((1, 2)) > 0.16 * green.mean((1, 2))
        found.extend(tiles[leafy & rough])
    return found


def mass(patch: np.ndarray, depth: np.ndarray, leaf_px: float, rng: Rng) -> np.ndarray:
    """RGBA foliage where `depth`, in pixels inside its outline, is positive. Its rim is ragged."""
    zoom = leaf_px / rng.uniform(2, 5)
    patch = cv2.resize(patch, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    height, width = depth.shape
    leaves = cv2.copyMakeBorder(patch, 0, height, 0, width, cv2.BORDER_REFLECT)[:height, :width]
    rim = noise(rng, depth.shape, (leaf_px, leaf_px), (3 * leaf_px, 3 * leaf_px))
    cover = (depth + rim * leaf_px * rng.uniform(0.4, 1.2)).clip(0, 1)[..., None]
    return np.dstack([leaves * cover, 255 * cover]).astype(np.uint8)


def draw_leaves(
    layer: np.ndarray, patch: np.ndarray, places: np.ndarray, leaf_px: float, rng: Rng
) -> None:
    """On an RGBA layer, at complex `places`, in the colours of a real patch."""
    count = len(places)
    shape = LEAF.real + 1j * LEAF.imag * rng.uniform(0.25, 0.9, (count, 1)) * rng.uniform(0.4, 1)
    turn = np.exp(1j * rng.normal(np.pi / 2, rng.uniform(0.4, 2), (count, 1)))
    outlines = places[:, None] + shape * turn * leaf_px * rng.uniform(0.5, 1.1, (count, 1))
    colours = rng.choice(patch.reshape(-1, 3), count)
    for outline, colour in zip(_fine(outlines), colours.tolist()):
        cv2.fillConvexPoly(layer, outline, (*colour, 255), cv2.LINE_8, 3)


def draw_twigs(layer: np.ndarray, colour: np.ndarray, feet: np.ndarray, tips: np.ndarray) -> None:
    """They curve upwards."""
    bends = (feet + tips) / 2 + 0.2 * (tips - feet).real
    twigs = _fine(np.column_stack([feet, bends, tips]))
    cv2.polylines(layer, list(twigs), False, (*colour.tolist(), 255), 1, cv2.LINE_8, 3)


def _fine(points: np.ndarray) -> np.ndarray:
    """In the eighths of a pixel that OpenCV draws."""
    return (8 * np.stack([points.real, points.imag], axis=-1)).astype(np.int32)
