"""How far away things are at eye level and below it, from two frames of a drive.

Both frames are rectified onto an upright plane that runs with the drive, through the place of
interest. What stands in that plane then lines up in the two, and anything else is shifted along it
by a disparity that gives its distance. Trunks, walls and vans are upright, so whole columns are
matched, as stixels are (Badino, Franke and Pfeiffer 2009), by dynamic programming along the plane.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .smoothing import running_mean
from .store import Frames

Reader = Callable[[Path], np.ndarray]  # a picture as RGB bytes; empty if it cannot be read
DAZZLED = 250  # in all colours: a trunk could be lost in such white
SAMPLES = 3  # pixels averaged along each side of a cell
_WITHIN = (np.arange(SAMPLES) + 0.5) / SAMPLES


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
    # over which a surface needs this lead, and this a column: on a blank lorry, the marks of the
    # lens and of compression stay put as if they were infinitely far.
    lead: tuple[float, float] = (0.5, 0.05)
    # Below eye level.
    lowest_m: float = 0.5  # above the ground: over kerbs, grass and stumps
    row_m: float = 0.075
    block: tuple[int, int] = (3, 9)  # rows and columns that are matched together
    low_lead: float = 0.1  # by which a thing must fit better than the ground behind it


class Profile(NamedTuple):
    """A row for each column of the plane, as the first frame sees it."""

    way: np.ndarray  # the unit vector over the ground along which the camera looks
    range_m: np.ndarray  # how far away the thing seen there is
    matched: np.ndarray  # it was found again in the second frame; if not, its range is a guess
    unique: np.ndarray  # and no other range fits as well, as any does on a blank surface


class _Pair(NamedTuple):
    """A band of the plane in two frames, as (column, row, colour) in units of its contrast."""

    own: np.ndarray
    other: np.ndarray  # with a column more for each disparity, and spare rows above and below
    dazzled: np.ndarray  # these are of each of the first frame's columns
    way: np.ndarray
    to_plane: np.ndarray
    depths: np.ndarray  # of each disparity, as a share of the plane's


class Stereo:
    def __init__(self, frames: Frames, read: Reader, matching: Matching = Matching()) -> None:
        self.frames, self.read, self.matching = frames, read, matching
        self.picture = lru_cache(maxsize=16)(lambda frame: read(frames.path(frame)))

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

    def around(self, place: np.ndarray) -> list[int]:
        """The frames that show a place and those next to them, the nearest first."""
        showing = self.frames.showing(place)
        beside = (other for frame in showing for other in self.partners(frame, place, False))
        xy = self.frames.shots.xy
        return sorted({*showing, *beside}, key=lambda frame: np.hypot(*(xy[frame] - place)))

    def profile(self, first: int, second: int, place: np.ndarray, reach_m: float) -> Profile:
        """What the first frame shows within `reach_m` of a place, along the direction of travel."""
        eye_m, (low, high) = self.frames.model(first).height_m, self.matching.band_m
        pair = self._pair(
            first, second, place, reach_m, eye_m + low, eye_m + high, self.matching.rows
        )
        cost = _matching_costs(pair, self.matching.mismatch)
        path = cheapest_path(np.fmin(cost, self.matching.mismatch), self.matching)
        matched = (cost[np.arange(len(path)), path] < self.matching.mismatch) & ~pair.dazzled
        range_m = pair.to_plane * pair.depths[path]
        return Profile(pair.way, range_m, matched, _unique(cost, path, self.matching))

    def low_things(
        self, first: int, second: int, place: np.ndarray, reach_m: float, within_m: np.ndarray
    ) -> np.ndarray:
        """The range of what stands below eye level, as (row, column of the `profile`); else NaN.

        Each column is searched `within_m` of the camera. Most of this band shows the ground, which
        is not upright and often blank. So a block is a thing only if one near disparity fits it
        clearly better than far ones do, even with each of its rows at its own.
        """
        p, eye_m = self.matching, self.frames.model(first).height_m
        tall, wide = p.block
        rows = max(round((eye_m - p.lowest_m) / p.row_m), tall)
        pair = self._pair(first, second, place, reach_m, eye_m - rows * p.row_m, eye_m, rows)
        ranges = pair.to_plane[:, None] * pair.depths
        is_near = ranges <= within_m[:, None]
        trials = (np.fmin(cost, 2 * p.mismatch).swapaxes(0, 1) for cost in _differences(pair))
        by_row = min((running_mean(cost, wide, 1) for cost in trials), key=lambda c: c.min(2).sum())
        near = np.where(is_near, running_mean(by_row, tall, 0), np.inf)
        far = running_mean(np.where(is_near, np.inf, by_row).min(axis=2), tall, 0)
        found = near.min(axis=2) < np.minimum(far, p.mismatch) - p.low_lead
        return np.where(found, ranges[np.arange(len(ranges)), near.argmin(axis=2)], np.nan)

    def _pair(
        self,
        first: int,
        second: int,
        place: np.ndarray,
        reach_m: float,
        low_m: float,
        high_m: float,
        rows: int,
    ) -> _Pair:
        cell, camera = self.matching.cell_m, self.frames.shots.xy[first]
        step = self.frames.shots.xy[second] - camera
        baseline = np.hypot(*step)
        way = step / baseline

        half = round(reach_m / cell)
        least = round(baseline * (1 - 1 / self.matching.nearest) / cell)
        disparities = np.arange(least, round(baseline * self.matching.furthest / cell) + 1)
        along = np.arange(-half, half + 1) * cell
        searched = np.arange(-half + disparities[0], half + disparities[-1] + 1) * cell
        spare, row_m = self.matching.bounce_rows, (high_m - low_m) / rows
        heights = low_m + (np.arange(-spare, rows + spare)[:, None] + _WITHIN) * row_m
        own = self._rectified(first, place, way, along, heights[spare : spare + rows])
        other = self._rectified(second, place, way, searched, heights)
        shown = np.isfinite(own).all(axis=(1, 2))
        contrast = max(own[shown].std() if shown.any() else 0, self.matching.least_contrast)
        sights = place + along[:, None] * way - camera
        to_plane = np.hypot(*sights.T)
        return _Pair(
            own / contrast,
            other / contrast,
            dazzled=(own > DAZZLED).all(axis=2).mean(axis=1) > 0.75,
            way=sights / to_plane[:, None],
            to_plane=to_plane,
            depths=1 / np.maximum(1 - disparities * cell / baseline, 0.01),
        )

    def _rectified(
        self, frame: int, place: np.ndarray, way: np.ndarray, along: np.ndarray, heights: np.ndarray
    ) -> np.ndarray:
        """The plane as (column, row, colour), each cell the mean of several pixels; NaN outside."""
        rows, picture = len(heights), self.picture(frame)
        if not picture.size:
            return np.full((len(along), rows, 3), np.nan, np.float32)
        metres = (along[:, None] + (_WITHIN - 0.5) * self.matching.cell_m).ravel()
        shares = self.frames.project(frame, place + metres[:, None, None] * way, heights.ravel())
        x, y = np.moveaxis(np.nan_to_num(shares) * (np.array(picture.shape[1::-1]) - 1e-6), -1, 0)
        pixels = picture[y.astype(int), x.astype(int)].astype(np.float32)
        pixels[np.isnan(shares[..., 0])] = np.nan
        return pixels.reshape(len(along), SAMPLES, rows, SAMPLES, 3).mean(axis=(1, 3))


def _differences(pair: _Pair) -> Iterator[np.ndarray]:
    """For each vertical shift, how the frames differ, as (column, row, disparity)."""
    rows = pair.own.shape[1]
    for shift in range(pair.other.shape[1] - rows + 1):
        band = np.ascontiguousarray(pair.other[:, shift : shift + rows].T)
        candidates = sliding_window_view(band, len(pair.depths), axis=2)
        yield np.abs(candidates - pair.own.T[..., None]).mean(axis=0).swapaxes(0, 1)


def _matching_costs(pair: _Pair, most: float) -> np.ndarray:
    """The mean difference of each column at each disparity, at the best vertical shift.

    It is NaN where either frame does not show the column.
    """
    trials = (np.minimum(cost.mean(axis=1), most) for cost in _differences(pair))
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
