"""Cut the surveyed road into segments, with a stretch that was driven twice drawn once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ..geometry.linear_referencing import Lines, divide
from ..geometry.shapes import Shapes
from ..schema import SEGMENT_LENGTH_M
from ..streets.coverage import BOTH, LEFT, RIGHT, SIDE_NAMES, Surveyed
from ..telemetry.trajectory import Trajectory
from .capture import Capture, each_stream

STEP_M = 2.0
SAME_STREET_M = 12.0  # parallel passes closer than this are one street: its width plus GPS error
SHORTEST_M = 30.0  # a briefer overlap or change of sides is a junction or a U-turn
UNSEEN_M = 20.0  # road between frames further apart was not filmed
LOOKS_AT = {"left": LEFT, "right": RIGHT, "forward": BOTH}


def cut_segments(captures: list[Capture], length: float = SEGMENT_LENGTH_M) -> Surveyed:
    """Each unbroken stretch in equal parts, as near to `length` as leaves no stub."""
    filmed = [
        (path, LOOKS_AT[stream.camera.facing])
        for capture, stream in each_stream(captures)
        for path in _filmed(capture.trajectory, stream.detections.time)
    ]
    stretches, seen = [], []
    for (path, _), sides in zip(filmed, _sides_seen(*zip(*filmed)) if filmed else []):
        for start, end in _runs(sides):
            if sides[start]:
                stretches.append(path[start : end + 1])
                seen.append(SIDE_NAMES[sides[start]])
    lines = Lines(Shapes.of_parts(1, stretches))
    stretch, start, end = divide(lines.length, np.maximum(np.round(lines.length / length), 1))
    return Surveyed(lines.cut(stretch, start, end).shapes, np.array(seen, object)[stretch])


def _filmed(route: Trajectory, frames: np.ndarray) -> list[np.ndarray]:
    """The stretches that have both frames and GPS, as evenly spaced points."""
    if len(frames) < 2:
        return []
    time = np.union1d(route.time, frames[[0, -1]])
    time = time[(time >= frames[0]) & (time <= frames[-1])]
    spacing = np.diff(route.distance_at(frames))[np.searchsorted(frames[1:], time)]
    xy = route.xy_at(time)
    good = np.isfinite(xy[:, 0]) & (spacing < UNSEEN_M)
    runs = [xy[start:end] for start, end in _runs(good) if good[start] and end - start > 1]
    lines = Lines(Shapes.of_parts(1, runs))
    return [
        lines.at(np.array([line]), np.linspace(0, length, int(length / STEP_M) + 2))
        for line, length in enumerate(lines.length)
        if length > STEP_M
    ]


def _sides_seen(paths: Sequence[np.ndarray], looked: Sequence[int]) -> list[np.ndarray]:
    """For each edge of each path, the sides that any pass saw; 0 where it is a repeat."""
    start, end, path = Shapes.of_parts(1, paths).edges()
    direction = (end - start) @ [1, 1j]
    direction /= np.abs(direction)
    first = _first_pass((start + end) / 2, direction)
    own = np.array(looked)[path]
    opposed = (direction / direction[first]).real < 0
    sides = np.zeros(len(path), int)
    np.bitwise_or.at(sides, first, np.where(opposed, np.array([0, RIGHT, LEFT, BOTH])[own], own))

    def by_path(values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.flatnonzero(np.diff(path)) + 1)

    return [
        _without_blips(_without_blips(new) * seen)
        for new, seen in zip(by_path(first == np.arange(len(path))), by_path(sides | own))
    ]


def _first_pass(xy: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The earliest edge that runs abreast of each edge: itself, on a new street."""
    earlier, later = KDTree(xy).query_pairs(SAME_STREET_M, output_type="ndarray").T
    ahead = ((xy[later] - xy[earlier]) @ [1, 1j] / direction[earlier]).real
    parallel = np.abs((direction[later] / direction[earlier]).real) > 0.8
    abreast = parallel & (np.abs(ahead) <= 0.6 * STEP_M) & (later - earlier > 2)
    first = np.arange(len(xy))
    np.minimum.at(first, later[abreast], earlier[abreast])
    while (first != first[first]).any():
        first = first[first]
    return first


def _runs(values: np.ndarray) -> np.ndarray:
    """The start and end of each run of equal values."""
    edges = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    return np.c_[edges[:-1], edges[1:]]


def _without_blips(values: np.ndarray) -> np.ndarray:
    """Give each short run, shortest first, the value of its longer neighbour."""
    values = values.copy()
    while len(runs := _runs(values)) > 1:
        lengths = runs[:, 1] - runs[:, 0]
        shortest = np.argmin(lengths)
        if lengths[shortest] * STEP_M >= SHORTEST_M:
            break
        before, _, after = np.pad(lengths, 1)[shortest : shortest + 3]
        start, end = runs[shortest]
        values[start:end] = values[start - 1 if before > after else end]
    return values
