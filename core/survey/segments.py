"""Cut the surveyed road into segments, with a stretch that was driven twice drawn once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..cameras.camera import AROUND
from ..cameras.lenses import UNKNOWN_LENS
from ..errors import UserError
from ..geometry.linear_referencing import Lines, divide
from ..geometry.shapes import Shapes
from ..progress import SILENT, Progress
from ..schema import SEGMENT_LENGTH_M
from ..streets.coverage import BOTH, LEFT, RIGHT, SIDE_NAMES, Surveyed
from ..streets.density_index import SAME_STREET_M, StreetIndex, Streets, street_index
from ..streets.segments import MEDIAN
from ..telemetry.projection import LocalProjections
from ..telemetry.trajectory import Trajectory
from .capture import CameraStream, Capture, each_stream


@dataclass(frozen=True)
class SegmentParameters:
    """Metres, set by judgement of town streets."""

    step_m: float = 2.0
    parallel: float = 0.8  # the cosine of the angle between passes along one street
    shortest_m: float = 30.0  # a briefer overlap or change of sides is a junction or a U-turn
    unseen_m: float = 20.0  # road between frames further apart was not filmed
    usual_offset_m: float = 6.0  # of a street tree from the camera's path


SEGMENTS = SegmentParameters()
_MIRRORED = np.array([0, RIGHT, LEFT, BOTH])
# The roadsides seen, by the halves of the picture that are clear.
_SIDES_IN_VIEW = {
    "left": np.array([0, LEFT, LEFT, LEFT]),
    "right": np.array([0, RIGHT, RIGHT, RIGHT]),
    "forward": np.array([0, LEFT, RIGHT, BOTH]),
    "rear": _MIRRORED,
    AROUND: np.array([0, LEFT, RIGHT, BOTH]),
}


def classed_segments(
    trees: np.ndarray,
    captures: Sequence[Capture],
    projections: LocalProjections,
    streets: Streets | None,
    segment_length: float,
    street_distance: float,
    progress: Progress = SILENT,
) -> StreetIndex:
    """The density index of the route's own segments, or of the streets that it ran along.

    `trees` are in metres; `streets` and the result's lines in longitude and latitude.
    """
    segments = cut_segments(captures, segment_length, once=streets is None)
    if not len(segments.seen):
        raise UserError("The camera had too little road in view to survey. Use a longer recording.")
    if streets is not None:
        streets = replace(streets, lines=projections.nearby(streets.lines))
    index = street_index(
        trees,
        streets or Streets(segments.lines),
        segments,
        from_drive=True,
        max_distance=street_distance,
        segment_length=segment_length if streets else 0,
    )
    if streets and not surveyed_km(index) and MEDIAN not in index.fields["reason"]:
        raise UserError(
            "The drive runs along none of the streets. Check that the street layer covers it and "
            "has the right CRS, or leave it out."
        )
    if apart := np.count_nonzero(index.tree_line < 0):
        progress.warn(f"{apart} trees are not beside a surveyed line, and have no category.")
    return replace(index, lines=replace(index.lines, xy=projections.to_lonlat(index.lines.xy)))


def surveyed_km(index: StreetIndex) -> float:
    return float(index.fields["length_m"][index.fields["sides"] > 0].sum() / 1000)


def cut_segments(
    captures: Sequence[Capture], length: float = SEGMENT_LENGTH_M, once: bool = True
) -> Surveyed:
    """Each unbroken stretch in equal parts, as near to `length` as leaves no stub.

    Passes side by side are drawn `once`, unless a street layer is to tell which street each took.
    """
    filmed = [
        stretch
        for capture, stream in each_stream(captures)
        for stretch in _filmed(capture.trajectory, stream)
    ]
    stretches, seen = [], []
    own = (_without_blips(looked) for _, looked in filmed)
    for (path, _), sides in zip(filmed, _sides_seen(*zip(*filmed)) if filmed and once else own):
        for start, end in _runs(sides):
            if sides[start]:
                stretches.append(path[start : end + 1])
                seen.append(SIDE_NAMES[sides[start]])
    lines = Lines(Shapes.of_parts(1, stretches))
    stretch, start, end = divide(lines.length, np.maximum(np.round(lines.length / length), 1))
    return Surveyed(lines.cut(stretch, start, end).shapes, np.array(seen, object)[stretch])


def _filmed(route: Trajectory, stream: CameraStream) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each stretch with frames and GPS, as spaced points, and the sides seen from each edge."""
    seen, facing = stream.detections, stream.camera.facing
    xy = route.xy_at(seen.time)
    located = np.isfinite(xy[:, 0])
    clear = seen.clear[located] if len(seen.clear) else np.full(located.sum(), BOTH)
    xy, distance = xy[located], route.distance_at(seen.time[located])
    strides = np.hypot(*np.diff(xy, axis=0).T)
    breaks = np.flatnonzero(np.maximum(strides, np.diff(distance)) > SEGMENTS.unseen_m) + 1
    chainage = np.r_[0, np.cumsum(strides)]
    stretches = []
    for run in np.split(np.arange(len(xy)), breaks) if len(xy) else ():
        start, end = chainage[run[[0, -1]]]
        start += _never_in_view_m(stream) if facing == "forward" else 0
        end -= _never_in_view_m(stream) if facing == "rear" else 0
        if end - start > SEGMENTS.step_m:
            along = np.linspace(start, end, int((end - start) / SEGMENTS.step_m) + 2)
            path = np.column_stack([np.interp(along, chainage, axis) for axis in xy.T])
            halves = clear[np.searchsorted(chainage, along[:-1])]
            stretches.append((path, _SIDES_IN_VIEW[facing][halves]))
    return stretches


def _never_in_view_m(stream: CameraStream) -> float:
    """How far along the road a camera that looks along it first sees the roadside."""
    width, height = stream.detections.size
    half = np.radians(min((stream.camera.lens or UNKNOWN_LENS).field_of_view, 179)) / 2
    return SEGMENTS.usual_offset_m / (np.tan(half) * width / max(width, height))


def _sides_seen(paths: Sequence[np.ndarray], looked: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each edge of each path, the sides that any pass saw; 0 where it is a repeat."""
    start, end, path = Shapes.of_parts(1, paths).edges()
    direction = (end - start) / np.maximum(np.hypot(*(end - start).T), 1e-9)[:, None]
    first, own = _first_pass(start, end, direction), np.concatenate(looked)
    opposed = (direction * direction[first]).sum(axis=1) < 0
    sides = np.zeros(len(path), int)
    np.bitwise_or.at(sides, first, np.where(opposed, _MIRRORED[own], own))

    def by_path(values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.flatnonzero(np.diff(path)) + 1)

    return [
        _without_blips(np.where(_without_blips(is_new), seen, 0))
        for is_new, seen in zip(by_path(first == np.arange(len(path))), by_path(sides | own))
    ]


def _first_pass(start: np.ndarray, end: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The earliest edge that runs abreast of each edge: itself, on a new street."""
    middle, across = (start + end) / 2, direction[:, ::-1] * [-1, 1] * SAME_STREET_M
    edges = shapely.linestrings(np.stack([start, end], axis=1))
    transects = shapely.linestrings(np.stack([middle - across, middle + across], axis=1))
    later, earlier = shapely.STRtree(edges).query(transects, predicate="intersects")
    parallel = np.abs((direction[later] * direction[earlier]).sum(axis=1)) > SEGMENTS.parallel
    abreast = parallel & (later - earlier > 2)
    first = np.arange(len(middle))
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
        if lengths[shortest] * SEGMENTS.step_m >= SEGMENTS.shortest_m:
            break
        before, _, after = np.pad(lengths, 1)[shortest : shortest + 3]
        start, end = runs[shortest]
        values[start:end] = values[start - 1 if before > after else end]
    return values
