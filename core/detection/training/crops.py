"""Geometric augmentation: random views of labelled pictures."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import correlate1d, uniform_filter, uniform_filter1d

from ..boxes import areas, intersections
from ..dense import STRETCH
from .examples import Example
from .saplings import as_sapling, pinched

# Ranges of scales, as pixels on the whole picture's short side before it is stretched.
USUAL, CLOSE_UP = (105, 420), (330, 750)
SMOOTH = Image.Resampling.BILINEAR


def random_view(example: Example, size: tuple[int, int], rng: np.random.Generator) -> Example:
    """A crop of `size`, as a camera in another place might have seen it."""
    widths = example.trunks[:, 2] - example.trunks[:, 0]
    if len(widths) and widths.max() < example.picture.width / 5 and rng.random() < 0.22:
        example = as_sapling(example, rng)
    if len(widths) and rng.random() < 0.4:
        example = _half_hidden(example, rng)
    if rng.random() < 0.2:  # a thin pole, or else all that is thin would be a sapling
        (x, _), reach = _lookalike(example, rng), rng.uniform(8, 25)
        example = pinched(example, x - reach, x + reach, reach * rng.uniform(0.6, 1.2))
    if rng.random() < 0.5:
        example = _mirrored(example)
    if rng.random() < 0.3:
        example = _leaning(example, rng.normal(0, 0.12))
    return _cropped(example, size, rng)


def _mirrored(example: Example) -> Example:
    width = example.picture.width
    both = (
        boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)
        for boxes in (example.trunks, example.ignore)
    )
    return Example(ImageOps.mirror(example.picture), *both)


def _leaning(example: Example, slope: float) -> Example:
    picture, horizon = example.picture, example.picture.height / 2

    def lean(boxes: np.ndarray) -> np.ndarray:
        x0, y0, x1, y1 = boxes.T
        middle = (x0 + x1) / 2 - slope * ((y0 + y1) / 2 - horizon)
        reach = np.hypot(x1 - x0, slope * (y1 - y0)) / 2  # it may have leant either way before
        return np.column_stack([middle - reach, y0, middle + reach, y1])

    shear = (1, slope, -slope * horizon, 0, 1, 0)
    leant = picture.transform(picture.size, Image.Transform.AFFINE, shear, SMOOTH, fillcolor="grey")
    return Example(leant, lean(example.trunks), lean(example.ignore))


def _cropped(example: Example, size: tuple[int, int], rng: np.random.Generator) -> Example:
    """Most close-ups are of poles and the like: few are labelled, and they pass for near trunks."""
    whole, close = np.array(example.picture.size), rng.random() < 0.18
    zoom = np.exp(rng.uniform(*np.log(CLOSE_UP if close else USUAL))) / whole.min()
    zoom = zoom * np.array([STRETCH * np.exp(rng.uniform(-0.45, 0.25)), 1])  # thin ones: saplings
    filled = np.minimum(size, whole * zoom).astype(int).clip(1)
    window = np.minimum(filled / zoom, whole)
    middle = rng.uniform(0, whole)
    if len(example.trunks) and rng.random() < (0.3 if close else 0.65):
        middle = rng.choice(example.trunks).reshape(2, 2).mean(axis=0)
    elif close or rng.random() < 0.5:
        middle = _lookalike(example, rng)
    corner = (middle - window * rng.uniform((0.05, 0.3), (0.95, 0.85))).clip(0, whole - window)
    part = example.picture.resize(tuple(filled), SMOOTH, (*corner, *corner + window))
    trunks, ignore = (
        (boxes - np.tile(corner, 2)) * np.tile(zoom, 2)
        for boxes in (example.trunks, example.ignore)
    )
    visible = trunks.clip(0, np.tile(size, 2))
    clear = areas(visible) > 0.3 * areas(trunks)
    return Example(part.crop((0, 0, *size)), visible[clear], np.vstack([ignore, visible[~clear]]))


def _lookalike(example: Example, rng: np.random.Generator) -> np.ndarray:
    """The x and y of something upright that is no trunk."""
    grey = np.asarray(example.picture.convert("L").reduce(2), float)
    down, across = (correlate1d(grey, [-0.5, 0, 0.5], axis) for axis in (0, 1))
    upright = np.abs(uniform_filter1d(across, 13, axis=0)) - np.abs(down)
    odds = uniform_filter(upright, (13, 5)).clip(0) ** 3
    for x0, y0, x1, y1 in np.vstack([example.trunks, example.ignore]).clip(0).astype(int) // 2:
        odds[y0:y1, max(x0 - 4, 0) : x1 + 4] = 0
    odds += 1e-9
    place = rng.choice(odds.size, p=odds.ravel() / odds.sum())
    return 2 * np.array(np.unravel_index(place, odds.shape)[::-1])


def _half_hidden(example: Example, rng: np.random.Generator) -> Example:
    """Another part of the picture, shaped like a car or a hedge, hides the foot of one trunk."""
    chosen = rng.integers(len(example.trunks))
    x0, y0, x1, y1 = example.trunks[chosen]
    top = y1 - (y1 - y0) * rng.uniform(0.2, 0.65)
    left, right = (x0, x1) + (y1 - y0) * rng.uniform(0.2, 1, 2) * (-1, 1)
    size = round(right - left) + 1, round(1.4 * (y1 - top)) + 1
    x, y = rng.uniform((0, 0.5), 1) * example.picture.size
    source = np.array([x - size[0], y - size[1], x, y]).round()
    cover = np.array([[left, top, left + size[0], top + size[1]]])
    others = np.delete(example.trunks, chosen, axis=0)
    trees = np.vstack([example.trunks, example.ignore])
    if (
        source.min() < 0
        or intersections(source[None], trees).any()
        or intersections(cover, others).any()
    ):
        return example
    picture, mask = example.picture.copy(), Image.new("L", size)
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *size), min(size) * rng.uniform(0.1, 0.45), 255)
    picture.paste(picture.crop(tuple(source)), (round(left), round(top)), mask)
    return Example(picture, np.vstack([others, [x0, y0, x1, top]]), example.ignore)
