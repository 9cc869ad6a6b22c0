"""Linear probes on the default encoder, fitted to open photos by scripts/fit_tree_probes.py."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

PATH = Path(__file__).with_suffix(".npz")
IN_LEAF, BARE, BARK = SUBJECTS = ("in leaf", "bare", "bark")  # bare: leafless, or just a trunk


@dataclass(frozen=True)
class Probes:
    patch_weights: np.ndarray  # a logistic regression from a patch token to "shows a tree"
    patch_bias: np.ndarray
    subject_weights: np.ndarray  # a multinomial one from a photo's vector to SUBJECTS
    subject_bias: np.ndarray
    typical_tree: np.ndarray  # the mean vector of trees of many genera

    def tree_chance(self, tokens: np.ndarray) -> np.ndarray:
        return (1 + np.tanh((tokens @ self.patch_weights + self.patch_bias) / 2)) / 2

    def subjects(self, vectors: np.ndarray) -> np.ndarray:
        """What each photo shows, as one of `SUBJECTS`."""
        scores = vectors @ self.subject_weights.T + self.subject_bias
        return np.array(SUBJECTS)[scores.argmax(axis=1)]


@lru_cache(maxsize=1)
def tree_probes() -> Probes:
    with np.load(PATH) as file:
        return Probes(**{name: file[name].astype(np.float32) for name in file})
