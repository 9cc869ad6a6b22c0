"""Which boxes show one trunk, in photos too far apart to track it: hypothesise and verify.

Any two rays that meet are a hypothesis. It gains from each frame with a box of the right bearing
and shape there, and from feet that stand on the ground. The best hypotheses take their boxes first,
as in sequential RANSAC. A box that is left over is a track of its own.
"""

from __future__ import annotations

import heapq

import numpy as np

from ...geometry.shapes import ranges
from .parameters import MultiView
from .rays import Rays, wrapped

NEAREST_M, FARTHEST_M = 1.5, 50.0
PARTNER_FRAMES = 2  # either way, in which a box's second ray is looked for
MOST_FRAMES = 12  # either way, in which a hypothesis is verified
BATCH = 200  # boxes, whose hypotheses are verified at once
TRUNK_TOP_M, TRUNK_WIDTH_M = 1.2, 0.45  # a usual box: its top above the camera, and its width

# A hypothesis's boxes, its seed first, each with the log likelihood that it gains.
Support = list[tuple[int, float]]


def associate_views(rays: Rays, p: MultiView) -> np.ndarray:
    """The track of each box, numbered from 0."""
    count = len(rays.frame)
    support: list[Support] = []
    for start in range(0, count, BATCH):
        seed, range_m = hypotheses(rays, np.arange(start, min(start + BATCH, count)))
        support += _verified(rays, seed, range_m, p)
    return select(support, count, p)


def select(support: list[Support], count: int, p: MultiView) -> np.ndarray:
    """Lazy greedy selection: a hypothesis that has lost boxes waits its turn again."""

    def merit(boxes: Support) -> float:
        # An evenly planted row also fits a longer row far behind it, with more boxes but worse.
        return sum(gain for _, gain in boxes) / (len(boxes) - 1) ** p.length_power

    track, free = np.arange(count), [True] * count
    queue = [(-merit(boxes), number, boxes) for number, boxes in enumerate(support)]
    heapq.heapify(queue)
    while queue and -queue[0][0] > p.least_gain:
        _, number, boxes = heapq.heappop(queue)
        seed, left = boxes[0][0], [(box, gain) for box, gain in boxes if free[box]]
        if len(left) == len(boxes):
            for box, _ in boxes:
                track[box], free[box] = seed, False
        elif free[seed] and len(left) > 1:
            heapq.heappush(queue, (-merit(left), number, left))
    return np.unique(track, return_inverse=True)[1]


def hypotheses(rays: Rays, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of these boxes with each range at which a ray from further off crosses its own."""
    row, other = _boxes_around(rays.frame, rays.frame[boxes], PARTNER_FRAMES)
    seed = boxes[row]
    baseline = rays.origin[other] - rays.origin[seed]
    parallax = np.sin(rays.bearing[other] - rays.bearing[seed])
    with np.errstate(divide="ignore", invalid="ignore"):
        own, theirs = (
            -(baseline * np.exp(-1j * rays.bearing[box])).imag / parallax for box in (other, seed)
        )
    met = (own > NEAREST_M) & (own <= theirs) & (theirs < FARTHEST_M)
    return seed[met], own[met]


def _verified(rays: Rays, seed: np.ndarray, range_m: np.ndarray, p: MultiView) -> list[Support]:
    place = rays.origin[seed] + range_m * np.exp(1j * rays.bearing[seed])
    row, box = _boxes_around(rays.frame, rays.frame[seed], MOST_FRAMES)
    towards = place[row] - rays.origin[box]
    distance = np.abs(towards).clip(NEAREST_M)
    sigma = np.hypot(np.hypot(rays.box_sigma[box], rays.heading_sigma[box]), p.place_m / distance)
    residual = wrapped(np.angle(towards) - rays.bearing[box]) / sigma
    gain = p.gain - p.bearing_cost * np.log1p(residual**2 / p.bearing_tail)
    close = (gain > 0) & (distance < FARTHEST_M) & (rays.frame[box] != rays.frame[seed[row]])
    row, box, gain, distance = row[close], box[close], gain[close], distance[close]

    gain -= _shape_cost(rays, seed[row], range_m[row], box, distance, p)
    gain -= _ground_cost(rays, box, distance, p)

    # The best box of each frame.
    order = np.lexsort([-gain, rays.frame[box], row])
    order = order[gain[order] > 0]
    first = (np.diff(row[order], prepend=-1) != 0) | (
        np.diff(rays.frame[box[order]], prepend=-1) != 0
    )
    own = -_ground_cost(rays, seed, range_m, p) - _size_cost(rays, seed, range_m, p)
    support = [[pair] for pair in zip(seed.tolist(), own.tolist())]
    for number, *pair in zip(*(values[order[first]].tolist() for values in (row, box, gain))):
        support[number].append(tuple(pair))
    return [boxes for boxes in support if len(boxes) > 1]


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
    """A foot may well be above the ground, behind a car, but hardly below it."""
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
