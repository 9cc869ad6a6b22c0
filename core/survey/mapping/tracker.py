"""Track each trunk from frame to frame.

Frames are metres apart, so a trunk's boxes do not overlap. Each track is an extended Kalman filter
on bearing and inverse range (modified polar coordinates: Aidala and Hammel 1983), which the
vehicle's known motion carries along. Boxes go to tracks by optimal assignment, as in SORT (Bewley
et al. 2016). Frames are taken last first, except a rear camera's: each trunk is then met near and
clear, before it shrinks into the far row, where a young track would hop from tree to tree.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

from .parameters import Tracking
from .rays import Poses, Rays, wrapped

SWAYS = np.linspace(-3, 3, 13)  # shifts to try, in heading sigmas
SWAY_TAIL = 3  # degrees of freedom
GREATEST_GROWTH = 5  # of a trunk in one step; it keeps the prediction finite at the camera
BEARING, INVERSE_RANGE = 0, 1  # the axes of a track's covariance
TRACK = np.dtype(
    [
        ("id", int),
        ("boxes", int),
        ("unseen_m", float),
        ("bearing", float),
        ("inverse_range", float),
        ("covariance", float, (2, 2)),
        ("shape", float, 3),  # foot, top and width, which all grow with the inverse range
    ]
)


def track_boxes(rays: Rays, poses: Poses, p: Tracking, last_first: bool = True) -> np.ndarray:
    """The track of each box, numbered from 0."""
    initial = initiate(rays, p)
    track = np.arange(len(initial))
    starts = np.searchsorted(rays.frame, np.arange(len(poses.place) + 1))
    frames = np.arange(len(poses.place))[:: -1 if last_first else 1]
    moves = np.diff(poses.place[frames], prepend=poses.place[frames[0]])
    live = initial[:0]
    for frame, move, heading_sigma in zip(frames, moves, poses.heading_sigma[frames]):
        live["unseen_m"] += abs(move) + p.ageing_m
        patience = p.patience_m * np.minimum(live["boxes"], p.confirmed_boxes) + abs(move) / 2
        live = live[live["unseen_m"] < patience]
        boxes = initial[starts[frame] : starts[frame + 1]]
        if len(live):
            predict(live, move, heading_sigma, p)
        if len(live) and len(boxes):
            old, new, sway = associate(live, boxes, heading_sigma, p)
            live["bearing"] += sway
            track[boxes["id"][new]] = live["id"][old]
            live[old] = update(live[old], boxes[new], p)
            boxes = np.delete(boxes, new)
        live = np.concatenate([live, boxes], dtype=TRACK)
    return np.unique(track, return_inverse=True)[1]


def initiate(rays: Rays, p: Tracking) -> np.ndarray:
    """A track for each box. Where its foot meets the ground gives a first idea of its range."""
    tracks = np.zeros(len(rays.frame), TRACK)
    usual = np.where(rays.cut_off, p.cut_off_inverse_range, p.usual_inverse_range)
    tracks["id"], tracks["boxes"] = np.arange(len(tracks)), 1
    tracks["bearing"] = rays.bearing
    tracks["inverse_range"] = (np.clip(rays.inverse_range, 0, p.greatest_inverse_range) + usual) / 2
    tracks["covariance"][:, BEARING, BEARING] = rays.box_sigma**2
    tracks["covariance"][:, INVERSE_RANGE, INVERSE_RANGE] = p.inverse_range_sigma**2
    tracks["shape"] = np.c_[rays.foot, rays.top, rays.width]
    return tracks


def predict(tracks: np.ndarray, move: complex, heading_sigma: float, p: Tracking) -> None:
    """Carry the tracks along, in place, after the camera has moved."""
    inverse_range = tracks["inverse_range"].copy()
    local_move = move * np.exp(-1j * tracks["bearing"])
    towards = 1 - inverse_range * local_move  # the new line of sight, as a ratio to the old
    parallax, growth = np.angle(towards), 1 / np.maximum(np.abs(towards), 1 / GREATEST_GROWTH)

    # How the logarithm of the line of sight changes with the bearing and with the inverse range.
    change = np.stack([np.full_like(local_move, 1j), -local_move], axis=1) / towards[:, None]
    jacobian = np.stack([change.imag, -(inverse_range * growth)[:, None] * change.real], axis=1)
    jacobian[:, INVERSE_RANGE, INVERSE_RANGE] += growth
    covariance = jacobian @ tracks["covariance"] @ jacobian.swapaxes(1, 2)
    covariance[:, BEARING, BEARING] += (
        (p.bearing_per_heading * heading_sigma) ** 2
        + (p.bearing_per_parallax * parallax) ** 2
        + (p.bearing_per_inverse_range * inverse_range) ** 2
    )
    from_speed = (p.inverse_range_ratio * inverse_range) ** 2 * abs(move)
    from_heading = (p.inverse_range_per_heading * heading_sigma) ** 2
    covariance[:, INVERSE_RANGE, INVERSE_RANGE] += from_speed + from_heading

    tracks["covariance"] = covariance
    tracks["bearing"] += parallax
    tracks["inverse_range"] *= growth
    tracks["shape"] *= growth[:, None]


def associate(
    tracks: np.ndarray, boxes: np.ndarray, heading_sigma: float, p: Tracking
) -> tuple[np.ndarray, np.ndarray, float]:
    """Tracks and their boxes, and the sway of the camera, which shifts all trunks alike."""
    costs = np.minimum(_costs(tracks, boxes, SWAYS * heading_sigma, p), p.gate)
    sway_costs = p.sway_cost * np.log1p(SWAYS**2 / SWAY_TAIL)
    best = np.argmin(costs.min(axis=1).sum(axis=1) + sway_costs)
    old, new = linear_sum_assignment(costs[best])
    matched = costs[best, old, new] < p.gate
    return old[matched], new[matched], SWAYS[best] * heading_sigma


def innovation(tracks: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each box is from the predicted bearing, and the variance to expect."""
    predicted, measured = (rows["covariance"][..., BEARING, BEARING] for rows in (tracks, boxes))
    return wrapped(boxes["bearing"] - tracks["bearing"]), predicted + measured


def _costs(tracks: np.ndarray, boxes: np.ndarray, sways: np.ndarray, p: Tracking) -> np.ndarray:
    """For each sway, track and box, a negative log likelihood.

    Its tails are heavy, because cars hide feet and the tops of boxes are loose.
    """
    residual, variance = innovation(tracks[:, None], boxes)
    residual = residual - sways[:, None, None]
    bearing = p.bearing_cost * np.log1p(residual**2 / variance / p.bearing_tail)
    vagueness = np.log(variance / p.usual_innovation_rad**2) / 2
    shape = _shape_cost(tracks["shape"][:, None], boxes["shape"], p)
    age = p.unseen_cost * tracks["unseen_m"] + p.young_cost / tracks["boxes"]
    return bearing + vagueness + shape + age[:, None]


def _shape_cost(expected: np.ndarray, found: np.ndarray, p: Tracking) -> np.ndarray:
    """For rows of a foot, a top and a width."""
    tolerance = [p.foot_ratio, p.top_ratio, p.width_ratio] * (np.abs(expected) + np.abs(found))
    tolerance += [p.foot_rise, p.top_rise, p.width_rad]
    return p.shape_cost * np.log1p(((found - expected) / tolerance) ** 2).sum(axis=-1)


def update(tracks: np.ndarray, boxes: np.ndarray, p: Tracking) -> np.ndarray:
    """The tracks, each corrected by its box."""
    residual, variance = innovation(tracks, boxes)
    gain = tracks["covariance"][:, BEARING] / variance[:, None]
    tracks["bearing"] += gain[:, BEARING] * residual
    inverse_range = tracks["inverse_range"] + gain[:, INVERSE_RANGE] * residual
    tracks["inverse_range"] = np.clip(inverse_range, 0, 1)
    tracks["covariance"] -= gain[:, :, None] * tracks["covariance"][:, None, BEARING]
    tracks["shape"] += p.shape_gain * (boxes["shape"] - tracks["shape"])
    tracks["boxes"] += 1
    tracks["unseen_m"] = 0
    return tracks
