"""The default encoder: DINOv2's patch tokens, pooled over the tree and not its surroundings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..compute.onnx_runtime import onnxruntime
from ..errors import UserError
from ..media.pictures import read_picture
from ..pretrained.tree_probes import Probes, tree_probes
from ..storage import cache, replacing

PATCH = 14  # pixels
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's
GRAPH_VERSION = 1  # raise it whenever `vit_onnx` changes


@dataclass(frozen=True)
class Framing:
    """Where a surveyor puts the tree in a photo. Pairs are (across, down).

    Chosen among a few on four real surveys, where more patches or a wider frame did no better.
    """

    crop: tuple[float, float] = (0.7, 0.8)  # the central share of the photo that is encoded
    patches: int = 168
    centre: tuple[float, float] = (0.5, 0.43)  # of the Gaussian weights, as shares of the crop
    sigma: tuple[float, float] = (0.25, 0.33)
    least_cover: float = 0.09  # the weighted share of tree: under the surveys' thinnest sapling
    decoded_side: int = 336  # pixels; enough for the crop, and a phone's JPEG at an eighth


FRAMING = Framing()


class TreeEncoder:
    """Runs on ONNX Runtime, one photo to a core."""

    def __init__(self, folder: Path, digest: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _graph(folder, digest), options, providers=["CPUExecutionProvider"]
        )

    def read(self, path: Path) -> np.ndarray:
        """The photo's unit vector, or zeros if it shows no tree."""
        return pooled(self.tokens(read_crop(path)), tree_probes())

    def embed(self, photos: Sequence[np.ndarray]) -> np.ndarray:
        return np.array(photos)

    def weights(self, crop: Image.Image) -> np.ndarray:
        """How much each patch counts in the vector, from 0 to 1."""
        weights = tree_weights(self.tokens(crop), tree_probes())
        return weights / weights.max()

    def tokens(self, crop: Image.Image) -> np.ndarray:
        """The patch tokens as (row, column, channel)."""
        pixels = (np.asarray(crop, np.float32) / 255 - MEAN) / STD
        (tokens,) = self._session.run(None, {"pixels": pixels.transpose(2, 0, 1)[None]})
        return tokens.reshape(crop.height // PATCH, crop.width // PATCH, -1)


def read_crop(path: Path) -> Image.Image:
    """The middle of a photo, in its own proportions and in whole patches."""
    picture = read_picture(path, short_side=FRAMING.decoded_side)
    width, height = np.multiply(picture.size, FRAMING.crop)
    left, top = (picture.width - width) / 2, (picture.height - height) / 2
    columns = int(np.clip(round((FRAMING.patches * width / height) ** 0.5), 4, 40))
    size = columns * PATCH, round(FRAMING.patches / columns) * PATCH
    return picture.resize(size, Image.Resampling.BICUBIC, (left, top, left + width, top + height))


def tree_weights(tokens: np.ndarray, probes: Probes) -> np.ndarray:
    """Each patch's chance of showing a tree, times a Gaussian that sums to 1."""
    down, across = ((np.arange(count) + 0.5) / count for count in tokens.shape[:2])
    (x, y), (sigma_x, sigma_y) = FRAMING.centre, FRAMING.sigma
    central = np.exp(-(((across - x) / sigma_x) ** 2 + ((down[:, None] - y) / sigma_y) ** 2) / 2)
    return (probes.tree_chance(tokens) * central / central.sum()).astype(np.float32)


def pooled(tokens: np.ndarray, probes: Probes) -> np.ndarray:
    weights = tree_weights(tokens, probes)
    vector = np.einsum("rc,rcv->v", weights, tokens)
    if weights.sum() < FRAMING.least_cover:
        return np.zeros_like(vector)
    return vector / np.linalg.norm(vector)


def _graph(folder: Path, digest: str) -> Path:
    """The model as ONNX, built at its first use."""
    path = cache("encoders") / f"{digest[:32]}-{GRAPH_VERSION}.onnx"
    if not path.exists():
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        from .vit_onnx import build

        try:
            graph = build(load_file(folder / "model.safetensors"))
        except (SafetensorError, KeyError) as error:
            raise UserError(f"The model in {folder} is damaged. Download it again.") from error
        with replacing(path) as draft:
            draft.write_bytes(graph.SerializeToString())
    return path
