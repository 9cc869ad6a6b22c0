"""The frames that a count keeps: a picture every few metres, its trunk boxes and its camera's pose.

They let a survey be reviewed and audited without its videos or the vision runtime. They lie in the
folder `frames` among the survey's pictures, as JPEG files and one `.npz` index for each count.
"""

from __future__ import annotations

import json
import zipfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..cameras.model import CameraModel, CameraPath
from ..errors import UserError
from ..storage import replacing

VERSION = 1
FOLDER = "frames"
SIGHT_M = 22.0  # beyond it, a trunk is a few pixels wide
SURROUND_M = 2.5  # a good view of a place shows this much either side of it
CHEST_M = 1.5  # the height at which a place is looked at
AHEAD_M = 10.0

Transform = Callable[[np.ndarray], np.ndarray]


class Shots(NamedTuple):
    """A row for each frame, in the order in which each camera took them."""

    picture: np.ndarray  # the file's path; in the index, its name
    source: np.ndarray  # the name of the video or photo
    time_s: np.ndarray  # in that video
    date: np.ndarray
    credit: np.ndarray
    camera: np.ndarray  # an index into `Frames.cameras`
    xy: np.ndarray
    ahead_xy: np.ndarray  # a point along the heading: unlike an angle, it holds in any CRS
    pitch: np.ndarray
    roll: np.ndarray

    @classmethod
    def along(cls, path: CameraPath, kept: np.ndarray, picture: np.ndarray) -> Shots:
        """Some frames of one camera, of which only the poses and the pictures' names are known."""
        ahead = np.column_stack([np.cos(path.heading[kept]), np.sin(path.heading[kept])])
        blank, zero = np.full(len(kept), ""), np.zeros(len(kept), int)
        poses = path.xy[kept], path.xy[kept] + AHEAD_M * ahead, path.pitch[kept], path.roll[kept]
        return cls(picture, blank, zero, blank, blank, zero, *poses)


class Boxes(NamedTuple):
    """A row for each trunk box, ordered by frame."""

    frame: np.ndarray
    corners: np.ndarray  # x0, y0, x1, y1, as shares of the picture's width and height
    tree_id: np.ndarray  # of a tree or a left-out candidate

    @classmethod
    def none(cls) -> Boxes:
        return cls(np.zeros(0, int), np.zeros((0, 4)), np.zeros(0, str))


@dataclass(frozen=True)
class Frames:
    """Places are longitude and latitude in the file, and must be in metres to be looked at."""

    cameras: Sequence[CameraModel]
    shots: Shots
    boxes: Boxes
    indices: Sequence[Path] = ()  # the files that they were read from

    def __len__(self) -> int:
        return len(self.shots.picture)

    def path(self, frame: int) -> Path:
        return Path(self.shots.picture[frame])

    def transformed(self, transform: Transform) -> Frames:
        xy, ahead_xy = transform(self.shots.xy), transform(self.shots.ahead_xy)
        return replace(self, shots=self.shots._replace(xy=xy, ahead_xy=ahead_xy))

    @cached_property
    def heading(self) -> np.ndarray:
        """Radians anticlockwise from east."""
        east, north = (self.shots.ahead_xy - self.shots.xy).T
        return np.arctan2(north, east)

    def model(self, frame: int) -> CameraModel:
        camera = self.cameras[self.shots.camera[frame]]
        return camera._replace(pitch=self.shots.pitch[frame], roll=self.shots.roll[frame])

    def project(
        self, frame: int, xy: np.ndarray, height_m: np.ndarray | float = CHEST_M
    ) -> np.ndarray:
        """Where points above the ground appear, as shares of the picture; NaN outside it."""
        model = self.model(frame)
        east, north = np.moveaxis(xy - self.shots.xy[frame], -1, 0)
        rise = (height_m - model.height_m) / np.maximum(np.hypot(east, north), 0.1)
        azimuth = np.arctan2(north, east) - self.heading[frame]
        shares = np.stack(model.pixels(*np.broadcast_arrays(azimuth, rise)), -1) / model.size
        inside = ((shares >= 0) & (shares <= 1)).all(axis=-1, keepdims=True)
        return np.where(inside, shares, np.nan)

    def ray(self, frame: int, x: float, y: float) -> tuple[np.ndarray, float]:
        """A spot in a picture as a unit vector over the ground, and its rise for each metre."""
        model = self.model(frame)
        azimuth, rise = model.directions(np.array(x * model.size[0]), np.array(y * model.size[1]))
        bearing = self.heading[frame] + azimuth
        return np.array([np.cos(bearing), np.sin(bearing)]), float(rise)

    def showing(self, place: np.ndarray) -> list[int]:
        """The frames that have a place within sight, the best view first."""
        metres = np.hypot(*(self.shots.xy - place).T)
        costs = {}
        for frame in np.flatnonzero(metres <= SIGHT_M).tolist():
            off_centre = abs(self.project(frame, place)[0] - 0.5)
            if np.isfinite(off_centre):
                model = self.model(frame)
                around = SURROUND_M / max(metres[frame], 1) * model.focal_px / model.size[0]
                cut_off = off_centre + around > 0.5 and not model.panoramic
                costs[frame] = metres[frame] + (SIGHT_M if cut_off else 0)
        return sorted(costs, key=costs.__getitem__)

    def boxes_in(self, frame: int) -> range:
        return range(*np.searchsorted(self.boxes.frame, [frame, frame + 1]))

    @cached_property
    def boxes_of(self) -> dict[str, list[int]]:
        """The boxes of each tree."""
        boxes: dict[str, list[int]] = {}
        for box, tree_id in enumerate(self.boxes.tree_id.tolist()):
            boxes.setdefault(tree_id, []).append(box)
        return boxes

    def best_box(self, tree_id: str) -> int | None:
        """The box in which a tree is largest, and if possible clear of the picture's edges."""
        if not (own := self.boxes_of.get(tree_id)):
            return None
        x0, y0, x1, y1 = self.boxes.corners[own].T
        clear = (x0 > 0.04) & (x1 < 0.96)
        return int(own[np.lexsort([y1 - y0, clear])[-1]])

    def save(self, path: Path) -> None:
        """Write the index. The pictures are written by `survey.export.frames`."""
        cameras = json.dumps([camera._asdict() for camera in self.cameras], default=float)
        names = np.array([Path(picture).name for picture in self.shots.picture], str)
        columns = {**self.shots._replace(picture=names)._asdict(), **self.boxes._asdict()}
        with replacing(path) as draft:
            np.savez_compressed(draft, version=VERSION, cameras=cameras, **columns)


def open_frames(folders: Sequence[Path], tree_ids: Collection[str]) -> Frames | None:
    """The frames of the counts that found these trees, in their `folders` of pictures.

    A count that found no tree is taken if there are no `tree_ids`, and there is no other.
    """
    indices = sorted({path for folder in folders for path in (folder / FOLDER).glob("*.npz")})
    counts = [_load(path) for path in indices]
    wanted = set(tree_ids) - {""}
    own = [count for count in counts if not wanted.isdisjoint(count.boxes_of)]
    if not wanted and len(counts) == 1:
        own = counts
    return joined(own) if own else None


def rename_trees(folder: Path, names: Mapping[str, str]) -> None:
    """Give trees the ids that they had in an earlier count, in the indices of a survey's folder."""
    for path in (folder / FOLDER).glob("*.npz") if names else ():
        count = _load(path)
        if not names.keys().isdisjoint(count.boxes_of):
            ids = np.array([names.get(name, name) for name in count.boxes.tree_id.tolist()], str)
            replace(count, boxes=count.boxes._replace(tree_id=ids)).save(path)


def joined(counts: Sequence[Frames]) -> Frames:
    """The frames of several cameras or counts, as one."""
    cameras: list[CameraModel] = []
    shots: list[Shots] = []
    boxes: list[Boxes] = []
    frames_before = 0
    for count in counts:
        shots.append(count.shots._replace(camera=count.shots.camera + len(cameras)))
        boxes.append(count.boxes._replace(frame=count.boxes.frame + frames_before))
        cameras += count.cameras
        frames_before += len(count)
    return Frames(
        cameras,
        Shots(*map(np.concatenate, zip(*shots))),
        Boxes(*map(np.concatenate, zip(*boxes))),
        [path for count in counts for path in count.indices],
    )


def _load(path: Path) -> Frames:
    try:
        with np.load(path) as file:
            if file["version"] > VERSION:
                raise UserError(f"{path} is from a later version of Street Trees. Upgrade it.")
            cameras = [CameraModel(**camera) for camera in json.loads(str(file["cameras"]))]
            shots = Shots(*(file[name] for name in Shots._fields))
            boxes = Boxes(*(file[name] for name in Boxes._fields))
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is damaged. Delete it, and count the drive again.") from error
    paths = np.array([str(path.with_name(Path(name).name)) for name in shots.picture], object)
    return Frames(cameras, shots._replace(picture=paths), boxes, [path])
