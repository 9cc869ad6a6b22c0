"""The pretrained models that Street Trees can download. Needs only the standard library."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..storage import home, size_of


@dataclass(frozen=True)
class Model:
    """A repository on Hugging Face. Without a `revision`, the first download records one."""

    title: str
    repo: str
    revision: str | None
    megabytes: int
    files: tuple[str, ...]


MODELS = {
    "dinov2-tree": Model(
        "DINOv2 for trees",
        "facebook/dinov2-with-registers-base",
        "a1d738ccfa7ae170945f210395d99dde8adb1805",  # pragma: allowlist secret
        346,
        ("config.json", "model.safetensors"),
    ),
    "bioclip": Model(
        "BioCLIP",
        "imageomics/bioclip",
        "ce901ab3c6a913f9e9ef94ce6d27761069f4f01c",  # pragma: allowlist secret
        599,
        ("open_clip_config.json", "open_clip_pytorch_model.bin"),
    ),
    "bioclip2": Model(
        "BioCLIP 2",
        "imageomics/bioclip-2",
        "2957b322090f9cb17ae72c71981c7218a28d81e0",  # pragma: allowlist secret
        1711,
        ("open_clip_config.json", "open_clip_model.safetensors"),
    ),
    "dinov2": Model(
        "DINOv2",
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",  # pragma: allowlist secret
        88,
        ("config.json", "preprocessor_config.json", "model.safetensors"),
    ),
    "taxabind": Model("TaxaBind", "MVRL/ecogeo", None, 38, ("config.json", "model.safetensors")),
}


def folder(name: str) -> Path:
    """Where a model lives. The folder appears only once its download is complete."""
    return home() / "models" / name


def is_present(name: str) -> bool:
    return any(folder(name).glob("*.safetensors"))


def size_on_disk(name: str) -> int:
    """The bytes that a model takes, an unfinished download included."""
    return sum(map(size_of, _folders(name)))


def require(name: str) -> Path:
    """The folder of a model that has been downloaded."""
    if not is_present(name):
        model = MODELS[name]
        raise UserError(
            f"The {model.title} model ({model.megabytes} MB) is not installed: run the "
            f'Street Trees "Set up" tool with it ticked (streettrees:setup with MODELS={name}).'
        )
    return folder(name)


def remove(name: str) -> None:
    for place in _folders(name):
        if place.exists():
            shutil.rmtree(place)


def unfinished_folder(name: str) -> Path:
    return folder(name).with_suffix(".unfinished")


def _folders(name: str) -> tuple[Path, Path]:
    return folder(name), unfinished_folder(name)
