"""Make a labelled tree look newly planted: streets have many saplings, and labels few."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from .examples import Example


def as_sapling(example: Example, rng: np.random.Generator) -> Example:
    """One trunk is pinched thin, and mostly gets stakes, which are no trunks."""
    chosen = rng.integers(len(example.trunks))
    x0, y0, x1, y1 = example.trunks[chosen]
    example = pinched(example, x0, x1, (y1 - y0) * rng.uniform(0.04, 0.1))
    return _staked(example, example.trunks[chosen], rng) if rng.random() < 0.7 else example


def pinched(example: Example, x0: float, x1: float, most: float) -> Example:
    """With the columns from `x0` to `x1` squeezed to at `most` that width."""
    whole, (width, height) = example.picture, example.picture.size
    left, right = round(max(x0, 0)), round(min(x1, width))
    thin = round(max(most, height / 100, 1))  # still to be seen in a small view
    lost = right - left - thin
    if lost <= 0:
        return example
    picture = whole.crop((0, 0, width - lost, height))
    picture.paste(whole.resize((thin, height), box=(left, 0, right, height)), (left, 0))
    picture.paste(whole.crop((right, 0, width, height)), (left + thin, 0))

    def moved(boxes: np.ndarray) -> np.ndarray:
        return boxes - np.interp(boxes, (left, right), (0, lost)) * (1, 0, 1, 0)

    return Example(picture, moved(example.trunks), moved(example.ignore))


def _staked(example: Example, trunk: np.ndarray, rng: np.random.Generator) -> Example:
    """Two to four posts on a ring, upright or leaning in, with a rail at the top."""
    middle, foot, length = trunk[::2].mean(), trunk[3], trunk[3] - trunk[1]
    count = rng.integers(2, 5)
    angles = 2 * np.pi * (rng.random() + np.arange(count) / count)
    radius = length * rng.uniform(0.12, 0.3)
    across, nearer = radius * np.cos(angles), radius * np.sin(angles)
    feet = np.c_[middle + across, foot + 0.15 * nearer]
    tops = np.c_[middle + across * rng.uniform(0.5, 1), feet[:, 1]]
    tops[:, 1] -= length * rng.uniform(0.55, 1)
    girth = max(round(length * rng.uniform(0.025, 0.05)), 1)

    picture, mask = example.picture.copy(), Image.new("L", example.picture.size)
    pen = ImageDraw.Draw(mask)
    for line in (*np.hstack([feet, tops]), tops[np.argsort(tops[:, 0])].ravel()):
        pen.line(line.tolist(), 255, girth)
    bark = picture.crop(tuple(np.add(trunk, (0, 0, 2, 2))))  # never empty
    light = np.asarray(bark).mean() * rng.uniform(0.5, 1.6)
    grain = Image.fromarray(rng.normal(light, 0.15 * light, (12, 200)).astype(np.float32))
    wood = np.asarray(grain.resize(picture.size))[..., None] * (1.12, 1, 0.82)
    wood_picture = Image.fromarray(wood.clip(0, 255).astype(np.uint8))
    picture.paste(wood_picture, mask=mask.filter(ImageFilter.GaussianBlur(0.6)))
    return Example(picture, example.trunks, example.ignore)
