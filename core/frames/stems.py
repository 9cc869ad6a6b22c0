"""How much one frame looks as if a thin stem stood on each spot of the ground.

A whip is a pixel or two wide, which is too little for stereo. But the lower part of it is seen
against the ground, which has few upright lines. So the frame is searched for upright ridges that
rise from each spot. Each is weighed against the clutter beside it, as a radar's echo is to keep
false alarms constant. It is capped and summed upwards: a long faint line beats a short clear one.
"""

from __future__ import annotations

import numpy as np

from .smoothing import either_side, running_mean
from .store import Frames

COLUMN_M, ROW_M, RANGE_M = 0.0125, 0.03, 0.3  # steps across, up and away, at the spots' middle
ROWS = 7  # are averaged, which blurs all that is not upright
MARGIN_M, WIDEST = 1.0, 1.4  # beside the spots, for their clutter; but no more radians than these
NEAREST_M = 2.0
HEIGHTS_M, LOW = np.arange(0.2, 1.35, 0.1), 7  # that are searched; so many of them for a sapling
LEANS = np.arange(-0.09, 0.1, 0.03)  # metres across for each metre up
THIN, THIN_FLANKS, LEAFY = 3, (4, 12), 7  # in columns
# Brightness and redness, of the square roots of the colours: those keep their contrast in shade.
COLOURS = np.array([[0.3, 0.59, 0.11], [0.5, -0.5, 0]], np.float32)
LEAST_CLUTTER = np.array([0.04, 0.03], np.float32)[:, None, None]
HARSH_CLUTTER = 1.5  # as of wheels and windows, which have lines of their own: it counts double
CLUTTER_COLUMNS = (13, 41)


def stems(
    frames: Frames, frame: int, picture: np.ndarray, spots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each spot's ridge in multiples of the clutter, or NaN if unseen, and a pixel's width there.

    The `spots` lie within a few metres of each other.
    """
    model, sights = frames.model(frame), (spots - frames.shots.xy[frame]) @ [1, 1j]
    middle, range_m = sights.mean(), np.abs(sights)
    if not picture.size or abs(middle) < NEAREST_M:
        return np.full(len(spots), np.nan), np.full(len(spots), np.inf)
    off_middle, step = np.angle(sights / middle), COLUMN_M / abs(middle)
    half = round(min(np.abs(off_middle).max() + MARGIN_M / abs(middle), WIDEST) / step)
    azimuths = np.angle(middle) - frames.heading[frame] + np.arange(-half, half + 1) * step
    ranges = np.arange(max(range_m.min(), NEAREST_M), range_m.max() + RANGE_M, RANGE_M)
    rise, row = (HEIGHTS_M[:, None] - model.height_m) / ranges, ROW_M / abs(middle)
    rises = np.arange(rise.min() - ROWS // 2 * row, rise.max() + (ROWS // 2 + 1) * row, row)
    pixels = model.pixels(*np.broadcast_arrays(azimuths, rises[:, None]))
    x, y = np.multiply(pixels, picture.shape[1] / model.size[0])
    pixel_m = COLUMN_M / np.fmax(np.abs(np.gradient(x[len(x) // 2])), 1e-6)
    band = running_mean(_sampled(picture, x, y), ROWS, axis=1)
    strength = _strength(band, np.searchsorted(rises, rise), float(np.median(pixel_m)))

    column = (np.rint(off_middle / step).astype(int) + half).clip(0, 2 * half)
    found = strength[np.rint((range_m - ranges[0]) / RANGE_M).astype(int).clip(0), column]
    return np.where(range_m >= NEAREST_M, found, np.nan), pixel_m[column] * range_m / abs(middle)


def _strength(band: np.ndarray, rows: np.ndarray, pixel_m: float) -> np.ndarray:
    """As (range, column), from the band's `rows` that each of `HEIGHTS_M` has at each range.

    A whip is a thin line at all heights. A sapling is one at the lower, with a tuft of leaves.
    """
    flank = int(np.clip(round(2 * pixel_m / COLUMN_M), *THIN_FLANKS))
    thin = _ridges(band, THIN, flank)[rows].clip(max=2)
    leafy = np.nan_to_num(_ridges(band, LEAFY, 2 * LEAFY)[rows]).clip(max=3)
    tuft = _widest(np.maximum(leafy[:4].mean(axis=0), leafy[3:LOW].mean(axis=0)), 2)
    strength = np.maximum(_line(thin), (2 * _line(thin[:LOW]) + tuft) / 3)
    return np.where(np.isfinite(thin[2]), strength, np.nan)


def _sampled(picture: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The `COLOURS` at these pixels, interpolated, as (colour, ...); NaN outside the picture."""
    height, width = picture.shape[:2]
    inside = (x >= 0.5) & (x < width - 0.5) & (y >= 0.5) & (y < height - 0.5)
    (across, left), (down, top) = (np.modf(v[inside].astype(np.float32) - 0.5) for v in (x, y))
    left, top = left.astype(int).clip(max=width - 2), top.astype(int).clip(max=height - 2)
    mixed = sum(
        picture[top + below, left + right] * (tall * wide)[:, None]
        for below, tall in enumerate((1 - down, down))
        for right, wide in enumerate((1 - across, across))
    )
    colours = np.full((len(COLOURS), *x.shape), np.nan, np.float32)
    colours[:, inside] = COLOURS @ np.sqrt(np.transpose(mixed) + 4)
    return colours


def _ridges(band: np.ndarray, width: int, flank: int) -> np.ndarray:
    """How far each column stands out from both its flanks, for the worst clutter beside it."""
    middle = running_mean(band, width, axis=2)
    left, right = (middle - side for side in either_side(middle, flank))
    ridge = np.minimum(left, right).clip(min=0) - np.maximum(left, right).clip(max=0)
    sides = [
        side
        for size in CLUTTER_COLUMNS
        for side in either_side(
            running_mean(np.abs(left + right) / 2, size, axis=2), size // 2 + flank + width
        )
    ]
    clutter = np.fmax.reduce(sides)
    clutter = LEAST_CLUTTER + clutter + clutter**2 / HARSH_CLUTTER
    return (ridge / clutter).sum(axis=0)


def _line(ridges: np.ndarray) -> np.ndarray:
    """The mean of (height, range, column) along the line that leans as suits it best."""
    ridges, above_m = np.nan_to_num(ridges), HEIGHTS_M[: len(ridges)] - 0.7
    shifts = np.rint(LEANS[:, None] * above_m / COLUMN_M).astype(int)
    sums = [sum(np.roll(level, n, axis=1) for level, n in zip(ridges, lean)) for lean in shifts]
    return _widest(np.max(sums, axis=0) / len(ridges), 1)


def _widest(values: np.ndarray, columns: int) -> np.ndarray:
    """The greatest within so many columns: the frames' poses are out by a centimetre or two."""
    return np.max([np.roll(values, n, axis=1) for n in range(-columns, columns + 1)], axis=0)
