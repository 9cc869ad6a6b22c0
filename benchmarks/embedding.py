"""Embedding photos with the default encoder, against a plain batched loop on the same weights.

    scripts/benchmark embedding [COUNT | accuracy]

The loop is transformers in float32, which is what a CPU without bfloat16 runs. Each way starts a
fresh process, and is timed whole and once its model is loaded.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from streettrees.photos.paths import list_pictures
from streettrees.pretrained.model_folders import DEFAULT_ENCODER, encoder_folder

from .harness import DATA, print_table, seconds

BATCH = 16
PREPARATION = {  # that of the model's own repository
    "size": {"shortest_edge": 256},
    "crop_size": 224,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}


def plain_loop():
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(encoder_folder(DEFAULT_ENCODER)).eval()
    prepare = transformers.BitImageProcessor(**PREPARATION)

    @torch.inference_mode()
    def embed(photos):
        for start in range(0, len(photos), BATCH):
            pictures = [Image.open(photo) for photo in photos[start : start + BATCH]]
            model(**prepare(pictures, return_tensors="pt"))

    return embed


def street_trees():
    from streettrees.embedding.embed import embed_photos

    return lambda photos: embed_photos(photos, DEFAULT_ENCODER)


def enlarged(photos, folder):
    """At 12 megapixels, with grain so that they weigh what a phone's do."""
    grain = np.random.default_rng(0).normal(0, 4, (4000, 3000, 1)).astype(np.int16)
    for number, path in enumerate(photos):
        large = np.asarray(ImageOps.fit(Image.open(path), (3000, 4000))) + grain
        Image.fromarray(np.uint8(large.clip(0, 255))).save(folder / f"{number}.jpg", quality=92)
    return [folder / f"{number}.jpg" for number in range(len(photos))]


def timed(way, photos, scratch):
    """The seconds until the first photo is done, from the process's start; and the rest's rate."""
    cores = str(os.cpu_count())
    environment = os.environ | {"STREET_TREES_CACHE": scratch, "OMP_NUM_THREADS": cores}
    command = [sys.executable, "-m", __spec__.name, way.__name__, str(time.time()), *photos]
    return json.loads(subprocess.check_output(command, env=environment))


def child(way, started, first, *photos):
    embed = globals()[way]()
    embed([first])
    ready = time.time() - float(started)
    print(json.dumps([ready, len(photos) / seconds(lambda: embed(photos))]))


def accuracy(photos):
    """The 8-bit vectors of a survey, and the same pooling of transformers' float32 tokens."""
    import torch
    import transformers

    from streettrees.embedding.tree_encoder import MEAN, STD, pooled, read_crop
    from streettrees.pretrained.tree_probes import tree_probes

    from .photo_surveys import rms, survey

    model = transformers.AutoModel.from_pretrained(encoder_folder(DEFAULT_ENCODER)).eval()

    @torch.inference_mode()
    def exact(photo):
        pixels = (np.asarray(read_crop(photo), np.float32) / 255 - MEAN) / STD
        tokens = model(torch.tensor(pixels).permute(2, 0, 1)[None]).last_hidden_state[0, 5:]
        return pooled(tokens.numpy().reshape(len(pixels) // 14, -1, 768), tree_probes())

    ours = survey("davis")
    ways = {"float32": np.array(list(map(exact, photos))), "8 bits": ours.vectors}

    def row(name):
        trees = replace(ours, vectors=ways[name])
        nearest = (trees.vectors @ trees.vectors.T - 2 * np.eye(len(photos))).argmax(axis=1)
        error = trees.mapped().cells["shannon"] - trees.truth.shannon()
        cosine = (trees.vectors * ways["float32"]).sum(axis=1).min()
        return [name, f"{cosine:.3f}", np.mean(trees.genus[nearest] == trees.genus), rms(error)]

    print_table(["Davis", "Lowest cosine", "Nearest is its genus", "Shannon RMSE"], map(row, ways))


def main(count=32):
    from streettrees.embedding.downloads import download

    download(DEFAULT_ENCODER)
    if count == "accuracy":
        accuracy(list_pictures(DATA / "photo-surveys" / "davis"))
        return
    small = list_pictures(DATA / "photo-surveys" / "davis")[: int(count) + 2]
    with tempfile.TemporaryDirectory() as scratch:
        timed(street_trees, small[-1:] * 2, scratch)  # builds the graph, as its first use does
        sets = {
            "360 x 640": small[:-1],
            "12 megapixels": enlarged(small[:-1][: BATCH + 1], Path(scratch)),
        }

        def row(name):
            (wait, rate), (our_wait, our_rate) = (
                timed(way, sets[name], scratch) for way in (plain_loop, street_trees)
            )
            return [name, rate, our_rate, our_rate / rate, wait, our_wait]

        headers = ["Photos", "Loop, a second", "Ours", "Ratio", "Loop's first photo (s)", "Ours"]
        print_table(headers, map(row, sets))


if __name__ == "__main__":
    (child if sys.argv[2:] else main)(*sys.argv[1:])
