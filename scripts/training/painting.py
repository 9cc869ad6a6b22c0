"""Paint stems, stakes and posts into pictures, with edges that are known exactly."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from streettrees.detection.boxes import hull, intersections
from streettrees.detection.training.examples import Example

from .outlines import Outline

Rng = np.random.Generator
PAINTS = (150, 152, 155), (95, 98, 100), (35, 37, 40), (40, 65, 50), (215, 215, 210), (90, 75, 60)


def bark_of(picture: np.ndarray, outline: Outline) -> np.ndarray:
    """The inside of a trunk, straightened."""
    y = np.linspace(outline[0, 0], outline[0, -1], 96)
    left, right = (np.interp(y, outline[0], edge)[:, None] for edge in outline[1:])
    x = left + (right - left) * np.linspace(0.16, 0.84, 24)
    places = np.stack(np.broadcast_arrays(x, y[:, None]), axis=2).astype(np.float32) - 0.5
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def lit(surface: np.ndarray, rng: Rng) -> np.ndarray:
    """As a cylinder with the sun on one side, or under clouds."""
    angle = np.arcsin(np.linspace(-0.98, 0.98, surface.shape[1]))
    sun = np.cos(angle - rng.uniform(-2, 2)).clip(0) ** rng.uniform(0.3, 1)
    light = 1 + rng.choice([0.2, 0.6, 1.2]) * rng.random() * (sun - 0.5) * 1.5
    return (surface * light[:, None]).clip(0, 255)


def plain(colour: np.ndarray, rng: Rng) -> np.ndarray:
    """A smooth surface, such as a lamp post's."""
    return colour * rng.normal(1, 0.02, (12, 1, 1)) * np.ones((1, 24, 1))


def paint(canvas: np.ndarray, surface: np.ndarray, outline: Outline) -> np.ndarray:
    """Stretch `surface` between the edges. Returns how much of each pixel that covers."""
    cover = np.zeros(canvas.shape[:2], np.float32)
    ys, *sides = outline
    height, width = canvas.shape[:2]
    y0, y1 = np.clip([round(ys[0]), round(ys[-1])], 0, height)
    x0, x1 = np.clip([np.min(sides) - 1, np.max(sides) + 2], 0, width).astype(int)
    if y0 >= y1 or x0 >= x1:
        return cover
    y, x = np.mgrid[y0:y1, x0:x1] + 0.5
    left, right = (np.interp(y[:, :1], ys, side) for side in sides)
    own = (np.minimum(x + 0.5, right) - np.maximum(x - 0.5, left)).clip(0, 1)
    fractions = np.dstack([(x - left) / (right - left), (y - ys[0]) / np.ptp(ys)])
    places = (fractions * surface.shape[1::-1] - 0.5).astype(np.float32)
    skin = cv2.remap(
        surface.astype(np.float32), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    behind = canvas[y0:y1, x0:x1]
    behind[:] = behind + own[..., None] * (skin - behind)
    cover[y0:y1, x0:x1] = own
    return cover


def stem(foot: Sequence[float], length: float, width: float, lean: float, rng: Rng) -> Outline:
    """It tapers, bends a little and has bumps."""
    up = np.linspace(1, 0, 16)
    middle = foot[0] + length * (lean * up + rng.normal(0, 0.03) * up * (1 - up))
    half = width / 2 * (1 - rng.uniform(0, 0.25) * (up - 0.5))
    bumps = rng.normal(1, rng.uniform(0, 0.05), (2, len(up)))
    return np.array([foot[1] - length * up, middle - half * bumps[0], middle + half * bumps[1]])


def post(foot: Sequence[float], length: float, width: float, lean: float) -> Outline:
    middle = foot[0] + np.array([lean * length, 0])
    return np.array([[foot[1] - length, foot[1]], middle - width / 2, middle + width / 2])


def box_of(outline: Outline) -> np.ndarray:
    y, left, right = outline
    return np.array([left.min(), y[0], right.max(), y[-1]])


def with_more_stems(example: Example, number: int, outline: Outline, rng: Rng) -> Example:
    """One trunk gets more stems from its base, or forks low down. It stays one tree."""
    canvas, trunks = np.array(example.picture), example.trunks.copy()
    bark, (y, left, right) = bark_of(canvas, outline), outline
    fork = rng.choice([len(y) - 1, int(rng.integers(len(y) // 2, len(y)))])
    width, length = np.median(right - left), y[fork] - trunks[number, 1]
    for side in rng.permutation([-1, 1, 0.4])[: rng.integers(1, 4)]:
        foot = (left[fork] + right[fork] + side * width * rng.uniform(0, 1)) / 2, y[fork]
        limb = stem(foot, length, width * rng.uniform(0.5, 1), side * rng.uniform(0.1, 0.35), rng)
        paint(canvas, bark * rng.uniform(0.8, 1.15), limb)
        trunks[number] = hull(trunks[number], box_of(limb))
    return Example(Image.fromarray(canvas), trunks, example.ignore)


def with_posts(example: Example, rng: Rng) -> Example:
    """Lamp posts, mostly in front of a crown, where they are most like trunks."""
    canvas, (width, height) = np.array(example.picture), example.picture.size
    for _ in range(rng.integers(1, 3)):
        x, y, scale = rng.uniform((0, 0.55, 0.1), (1, 0.85, 0.3)) * (width, height, height)
        if len(trees := np.vstack([example.trunks, example.ignore])):
            x0, y0, x1, y1 = rng.choice(trees)
            scale = min(y1 - y0, height / 3)
            x, y = (x0 + x1) / 2 + rng.normal(0, scale), y1 + scale * rng.uniform(0, 0.3)
        length, girth = scale * rng.uniform(1.5, 4), max(scale * rng.uniform(0.04, 0.12), 1.5)
        outline = post((x, y), length, girth, rng.normal(0, 0.015))
        if not intersections(box_of(outline)[None], example.trunks).any():
            paint(canvas, lit(plain(rng.choice(PAINTS) * rng.uniform(0.6, 1.1), rng), rng), outline)
    return Example(Image.fromarray(canvas), example.trunks, example.ignore)


def with_pollard(example: Example, bark: np.ndarray, rng: Rng) -> Example:
    """A stout trunk that ends in a few stumps, with no crown to give it away."""
    canvas, (width, height) = np.array(example.picture), example.picture.size
    x, y, length = rng.uniform((0.1, 0.55, 0.12), (0.9, 0.85, 0.35)) * (width, height, height)
    girth = length * rng.uniform(0.12, 0.25)
    trunk = stem((x, y), length, girth, rng.normal(0, 0.05), rng)
    if intersections(box_of(trunk)[None], np.vstack([example.trunks, example.ignore])).any():
        return example
    bark, head = lit(bark, rng), (trunk[1:, 0].mean(), y - length + girth / 2)
    for lean in np.linspace(-0.7, 0.7, rng.integers(2, 5)):
        reach, thickness = rng.uniform((0.3, 0.35), (0.7, 0.7)) * (length, girth)
        foot = head[0] + lean * girth / 3, head[1]
        paint(canvas, bark, stem(foot, reach, thickness, lean + rng.normal(0, 0.15), rng))
    paint(canvas, bark, trunk)
    trunks = np.vstack([example.trunks, box_of(trunk)])
    return Example(Image.fromarray(canvas), trunks, example.ignore)
