"""The lens from the trunks' roundness, where the road is too straight to show it.

On a straight road a wrong focal length stretches the scene along the camera's axis, and fits the
feature tracks as well as the right one. But it makes each trunk an ellipse, which seems to swell or
shrink as it is passed. So do the faults of tracing, which a narrow lens can hardly tell from it.

Trunks that keep their width right across the picture may be seen through a long lens. They may as
well be flat, or traced amiss, and then say nothing of it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import logit

from ...cameras.model import CameraModel
from ..detections import Detections
from ..diameters.edges import Edges
from ..diameters.views import row_means, row_weights
from .calibration import sure_tracks
from .focal_length import Reading
from .parameters import Parameters
from .rays import Poses, Rays
from .triangulation import triangulate

MOST_BOXES = 1000
FEWEST_VIEWS = 3  # of a trunk; two rays always meet
HIGHEST_M = 1.5  # of a chord: level with a camera on a bus, most trunks have forked
REWEIGHTINGS = 4


class Chords(NamedTuple):
    """A trunk's width at one height, in pixels, for each of some boxes."""

    box: np.ndarray
    y: np.ndarray
    left: np.ndarray
    right: np.ndarray
    sigma: np.ndarray


def read_roundness(
    seen: Detections, poses: Poses, model: CameraModel, track: np.ndarray, parameters: Parameters
) -> Reading | None:
    """The focal length at which the trunks keep their diameters; None without clear trunks."""
    p, noise = parameters.roundness, parameters.noise
    rays = Rays.through(seen, poses, model, noise)
    range_m = np.abs(triangulate(rays, track, noise).place[track] - rays.origin)
    usable = sure_tracks(seen, poses, track, parameters.calibration)[track] & (
        range_m < p.farthest_m
    )
    box, y, left, right, sigma_px = _chords(seen, poses, model, track, range_m, usable)
    if not len(box):
        return None
    track, range_m = np.unique(track[box], return_inverse=True)[1], range_m[box]
    (start, end), _ = _tilted(model, poses, seen.frame[box]).directions(np.array([left, right]), y)
    off_axis, girth = (start + end) / 2, np.log(range_m * np.sin((start - end) / 2))
    blur, weight = sigma_px / (right - left), poses.weight[seen.frame[box]]
    girth_sigma = p.width_sigmas * np.hypot(blur, p.width_ratio)
    sigmas = np.array([p.leash_ratio, p.oval_ratio, p.margin_sigmas, p.swell_ratio])

    def residuals(values: np.ndarray, depth: float) -> np.ndarray:
        log_zoom, oval, margin, swell = values * sigmas
        ellipse = np.hypot(np.cos(off_axis), depth * np.sin(off_axis) / np.exp(log_zoom + oval))
        true = girth - np.log(ellipse) + margin * blur + (p.swell + swell) * np.log(range_m)
        off = _deviations(true, girth_sigma, track, p.tail)
        return np.r_[np.sign(off) * np.sqrt(weight * p.tail * np.log1p(off**2 / p.tail)), values]

    fit, flat = (
        least_squares(residuals, np.zeros(len(sigmas)), bounds=(-5, 5), ftol=1e-4, args=(depth,))
        for depth in (1, 0)
    )
    log_focal, variance = np.log(model.focal), np.linalg.inv(fit.jac.T @ fit.jac)[0, 0]
    found = log_focal + p.leash_ratio * fit.x[0], p.leash_ratio * np.sqrt(variance)
    reading = Reading.of_fit(log_focal, p.leash_ratio, *found)
    unleashed = 2 * fit.cost - fit.x[0] ** 2 - reading.squared_error(found[0])
    return reading._replace(ceiling=2 * flat.cost - unleashed - 2 * logit(p.flat_share))


def _chords(
    seen: Detections,
    poses: Poses,
    model: CameraModel,
    track: np.ndarray,
    range_m: np.ndarray,
    usable: np.ndarray,
) -> Chords:
    """Of the `usable` boxes whose trunks are clear in several adjusted frames."""
    if seen.edges is None:
        return Chords(*np.zeros((len(Chords._fields), 0)))
    traced = np.isfinite(seen.edges[:, 0, 0])
    box = np.flatnonzero(traced & poses.adjusted[seen.frame] & usable)
    edges, (width, height) = Edges.of(seen.edges[box]), model.size
    tilted = _tilted(model, poses, seen.frame[box, None])
    _, rise = tilted.directions(edges.left * width, edges.y * height)
    weight = row_weights(edges, rise * range_m[box, None] + max(model.height_m - HIGHEST_M, 0))
    views = np.bincount(track[box], weight.any(axis=1), minlength=track.max() + 1)
    tracks = np.flatnonzero(views >= FEWEST_VIEWS)
    tracks = tracks[:: 1 + int(views[tracks].sum()) // MOST_BOXES]
    kept = weight.any(axis=1) & np.isin(track[box], tracks)
    columns = edges.y * height, edges.left * width, edges.right * width, edges.sigma * width
    return Chords(box[kept], *(row_means(column[kept], weight[kept]) for column in columns))


def _tilted(model: CameraModel, poses: Poses, frame: np.ndarray) -> CameraModel:
    """As in these frames, with azimuths from its own axis."""
    pitch, roll = model.pitch + poses.pitch[frame], model.roll + poses.roll[frame]
    return model._replace(yaw=0.0, pitch=pitch, roll=roll)


def _deviations(
    values: np.ndarray, sigma: np.ndarray, track: np.ndarray, tail: float
) -> np.ndarray:
    """In sigmas, from each track's robust mean."""
    off = np.zeros(len(values))
    for _ in range(REWEIGHTINGS):
        weight = sigma**-2 / (1 + off**2 / tail)
        off = (
            values - (np.bincount(track, weight * values) / np.bincount(track, weight))[track]
        ) / sigma
    return off
