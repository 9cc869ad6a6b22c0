"""Which boxes show one trunk, by multi-view geometry: hypothesise and verify.

Any two rays that meet are a hypothesis. It gains from each frame with a box of the right bearing
and shape there, and from feet that stand on the ground. The best hypotheses take their boxes first,
as in sequential RANSAC. A box that is left over is a track of its own. Unlike a tracker this needs
no close frames, and cannot creep from a trunk to its stake; but it needs good poses.
"""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from ...geometry.shapes import ranges
from .parameters import MultiView
from .rays import Rays, wrapped

NEAREST_M, FARTHEST_M = 1.5, 50.0
BATCH = 100  # boxes, whose hypotheses are verified at once
TRUNK_TOP_M, TRUNK_WIDTH_M = 1.2, 0.45  # a usual box: its top above the camera, and its width


class Reach(NamedTuple):
    """Frames either way."""

    partners: int  # in which a box's second ray is looked for
    witnesses: int  # in which a hypothesis is verified


PHOTOS, VIDEO = Reach(2, 12), Reach(4, 20)


class Support(NamedTuple):
    """The boxes of all hypotheses, end to end. Each hypothesis's seed comes first."""

    box: np.ndarray
    gain: np.ndarray  # in log likelihood
    size: np.ndarray  # of each hypothesis


def associate_views(rays: Rays, reach: Reach, p: MultiView) -> np.ndarray:
    """The track of each box, numbered from 0."""
    boxes = np.arange(len(rays.frame))
    batches = [
        _verified(rays, *hypotheses(rays, batch, reach.partners), reach.witnesses, p)
        for batch in np.split(boxes, boxes[BATCH::BATCH])
    ]
    return select(Support(*map(np.concatenate, zip(*batches))), len(boxes), p)


def select(support: Support, count: int, p: MultiView) -> np.ndarray:
    """Lazy greedy selection: a hypothesis that has lost boxes waits its turn again."""

    def merit(gain: np.ndarray, size: np.ndarray) -> np.ndarray:
        # An evenly planted row also fits a longer row far behind it, with more boxes but worse.
        return gain / (size - 1) ** p.length_power

    starts = np.cumsum(support.size) - support.size
    usable = support.size > 1
    merits = merit(np.add.reduceat(support.gain, starts)[usable], support.size[usable])
    sizes = support.size[usable].tolist()
    queue = list(zip((-merits).tolist(), starts[usable].tolist(), sizes, sizes))
    heapq.heapify(queue)
    track, free = np.arange(count), np.ones(count, bool)
    while queue and -queue[0][0] > p.least_gain:
        _, start, size, expected = heapq.heappop(queue)
        if not free[seed := support.box[start]]:
            continue
        rows = start + np.flatnonzero(free[support.box[start : start + size]])
        if len(rows) == expected:
            track[support.box[rows]], free[support.box[rows]] = seed, False
        elif len(rows) > 1:
            lowered = merit(support.gain[rows].sum(), np.array(len(rows)))
            heapq.heappush(queue, (-float(lowered), start, size, len(rows)))
    return np.unique(track, return_inverse=True)[1]


def hypotheses(rays: Rays, boxes: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Each of these boxes with each range at which a ray from further off crosses its own."""
    row, other = _boxes_around(rays.frame, rays.frame[boxes], reach)
    seed = boxes[row]
    baseline = rays.origin[other] - rays.origin[seed]
    parallax = np.sin(rays.bearing[other] - rays.bearing[seed])
    with np.errstate(divide="ignore", invalid="ignore"):
        own, theirs = (
            -(baseline * np.exp(-1j * rays.bearing[box])).imag / parallax for box in (other, seed)
        )
    met = (own > NEAREST_M) & (own <= theirs) & (theirs < FARTHEST_M)
    return seed[met], own[met]


def _verified(
    rays: Rays, seed: np.ndarray, range_m: np.ndarray, reach: int, p: MultiView
) -> Support:
    place = rays.origin[seed] + range_m * np.exp(1j * rays.bearing[seed])
    row, box = _boxes_around(rays.frame, rays.frame[seed], reach)
    towards = place[row] - rays.origin[box]
    distance = np.abs(towards).clip(NEAREST_M)
    sigma = np.hypot(np.hypot(rays.box_sigma[box], rays.heading_sigma[box]), p.place_m / distance)
    residual = wrapped(np.angle(towards) - rays.bearing[box]) / sigma
    gain = p.gain - p.bearing_cost * np.log1p(residual**2 / p.bearing_tail)
    close = (gain > 0) & (distance < FARTHEST_M) & (rays.frame[box] != rays.frame[seed[row]])
    row, box, gain, distance = row[close], box[close], gain[close], distance[close]

    gain -= _shape_cost(rays, seed[row], range_m[row], box, distance, p)
    gain -= _ground_cost(rays, box, distance, p) + p.faint_cost * rays.faintness[box]

    # The best box of each frame, after the seed's own.
    order = np.lexsort([-gain, rays.frame[box], row])
    order = order[gain[order] > 0]
    next_row, next_frame = (np.diff(v[order], prepend=-1) != 0 for v in (row, rays.frame[box]))
    best = order[next_row | next_frame]
    own = -_ground_cost(rays, seed, range_m, p) - _size_cost(rays, seed, range_m, p)
    row, box, gain = (
        np.r_[np.arange(len(seed)), row[best]],
        np.r_[seed, box[best]],
        np.r_[own, gain[best]],
    )
    order = np.argsort(row, kind="stable")
    return Support(box[order].astype(np.int32), gain[order].astype(np.float32), np.bincount(row))


def _shape_cost(
    rays: Rays,
    seed: np.ndarray,
    near_m: np.ndarray,
    box: np.ndarray,
    far_m: np.ndarray,
    p: MultiView,
) -> np.ndarray:
    """How unlike two boxes are in metres. Of a cut-off end, it is only known that it goes on."""
    tilt_m = p.tilt_rad * np.hypot(near_m, far_m)
    foot = (rays.foot[box] * far_m - rays.foot[seed] * near_m) / np.hypot(p.foot_m, tilt_m)
    top = (rays.top[box] * far_m - rays.top[seed] * near_m) / np.hypot(p.fork_m, tilt_m)
    foot = np.where(rays.cut_off[seed] & (foot < 0), 1, foot)
    top = np.where(rays.top_cut_off[seed] & (top > 0), 1, top)
    width = np.log(rays.width[box] * far_m / (rays.width[seed] * near_m)) / p.girth_ratio
    return p.shape_cost * np.log1p(np.square([foot, top, width])).sum(axis=0)


def _ground_cost(rays: Rays, box: np.ndarray, range_m: np.ndarray, p: MultiView) -> np.ndarray:
    """A foot may be far above the ground, behind a car, but not far below it."""
    sunk = (rays.inverse_range[box] * range_m - 1) / (p.ground_ratio + p.ground_per_m * range_m)
    raised = np.where(rays.cut_off[box], 0, p.raised_cost)
    cost = np.where(sunk > 0, p.sunk_cost, raised) * np.log1p(sunk**2)
    return np.where(sunk > p.deepest, np.inf, cost)


def _size_cost(rays: Rays, box: np.ndarray, range_m: np.ndarray, p: MultiView) -> np.ndarray:
    width = np.log(rays.width[box] * range_m / TRUNK_WIDTH_M) / p.width_ratio
    top = (rays.top[box] * range_m - TRUNK_TOP_M) / p.top_m
    return (width**2 + top**2) / 2


def _boxes_around(frame: np.ndarray, centres: np.ndarray, reach: int) -> tuple[np.ndarray, ...]:
    """Pairs of an index into `centres` and a box within `reach` frames of that frame."""
    start, stop = np.searchsorted(frame, [centres - reach, centres + reach + 1])
    return np.repeat(np.arange(len(centres)), stop - start), ranges(start, stop - start)
