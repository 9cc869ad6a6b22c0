"""The spans in which a camera did not survey its road: it was turned away, or going backwards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import find_objects, label

from ...telemetry.trajectory import Trajectory
from .egomotion import Motion


@dataclass(frozen=True)
class BlindParameters:
    """Set by hand. A fixed camera's `Motion.onward` is over 0.7 on real drives and walks."""

    steady_onward: float = 0.5  # a camera whose median is lower swings too much to be judged
    least_onward: float = 0.2
    least_bend: float = 0.1  # rad/s towards the side that the camera faces
    least_onward_in_bend: float = -0.8
    moving_speed: float = 0.8  # m/s
    least_m: float = 4.0  # between the first and the last probe of a span
    cusp_reach_m: float = 3.0  # the way there and the way on, each this long, are opposed
    cusp_cosine: float = -0.7
    shuffle_m: float = 15.0  # a shorter leg between two cusps is reversed, even without a probe
    same_line_m: float = 4.0


BLIND = BlindParameters()


def turned_away(motion: Motion, route: Trajectory) -> np.ndarray:
    """Rows of start and end: two or more probes on the move that lack the usual flow."""
    speed = route.distance_at(motion.time + 0.5) - route.distance_at(motion.time - 0.5)
    judged = (speed > BLIND.moving_speed) & np.isfinite(motion.onward)
    time, onward = motion.time[judged], motion.onward[judged]
    if not len(time) or np.quantile(onward, 0.7) < BLIND.steady_onward:
        return np.zeros((0, 2))
    telling = ~_explained_by_bend(motion, route)[judged]
    # The camera turned at some time between two probes, so a span reaches to the good ones.
    around, spans = np.r_[-np.inf, time, np.inf], []
    for (run,) in find_objects(label(onward < BLIND.least_onward)[0]):
        # The GPS lags at either end of a stop, so the probes must be neighbours, and on the move.
        if (np.diff(np.flatnonzero(judged)[run]) == 1).any() and telling[run].sum() >= 2:
            metres = np.ptp(route.distance_at(time[run]))
            spans += [around[[run.start, run.stop + 1]]] if metres > BLIND.least_m else []
    return np.reshape(spans, (-1, 2))


def _explained_by_bend(motion: Motion, route: Trajectory) -> np.ndarray:
    """For a camera that looks into a bend, what lies beyond its centre flows backwards."""
    bend = route.heading_at(motion.time + 0.5) - route.heading_at(motion.time - 0.5)
    looks_in = bend * np.sin(motion.yaw) > BLIND.least_bend
    return looks_in & (motion.speed > 0) & (motion.onward > BLIND.least_onward_in_bend)


def reversals(motion: Motion, route: Trajectory) -> np.ndarray:
    """Rows of start and end: from going backwards, until the vehicle is on new road again.

    A trajectory has a cusp where a vehicle reverses, and also where a walker turns round. The
    pictures tell them apart.
    """
    cusps = _cusps(route)
    ends = np.r_[route.time[0], cusps, route.time[-1]]
    spans = []
    for leg, (start, end) in enumerate(zip(ends[:-1], ends[1:]) if len(cusps) else ()):
        probes = (motion.time > start) & (motion.time < end) & (motion.speed > 0)
        if probes.any():
            backwards = np.median(motion.onward[probes]) < -BLIND.least_onward
        else:
            metres = route.distance_at(end) - route.distance_at(start)
            backwards = 0 < leg < len(cusps) and metres < BLIND.shuffle_m
        if backwards:
            spans.append((start, _regained(route, start, end)))
    return np.reshape(spans, (-1, 2))


def _cusps(route: Trajectory) -> np.ndarray:
    """The times at which the direction of travel flips on the spot."""
    known = np.isfinite(route.xy[:, 0])
    time, xy, distance = route.time[known], route.xy[known], route.distance[known]
    behind, ahead = (
        np.column_stack([np.interp(distance + metres, distance, axis) for axis in xy.T]) - xy
        for metres in (-BLIND.cusp_reach_m, BLIND.cusp_reach_m)
    )
    cosine = -(behind * ahead).sum(axis=1) / BLIND.cusp_reach_m**2
    runs = find_objects(label(cosine < BLIND.cusp_cosine / 2)[0])
    sharpest = [run.start + np.argmin(cosine[run]) for (run,) in runs]
    return np.array([time[row] for row in sharpest if cosine[row] < BLIND.cusp_cosine])


def _regained(route: Trajectory, start: float, end: float) -> float:
    """When the vehicle passes again where it began to reverse; `end` if it leaves another way."""
    backed_m = route.distance_at(end) - route.distance_at(start)
    again = (route.time >= end) & (route.distance <= route.distance_at(end) + 1.5 * backed_m)
    apart = np.hypot(*(route.xy[again] - route.xy_at(np.array(start))).T)
    if not (apart < BLIND.same_line_m).any():
        return end
    return float(route.time[again][np.nanargmin(apart)])
