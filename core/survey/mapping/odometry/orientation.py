"""Which way a camera looks, from its own pictures: compass headings are often absent or wrong.

The essential matrix of two frames (Nistér 2004, in RANSAC) gives the direction of travel between
them, and tells the false matches.
"""

from __future__ import annotations

import cv2
import numpy as np

from ....cameras.model import CameraModel
from ..rays import wrapped
from .feature_tracks import FeatureTracks

FEWEST_INLIERS = 12  # that tie two frames together
INLIER_PX = 3.0  # wide, as the lens is not yet calibrated
OFF_PLANE = 0.25  # the least cosine to the lens's axis, ahead or behind, of a ray that is used
STEEPEST = 0.4  # the sine of a believable direction of travel above the picture's horizon
SLIGHT_TURN_RAD = 0.1  # a pose that turns more may be the false one of two
AS_GOOD = 0.9  # of the most inliers: among such poses, the one that turns least is taken
STEADY_RAD, STEADY_SHARE = np.radians(30), 0.5  # a mounted camera keeps so close to one yaw

RelativePose = tuple[tuple[float, float], np.ndarray]


def travel_directions(
    tracks: FeatureTracks, model: CameraModel, count: int
) -> tuple[np.ndarray, FeatureTracks]:
    """The azimuth of each frame's move from the picture's centre, or NaN; and the inliers."""
    seen = tracks.sightings
    # Each sighting is paired with its point's previous one.
    order = np.lexsort([seen["frame"], seen["point"]])
    again = seen["point"][order[1:]] == seen["point"][order[:-1]]
    before = seen["first_xy"].copy()
    before[order[1:][again]] = seen["xy"][order[:-1][again]]
    start, end = (_unit(model.rays(*xy.T.astype(float))) for xy in (before, seen["xy"]))

    azimuth, inlier = np.full(count, np.nan), np.zeros(len(seen), bool)
    bounds = np.searchsorted(seen["frame"], np.arange(count + 1))
    tolerance = INLIER_PX * tracks.pixel / model.focal_px
    for frame in np.flatnonzero(np.diff(bounds) >= FEWEST_INLIERS):
        rows = slice(bounds[frame], bounds[frame + 1])
        if found := relative_pose(start[rows], end[rows], tolerance):
            (leaving, arriving), inlier[rows] = found
            azimuth[frame] = arriving
            if np.isnan(azimuth[frame - 1]):
                azimuth[frame - 1] = leaving
    return azimuth, tracks.cut_at(~inlier)


def relative_pose(start: np.ndarray, end: np.ndarray, tolerance: float) -> RelativePose | None:
    """The azimuth of the move in each of two cameras, and which pairs of unit rays agree."""
    usable = (np.abs(start[:, 0]) > OFF_PLANE) & (np.abs(end[:, 0]) > OFF_PLANE)
    if usable.sum() < FEWEST_INLIERS:
        return None
    # OpenCV's axes are (left, up, ahead) here. A ray behind meets the same epipolar line.
    start, end = np.roll(start, -1, axis=1), np.roll(end, -1, axis=1)
    planes = [rays[usable, :2] / rays[usable, 2:] for rays in (start, end)]
    essential, _ = cv2.findEssentialMat(*planes, np.eye(3), cv2.USAC_DEFAULT, 0.99, tolerance, 300)
    if essential is None:
        return None
    *turns, shift = cv2.decomposeEssentialMat(essential[:3])
    poses = [(turn, shift) for turn in turns]
    if max(map(np.trace, turns)) < 1 + 2 * np.cos(SLIGHT_TURN_RAD):
        poses += _poses_before_a_wall(planes[0], planes[1], tolerance)
    trials = [
        (turn, move, _agreeing(start @ turn.T, end, move, tolerance))
        for turn, shift in poses
        for move in _unit(np.r_[shift.T, -shift.T])  # of the second camera, in its own axes
        if turn[1, 1] > np.sqrt(1 - STEEPEST**2) and abs(move[1]) < STEEPEST
    ]
    most = max((agree.sum() for *_, agree in trials), default=0)
    if most < FEWEST_INLIERS:
        return None
    good = [trial for trial in trials if trial[2].sum() >= AS_GOOD * most]
    turn, move, agree = max(good, key=lambda trial: (np.trace(trial[0]), trial[2].sum()))
    leaving = turn.T @ move
    return (np.arctan2(leaving[0], leaving[2]), np.arctan2(move[0], move[2])), agree


def _poses_before_a_wall(start: np.ndarray, end: np.ndarray, tolerance: float) -> list[tuple]:
    """A flat house front fits two poses, of which RANSAC finds either. The true one turns less."""
    homography, _ = cv2.findHomography(start, end, cv2.USAC_DEFAULT, tolerance, maxIters=200)
    if homography is None:
        return []
    _, turns, shifts, _ = cv2.decomposeHomographyMat(homography, np.eye(3))
    return list(zip(turns, shifts))


def _agreeing(start: np.ndarray, end: np.ndarray, move: np.ndarray, tolerance: float) -> np.ndarray:
    """A point in front of both cameras drifts along its epipolar plane, away from the move."""
    normal = _unit(np.cross(move, start))
    on_plane = np.abs(np.sum(normal * end, axis=1)) < tolerance
    return on_plane & (np.sum(np.cross(start, end) * normal, axis=1) > -tolerance / 2)


def mounting(yaw: np.ndarray, heading: np.ndarray) -> tuple[float, np.ndarray]:
    """The camera's usual yaw, and its turn from that in each frame: none, if it is mounted.

    `yaw` is measured from the `heading`, and is NaN in some frames but not all.
    """
    known = np.flatnonzero(np.isfinite(yaw))
    usual, steady = _mode(yaw[known])
    if steady:
        return usual, np.zeros(len(yaw))
    compass, locked = _mode(yaw[known] + heading[known])
    if locked:  # as stabilised panoramas are
        return usual, wrapped(compass - heading - usual)
    nearest = np.rint(np.interp(np.arange(len(yaw)), known, np.arange(len(known)))).astype(int)
    return usual, wrapped(yaw[known[nearest]] - usual)


def contradicted(yaw: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """The frames whose pictures show a move that the route and the mounting rule out.

    False matches can agree with each other, as in foliage or among like windows. A move is the
    chord of any bend, so that it may stray by as much as the route turned.
    """
    if np.isnan(yaw).all():
        return np.zeros(len(yaw), bool)
    usual, turns = mounting(yaw, heading)
    bend = np.abs(wrapped(np.diff(heading, prepend=heading[0])))
    return np.abs(wrapped(yaw - usual - turns)) > STEADY_RAD + bend


def compass_yaw(compass: np.ndarray, heading: np.ndarray) -> float:
    """The yaw that a compass's degrees give, if they are alive and keep to one; or else ahead."""
    known = np.isfinite(compass)
    if len(np.unique(compass[known])) < 2:
        return 0.0
    yaw, steady = _mode(np.radians(90 - compass[known]) - heading[known])
    return yaw if steady else 0.0


def _mode(angles: np.ndarray) -> tuple[float, bool]:
    """The middle of the densest cluster, and whether most angles keep to it.

    Its opposite counts too: along a row of like windows, false matches seem to move backwards.
    """
    trials = np.radians(np.arange(0, 360, 5))
    off = wrapped(angles - trials[:, None])
    best = np.argmax(np.clip(1 - (off / STEADY_RAD) ** 2, 0, None).sum(axis=1))
    close = np.abs(off[best]) < STEADY_RAD
    steady = np.mean(close | (np.abs(off[best]) > np.pi - STEADY_RAD)) >= STEADY_SHARE
    return float(wrapped(trials[best] + np.median(off[best, close]))), bool(steady)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
