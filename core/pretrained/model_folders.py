"""From the name of an encoder to its files, without loading it."""

from __future__ import annotations

from pathlib import Path

from ..errors import UserError
from . import hub

DEFAULT_ENCODER = "dinov2-tree"  # the one whose accuracy and scale have been measured
DEFAULT_RECIPE = "tree-pooled/1"  # change it whenever its vectors leave that scale
PAPER_ENCODER = "bioclip"
ENCODERS = (DEFAULT_ENCODER, PAPER_ENCODER, "bioclip2", "dinov2")
OPEN_CLIP_CONFIG = "open_clip_config.json"


def encoder_folder(encoder: str) -> Path:
    """The folder of a downloaded encoder, or the user's own model folder."""
    if encoder in ENCODERS:
        return hub.require(encoder)
    folder = Path(encoder)
    if not any((folder / name).is_file() for name in (OPEN_CLIP_CONFIG, "config.json")):
        raise UserError(
            f"{encoder!r} is not an encoder. Choose {', '.join(ENCODERS)}, or a folder with an "
            "open_clip or transformers model."
        )
    return folder
