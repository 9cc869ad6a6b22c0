"""Sorting photos into sequences: one camera, following on in time and in place."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....media.photo_tags import PhotoTags

PAUSE_S = 300.0  # longer than a red light; after more, the camera may have been moved
BLIND_PAUSE_S = 60.0  # where no position shows that the camera waited
STEP_M = 50.0  # three photos may be lost at the widest spacing
FASTEST = 30.0  # m/s, while photos have no position
MOST_AT_ONE_TIME = 10  # more photos than this on one timestamp: it is not the time they were taken
RIG_S, RIG_M, RIG_DEG = 0.1, 0.5, 45.0  # photos this close that look this far apart: two cameras
OPEN_AT_ONCE = 16  # sequences that a photo may continue
_METRES_PER_DEGREE = 111_320.0


class Shot(NamedTuple):
    path: Path
    tags: PhotoTags
    time: float  # by the best clock that its camera's photos have; NaN if none


@dataclass
class _Chain:
    shots: list[Shot] = field(default_factory=list)
    located: Shot | None = None  # the last with a position

    def extend(self, shots: list[Shot]) -> None:
        self.shots += shots
        self.located = next((s for s in shots[::-1] if math.isfinite(s.tags.lon)), self.located)

    def cost(self, shot: Shot) -> float:
        """How badly a photo follows on, in metres. Infinite if it cannot."""
        last = self.shots[-1]
        seconds, turn = shot.time - last.time, _turn(last.tags.heading, shot.tags.heading)
        metres = _metres(self.located.tags, shot.tags) if self.located else math.nan
        if seconds < 0 or seconds > (BLIND_PAUSE_S if math.isnan(metres) else PAUSE_S):
            return math.inf
        if self.located is None or math.isnan(metres):
            return STEP_M
        unlocated_s = 0 if self.located is last else last.time - self.located.time
        other_camera = seconds < RIG_S and metres < RIG_M and turn > RIG_DEG
        if other_camera or metres > STEP_M + FASTEST * unlocated_s:
            return math.inf
        return metres + turn / 10 + (2 * seconds if seconds > 0 else 0)


def sort_into_sequences(photos: dict[Path, PhotoTags]) -> list[list[Shot]]:
    """Every photo in one sequence, in the order of taking: by time, and else by file name."""
    folders: dict[Hashable, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path, tags in photos.items():
        folders[_camera_of(tags)][path.parent].append(path)
    sequences = []
    for by_folder in folders.values():
        pieces = [
            piece
            for paths in by_folder.values()
            for piece in _chained([shot] for shot in _in_order(paths, photos))
        ]
        # Cameras start a new folder every thousand photos or so.
        timed = sorted((p for p in pieces if math.isfinite(p[0].time)), key=lambda p: p[0].time)
        sequences += _chained(timed, folders=True) + [p for p in pieces if math.isnan(p[0].time)]
    return sequences


def _camera_of(tags: PhotoTags) -> Hashable:
    focal_mm = round(tags.focal_mm) if math.isfinite(tags.focal_mm) else None
    timed = math.isfinite(tags.clock) or math.isfinite(tags.gps_time)
    return tags.camera, tags.credit, timed, tags.size, focal_mm, tags.panorama is None


def _in_order(paths: list[Path], photos: dict[Path, PhotoTags]) -> list[Shot]:
    """By the camera's clock, unless the GPS's tells more photos apart."""
    paths = sorted(paths, key=_natural_order)
    clock, gps_time = np.array([(photos[p].clock, photos[p].gps_time) for p in paths]).T
    ahead = clock - gps_time
    ahead = np.median(ahead[np.isfinite(ahead)]) if np.isfinite(ahead).any() else 0
    by_clock = np.where(np.isnan(clock), gps_time + ahead, clock)
    by_gps = np.where(np.isnan(gps_time), clock - ahead, gps_time) + ahead
    time = max(by_clock, by_gps, key=lambda times: len(np.unique(times)))
    if len(time) > MOST_AT_ONE_TIME * len(np.unique(time)) or len(np.unique(time)) == 1 < len(time):
        time = np.full(len(time), np.nan)
    order = np.argsort(time, kind="stable").tolist()
    return [Shot(paths[n], photos[paths[n]], float(time[n])) for n in order]


def _natural_order(path: Path) -> list[int | str]:
    """So that 9.jpg comes before 10.jpg."""
    parts = re.split(r"(\d+)", path.name.lower())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)]


def _chained(pieces: Iterable[list[Shot]], folders: bool = False) -> list[list[Shot]]:
    """Each piece joins the recent sequence that it follows best, or else starts one.

    So a stray fix, or a second camera elsewhere, does not break a sequence.
    """
    chains: list[_Chain] = []
    recent: list[_Chain] = []
    for piece in pieces:
        first = piece[0]
        costs = [
            chain.cost(first) if not folders or _runs_on(chain.shots, first) else math.inf
            for chain in recent
        ]
        if min(costs, default=math.inf) < math.inf:
            chain = recent.pop(costs.index(min(costs)))
        else:
            chains.append(chain := _Chain())
        chain.extend(piece)
        alive = [c for c in recent if not first.time - c.shots[-1].time > PAUSE_S]
        # Without times, only the names say what follows on: one stray photo may come between.
        recent = [chain, *alive[: OPEN_AT_ONCE if math.isfinite(first.time) else 1]]
    return [chain.shots for chain in chains]


def _runs_on(shots: list[Shot], first: Shot) -> bool:
    """Whether another folder's photos go on at the same pace."""
    last = shots[-1]
    interval_s = (last.time - shots[0].time) / max(len(shots) - 1, 1)
    return first.path.parent != last.path.parent and first.time - last.time <= 2 * interval_s + 1


def _metres(a: PhotoTags, b: PhotoTags) -> float:
    east = ((b.lon - a.lon + 180) % 360 - 180) * math.cos(math.radians(a.lat))
    return _METRES_PER_DEGREE * math.hypot(east, b.lat - a.lat)


def _turn(a: float, b: float) -> float:
    """Degrees between two headings; 0 if one is unknown."""
    return abs((b - a + 180) % 360 - 180) if math.isfinite(b - a) else 0.0
