"""From spots in a drive's frames to places on the ground."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .stereo import Stereo
from .store import SIGHT_M, Frames

Ray = tuple[np.ndarray, np.ndarray]  # the camera's place, and a unit vector from it

LEAST_PARALLAX = np.radians(4)
FIRST_GUESS_M = 6.0  # from the line of travel
CLICK_M = 0.15  # how far beside a trunk a click may fall
FURTHEST_M = 2 * SIGHT_M


def crossing(rays: Sequence[Ray]) -> np.ndarray | None:
    """The place nearest to all the rays, by least squares; None unless they meet ahead.

    >>> north, north_west = np.array([0, 1]), np.array([-0.6, 0.8])
    >>> crossing([(np.array([1, 0]), north), (np.array([4, 0]), north_west)]).round(6).tolist()
    [1.0, 4.0]
    """
    origins, ways = (np.array(column, float) for column in zip(*rays))
    normals = ways[:, ::-1] * [-1, 1]
    if np.abs(normals @ ways.T).max() < LEAST_PARALLAX:
        return None
    distances = (normals * (origins - origins[0])).sum(axis=1)
    place = origins[0] + np.linalg.lstsq(normals, distances, rcond=None)[0]
    ranges = ((place - origins) * ways).sum(axis=1)
    return place if ranges.min() > 0 and ranges.min() <= FURTHEST_M else None


def ray_of_box(frames: Frames, box: int) -> Ray:
    frame, (x0, y0, x1, y1) = frames.boxes.frame[box], frames.boxes.corners[box]
    return frames.shots.xy[frame], frames.ray(frame, (x0 + x1) / 2, (y0 + y1) / 2)[0]


def boxed_places(frames: Frames, among: Sequence[int]) -> np.ndarray:
    """Where the trunks stand that are boxed in several of these frames."""
    rays = defaultdict(list)
    for frame in among:
        for box in frames.boxes_in(frame):
            rays[frames.shots.camera[frame], frames.boxes.tree_id[box]].append(
                ray_of_box(frames, box)
            )
    places = [place for place in map(crossing, rays.values()) if place is not None]
    return np.reshape(places, (-1, 2))


def place_of_click(stereo: Stereo, frame: int, x: float, y: float) -> np.ndarray | None:
    """Where the trunk stands that was clicked: by stereo, or else where its foot meets the ground.

    None if neither tells.
    """
    frames = stereo.frames
    camera, (way, rise) = frames.shots.xy[frame], frames.ray(frame, x, y)
    off_course = np.arctan2(way[1], way[0]) - frames.heading[frame]
    range_m = _stereo_range(stereo, frame, way, FIRST_GUESS_M / max(abs(np.sin(off_course)), 0.3))
    if range_m is not None:  # the nearer the plane is to the trunk, the better the match
        range_m = _stereo_range(stereo, frame, way, range_m) or range_m
    elif rise < 0:
        range_m = frames.model(frame).height_m / -rise
    return camera + range_m * way if range_m is not None and range_m <= FURTHEST_M else None


def _stereo_range(stereo: Stereo, frame: int, way: np.ndarray, guess_m: float) -> float | None:
    """The nearest thing along a ray: a trunk is thin, so some columns see past it."""
    guess = stereo.frames.shots.xy[frame] + guess_m * way
    ranges = []
    for other in stereo.partners(frame, guess, must_show=False):
        profile = stereo.profile(frame, other, guess, reach_m=1.0)
        on_it = np.abs(profile.way @ [way[1], -way[0]]) * guess_m <= CLICK_M
        if (found := profile.range_m[on_it & profile.matched]).size > 1:
            ranges.append(np.quantile(found, 0.25))
    return float(min(ranges)) if ranges and min(ranges) <= FURTHEST_M else None
