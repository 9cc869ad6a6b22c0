"""Move each pass to where the passes together put its trees, so that all lie on one street."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.ndimage import convolve1d

from ....cameras.model import CameraPath
from ...capture import Capture, each_stream
from ..parameters import FITTED
from ..results import Placed, Trees
from .years import xy_of

STEP_M = 10.0  # of driving, between the values of a shift
STEADY_M = 30.0  # over which a route is moved as one
LASTING_M = 200.0  # from the last shared tree until it is moved half as far
SomePlaced = TypeVar("SomePlaced", bound=Placed)


class Sightings(NamedTuple):
    """A row for each tree on each pass."""

    tree: np.ndarray
    capture: np.ndarray
    driven: np.ndarray
    place: np.ndarray  # by that pass alone


class Shift(NamedTuple):
    """What is added to a capture's places, by the metres driven."""

    driven: np.ndarray
    by: np.ndarray

    def at(self, driven: np.ndarray) -> np.ndarray:
        return np.interp(driven, self.driven, self.by)

    def turn(self, driven: np.ndarray, heading: np.ndarray) -> np.ndarray:
        """The angle by which it turns a route with this heading."""
        change = (self.at(driven + STEP_M / 2) - self.at(driven - STEP_M / 2)) / STEP_M
        return np.angle(1 + change * np.exp(-1j * heading))


def align_passes(captures: Sequence[Capture], trees: Trees) -> tuple[list[Capture], Trees]:
    """The routes, the cameras and the trees, with the differences between passes taken out."""
    seen = _sightings(captures, trees, trees)
    again = np.bincount(seen.tree)[seen.tree] > 1
    if not again.any():
        return list(captures), trees
    pull = trees.xy[seen.tree] @ [1, 1j] - seen.place
    shifts, moved, cameras, paths = [], [], [], iter(trees.cameras)
    for number, capture in enumerate(captures):
        own, route = again & (seen.capture == number), capture.trajectory
        shifts.append(shift := _smoothed(seen.driven[own], pull[own], route.distance[-1]))
        xy = route.xy + xy_of(shift.at(route.distance))
        moved.append(replace(capture, trajectory=replace(route, xy=xy)))
        cameras += [
            _moved_camera(next(paths), capture, s.detections.time, shift) for s in capture.streams
        ]
    left_out = trees.left_out and _moved(
        trees.left_out, _sightings(captures, trees, trees.left_out), shifts
    )
    return moved, replace(_moved(trees, seen, shifts), cameras=cameras, left_out=left_out)


def _sightings(captures: Sequence[Capture], trees: Trees, of: Placed) -> Sightings:
    """Where the boxes of each pass lead."""
    number = np.repeat(range(len(captures)), [len(capture.streams) for capture in captures])
    boxes = [Sightings(*np.zeros((4, 0), int))]
    for own, (capture, stream) in enumerate(each_stream(captures)):
        seen, path, tree = stream.detections, trees.cameras[own], of.tree_of_box[own]
        frame, box = seen.frame[tree >= 0], seen.box[tree >= 0]
        azimuth, _ = path.model_at(frame).directions(box[:, ::2].mean(axis=1), box[:, 3])
        sight = trees.range_of_box[own][tree >= 0] * np.exp(1j * (path.heading[frame] + azimuth))
        driven = capture.trajectory.distance_at(seen.time[frame])
        place = path.xy[frame] @ [1, 1j] + sight
        boxes.append(Sightings(tree[tree >= 0], np.full(len(box), number[own]), driven, place))
    tree, capture_of, driven, place = map(np.concatenate, zip(*boxes))
    order = np.lexsort([driven, capture_of, tree])
    tree, capture_of, driven, place = tree[order], capture_of[order], driven[order], place[order]
    begins = (np.diff(tree, prepend=-1) != 0) | (np.diff(capture_of, prepend=-1) != 0)
    firsts = np.flatnonzero(begins | (np.diff(driven, prepend=0) > FITTED.merging.same_pass_m))
    counts = np.diff(firsts, append=len(tree))
    means = (np.add.reduceat(values, firsts) / counts for values in (driven, place))
    return Sightings(tree[firsts], capture_of[firsts], *means)


def _smoothed(driven: np.ndarray, pull: np.ndarray, length: float) -> Shift:
    """The mean of the pulls nearby, which fades where there are none."""
    steps, reach = int(length / STEP_M) + 2, round(2 * LASTING_M / STEP_M)
    kernel = np.exp(-STEP_M * np.abs(np.arange(-reach, reach + 1)) / STEADY_M)
    east, north, weight = (
        convolve1d(
            np.bincount(np.round(driven / STEP_M).astype(int), values, steps),
            kernel,
            output=float,
            mode="constant",
        )
        for values in (pull.real, pull.imag, np.ones(len(pull)))
    )
    weight += np.exp(-LASTING_M / STEADY_M)
    return Shift(STEP_M * np.arange(steps), (east + 1j * north) / weight)


def _moved(placed: SomePlaced, seen: Sightings, shifts: Sequence[Shift]) -> SomePlaced:
    """Each by the mean shift of the passes that saw it."""
    by = np.zeros(len(placed), complex)
    for number, shift in enumerate(shifts):
        own = seen.capture == number
        np.add.at(by, seen.tree[own], shift.at(seen.driven[own]))
    return replace(placed, xy=placed.xy + xy_of(by / np.bincount(seen.tree, None, len(by)).clip(1)))


def _moved_camera(path: CameraPath, capture: Capture, time: np.ndarray, shift: Shift) -> CameraPath:
    """It turns with its route, or two frames would no longer agree on a depth."""
    driven, heading = capture.trajectory.distance_at(time), capture.trajectory.heading_at(time)
    return path._replace(
        xy=path.xy + xy_of(shift.at(driven)), heading=path.heading + shift.turn(driven, heading)
    )
