"""How far away things are at eye level, from two frames of a drive.

Both frames are rectified onto an upright plane that runs with the drive, through the place of
interest. What stands in that plane then lines up in the two, and anything else is shifted along it
by a disparity that gives its distance. Trunks, walls and vans are upright, so whole columns are
matched, as stixels are (Badino, Franke and Pfeiffer 2009), by dynamic programming along the plane.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .store import Frames

Reader = Callable[[Path], np.ndarray]  # a picture as RGB bytes; empty if it cannot be read
DAZZLED = 250  # in all colours: a trunk could be lost in such white
SAMPLES = 3  # pixels averaged along each side of a cell


@dataclass(frozen=True)
class Matching:
    """Set on rendered streets and on the KITTI drives 0011 and odo00."""

    cell_m: float = 0.05  # the width of a column in the plane
    band_m: tuple[float, float] = (0.0, 0.9)  # above the camera: over cars, and under crowns
    rows: int = 12
    bounce_rows: int = 1  # how far an unmeasured bump may shift one frame against the other
    nearest: float = 0.4  # the least depth that is searched, as a share of the plane's
    furthest: float = 1.1  # the greatest disparity, in baselines: 1 is infinity, were poses exact
    baseline_m: tuple[float, float] = (0.8, 6.5)
    least_aside_m: float = 1.5  # nearer to the line of travel, things hardly move between frames
    # Costs are mean differences, in standard deviations of the first frame's band.
    least_contrast: float = 12.0  # grey levels: a flatter band is not stretched further
    mismatch: float = 0.65  # a column that differs more was not found again
    jump: float = 0.8  # the penalty of a change in depth
    slope: float = 0.05  # and of a step of one column in disparity
    rival_columns: int = 10  # a disparity this much nearer is a rival,
    lead: tuple[float, float] = (
        0.5,
        0.01,
    )  # over which a surface needs this lead, and this a column


class Profile(NamedTuple):
    """A row for each column of the plane, as the first frame sees it."""

    way: np.ndarray  # the unit vector over the ground along which the camera looks
    range_m: np.ndarray  # how far away the thing seen there is
    matched: np.ndarray  # it was found again in the second frame; if not, its range is a guess
    unique: np.ndarray  # and no other range fits as well, as any does on a blank surface


class Stereo:
    def __init__(self, frames: Frames, read: Reader, matching: Matching = Matching()) -> None:
        self.frames, self.read, self.matching = frames, read, matching
        self._picture = lru_cache(maxsize=16)(lambda frame: read(frames.path(frame)))

    def partners(self, frame: int, place: np.ndarray, must_show: bool = True) -> list[int]:
        """The frames before and after this one with which it can measure depth at a place."""
        shots, (shortest, longest) = self.frames.shots, self.matching.baseline_m
        usable = []
        for other in (frame - 1, frame + 1):
            if 0 <= other < len(self.frames) and shots.camera[other] == shots.camera[frame]:
                step, sight = shots.xy[other] - shots.xy[frame], place - shots.xy[frame]
                baseline = np.hypot(*step)
                aside = abs(step[0] * sight[1] - step[1] * sight[0]) / max(baseline, shortest)
                apart = shortest <= baseline <= longest and aside >= self.matching.least_aside_m
                shows = np.isfinite(self.frames.project(other, place)[0])
                if apart and (shows or not must_show):
                    usable.append(other)
        return usable

    def profile(self, first: int, second: int, place: np.ndarray, reach_m: float) -> Profile:
        """What the first frame shows within `reach_m` of a place, along the direction of travel."""
        cell, camera = self.matching.cell_m, self.frames.shots.xy[first]
        step = self.frames.shots.xy[second] - camera
        baseline = np.hypot(*step)
        way = step / baseline

        half = round(reach_m / cell)
        least = round(baseline * (1 - 1 / self.matching.nearest) / cell)
        disparities = np.arange(least, round(baseline * self.matching.furthest / cell) + 1)
        along = np.arange(-half, half + 1) * cell
        searched = np.arange(-half + disparities[0], half + disparities[-1] + 1) * cell
        own = self._rectified(first, place, way, along, 0)
        other = self._rectified(second, place, way, searched, self.matching.bounce_rows)
        shown = np.isfinite(own).all(axis=(1, 2))
        contrast = max(own[shown].std() if shown.any() else 0, self.matching.least_contrast)
        cost = _matching_costs(own / contrast, other / contrast, self.matching.mismatch)
        path = cheapest_path(np.fmin(cost, self.matching.mismatch), self.matching)

        sights = place + along[:, None] * way - camera
        to_plane = np.hypot(*sights.T)
        range_m = to_plane / np.maximum(1 - disparities[path] * cell / baseline, 0.01)
        dazzled = (own > DAZZLED).all(axis=2).mean(axis=1) > 0.75
        matched = (cost[np.arange(len(path)), path] < self.matching.mismatch) & ~dazzled
        return Profile(
            sights / to_plane[:, None], range_m, matched, _unique(cost, path, self.matching)
        )

    def _rectified(
        self, frame: int, place: np.ndarray, way: np.ndarray, along: np.ndarray, spare_rows: int
    ) -> np.ndarray:
        """The plane as (column, row, colour), each cell the mean of several pixels; NaN outside."""
        low, high = self.matching.band_m
        rows, picture = self.matching.rows + 2 * spare_rows, self._picture(frame)
        if not picture.size:
            return np.full((len(along), rows, 3), np.nan, np.float32)
        within = (np.arange(SAMPLES) + 0.5) / SAMPLES
        heights = (np.arange(rows)[:, None] - spare_rows + within) / self.matching.rows
        heights = self.frames.model(frame).height_m + low + (high - low) * heights.ravel()
        metres = (along[:, None] + (within - 0.5) * self.matching.cell_m).ravel()
        shares = self.frames.project(frame, place + metres[:, None, None] * way, heights)
        x, y = np.moveaxis(np.nan_to_num(shares) * (np.array(picture.shape[1::-1]) - 1e-6), -1, 0)
        pixels = picture[y.astype(int), x.astype(int)].astype(np.float32)
        pixels[np.isnan(shares[..., 0])] = np.nan
        return pixels.reshape(len(along), SAMPLES, rows, SAMPLES, 3).mean(axis=(1, 3))


def _matching_costs(own: np.ndarray, other: np.ndarray, most: float) -> np.ndarray:
    """The mean difference of each column at each disparity, at the best vertical shift.

    It is NaN where either frame does not show the column.
    """
    columns, rows, _ = own.shape
    trials = []
    for shift in range(other.shape[1] - rows + 1):
        band = other[:, shift : shift + rows].reshape(len(other), -1)
        candidates = sliding_window_view(band, len(other) - columns + 1, axis=0)
        difference = np.abs(candidates - own.reshape(columns, -1, 1)).mean(axis=1)
        trials.append(np.minimum(difference, most))
    return min(trials, key=lambda cost: np.fmin(cost, most).min(axis=1).sum())


def _unique(cost: np.ndarray, path: np.ndarray, matching: Matching) -> np.ndarray:
    """The columns of surfaces that fit clearly better than they would if they were nearer."""
    unique = np.zeros(len(path), bool)
    for surface in np.split(np.arange(len(path)), np.flatnonzero(np.abs(np.diff(path)) > 1) + 1):
        nearer = cost[surface, : max(path[surface].min() - matching.rival_columns, 0)]
        leads = nearer - cost[surface, path[surface], None]
        comparable = np.isfinite(leads).mean(axis=0) >= 0.5
        if comparable.any():
            lead = np.nansum(leads[:, comparable], axis=0).min()
            unique[surface] = lead >= matching.lead[0] + matching.lead[1] * len(surface)
    return unique


def cheapest_path(cost: np.ndarray, matching: Matching) -> np.ndarray:
    """Viterbi's algorithm: the disparities of least total cost, with the penalties of changes.

    >>> cost = np.array([[0, 9, 9, 9], [9, 9, 9, 8], [0, 9, 9, 9]]) / 10
    >>> cheapest_path(cost, Matching()).tolist()
    [0, 0, 0]
    """
    totals = np.array(cost, float)
    for before, now in zip(totals, totals[1:]):
        arrival = np.minimum(before, before.min() + matching.jump)
        arrival[1:] = np.minimum(arrival[1:], before[:-1] + matching.slope)
        arrival[:-1] = np.minimum(arrival[:-1], before[1:] + matching.slope)
        now += arrival
    path, disparities = [totals[-1].argmin()], np.arange(cost.shape[1])
    for before in totals[-2::-1]:
        change = np.abs(disparities - path[-1])
        path.append(
            (before + np.where(change > 1, matching.jump, change * matching.slope)).argmin()
        )
    return np.array(path[::-1])
