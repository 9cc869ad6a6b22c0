"""Find how the camera is mounted, and refine its lens, from the trunks that it tracked.

A good mount makes each track's rays meet, and puts its feet on level ground. Straight road shows
everything but the focal length, which trades exactly against the trees' offsets. Corners show that.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.special import softmax

from ..records import Camera, Detections
from .camera import Mount
from .triangulation import Poses, Rays, triangulate

MOST_BOXES = 1000
STRAIGHT, CORNER = np.radians([6, 20])  # how far the vehicle turned while it saw a trunk
LOWEST = Mount(yaw=-3, pitch=-1, roll=-0.5, focal=0, bend=0, height=0.3)
HIGHEST = Mount(yaw=3, pitch=1, roll=0.5, focal=np.inf, bend=1.3, height=5)


def calibrate(seen: Detections, poses: Poses, camera: Camera, track: np.ndarray) -> Mount:
    """The camera's mount, which stays near the nominal one where the tracks say little."""
    mount = nominal = Mount.nominal(camera)
    zoom_leeway, bend_leeway = (0.06, 0.15) if camera.lens else (0.22, 0.5)
    leeway = np.array(Mount(0.3, 0.2, 0.05, zoom_leeway * nominal.focal, bend_leeway, 0.4))
    sure = np.bincount(track, poses.weight[seen.frame] * (seen.score >= seen.threshold)) > 2
    turn = _spread(poses.heading[seen.frame], track)

    if (straight := sure & (turn < STRAIGHT)).any():
        ruled = replace(poses, place=poses.distance + 0j, heading=0 * poses.heading)  # no GPS sway
        misfit = _misfit(seen, ruled, mount, track, straight, in_pixels=True)

        def errors(values: np.ndarray) -> np.ndarray:
            trial = Mount(*values)._replace(focal=nominal.focal)
            return np.r_[misfit(trial), (values - nominal) / leeway]

        fit = least_squares(errors, mount, bounds=(LOWEST, HIGHEST), x_scale=leeway, ftol=1e-3)
        mount = Mount(*fit.x)._replace(focal=nominal.focal)

    logs = np.linspace(-0.66, 0.66, 23)
    trials = [mount.zoomed(factor) for factor in np.exp(logs)]
    # Strong evidence may overrule even a stated lens.
    cost = np.minimum((logs / zoom_leeway) ** 2, 10 + (logs / 0.3) ** 2)
    cost += [
        (np.log(t.height / nominal.height) / 0.3) ** 2 + (max(t.bend - 1, 0) / 0.2) ** 2
        for t in trials
    ]
    if (cornering := sure & (turn > CORNER)).any():
        misfit = _misfit(seen, poses, mount, track, cornering, in_pixels=False)
        # Halved, because the boxes at one corner share the GPS's error there.
        cost += [np.sum(misfit(trial) ** 2) / 2 for trial in trials]
    return mount.zoomed(np.exp(softmax(-cost / 2) @ logs))


def _misfit(
    seen: Detections,
    poses: Poses,
    start: Mount,
    track: np.ndarray,
    chosen: np.ndarray,
    in_pixels: bool,
) -> Callable[[Mount], np.ndarray]:
    """A function that gives a mount's robust errors on the chosen tracks.

    They are measured in the unit of their main source, pixels for boxes and angles for the GPS's
    heading. In the other, a wrong lens would make them all look smaller.
    """
    tracks = np.flatnonzero(chosen)[:: 1 + chosen[track].sum() // MOST_BOXES]
    boxes = np.isin(track, tracks)
    seen = replace(seen, frame=seen.frame[boxes], box=seen.box[boxes])
    track = np.searchsorted(tracks, track[boxes])
    first = Rays.through(seen, poses, start)

    def errors(mount: Mount) -> np.ndarray:
        rays = Rays.through(seen, poses, mount)
        zoom = first.width / rays.width if in_pixels else 1
        rays = replace(rays, noise=first.noise / zoom, weight=first.weight * zoom**2)
        towards = triangulate(rays, track).place[track] - rays.origin
        sideways = np.angle(towards * np.exp(-1j * rays.bearing)) * np.sqrt(rays.weight)
        upward = (rays.foot + mount.height / np.abs(towards)) * np.sqrt(poses.weight[seen.frame])
        # A cut-off foot says that the ground is lower still: else car roofs would pass for it.
        upward = np.where(first.cut_off, upward.clip(max=0), upward) / 0.03
        both = np.r_[2 * sideways, upward * (first.top - first.foot) / (rays.top - rays.foot)]
        return np.sign(both) * np.sqrt(np.log1p(both**2))

    return errors


def _spread(values: np.ndarray, track: np.ndarray) -> np.ndarray:
    """The greatest minus the least value in each track."""
    extremes = np.full((track.max() + 1, 2), -np.inf)
    np.maximum.at(extremes, track, np.c_[values, -values])
    return extremes.sum(axis=1)
