"""Small models and photos for the encoders' tests."""

import json

import numpy as np
import pytest
from PIL import Image

from streettrees.embedding.downloads import download

TINY_CLIP = {
    "embed_dim": 16,
    "vision_cfg": {"image_size": 32, "layers": 2, "width": 64, "patch_size": 8},
    "text_cfg": {"context_length": 16, "width": 16, "heads": 2, "layers": 1},
}


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """The folder of a small, untrained open_clip model, laid out as BioCLIP's."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("l'arbre é")
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**TINY_CLIP).state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": TINY_CLIP}))
    return folder


@pytest.fixture(scope="session")
def dinov2():
    return download("dinov2")


@pytest.fixture
def make_photos(tmp_path):
    def make(count, size=(64, 48)):
        paths = [str(tmp_path / f"{number}.png") for number in range(count)]
        for number, path in enumerate(paths):
            blobs = np.random.default_rng(number).integers(0, 256, (4, 4, 3), np.uint8)
            Image.fromarray(blobs).resize(size).save(path)
        return paths

    return make


@pytest.fixture(scope="session")
def default_encoder():
    return download("dinov2-tree")
