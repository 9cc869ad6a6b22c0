"""Which tracks are street trees: seen often and clearly enough, well placed, and no shrubs."""

from __future__ import annotations

import numpy as np

from ...cameras.model import CameraModel
from ...geometry.shapes import ranges
from ..detections import Detections
from .parameters import Filtering
from .rays import Poses, Rays, wrapped
from .results import OTHER_SIDE, SHRUB, TOO_FAINT, TOO_FAR
from .triangulation import Triangulation

NEARBY_M = 45.0  # of route, either way from a track's detections
SIDEWAYS = 0.7  # the sine of the yaw from which a camera surveys one side only
WORTH_A_LOOK = 0.5  # of a tree's least confidence: a fainter track is not even listed as left out
COUNTED, NOTHING = "", "nothing"  # the verdicts besides the reasons for leaving out
CANDIDATE = np.dtype(
    [
        ("verdict", object),
        ("place", complex),
        ("outward", complex),  # the direction from the route to it
        ("left", bool),
        ("passed", float),  # metres driven on coming abreast of it
        ("offset_m", float),
        ("error_m", float),
        ("confidence", float),
        ("day", float),  # of its capture; NaN if unknown
    ]
)


def judge(
    seen: Detections,
    poses: Poses,
    model: CameraModel,
    rays: Rays,
    track: np.ndarray,
    fit: Triangulation,
    street_m: float,
    p: Filtering,
) -> np.ndarray:
    """A candidate for each track. A tree is at most `street_m` from the route."""
    found = np.zeros(len(fit.place), CANDIDATE)
    found["verdict"], found["place"], found["error_m"] = NOTHING, fit.place, fit.error_m()
    evidence = np.where(echoes(seen, track, p), 0, seen.confidence)
    yaw = model.yaw + poses.yaw
    weight, worst_error_m = poses.weight, p.worst_error_m
    if poses.far_apart:  # a photo is worth more than a frame, as nothing near it repeats its errors
        strides = poses.strides.clip(1, p.most_strides)
        weight = weight * strides**p.stride_power
        worst_error_m = max(worst_error_m, p.worst_error_per_stride * float(np.median(strides)))
    least_confidence = p.leniency * seen.threshold
    boxes_of = np.split(np.argsort(track, kind="stable"), np.cumsum(np.bincount(track))[:-1])
    for number in np.flatnonzero(found["error_m"] < worst_error_m):
        boxes, candidate = boxes_of[number], found[number]
        span = poses.distance[rays.frame[boxes[[0, -1]]]] + [-NEARBY_M, NEARBY_M]
        frames = np.arange(*np.searchsorted(poses.distance, span))
        ahead = np.exp(1j * poses.heading[frames])
        local = (candidate["place"] - poses.place[frames]) / ahead

        abreast = np.argmin(np.abs(local))
        candidate["offset_m"], candidate["left"] = abs(local[abreast].imag), local[abreast].imag > 0
        candidate["outward"] = ahead[abreast] * (1j if candidate["left"] else -1j)
        candidate["passed"] = poses.distance[frames[abreast]] + local[abreast].real

        by_frame = np.zeros(len(frames))
        np.maximum.at(by_frame, rays.frame[boxes] - frames[0], evidence[boxes])
        in_view = np.abs(wrapped(np.angle(local) - yaw[frames])) < model.half_view - p.edge_rad
        in_view[rays.frame[boxes] - frames[0]] = True
        candidate["confidence"] = track_confidence(
            by_frame, np.abs(local), in_view, weight[frames], p
        )
        if candidate["confidence"] < WORTH_A_LOOK * least_confidence:
            continue

        # A vague position must be well inside the street, or park trees would stray in.
        sideways_m = fit.depth_m[number] * abs((fit.sight[number] / ahead[abreast]).imag)
        turned_away = np.sin(yaw[frames[abreast]]) * np.sign(local[abreast].imag) <= -SIDEWAYS
        shape = shape_verdict(rays, boxes, candidate["place"], model.height_m, p)
        if shape != COUNTED:
            candidate["verdict"] = shape
        elif abs(local[abreast]) + max(sideways_m - p.vague_m, 0) > street_m:
            candidate["verdict"] = TOO_FAR
        elif turned_away and not model.panoramic:
            candidate["verdict"] = OTHER_SIDE  # which a side camera glimpses at a corner
        else:
            # The benefit of the doubt is for a trunk that was passed, and is plainly in the street.
            at_an_end = frames[abreast] in (0, len(poses.place) - 1)
            unpassed = at_an_end and abs(local[abreast].real) > p.vague_m
            marginal = unpassed or abs(local[abreast]) + sideways_m > street_m
            clear = candidate["confidence"] >= (seen.threshold if marginal else least_confidence)
            candidate["verdict"] = COUNTED if clear else TOO_FAINT
    return found


def echoes(seen: Detections, track: np.ndarray, p: Filtering) -> np.ndarray:
    """The boxes right beside one of like size from a stronger track: its stakes or other stems."""
    box, other = frame_mates(seen.frame)
    x0, y0, x1, y1 = seen.box.T
    x, y, width, height = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0
    beside = np.abs(x[box] - x[other]) < p.beside_widths * width[other]
    level = np.abs(y[box] - y[other]) < p.beside_heights * height[other]
    alike = np.abs(height[box] - height[other]) < p.alike_heights * height[other]
    # A few clear boxes outweigh many faint ones: a stake is in view as long as its tree.
    strength = np.bincount(track, seen.confidence) / np.bincount(track).clip(p.strong_boxes)
    weaker = strength[track[box]] < strength[track[other]]
    return np.isin(np.arange(len(track)), box[beside & level & alike & weaker])


def frame_mates(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of rows that share a frame, which are sorted.

    >>> [rows.tolist() for rows in frame_mates(np.array([0, 0, 3]))]
    [[0, 0, 1, 1, 2], [0, 1, 0, 1, 2]]
    """
    mates = np.bincount(frame)[frame]
    return np.repeat(np.arange(len(frame)), mates), ranges(np.searchsorted(frame, frame), mates)


def track_confidence(
    by_frame: np.ndarray, range_m: np.ndarray, in_view: np.ndarray, weight: np.ndarray, p: Filtering
) -> float:
    """A trunk's mean confidence in its best frames: a share of its near chances, or a few."""
    near = in_view & (range_m < p.near_ratio * range_m[in_view].min() + p.near_m)
    weight = weight * np.where(near, 1, p.far_weight)
    amount = max(p.least_strides, p.near_share * weight[near].sum())
    order = np.argsort(-by_frame)
    taken = np.diff(np.minimum(np.cumsum(weight[order]), amount), prepend=0)
    return float(by_frame[order] @ taken / amount)


def shape_verdict(
    rays: Rays, boxes: np.ndarray, place: complex, camera_height: float, p: Filtering
) -> str:
    """What the boxes show, measured in metres: a trunk, a shrub, or a scrap or a branch."""
    range_m = np.abs(place - rays.origin[boxes])
    foot, top = (camera_height + rise[boxes] * range_m for rise in (rays.foot, rays.top))
    cut_off = rays.cut_off[boxes]
    foot[cut_off] = np.minimum(foot[cut_off] - p.hidden_foot_m, 0)
    length, width = np.percentile(top - foot, 75), np.median(rays.width[boxes] * range_m)
    in_a_crown = foot.min() >= p.highest_foot_m + p.highest_foot_rise * range_m.min()
    if length <= p.shortest_m or in_a_crown:
        return NOTHING
    # A short box that ends high up is a trunk behind a car or a hedge.
    squat = length < max(p.shrub_length_m, min(p.shrub_aspect * width, p.shrub_top_m))
    return SHRUB if squat and np.median(top) < p.shrub_top_m else COUNTED
