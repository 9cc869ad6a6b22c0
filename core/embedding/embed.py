"""Photos to vectors, computing only those that the cache lacks."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from ..compute.array_cache import open_cache
from ..compute.parallel import parallel_map
from ..digests import file_digest, folder_digest
from ..errors import UserError
from ..media.pictures import UnreadablePicture, sift, upright_size
from ..pretrained import tree_probes
from ..pretrained.model_folders import DEFAULT_ENCODER, DEFAULT_RECIPE, encoder_folder
from ..progress import SILENT, Progress

T = TypeVar("T")
VERSION = 2  # raise it whenever a photo would get another vector from the same model and recipe
PHOTOS_TO_EMBED = 16  # in one task
PHOTOS_TO_DIGEST = 256
LOADING = threading.Lock()  # a cluster's worker runs tasks in several threads
NO_TREE = "shows no tree"


class Encoder(Protocol):
    def read(self, path: Path) -> Any:
        """The work on one photo, which runs beside that on others."""

    def embed(self, photos: Sequence[Any]) -> np.ndarray:
        """For what `read` gave: unit vectors, or zeros where a photo shows no tree."""


def embed_photos(
    photos: Sequence[str], encoder: str, scheduler: str | None = None, progress: Progress = SILENT
) -> tuple[np.ndarray, list[str], dict[str, str]]:
    """A unit vector and a content digest for each photo in turn, except the skipped ones.

    The third result says of each skipped photo why.
    """
    model = folder_digest(encoder_folder(encoder))
    digests: dict[str, str] = {}
    skipped: dict[str, str] = {}
    batches = _batches(list(dict.fromkeys(photos)), PHOTOS_TO_DIGEST)
    for found, failed in parallel_map(_digests, batches, scheduler, progress.part(0, 0.05)):
        digests |= found
        skipped |= failed

    recipe = [DEFAULT_RECIPE, file_digest(tree_probes.PATH)] if encoder == DEFAULT_ENCODER else []
    with open_cache("embeddings", model, VERSION, *recipe) as cache:
        new = {digest: photo for photo, digest in digests.items() if digest not in cache}
        progress.info(f"Photos: {len(digests):,}, of which {len(new):,} are new to this encoder.")
        tasks = [dict(batch) for batch in _batches(list(new.items()), PHOTOS_TO_EMBED)]
        embed = partial(_embed, encoder, model)
        for vectors, failed in parallel_map(embed, tasks, scheduler, progress.part(0.05, 1)):
            cache.add(vectors)
            skipped |= failed
        # Copies of a broken photo were not tried, and are broken in the same way.
        skipped |= {p: skipped[new[d]] for p, d in digests.items() if new.get(d) in skipped}
        skipped |= {
            p: NO_TREE for p, d in digests.items() if p not in skipped and not cache[d].any()
        }
        kept = [digests[photo] for photo in photos if photo not in skipped]
        values = bytearray()  # grown in place, so that a city's vectors are in memory only once
        for digest in kept:
            values += cache[digest].data
    return np.frombuffer(values, np.float32).reshape(len(kept), -1 if kept else 0), kept, skipped


def _batches(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _digests(photos: list[str], progress: Progress) -> tuple[dict[str, str], dict[str, str]]:
    def digest(path: Path) -> str:
        upright_size(path)  # refuses what is missing, too large or no picture before reading it all
        return file_digest(path)

    return sift(digest, photos, progress)


def _embed(
    name: str, model: str, photos: dict[str, str], progress: Progress
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The vectors of photos that are given by digest, and the photos that failed."""
    with LOADING:
        encoder = _loaded(name, model)

    def read(path: Path) -> Any:
        views = encoder.read(path)
        if Path(photos.get(file_digest(path), "")) != path:
            raise UnreadablePicture(path, "changed while it was being read")
        return views

    views, failed = sift(read, list(photos.values()), progress.part(0, 0.3))
    vectors = encoder.embed(list(views.values())) if views else np.empty(0)
    if not np.isfinite(vectors).all():
        raise UserError(f"The encoder {name} gives NaN. Download it again, or choose another.")
    return dict(zip((digest for digest in photos if photos[digest] in views), vectors)), failed


@lru_cache(maxsize=1)
def _loaded(name: str, model: str) -> Encoder:
    folder = encoder_folder(name)
    if folder_digest(folder) != model:
        raise UserError(
            f"The model in {folder} is not the one that this run began with. Give every machine "
            "the same files, and run again."
        )
    if name == DEFAULT_ENCODER:
        from .tree_encoder import TreeEncoder

        return TreeEncoder(folder, model)
    from .encoders import load_encoder  # PyTorch takes seconds to import

    return load_encoder(folder)
