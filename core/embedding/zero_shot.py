"""Suggest names for vectors, by comparing them with BioCLIP's vectors for captions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import open_clip
import torch

from ..compute.device import best_device
from ..errors import UserError
from ..pretrained.model_folders import OPEN_CLIP_CONFIG, encoder_folder
from ..progress import SILENT, Progress
from .encoders import load_clip, loading

CAPTIONS = ("a photo of {}.", "a photo of a {} tree.")  # the first is BioCLIP's own form
MAX_NAMES = 5000


def suggest_names(
    vectors: np.ndarray, genera: Sequence[str], encoder: str, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest of `genera` for each of the encoder's (uncentred) vectors, and its probability.

    The probability compares the listed genera with each other: an unlisted one is never suggested.
    """
    names = sorted({genus.strip().capitalize() for genus in genera} - {""})
    if not 2 <= len(names) <= MAX_NAMES:
        raise UserError(f"To suggest names, list between 2 and {MAX_NAMES:,} local genera.")
    folder = encoder_folder(encoder)
    if not (folder / OPEN_CLIP_CONFIG).exists():
        raise UserError(f"The encoder {encoder} knows no words. To suggest names, use BioCLIP.")
    with loading(folder):
        model = load_clip(folder)[0].eval().to(best_device())
        tokenize = open_clip.get_tokenizer(f"local-dir:{folder}")

    with torch.inference_mode():
        captions = [[caption.format(name) for caption in CAPTIONS] for name in names]
        meanings = torch.stack(
            [
                model.encode_text(tokenize(texts).to(best_device()), normalize=True).mean(0).cpu()
                for texts in progress.each(captions)
            ]
        )
        if meanings.shape[1] != vectors.shape[1]:
            raise UserError(f"The embeddings were not made by {encoder}. Choose their encoder.")
        unit = torch.nn.functional.normalize
        similarity = unit(torch.tensor(vectors).float()) @ unit(meanings).T
        probability, best = (model.logit_scale.exp().cpu() * similarity).softmax(1).max(1)
    return np.array(names, object)[best.numpy()], probability.numpy()
