"""Self-calibration from the trunks: of the camera's height, or without feature tracks, of it all.

A good model makes each track's rays meet, and puts its feet on level ground. Straight road shows
everything but the focal length, which trades exactly against the trees' offsets. Corners show that.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from ...cameras.lenses import Lens
from ...cameras.model import CameraModel
from ..detections import Detections
from .focal_length import LOG_FOCALS, camera_misfit, with_likeliest_lens
from .parameters import Calibration, Parameters
from .rays import Poses, Rays, wrapped
from .triangulation import triangulate

MOST_BOXES = 1000
LOG_ZOOMS = np.linspace(-0.66, 0.9, 27)  # of the nominal focal length, that corners are tried at
MEASURED_SIGMA = 0.03  # trunks alone give no surer focal length, nor overrule one
BOUNDS = {
    "yaw": (-np.inf, np.inf),
    "pitch": (-1.2, 1.2),
    "roll": (-0.8, 0.8),
    "distortion": (0, 1.3),
    "height_m": (0.3, 5),
}


def calibrate_ground(
    seen: Detections,
    poses: Poses,
    model: CameraModel,
    road_seen: bool,
    track: np.ndarray,
    parameters: Parameters,
) -> CameraModel:
    """What bundle adjustment leaves open: the camera's height, and its tilt across the road."""
    p, sure = parameters.calibration, sure_tracks(seen, poses, track, parameters.calibration)
    if not sure.any():
        return model
    sigmas = {
        "pitch": p.adjusted_rad + p.pitch_rad * abs(np.sin(model.yaw)),
        "roll": p.adjusted_rad + p.roll_rad * abs(np.cos(model.yaw)),
        "height_m": p.measured_height_m if road_seen else p.height_m,
    }
    return _fitted(model, sigmas, _residuals(seen, poses, model, track, sure, parameters, False))


def calibrate(
    seen: Detections,
    poses: Poses,
    nominal: CameraModel,
    stated: Lens | None,
    track: np.ndarray,
    parameters: Parameters,
) -> CameraModel:
    """The whole model, which stays near the nominal one where the tracks say little."""
    p, model = parameters.calibration, nominal
    sure, turn = sure_tracks(seen, poses, track, p), _spread(poses.heading[seen.frame], track)
    if (straight := sure & (turn < p.straight_rad)).any():
        # On a ruled line, the GPS's sway is not taken for the camera's.
        ruled = replace(poses, place=poses.distance + 0j, heading=np.zeros_like(poses.heading))
        sigmas = {
            "yaw": p.yaw_rad,
            "pitch": p.pitch_rad,
            "roll": p.roll_rad,
            "height_m": p.height_m,
        }
        if not model.panoramic:
            sigmas["distortion"] = p.stated_distortion if stated else p.unknown_distortion
        residuals = _residuals(seen, ruled, model, track, straight, parameters, in_pixels=True)
        model = _fitted(model, sigmas, residuals)
    if model.focal_sigma <= MEASURED_SIGMA:  # as a panorama's is
        return model

    misfit = p.camera_weight * camera_misfit(model, bool(straight.any()), parameters.focal_length)
    if (cornering := sure & (turn > p.corner_rad)).any():
        residuals = _residuals(seen, poses, model, track, cornering, parameters, in_pixels=False)
        tried = [np.sum(residuals(model.zoomed(zoom)) ** 2) for zoom in np.exp(LOG_ZOOMS)]
        log_zooms = LOG_FOCALS - np.log(model.focal)
        misfit += p.corner_weight * np.interp(log_zooms, LOG_ZOOMS, tried, np.inf, np.inf)
    model = with_likeliest_lens(model, stated, misfit, parameters.focal_length)
    least = MEASURED_SIGMA if stated or cornering.any() else p.guessed_ratio
    return model._replace(focal_sigma=max(model.focal_sigma, least))


def sure_tracks(seen: Detections, poses: Poses, track: np.ndarray, p: Calibration) -> np.ndarray:
    """Which tracks have enough confident boxes to be used."""
    worth = poses.strides.clip(0, p.sure_strides)[seen.frame]
    return (
        np.bincount(track, np.where(seen.confidence >= seen.threshold, worth, 0)) > p.sure_strides
    )


def _fitted(
    start: CameraModel, sigmas: dict[str, float], residuals: Callable[[CameraModel], np.ndarray]
) -> CameraModel:
    """The model with the fields that have a prior sigma fitted."""
    bounds, scale = np.transpose([BOUNDS[name] for name in sigmas]), list(sigmas.values())
    prior = np.clip([getattr(start, name) for name in sigmas], *bounds)

    def model(values: np.ndarray) -> CameraModel:
        return start._replace(**dict(zip(sigmas, values.tolist())))

    def with_prior(values: np.ndarray) -> np.ndarray:
        return np.r_[residuals(model(values)), (values - prior) / scale]

    return model(least_squares(with_prior, prior, bounds=bounds, x_scale=scale, ftol=1e-3).x)


def _residuals(
    seen: Detections,
    poses: Poses,
    start: CameraModel,
    track: np.ndarray,
    chosen: np.ndarray,
    parameters: Parameters,
    in_pixels: bool,
) -> Callable[[CameraModel], np.ndarray]:
    """A function that gives a model's robust residuals on the chosen tracks.

    They are measured in the unit of their main source, pixels for boxes and angles for the GPS's
    heading. In the other, a wrong lens would make them all look smaller.
    """
    p, noise = parameters.calibration, parameters.noise
    tracks = np.flatnonzero(chosen)[:: 1 + np.count_nonzero(chosen[track]) // MOST_BOXES]
    boxes = np.isin(track, tracks)
    seen = replace(
        seen, frame=seen.frame[boxes], box=seen.box[boxes], confidence=seen.confidence[boxes]
    )
    track = np.searchsorted(tracks, track[boxes])
    first = Rays.through(seen, poses, start, noise)

    def residuals(model: CameraModel) -> np.ndarray:
        rays = Rays.through(seen, poses, model, noise)
        zoom = first.width / rays.width if in_pixels else 1
        rays = replace(rays, box_sigma=first.box_sigma / zoom, weight=first.weight * zoom**2)
        towards = triangulate(rays, track, noise).place[track] - rays.origin
        sideways = wrapped(np.angle(towards) - rays.bearing) * np.sqrt(rays.weight)
        upward = (rays.foot + model.height_m / np.abs(towards)) * np.sqrt(poses.weight[seen.frame])
        # A cut-off foot says that the ground is lower still: else car roofs would pass for it.
        upward = np.where(first.cut_off, upward.clip(max=0), upward) / p.foot_rise
        upward *= (first.top - first.foot) / (rays.top - rays.foot)
        both = np.r_[p.bearing_weight * sideways, upward]
        return np.sign(both) * np.sqrt(np.log1p(both**2))  # Cauchy's loss

    return residuals


def _spread(values: np.ndarray, track: np.ndarray) -> np.ndarray:
    """The greatest minus the least value in each track."""
    least, greatest = np.full(track.max() + 1, np.inf), np.full(track.max() + 1, -np.inf)
    np.minimum.at(least, track, values)
    np.maximum.at(greatest, track, values)
    return greatest - least
