"""Follow each trunk from frame to frame.

Frames are metres apart, so a trunk's boxes do not overlap. Each track is a Kalman filter on its
bearing and its nearness (one over its range), which the vehicle's known motion carries along.
Frames are taken last first: a forward camera then meets each trunk near and clear, before it
shrinks into the far row, where a young track would hop from tree to tree.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...progress import SILENT, Progress
from .triangulation import Poses, Rays

SWAYS = np.linspace(-3, 3, 13)  # shifts to try, in standard errors of the heading
GATE = 7.5  # the greatest cost at which a box joins a track
PATIENCE_M = 4.0  # how far a track survives unseen for each box that it has, up to three
TRACK = np.dtype(
    [
        ("id", int),
        ("boxes", int),
        ("unseen_m", float),
        ("state", float, 2),
        ("covariance", float, (2, 2)),
        ("shape", float, 3),  # foot, top and width
    ]
)


def follow(rays: Rays, poses: Poses, progress: Progress = SILENT) -> np.ndarray:
    """The track of each box, numbered from 0."""
    newborn = _newborn(rays)
    track = np.arange(len(newborn))
    starts = np.searchsorted(rays.frame, np.arange(len(poses.place) + 1))
    moves = -np.diff(poses.place, append=poses.place[-1])
    live = newborn[:0]
    for frame in progress.each(range(len(moves))[::-1]):
        live["unseen_m"] += abs(moves[frame]) + 0.1  # tracks also age at a standstill
        patience = PATIENCE_M * np.minimum(live["boxes"], 3) + abs(moves[frame]) / 2
        live = live[live["unseen_m"] < patience]
        boxes = newborn[starts[frame] : starts[frame + 1]]
        if len(live):
            _advance(live, moves[frame], poses.doubt[frame])
        if len(live) and len(boxes):
            old, new, sway = _match(live, boxes, poses.doubt[frame])
            live["state"][:, 0] += sway
            track[boxes["id"][new]] = live["id"][old]
            live[old] = _updated(live[old], boxes[new])
            boxes = np.delete(boxes, new)
        live = np.concatenate([live, boxes], dtype=TRACK)
    return np.unique(track, return_inverse=True)[1]


def _newborn(rays: Rays) -> np.ndarray:
    """A track for each box. Where its foot meets the ground gives a first idea of its range."""
    tracks = np.zeros(len(rays.frame), TRACK)
    usual = np.where(rays.cut_off, 0.35, 0.15)  # the picture cuts off the feet of near trunks
    nearness = (np.clip(rays.nearness, 0, 0.45) + usual) / 2
    tracks["id"], tracks["boxes"] = np.arange(len(tracks)), 1
    tracks["state"] = np.c_[rays.bearing, nearness]
    tracks["covariance"][:, 0, 0], tracks["covariance"][:, 1, 1] = rays.noise**2, 0.09**2
    tracks["shape"] = np.c_[rays.foot, rays.top, rays.width]
    return tracks


def _advance(tracks: np.ndarray, move: complex, doubt: float) -> None:
    """Predict the tracks after the camera has moved."""
    bearing, nearness = tracks["state"].T
    local = move * np.exp(-1j * bearing)
    towards = 1 - nearness * local
    growth = 1 / np.maximum(np.abs(towards), 0.2)
    # How the logarithm of the new line of sight changes with the bearing and with the nearness.
    change = np.stack([np.full_like(local, 1j), -local], axis=1) / towards[:, None]
    jacobian = np.stack([change.imag, -(nearness * growth)[:, None] * change.real], axis=1)
    jacobian[:, 1, 1] += growth
    covariance = jacobian @ tracks["covariance"] @ jacobian.swapaxes(1, 2)
    parallax = np.angle(towards)
    covariance[:, 0, 0] += (0.3 * doubt) ** 2 + (0.1 * parallax) ** 2 + (0.1 * nearness) ** 2
    covariance[:, 1, 1] += (0.05 * nearness) ** 2 * abs(move) + (0.1 * doubt) ** 2
    tracks["covariance"] = covariance
    tracks["state"] = np.stack([bearing + parallax, nearness * growth], axis=1)
    tracks["shape"] *= growth[:, None]


def _match(
    tracks: np.ndarray, boxes: np.ndarray, doubt: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Tracks and their boxes, and the sway of the camera, which shifts all trunks alike."""
    costs = np.minimum(_cost(tracks, boxes, SWAYS * doubt), GATE)
    best = np.argmin(costs.min(axis=1).sum(axis=1) + 2 * np.log1p(SWAYS**2 / 3))
    old, new = linear_sum_assignment(costs[best])
    matched = costs[best, old, new] < GATE
    return old[matched], new[matched], SWAYS[best] * doubt


def _surprise(tracks: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each box is from the predicted bearing, and the variance to expect."""
    miss = (boxes["state"][..., 0] - tracks["state"][..., 0] + np.pi) % (2 * np.pi) - np.pi
    return miss, tracks["covariance"][..., 0, 0] + boxes["covariance"][..., 0, 0]


def _cost(tracks: np.ndarray, boxes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """For each shift, track and box, a negative log likelihood.

    Its tails are heavy, because cars hide feet and the tops of boxes are loose.
    """
    miss, variance = _surprise(tracks[:, None], boxes)
    miss = miss - shifts[:, None, None]
    expected, found = tracks["shape"][:, None], boxes["shape"]
    tolerance = [0.018, 0.024, 0.0024] + [0.06, 0.09, 0.12] * (np.abs(expected) + np.abs(found))
    unlike = np.log1p(((found - expected) / tolerance) ** 2).sum(axis=2)
    stale = 0.15 * tracks["unseen_m"] + 1 / tracks["boxes"]
    off = 4 * np.log1p(miss**2 / variance / 7) + 0.5 * np.log(variance / 0.03**2)
    return off + 1.3 * unlike + stale[:, None]


def _updated(tracks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    miss, variance = _surprise(tracks, boxes)
    gain = tracks["covariance"][:, 0] / variance[:, None]
    tracks["state"] += gain * miss[:, None]
    tracks["state"][:, 1] = np.clip(tracks["state"][:, 1], 0, 1)
    tracks["covariance"] -= gain[:, :, None] * tracks["covariance"][:, :1]
    tracks["shape"] += 0.6 * (boxes["shape"] - tracks["shape"])
    tracks["boxes"] += 1
    tracks["unseen_m"] = 0
    return tracks
