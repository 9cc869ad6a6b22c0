"""The lens from the trunks' roundness, where the road is too straight to show it.

On a straight road a wrong focal length stretches the scene along the camera's axis, and fits the
feature tracks as well as the right one. But it makes each trunk an ellipse, which seems to swell or
shrink as it is passed. Distortion does so too, and is told apart by whether the trunk's rays meet.
"""

from __future__ import annotations

from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ...cameras.model import CameraModel
from ..detections import Detections
from ..diameters.edges import Edges
from ..diameters.views import row_means, row_weights
from .odometry.bundle import DISTORTIONS
from .parameters import Parameters
from .rays import Poses, Rays, wrapped
from .triangulation import triangulate

MOST_BOXES = 1000
FEWEST_VIEWS = 3  # of a trunk; two rays always meet
REWEIGHTINGS = 4


class Chords(NamedTuple):
    """A trunk's width at the camera's height, in pixels, for each of some boxes."""

    box: np.ndarray
    y: np.ndarray
    left: np.ndarray
    right: np.ndarray
    sigma: np.ndarray


def calibrate_lens(
    seen: Detections, poses: Poses, model: CameraModel, track: np.ndarray, parameters: Parameters
) -> CameraModel:
    """The model with another lens if the trunks contradict its own; or else a surer one, if any."""
    p, noise = parameters.roundness, parameters.noise
    if model.focal_sigma < p.sure_ratio:
        return model
    rays = Rays.through(seen, poses, model, noise)
    range_m = np.abs(triangulate(rays, track, noise).place[track] - rays.origin)
    box, y, left, right, sigma_px = _chords(seen, poses, model, track, range_m, p.farthest_m)
    if not len(box):
        return model
    frame, track = seen.frame[box], np.unique(track[box], return_inverse=True)[1]
    weight, tilted = poses.weight[frame], _tilted(model, poses, frame)
    bearing_sigma = np.hypot(p.bearing_rad, p.place_m / range_m[box])
    width_sigma = p.width_sigmas * np.hypot(sigma_px / (right - left), p.width_ratio)
    rays = replace(
        Rays(*(getattr(rays, field.name)[box] for field in fields(Rays))),
        box_sigma=bearing_sigma / 2,
        weight=weight / bearing_sigma**2,
        foot_weight=np.zeros(len(box)),
    )
    axis = model.yaw + poses.yaw[frame] + poses.heading[frame]
    first_width = -np.diff(tilted.directions(np.array([left, right]), y)[0], axis=0)[0]
    # A preset is either about right, or another lens altogether.
    preset = model.focal_sigma < p.vague_ratio
    zoom_sigma = parameters.calibration.overruled_focal_ratio if preset else model.focal_sigma
    sigmas = np.array([zoom_sigma, p.distortion, p.margin_sigmas, p.oval_ratio])

    def residuals(values: np.ndarray) -> np.ndarray:
        log_zoom, distortion, margin, oval = values * sigmas
        edges = np.array([left, right]) + np.outer([-0.5, 0.5], margin * sigma_px)
        bent = tilted._replace(distortion=model.distortion + distortion)
        (start, end), _ = bent.directions(edges, y)
        off_axis, width = (start + end) / 2, start - end
        turned = replace(rays, bearing=axis + off_axis)
        towards = triangulate(turned, track, noise).place[track] - rays.origin
        # In pixels: as angles, a wrong distortion would make them all look smaller.
        sideways = wrapped(np.angle(towards) - turned.bearing) * first_width / width
        ellipse = np.hypot(np.cos(off_axis), np.sin(off_axis) / np.exp(log_zoom + oval))
        girth = np.log(np.abs(towards * np.sin(width / 2)) / ellipse)
        both = np.array([sideways / bearing_sigma, _deviations(girth, width_sigma, track, p.tail)])
        robust = np.sign(both) * np.sqrt(weight * p.tail * np.log1p(both**2 / p.tail))
        return np.r_[robust.ravel(), values]

    fit = least_squares(residuals, np.zeros(len(sigmas)), bounds=(-5, 5), ftol=1e-4)
    log_zoom, distortion, *_ = fit.x * sigmas
    focal_sigma = zoom_sigma * np.sqrt(np.linalg.inv(fit.jac.T @ fit.jac)[0, 0])
    if abs(log_zoom) < (p.preset_sigmas if preset else p.overruling_sigmas) * focal_sigma:
        error = min(float(np.hypot(focal_sigma, log_zoom)), model.focal_sigma)
        return model._replace(focal_sigma=error)
    found = model._replace(distortion=model.distortion + distortion).zoomed(np.exp(log_zoom))
    distortion = np.clip(found.distortion, *DISTORTIONS)
    return found._replace(distortion=float(distortion), focal_sigma=float(focal_sigma))


def _chords(
    seen: Detections,
    poses: Poses,
    model: CameraModel,
    track: np.ndarray,
    range_m: np.ndarray,
    farthest_m: float,
) -> Chords:
    """Of the near trunks that are clear in several adjusted frames."""
    if seen.edges is None:
        return Chords(*np.zeros((len(Chords._fields), 0)))
    traced = np.isfinite(seen.edges[:, 0, 0])
    box = np.flatnonzero(traced & poses.adjusted[seen.frame] & (range_m < farthest_m))
    edges, (width, height) = Edges.of(seen.edges[box]), model.size
    tilted = _tilted(model, poses, seen.frame[box, None])
    _, rise = tilted.directions(edges.left * width, edges.y * height)
    weight = row_weights(edges, rise * range_m[box, None])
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
