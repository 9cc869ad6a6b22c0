"""A capture is one vehicle's or walker's journey: a trajectory, and the cameras carried along it.

Each step of a count fills in more of it. Opening a file gives a `CameraStream`; `sync` joins
streams to trajectories; `scanning` adds the detections; `mapping` turns those into trees.
"""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..cameras.camera import AROUND, Camera
from ..media.source import FrameSource, NoPictures, duration_s
from ..media.video import Video
from ..telemetry.fixes import Fixes
from ..telemetry.trajectory import Trajectory
from .detections import Detections
from .mapping.odometry.feature_tracks import FeatureTracks
from .sync.egomotion import Motion


@dataclass(frozen=True)
class CameraStream:
    """One camera's frames, and what is known of it."""

    # From the files.
    source: FrameSource
    camera: Camera  # it faces "auto" until that is found
    start: float | None = None  # of the source, in seconds since 1970; by the GPS if it has `fixes`
    local_time: bool = False  # this kind of camera writes its local time as if it were UTC
    fixes: Fixes | None = None  # the files' own GPS, on the source's clock
    compass: np.ndarray | None = None  # of each frame: degrees from north, NaN if not recorded
    untimed_files: tuple[Video, ...] = ()  # videos without GPS, whose times a cut would falsify

    # From synchronisation, after which `start` and `fixes` are those of the track that is used.
    motion: Motion | None = None  # by optical flow; photos have none
    offset_s: float = 0.0  # the first frame's time on the trajectory's clock
    clock_sigma_s: float = 0.0  # and its standard error
    # Rows of start and end on the trajectory's clock, between which the camera looked elsewhere.
    blind: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))

    # From scanning.
    detections: Detections = field(default_factory=Detections.none)
    features: FeatureTracks = field(default_factory=FeatureTracks)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def all_round(self) -> bool:
        return self.camera.facing == AROUND

    @cached_property
    def duration_s(self) -> float:
        return duration_s(self.source)

    @property
    def times(self) -> np.ndarray:
        """Of all frames, on the trajectory's clock."""
        return self.source.times + self.offset_s


@dataclass(frozen=True)
class Capture:
    """Its streams share the trajectory, and so the error of its GPS."""

    trajectory: Trajectory
    streams: tuple[CameraStream, ...]
    date: datetime.date | None = None  # on which it began, where it was

    @classmethod
    def of_detections(
        cls, trajectory: Trajectory, detections: Detections, camera: Camera
    ) -> Capture:
        """One camera whose trunks were found elsewhere, or simulated."""
        source = NoPictures(detections.size, detections.time)
        return cls(trajectory, (CameraStream(source, camera, detections=detections),))


def each_stream(captures: Iterable[Capture]) -> list[tuple[Capture, CameraStream]]:
    """Every stream with its capture, in the order of `all_streams`."""
    return [(capture, stream) for capture in captures for stream in capture.streams]


def all_streams(captures: Iterable[Capture]) -> list[CameraStream]:
    """In the order that per-stream results, such as `Trees.tree_of_box`, follow."""
    return [stream for capture in captures for stream in capture.streams]


def with_streams(captures: Iterable[Capture], streams: Iterable[CameraStream]) -> list[Capture]:
    """The captures with these streams, in the order of `all_streams`, in place of their own."""
    remaining = iter(streams)
    return [
        replace(capture, streams=tuple(next(remaining) for _ in capture.streams))
        for capture in captures
    ]
