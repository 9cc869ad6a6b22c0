"""Imagery from different years: a tree is gone where the newer shows its place, and empty."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ....cameras.model import CameraPath
from ....change.drift import ANCHOR_M, ANCHORS
from ....change.sight import Thresholds, view_of
from ....change.statuses import IN_PLAIN_VIEW, OCCUPIED
from ....frames.stereo import Stereo
from ....frames.store import Boxes, Frames, Shots
from ....media.video import fitted
from ...capture import CameraStream, Capture, each_stream
from ...export.frames import LONGEST_SIDE, PANORAMA_WIDTH, kept_frames
from ..results import TOO_FAINT, TOO_FAR

YEARS_APART = 500  # days. Within that, a tree that one pass lacks is more likely hidden than gone
STILL_THERE_M = 3.0  # a faint trunk so close in the new imagery is the old tree
UNANCHORED_M = 4.0  # so far around must be empty, where no neighbour shows the GPS's offset
GROWN_CM = np.inf  # a trunk that was counted years ago is no sapling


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
    """Which of the `counted` candidates stood where imagery years newer shows an empty place.

    `first` says which of them are one tree, and `paths` has a camera for each stream.
    """
    trees = found[counted]
    latest = np.full(len(trees), np.nan)
    np.fmax.at(latest, first, trees["day"])
    latest = latest[first]
    hints = found[np.isin(found["verdict"], [TOO_FAINT, TOO_FAR])]
    for tree, close in enumerate(
        _index(hints["place"]).query_ball_point(xy_of(trees["place"]), STILL_THERE_M)
    ):
        latest[tree] = np.fmax.reduce(hints["day"][close], initial=latest[tree])

    empty, occupied = np.zeros((2, len(trees)), bool)
    for (capture, stream), path in zip(each_stream(captures), paths):
        old = np.flatnonzero(day_of(capture) - latest > YEARS_APART)
        if not len(old) or not len(stream.detections.number):  # or there are no pictures
            continue
        stereo, newer = _stereo(capture, stream, path), trees["day"] == day_of(capture)
        away_m, _ = KDTree(stereo.frames.shots.xy).query(xy_of(trees["place"][old]))
        for tree in old[away_m <= street_m]:
            place, radius_m = _sought(tree, trees, first, newer)
            view = view_of(place, stereo, GROWN_CM, Thresholds(radius_m=radius_m))
            empty[tree] |= view == IN_PLAIN_VIEW
            occupied[tree] |= view == OCCUPIED
    # A tree is gone as a whole, or not at all.
    return ~np.isin(first, first[occupied | ~empty])


def _sought(
    tree: int, trees: np.ndarray, first: np.ndarray, newer: np.ndarray
) -> tuple[np.ndarray, float]:
    """Where the `newer` pass's GPS would put a tree, by its neighbours; and within what radius."""
    place, apart = trees["place"], np.abs(trees["place"] - trees["place"][tree])
    near = np.flatnonzero((trees["day"] == trees["day"][tree]) & (apart <= ANCHOR_M))
    near = near[np.argsort(apart[near])]
    was, now = np.nonzero(first[near, None] == first[newer])
    shifts = xy_of(place[newer][now] - place[near[was]])[:ANCHORS]
    shift = np.median(shifts, axis=0) if len(shifts) else np.zeros(2)
    doubt_m = np.median(np.hypot(*(shifts - shift).T)) * 2 if len(shifts) > 1 else UNANCHORED_M
    return xy_of(place[tree])[0] + shift, max(Thresholds.radius_m, min(doubt_m, UNANCHORED_M))


def _stereo(capture: Capture, stream: CameraStream, path: CameraPath) -> Stereo:
    """On the frames that a count would keep, which are decoded when they are looked at."""
    seen = stream.detections
    kept = kept_frames(capture.trajectory.distance_at(seen.time))
    kept = kept[np.isfinite(path.xy[kept, 0])]
    size = fitted(stream.source.size, PANORAMA_WIDTH if path.model.panoramic else LONGEST_SIDE)

    def read(number: Path) -> np.ndarray:
        return dict(stream.source.read([int(number.name)], size)).get(int(number.name), np.empty(0))

    shots = Shots.along(path, kept, seen.number[kept].astype(str))
    return Stereo(Frames([path.model], shots, Boxes.none()), read)


def xy_of(place: np.ndarray) -> np.ndarray:
    return np.c_[place.real, place.imag]


def _index(place: np.ndarray) -> KDTree:
    return KDTree(xy_of(place))
