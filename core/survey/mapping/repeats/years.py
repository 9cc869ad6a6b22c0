"""Imagery from different years: where the newest shows no tree, there is none."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ....cameras.model import CameraPath
from ...capture import Capture, each_stream
from ..rays import wrapped
from ..results import TOO_FAINT, TOO_FAR

YEARS_APART = 500  # days. Within that, a tree that one pass lacks is more likely hidden than gone
IN_SIGHT = 1.4  # times the street distance: from so far, a camera would have found a trunk
EDGE_RAD = 0.1  # a place so near the picture's edge may have been outside it, for the GPS's error
STILL_THERE_M = 3.0  # a faint trunk so close in the new imagery is the old tree


def day_of(capture: Capture) -> float:
    return capture.date.toordinal() if capture.date else np.nan


def superseded(
    found: np.ndarray,
    counted: np.ndarray,
    first: np.ndarray,
    captures: Sequence[Capture],
    paths: Sequence[CameraPath],
    street_m: float,
) -> np.ndarray:
    """Which of the `counted` candidates stand where imagery years newer looked and found nothing.

    `first` says which of them are one tree, and `paths` has a camera for each stream.
    """
    trees = found[counted]
    latest = np.full(len(trees), np.nan)
    np.fmax.at(latest, first, trees["day"])
    latest = latest[first]
    hints = found[np.isin(found["verdict"], [TOO_FAINT, TOO_FAR])]
    for tree, close in enumerate(
        _index(hints["place"]).query_ball_point(_xy(trees["place"]), STILL_THERE_M)
    ):
        latest[tree] = np.fmax.reduce(hints["day"][close], initial=latest[tree])

    gone, index = np.zeros(len(trees), bool), _index(trees["place"])
    for (capture, _), path in zip(each_stream(captures), paths):
        if (old := day_of(capture) - latest > YEARS_APART).any():
            gone |= old & looked_at(index, path, street_m)
    # A tree is gone as a whole, or not at all.
    return gone & ~np.isin(first, first[~gone])


def looked_at(places: KDTree, path: CameraPath, street_m: float) -> np.ndarray:
    """Which places a camera passed within `street_m`, and had in view from near enough."""
    frames = np.flatnonzero(np.isfinite(path.xy).all(axis=1))
    near = places.sparse_distance_matrix(
        KDTree(path.xy[frames]), IN_SIGHT * street_m, output_type="ndarray"
    )
    place, frame = near["i"], frames[near["j"]]
    azimuth = np.angle((places.data[place] - path.xy[frame]) @ [1, 1j]) - path.heading[frame]
    edge = 0 if path.model.panoramic else EDGE_RAD
    in_view = np.abs(wrapped(azimuth - path.model.yaw)) <= path.model.half_view - edge
    rows = np.arange(places.n)
    return np.isin(rows, place[in_view]) & np.isin(rows, place[near["v"] <= street_m])


def _xy(place: np.ndarray) -> np.ndarray:
    return np.c_[place.real, place.imag]


def _index(place: np.ndarray) -> KDTree:
    return KDTree(_xy(place))
