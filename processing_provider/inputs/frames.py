"""The pictures that a tree layer links to, and the frames that its count kept beside them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from qgis.core import QgsProject
from qgis.PyQt.QtGui import QImage

from ...core.frames.store import Frames, open_frames
from ...core.photos.paths import resolve_photos
from ..layers.crs import WGS84, Ground
from ..layers.pictures import picture_folder
from .photo_files import photo_folders


def picture_files(links: Sequence[str], layer_file: Path | None, project: QgsProject) -> list[str]:
    """The file of each link, and "" for a blank."""
    return resolve_photos(links, photo_folders(layer_file, project))


def frames_of(
    tree_ids: Sequence[str], pictures: Sequence[str], layer_file: Path | None, ground: Ground
) -> Frames | None:
    """The frames in which these trees were counted, in ground metres; None if there are none."""
    folders = dict.fromkeys(Path(picture).parent for picture in pictures if picture)
    if layer_file:
        folders[picture_folder(layer_file)] = None
    return frames_in(list(folders), tree_ids, ground)


def frames_in(folders: Sequence[Path], tree_ids: Sequence[str], ground: Ground) -> Frames | None:
    frames = open_frames(folders, tree_ids)
    return frames.transformed(lambda lonlat: ground.project(lonlat, WGS84)) if frames else None


def read_picture(path: Path) -> np.ndarray:
    """As (row, column, RGB); empty if the file cannot be read."""
    image = QImage(str(path)).convertToFormat(QImage.Format.Format_RGBX8888)
    if image.isNull():
        return np.empty((0, 0, 3), np.uint8)
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return pixels.reshape(image.height(), image.width(), 4)[..., :3]
