"""Fit core/pretrained/tree_probes.npz again: `python -m scripts.fit_tree_probes DATA`.

DATA holds the openly licensed pictures that tree_probe_labels.json names. The labels are
model-labelled: "patches" is a grid over the whole picture, with t for tree, o for anything else and
a dot for unsure; "subject" says what the picture shows. No photo survey is among the pictures.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

import benchmarks  # noqa: F401 (makes core importable)
from streettrees.digests import folder_digest
from streettrees.embedding.downloads import download
from streettrees.embedding.tree_encoder import FRAMING, TreeEncoder, pooled, read_crop
from streettrees.pretrained.model_folders import DEFAULT_ENCODER
from streettrees.pretrained.tree_probes import IN_LEAF, PATH, SUBJECTS, Probes

LABELS = Path(__file__).with_name("tree_probe_labels.json")


def under_tokens(grid: str, tokens: np.ndarray) -> np.ndarray:
    """The labels at the centres of the crop's patches."""
    letters = np.array([list(row) for row in grid.split()])
    rows, columns = (
        ((0.5 + crop * ((np.arange(count) + 0.5) / count - 0.5)) * size).astype(int)
        for crop, count, size in zip(FRAMING.crop[::-1], tokens.shape, letters.shape)
    )
    return letters[np.ix_(rows, columns)]


def blanks(count: int = 30) -> Iterator[Image.Image]:
    """Flat, blurred and noisy pictures, as from a pocket or a covered lens."""
    rng = np.random.default_rng(0)
    for side in np.resize([1, 1, 2, 4, 30, 200], count):
        noise = rng.integers(0, 256, (side, side, rng.choice([1, 3])), np.uint8)
        yield Image.fromarray(np.broadcast_to(noise, (side, side, 3))).resize((154, 210))


def fit(data: Path) -> Probes:
    labels = json.loads(LABELS.read_bytes())
    folder = download(DEFAULT_ENCODER)
    encoder = TreeEncoder(folder, folder_digest(folder))
    names = {*labels["patches"], *labels["subject"]}
    tokens = {name: encoder.tokens(read_crop(data / name)) for name in names}

    marks = {name: under_tokens(grid, tokens[name]) for name, grid in labels["patches"].items()}
    for number, picture in enumerate(blanks()):
        tokens[number] = encoder.tokens(picture)[::2, ::2]
        marks[number] = np.full(tokens[number].shape[:2], "o")
    patch = LogisticRegression(C=0.001, max_iter=300).fit(
        np.vstack([tokens[name][mark != "."] for name, mark in marks.items()]),
        np.concatenate([mark[mark != "."] == "t" for mark in marks.values()]),
    )
    probes = Probes(patch.coef_[0], patch.intercept_[0], *np.zeros((3, 0)))

    vectors = np.array([pooled(tokens[name], probes) for name in labels["subject"]])
    subjects = np.array([SUBJECTS.index(subject) for subject in labels["subject"].values()])
    subject = LogisticRegression(C=3, class_weight="balanced").fit(vectors, subjects)
    whole = np.array(["-leaf-" not in name for name in labels["subject"]])
    return replace(
        probes,
        subject_weights=subject.coef_,
        subject_bias=subject.intercept_,
        typical_tree=vectors[whole & (subjects == SUBJECTS.index(IN_LEAF))].mean(axis=0),
    )


if __name__ == "__main__":
    arrays = asdict(fit(Path(sys.argv[1])))
    arrays = {name: np.asarray(array, np.float16) for name, array in arrays.items()}
    np.savez(PATH, **arrays)
