"""Find tree trunks in pictures."""

from __future__ import annotations

import os
import platform
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image, ImageOps

from ..compute.onnx_runtime import onnxruntime
from ..digests import file_digest
from ..errors import UserError
from .box_voting import vote_boxes
from .dense import PATCH, decode

BUILT_IN = Path(__file__).with_name("built_in.onnx")


class View(NamedTuple):
    """The size and handedness of a picture in one forward pass."""

    pixels: int
    mirrored: bool = False

    def size(self, width: float, height: float) -> tuple[int, int]:
        """The picture's shape in whole patches, with about this view's number of pixels.

        >>> View(448 * 252).size(1920, 1080)
        (448, 252)
        """
        patches = self.pixels / PATCH**2
        few = max(round((patches * min(width, height) / max(width, height)) ** 0.5), 1)
        short, long = few * PATCH, round(patches / few) * PATCH
        return (long, short) if width >= height else (short, long)


FRAME_VIEWS = (View(504 * 280),)  # as much as keeps up with a drive on two cores
STILL_VIEWS = (*FRAME_VIEWS, View(560 * 420, mirrored=True))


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

    forward: Callable[[np.ndarray], np.ndarray]  # from a picture to its grid of dense predictions
    views: Sequence[View]
    stretch: float  # how much wider than life the network is used to seeing things
    threshold: float
    fingerprint: str
    threads: int = 1  # pictures at a time

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        zoom = np.divide(max(self.views).size(width * self.stretch, height), (width, height)).max()
        return round(width * zoom), round(height * zoom)

    def detect(
        self, pictures: Sequence[np.ndarray], min_confidence: float | None = None
    ) -> list[np.ndarray]:
        floor = self.threshold if min_confidence is None else min_confidence
        with ThreadPoolExecutor(self.threads) as pool:
            found = pool.map(self._find, map(Image.fromarray, pictures))
        return [boxes[boxes[:, 4] >= floor] for boxes in found]

    def _find(self, picture: Image.Image) -> np.ndarray:
        sizes = [view.size(picture.width * self.stretch, picture.height) for view in self.views]
        predictions = []
        for view, size in zip(self.views, sizes):
            seen = picture.resize(size, Image.Resampling.BILINEAR)
            grid = self.forward(np.asarray(ImageOps.mirror(seen) if view.mirrored else seen))
            predictions.append(decode(grid, sizes[0], view.mirrored))
        scale = np.divide(picture.size, sizes[0])
        return vote_boxes(*predictions) * np.r_[scale, scale, 1]


def open_trunk_detector(path: Path, views: Sequence[View] = FRAME_VIEWS) -> TrunkDetector:
    """Read a file that `onnx_export` wrote."""
    if not path.is_file():
        raise UserError(f"The detector {path} does not exist. Leave it empty for the built-in one.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a picture to each core is faster than all cores to one
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        stated = session.get_modelmeta().custom_metadata_map
        stretch, threshold = float(stated.get("trunk_stretch", 1)), float(stated["trunk_threshold"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise UserError(
            f"{path.name} is not a trunk detector. Choose an .onnx file from “Train detector”, "
            "or leave it empty for the built-in one."
        ) from error

    def forward(picture: np.ndarray) -> np.ndarray:
        return session.run(None, {"pictures": picture[None]})[0][0]

    fingerprint = "-".join([file_digest(path)[:16], *(str(view.pixels) for view in views)])
    if forward_on_gpu := _forward_on_gpu(path):
        return TrunkDetector(forward_on_gpu, views, stretch, threshold, fingerprint)
    return TrunkDetector(forward, views, stretch, threshold, fingerprint, os.cpu_count() or 1)


def _forward_on_gpu(path: Path) -> Callable[[np.ndarray], np.ndarray] | None:
    apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    if not (apple_silicon or shutil.which("nvidia-smi")):
        return None  # without the seconds that torch takes to import
    from ..compute.device import best_device
    from .onnx_export import read_network

    device = best_device()
    return None if device.type == "cpu" else read_network(path).to(device).predict
