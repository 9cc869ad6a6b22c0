"""Which tracks are street trees: seen often and clearly enough, well placed, and no shrubs."""

from __future__ import annotations

import numpy as np

from ...geometry.shapes import ranges
from ..records import Detections
from .camera import Mount
from .triangulation import Poses, Rays, triangulate

NEARBY_M = 45.0  # of route, either way from a track's detections
WORST_ERROR_M = 6.0
SHARE = 0.55  # of its nearest frames, a trunk must show in this many: things hide it in others
AFAR = 0.35  # what a frame further off counts for
LENIENCY = 0.85  # of the detector's threshold, as many frames are surer than one
CANDIDATE = np.dtype(
    [
        ("tree", bool),
        ("place", complex),
        ("outward", complex),  # the direction from the route to it
        ("left", bool),
        ("passed", float),  # metres driven on coming abreast of it
        ("offset_m", float),
        ("error_m", float),
        ("confidence", float),
    ]
)


def judge(
    seen: Detections, poses: Poses, mount: Mount, rays: Rays, track: np.ndarray, street_m: float
) -> np.ndarray:
    """A candidate for each track. A tree is at most `street_m` from the route."""
    met = triangulate(rays, track)
    found = np.zeros(len(met.place), CANDIDATE)
    found["place"], found["error_m"] = met.place, met.error_m()
    evidence = seen.score * ~_echoes(seen, track)
    half_view = mount.directions(np.array(0), np.array(seen.size[1] / 2), seen.size)[0] - mount.yaw
    boxes_of = np.split(np.argsort(track, kind="stable"), np.cumsum(np.bincount(track))[:-1])
    for number in np.flatnonzero(found["error_m"] < WORST_ERROR_M):
        boxes, candidate = boxes_of[number], found[number]
        span = poses.distance[rays.frame[boxes[[0, -1]]]] + [-NEARBY_M, NEARBY_M]
        frames = np.arange(*np.searchsorted(poses.distance, span))
        ahead = np.exp(1j * poses.heading[frames])
        local = (candidate["place"] - poses.place[frames]) / ahead

        abreast = np.argmin(np.abs(local))
        candidate["offset_m"], candidate["left"] = abs(local[abreast].imag), local[abreast].imag > 0
        candidate["outward"] = ahead[abreast] * (1j if candidate["left"] else -1j)
        candidate["passed"] = poses.distance[frames[abreast]] + local[abreast].real

        score = np.zeros(len(frames))
        np.maximum.at(score, rays.frame[boxes] - frames[0], evidence[boxes])
        in_view = np.abs(np.angle(local * np.exp(-1j * mount.yaw))) < half_view - 0.03
        in_view[rays.frame[boxes] - frames[0]] = True
        candidate["confidence"] = _confidence(score, np.abs(local), in_view, poses.weight[frames])

        # A vague position must be well inside the street, or park trees would stray in.
        sideways_m = met.depth_m[number] * abs((met.sight[number] / ahead[abreast]).imag)
        # At a corner, a side camera glimpses the roadside that it does not survey.
        facing_it = np.sin(mount.yaw) * np.sign(local[abreast].imag) > -0.7
        candidate["tree"] = (
            facing_it
            and abs(local[abreast]) + max(sideways_m - 2, 0) <= street_m
            and candidate["confidence"] >= LENIENCY * seen.threshold
            and _is_trunk(rays, boxes, candidate["place"], mount.height)
        )
    return found


def _echoes(seen: Detections, track: np.ndarray) -> np.ndarray:
    """The boxes right beside one of like size from a stronger track: its stakes or other stems."""
    box, other = frame_mates(seen.frame)
    middle, size = (seen.box[:, :2] + seen.box[:, 2:]) / 2, seen.box[:, 2:] - seen.box[:, :2]
    beside = (np.abs(middle[box] - middle[other]) < [3, 0.25] * size[other]).all(axis=1)
    alike = np.abs(size[box, 1] - size[other, 1]) < 0.3 * size[other, 1]
    # A few clear boxes outweigh many faint ones: a stake is in view as long as its tree.
    strength = (np.bincount(track, seen.score) / np.bincount(track).clip(4))[track]
    weaker = strength[box] < strength[other]
    return np.isin(np.arange(len(track)), box[beside & alike & weaker])


def frame_mates(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of rows that share a frame, which are sorted.

    >>> [rows.tolist() for rows in frame_mates(np.array([0, 0, 3]))]
    [[0, 0, 1, 1, 2], [0, 1, 0, 1, 2]]
    """
    mates = np.bincount(frame)[frame]
    return np.repeat(np.arange(len(frame)), mates), ranges(np.searchsorted(frame, frame), mates)


def _confidence(
    score: np.ndarray, reach: np.ndarray, in_view: np.ndarray, weight: np.ndarray
) -> float:
    """A trunk's mean score in its best frames: a share of its near chances, and at least two."""
    near = in_view & (reach < 1.4 * reach[in_view].min() + 1.5)
    weight = weight * np.where(near, 1, AFAR)
    amount = max(2, SHARE * weight[near].sum())
    order = np.argsort(-score)
    taken = np.diff(np.minimum(np.cumsum(weight[order]), amount), prepend=0)
    return float(score[order] @ taken / amount)


def _is_trunk(rays: Rays, boxes: np.ndarray, place: complex, camera_height: float) -> bool:
    """Whether the boxes, in metres, are neither a scrap, nor a shrub, nor a branch in a crown."""
    reach = np.abs(place - rays.origin[boxes])
    foot, top = (camera_height + rise[boxes] * reach for rise in (rays.foot, rays.top))
    cut_off = rays.cut_off[boxes]
    foot[cut_off] = np.minimum(foot[cut_off] - 0.6, 0)  # it goes on below the picture
    length, width = np.percentile(top - foot, 75), np.median(rays.width[boxes] * reach)
    # A short box that ends high up is a trunk behind a car or a hedge.
    shrub = np.median(top) < 1.6 and length < max(0.9, min(1.3 * width, 1.6))
    return length > 0.5 and not shrub and foot.min() < 2.2 + 0.05 * reach.min()
