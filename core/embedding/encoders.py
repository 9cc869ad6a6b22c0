"""Image encoders from open_clip or transformers, behind one interface."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import constants
from PIL import Image

from ..compute.device import best_device, quick_dtype
from ..errors import UserError
from ..media.pictures import read_picture
from ..pretrained.model_folders import OPEN_CLIP_CONFIG

MAX_VIEWS = 4


@dataclass(frozen=True)
class Encoder:
    """A network, and the preparation of pictures that it was trained with."""

    network: torch.nn.Module
    pool: Callable[[Any], torch.Tensor]  # from the network's output to one vector a picture
    prepare: Callable[[Image.Image], torch.Tensor]
    mean: Sequence[float]
    std: Sequence[float]

    @cached_property
    def side(self) -> int:
        """The width of the network's input, in pixels."""
        return self.prepare(Image.new("RGB", (8, 8))).shape[-1]

    def read(self, path: Path) -> torch.Tensor:
        """The views of a photo, as the network takes them."""
        # Decoding any smaller saves little time, and blurs foliage enough to move the vector.
        picture = read_picture(path, short_side=3 * self.side)
        return torch.stack([self.prepare(view) for view in views(picture)])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        weight = next(self.network.parameters())
        return self.pool(self.network(pixels.to(weight.device, weight.dtype))).float()

    @torch.inference_mode()
    def embed(self, photos: Sequence[torch.Tensor]) -> np.ndarray:
        """One unit vector for each photo: the mean direction of its views."""
        vectors = torch.nn.functional.normalize(self.forward(torch.cat(list(photos))))
        means = [part.mean(0) for part in vectors.split([len(photo) for photo in photos])]
        return torch.nn.functional.normalize(torch.stack(means)).cpu().numpy()


def views(picture: Image.Image) -> list[Image.Image]:
    """The picture itself, or bands from top to bottom if it is at least twice as tall as wide.

    Encoders keep only the central square. That suits a camera's frame, but of a picture cut to
    fit a tall tree it would lose the crown and the base.
    """
    count = int(np.clip(picture.height // picture.width, 1, MAX_VIEWS))
    edges = np.linspace(0, picture.height, count + 1).astype(int)
    return [picture.crop((0, top, picture.width, end)) for top, end in zip(edges, edges[1:])]


def load_encoder(folder: Path, dtype: torch.dtype | None = None) -> Encoder:
    """The encoder in a folder, on the best device and by default in its quickest precision."""
    with loading(folder):
        is_open_clip = (folder / OPEN_CLIP_CONFIG).exists()
        encoder = _open_clip(folder) if is_open_clip else _transformers(folder)
    device = best_device()
    encoder.network.eval().requires_grad_(False).to(device, dtype or quick_dtype(device))
    return encoder


def load_clip(folder: Path) -> tuple[Any, Callable[[Image.Image], torch.Tensor]]:
    """An open_clip model and its transform. Unlike the other loaders, this one needs weights."""
    import open_clip

    return open_clip.create_model_from_pretrained(f"local-dir:{folder}", weights_only=True)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Keep the libraries offline while they load a model, and explain their failures."""
    was_offline, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    except Exception as error:  # the libraries raise many kinds of error on a damaged model
        raise UserError(
            f"The model in {folder} cannot be loaded as an image encoder ({error}). Download it "
            "again, or choose another encoder."
        ) from error
    finally:
        constants.HF_HUB_OFFLINE = was_offline


def _open_clip(folder: Path) -> Encoder:
    model, transform = load_clip(folder)
    settings = model.visual.preprocess_cfg
    return Encoder(model.visual, lambda out: out, transform, settings["mean"], settings["std"])


def _transformers(folder: Path) -> Encoder:
    from transformers import AutoImageProcessor, AutoModel

    # The folder is local, so there is no revision to pin.
    safely = {"local_files_only": True, "trust_remote_code": False}
    processor = AutoImageProcessor.from_pretrained(folder, **safely)  # nosec B615
    model, report = AutoModel.from_pretrained(  # nosec B615
        folder, use_safetensors=True, output_loading_info=True, **safely
    )
    # transformers fills missing weights with random numbers. A classifier has no pooler.
    if untrained := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise ValueError(f"it has no weights for {min(untrained)}")

    def pool(output: Any) -> torch.Tensor:
        if report["missing_keys"]:
            return output.last_hidden_state[:, 0]
        return output.pooler_output.flatten(1)

    def prepare(picture: Image.Image) -> torch.Tensor:
        return processor(picture, return_tensors="pt")["pixel_values"][0]

    network = getattr(model, "vision_model", model)
    return Encoder(network, pool, prepare, processor.image_mean, processor.image_std)
