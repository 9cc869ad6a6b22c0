"""A 360° camera's tilt on its mount, from the vanishing point of the vertical edges that it saw.

An edge lies on a great circle, which passes through the zenith if the edge is vertical. So each
edge votes for the zeniths on its circle: a Hough transform on the Gaussian sphere (Barnard 1983).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ...compute.array_cache import open_cache
from ...media.chapters import Adjusted
from ...media.equirectangular import levelled, rays
from ...media.source import FrameSource
from ...progress import SILENT, Progress
from ..capture import CameraStream
from ..visibility import is_upside_down, thumbnail, upright_cues

VERSION = 1  # raise it whenever the same pictures would give another tilt
PICTURES = 8  # along the way, so that no one scene decides
SIZE = (1024, 512)
EDGES = 3000  # of each picture: those that are straightest
MOST_DEG = 30  # beyond this, stairs and roofs win too often
LEAST_DEG = 3.0  # less is left to the calibration
# A tilt needs this many times the votes for none, and for those round it. Real streets give 1.8 to
# 5, and woods without a vertical up to 1.4.
CLEAR, RING_DEG = 1.6, 6
STEPS_DEG = (3.0, 0.5)  # of the coarse and the fine search, and each one's tolerance


@dataclass(frozen=True)
class Levelled(Adjusted):
    """Panoramas as a level camera would have taken them."""

    tilt: tuple[float, float] = (0.0, 0.0)

    @property
    def fingerprint(self) -> str:
        return f"{super().fingerprint}-levelled{self.tilt}"

    def read(
        self, frames: Iterable[int], size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        for frame, rgb in super().read(frames, size):
            yield frame, levelled(rgb, *self.tilt) if any(self.tilt) else rgb

    def parts(self) -> Sequence[FrameSource]:
        return self._level_parts

    @cached_property
    def _level_parts(self) -> list[FrameSource]:
        parts = Adjusted(self.source, self.times).parts()
        return [replace(self, source=part, times=part.times) for part in parts]


def upright(stream: CameraStream, progress: Progress = SILENT) -> CameraStream:
    """The panoramas set level, if their camera was mounted askew or hung upside down."""
    source, keys = stream.source, stream.source.key_frames
    frames = np.unique(keys[len(keys) * np.arange(PICTURES) // PICTURES]).tolist()
    name = " ".join(str(source.key(frame)) for frame in frames)
    with open_cache("tilt", source.fingerprint, VERSION) as cache:
        if name not in cache:
            cache.add({name: _mounting([rgb for _, rgb in source.read(frames, SIZE)])})
        hung, pitch, roll = cache[name].tolist()
    if not (hung or pitch or roll):
        return stream
    how = "hung upside down" if hung else f"was tilted by {np.hypot(pitch, roll):.0f}°"
    progress.info(f"{stream.name}: the camera {how}, and its panoramas are levelled.")
    return replace(stream, source=Levelled(source, source.times, bool(hung), tilt=(pitch, roll)))


def _mounting(panoramas: list[np.ndarray]) -> np.ndarray:
    """Whether the camera hung upside down, and its pitch and roll once that is undone."""
    if len(panoramas) < 3:
        return np.zeros(3)
    views = [v for rgb in panoramas for v in np.hsplit(rgb[SIZE[1] // 4 : -SIZE[1] // 4], 2)]
    hung = is_upside_down(np.array([upright_cues(thumbnail(view)) for view in views]))
    return np.r_[hung, find_tilt(rgb[::-1, ::-1].copy() if hung else rgb for rgb in panoramas)]


def find_tilt(panoramas: Iterable[np.ndarray]) -> tuple[float, float]:
    """The pitch and roll in degrees, as `levelled` takes them; 0, 0 unless they are clear."""
    normals = np.concatenate([np.empty((0, 3), "f4"), *map(_edge_normals, panoramas)])
    best, reach = np.zeros(2), float(MOST_DEG)
    for step in STEPS_DEG:
        steps = np.arange(-(reach // step), reach // step + 1) * step
        trials = best + np.reshape(np.meshgrid(steps, steps), (2, -1)).T
        trials = trials[np.hypot(*trials.T) <= MOST_DEG + step]
        best, reach = trials[_votes(normals, trials, max(step, 2)).argmax()], step
    ring = best + RING_DEG * np.column_stack(
        [f(np.arange(8) * np.pi / 4) for f in (np.cos, np.sin)]
    )
    tilted, level, *around = _votes(normals, np.vstack([best, (0, 0), ring]), 2)
    rival = max(level, np.mean(around))
    if not LEAST_DEG <= np.hypot(*best) < MOST_DEG or tilted <= CLEAR * rival:
        return 0.0, 0.0
    return float(best[0]), float(best[1])


def _edge_normals(rgb: np.ndarray) -> np.ndarray:
    """The normal of the great circle of each edge pixel, by the structure tensor."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype("f4")
    ray = rays(grey.shape[::-1])
    cosine = np.hypot(ray[..., 0], ray[..., 1])
    east, north = cv2.Scharr(grey, -1, 1, 0) / cosine, -cv2.Scharr(grey, -1, 0, 1)
    ee, nn, en = (cv2.GaussianBlur(p, (0, 0), 2) for p in (east**2, north**2, east * north))
    straightness = np.hypot(ee - nn, 2 * en) / (ee + nn + 200**2)
    # Edges that run across are no verticals, and the vehicle fills the nadir.
    straightness[(nn > 2 * ee) | (np.abs(ray[..., 2]) > 0.7)] = 0
    chosen = np.argpartition(-straightness[::2, ::2], EDGES, axis=None)[:EDGES]
    chosen = chosen[straightness[::2, ::2].ravel()[chosen] > 0.3]
    ray = ray[::2, ::2].reshape(-1, 3)[chosen]
    angle = np.arctan2(2 * en, ee - nn)[::2, ::2].reshape(-1, 1)[chosen] / 2
    eastward = np.cross(ray, [0, 0, 1]) / np.hypot(ray[:, :1], ray[:, 1:2])
    return (np.cos(angle) * eastward + np.sin(angle) * np.cross(eastward, ray)).astype("f4")


def _votes(normals: np.ndarray, tilts: np.ndarray, tolerance_deg: float) -> np.ndarray:
    pitch, roll = np.radians(tilts).T
    zenith = np.array([-np.cos(pitch) * np.sin(roll), np.sin(pitch), np.cos(pitch) * np.cos(roll)])
    off = normals @ (zenith / np.radians(tolerance_deg)).astype("f4")
    return np.clip(1 - off**2, 0, None).sum(axis=0)
