"""Embedding 12-megapixel photos, against a plain open_clip loop with the same weights.

    scripts/benchmark embedding [FOLDER]

FOLDER holds an open_clip model. Without it the benchmark takes BioCLIP if that is installed, or
else downloads OpenAI's CLIP ViT-B/16 (600 MB), from which BioCLIP was trained.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import open_clip
import torch
from huggingface_hub import snapshot_download
from PIL import Image, ImageOps

from streettrees.compute import device
from streettrees.embedding.embed import embed_photos
from streettrees.photos.paths import list_pictures
from streettrees.pretrained import hub

from .harness import DATA, print_table, seconds

COUNT = 32
SAME_ARCHITECTURE = "timm/vit_base_patch16_clip_224.openai"
REVISION = "977e3dd0ec55ab8da155f2fbeb6b5f54948b6e3d"  # pragma: allowlist secret


def model_folder():
    if sys.argv[1:]:
        return sys.argv[1]
    if hub.is_present("bioclip"):
        return str(hub.folder("bioclip"))
    files = ["open_clip_config.json", "open_clip_model.safetensors"]
    return snapshot_download(SAME_ARCHITECTURE, revision=REVISION, allow_patterns=files)


def make_photos(folder):
    """Real tree photos, enlarged, with grain so that they weigh what a phone's do."""
    grain = np.random.default_rng(0).normal(0, 4, (4000, 4000, 1)).astype(np.int16)
    for number, path in enumerate(list_pictures(DATA / "tree-photos")[::2][:COUNT]):
        small = Image.open(path).convert("RGB")
        width, height = (4000, 3000) if small.width > small.height else (3000, 4000)
        large = np.asarray(ImageOps.fit(small, (width, height))) + grain[:height, :width]
        Image.fromarray(np.uint8(large.clip(0, 255))).save(folder / f"{number}.jpg", quality=92)
    return [str(path) for path in list_pictures(folder)]


@torch.inference_mode()
def plain_loop(photos, folder, batch):
    model, transform = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
    batches = (photos[start : start + batch] for start in range(0, len(photos), batch))
    pixels = (torch.stack([transform(Image.open(photo)) for photo in some]) for some in batches)
    return torch.cat([model.eval().encode_image(some, normalize=True) for some in pixels]).numpy()


def main():
    model = model_folder()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STREET_TREES_CACHE"] = scratch
        photos = make_photos(Path(scratch))
        ways = {
            "open_clip, one by one": lambda: plain_loop(photos, model, 1),
            "open_clip, batches of 16": lambda: plain_loop(photos, model, 16),
            "Street Trees": lambda: embed_photos(photos, model)[0],
            "Street Trees, cached": lambda: embed_photos(photos, model)[0],
        }
        results = []
        times = [seconds(lambda way=way: results.append(way())) for way in ways.values()]
        megabytes = np.mean([Path(photo).stat().st_size for photo in photos]) / 1e6
    print(f"{len(photos)} photos of {megabytes:.1f} MB; {device.describe()}; loading included")
    cosines = [f"{(results[0] * vectors).sum(1).min():.4f}" for vectors in results]
    speeds = len(photos) / np.array(times)
    print_table(
        ["Way", "Photos/s", "Times the quicker loop", "Lowest cosine"],
        zip(ways, speeds, speeds / speeds[:2].max(), cosines),
    )


if __name__ == "__main__":
    main()
