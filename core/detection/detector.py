"""Find tree trunks in pictures."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from ..compute.onnx_runtime import cpu_session
from ..digests import file_digest
from ..errors import UserError
from .box_voting import vote_boxes
from .dense import COLUMNS, PATCH, decode

BUILT_IN = Path(__file__).with_name("built_in.onnx")
FORMAT = 2  # the newest of detector files; those that state none are of the first
WIDEST, TILE_SHAPE = 4.0, 1.7  # width over height: a wider picture is cut into tiles of that shape
MAX_TILES = 8
OVERLAP = 3  # patches that a tile sees of each neighbour

Forward = Callable[[np.ndarray, float], np.ndarray]  # from a picture and a share to its grid


class View(NamedTuple):
    """The size and handedness of a picture in one forward pass."""

    pixels: int
    share: float  # the most that the backbone looks at of its patches
    mirrored: bool = False

    def size(self, width: float, height: float) -> tuple[int, int]:
        """The picture's shape in whole patches, with about this view's number of pixels.

        >>> View(448 * 252, 1).size(1920, 1080)
        (448, 252)
        """
        patches = self.pixels / PATCH**2
        few = max(round((patches * min(width, height) / max(width, height)) ** 0.5), 1)
        short, long = few * PATCH, round(patches / few) * PATCH
        return (long, short) if width >= height else (short, long)


FRAME_VIEWS = (View(504 * 280, 0.25),)
STILL_VIEWS = (View(504 * 280, 0.4), View(560 * 420, 0.3, mirrored=True))


class Detector(Protocol):
    """Finds trunks, from the ground to where they branch."""

    threshold: float  # the confidence that suits a single picture; tracking can use weaker boxes
    fingerprint: str  # differs between detectors that may answer differently

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        """The least size, in the same shape, at which `detect` loses nothing of such a picture."""

    def detect(
        self, pictures: Sequence[np.ndarray], min_confidence: float | None = None
    ) -> list[np.ndarray]:
        """Rows of x0, y0, x1, y1 and confidence for each RGB picture, in its own pixels."""


def load_detector(path: Path | None = None, thorough: bool = False) -> Detector:
    """The built-in detector, one adapted from it, or an ultralytics YOLO model.

    A `thorough` one uses test-time augmentation: right for photos, too slow for video.
    """
    path = path or BUILT_IN
    kind = path.suffix.lower() if path.is_file() else None
    if kind == ".pt" or (kind == ".onnx" and b"Ultralytics" in path.read_bytes()):
        from .yolo import YoloDetector

        return YoloDetector(path)
    return open_trunk_detector(path, STILL_VIEWS if thorough else FRAME_VIEWS)


@dataclass
class TrunkDetector:
    """The network of `network.py`, wherever it runs."""

    forward: Forward
    views: Sequence[View]
    stretch: float  # how much wider than life the network is used to seeing things
    threshold: float
    fingerprint: str
    threads: int = 1  # pictures at a time

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        zoom = np.divide(self._sizes(width, height), (width, height)).max()
        return round(width * zoom), round(height * zoom)

    def detect(
        self, pictures: Sequence[np.ndarray], min_confidence: float | None = None
    ) -> list[np.ndarray]:
        floor = self.threshold if min_confidence is None else min_confidence
        with ThreadPoolExecutor(self.threads) as pool:
            return [boxes[boxes[:, 4] >= floor] for boxes in pool.map(self._find, pictures)]

    def _sizes(self, width: int, height: int) -> list[tuple[int, int]]:
        """At which the network sees such a picture in each view."""
        tiles = _tile_count(width, height)
        sizes = (view.size(width / tiles * self.stretch, height) for view in self.views)
        return [(tiles * across, down) for across, down in sizes]

    def _find(self, picture: np.ndarray) -> np.ndarray:
        height, width = picture.shape[:2]
        sizes, predictions = self._sizes(width, height), []
        for view, size in zip(self.views, sizes):
            seen = resized(picture, size)[:, :: -1 if view.mirrored else 1]
            grid = self._tiled(seen, view.share, _tile_count(width, height))
            predictions.append(decode(grid, sizes[0], view.mirrored))
        scale = np.divide((width, height), sizes[0])
        return vote_boxes(*predictions) * np.r_[scale, scale, 1]

    def _tiled(self, picture: np.ndarray, share: float, tiles: int) -> np.ndarray:
        """The picture's grid, joined from those of tiles side by side."""
        span, grids = picture.shape[1] // PATCH // tiles, []
        for first in range(0, span * tiles, span):
            margin = min(first, OVERLAP)
            tile = picture[:, (first - margin) * PATCH : (first + span + OVERLAP) * PATCH]
            grid = self.forward(np.ascontiguousarray(tile), share)
            grids.append(grid[..., margin * COLUMNS : (margin + span) * COLUMNS])
        return np.concatenate(grids, axis=2)


def _tile_count(width: int, height: int) -> int:
    """The band round a panorama is several ordinary views."""
    return min(round(width / height / TILE_SHAPE), MAX_TILES) if width > WIDEST * height else 1


def resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Without aliasing. Halving is many times quicker than OpenCV's other factors."""
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    shrinks = picture.shape[1] >= size[0] and picture.shape[0] >= size[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def open_trunk_detector(path: Path, views: Sequence[View] = FRAME_VIEWS) -> TrunkDetector:
    """Read a file that `onnx_export` wrote."""
    if not path.is_file():
        raise UserError(f"The detector {path} does not exist. Leave it empty for the built-in one.")
    try:
        session = cpu_session(path)
        stated = session.get_modelmeta().custom_metadata_map
        stretch, threshold = float(stated.get("trunk_stretch", 1)), float(stated["trunk_threshold"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise UserError(
            f"{path.name} is not a trunk detector. Choose an .onnx file from “Train detector”, "
            "or leave it empty for the built-in one."
        ) from error

    if stated.get("trunk_format", "1") not in map(str, range(1, FORMAT + 1)):
        raise UserError(f"{path.name} was made by a later Street Trees. Update the plugin.")
    inputs = [given.name for given in session.get_inputs()]  # the first format takes no share

    def forward(picture: np.ndarray, share: float) -> np.ndarray:
        values = picture[None], np.array(share, np.float32)
        return session.run(None, dict(zip(inputs, values)))[0][0]

    fingerprint = "-".join(
        [file_digest(path)[:16], *(f"{view.pixels}x{view.share}" for view in views)]
    )
    return TrunkDetector(forward, views, stretch, threshold, fingerprint, os.cpu_count() or 1)
