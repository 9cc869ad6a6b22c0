"""Make a detector from a user's labelled pictures, and measure it on pictures it never saw."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ...compute.device import best_device
from ...errors import UserError
from ...progress import SILENT, Progress
from ..dense import STRETCH
from ..detector import BUILT_IN, Detector, load_detector, open_trunk_detector
from ..onnx_export import read_network, write_network
from ..yolo import train_yolo
from .examples import Example, read_examples
from .fitting import admit_trunks, fit_head, fit_relevance, store_views
from .scoring import accuracy, detect_all

FEWEST = 8  # pictures, and trunks
FOLDS = 4
HEAD_RATE, RELEVANCE_RATE = 6e-4, 1e-3


def train_detector(
    folder: Path,
    output: Path,
    labels: Path | None = None,
    method: str = "adapt",
    start: Path | None = None,
    epochs: int = 100,
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """Write a detector, and return the sizes of the data and the accuracy `before` and `after`."""
    if method == "adapt" and output.suffix.lower() != ".onnx":
        raise UserError("An adapted detector is an ONNX file. Give it a name that ends in .onnx.")
    if output.suffix.lower() not in (".onnx", ".pt"):
        raise UserError("Give the detector a name that ends in .pt or .onnx.")
    if method == "yolo" and start and start.suffix.lower() != ".pt":
        raise UserError("A YOLO is trained from a .pt file. Choose one, or none to start afresh.")
    examples = list(read_examples(folder, labels, progress.part(0, 0.03)).values())
    trunks = sum(len(example.trunks) for example in examples)
    if min(len(examples), trunks) < FEWEST:
        raise UserError(
            f"The labels give {len(examples)} pictures and {trunks} trunks. "
            f"Training needs at least {FEWEST} of each, and a few dozen are better."
        )
    # Neighbouring frames show the same trees, so a fold is a run of names and not a random draw.
    folds = np.arange(len(examples)) * FOLDS // len(examples)
    work = progress.part(0.03, 0.9)
    old: Detector
    if method == "adapt":
        tested = examples
        old = open_trunk_detector(start or BUILT_IN)
        found, threshold = _adapt(examples, folds, start or BUILT_IN, output, work), old.threshold
    else:
        first = int(np.searchsorted(folds, FOLDS - 1))
        tested, old = examples[first:], load_detector()
        train_yolo(examples[:first], start, epochs, output, work)
        new = load_detector(output)
        found, threshold = detect_all(new, tested), new.threshold
    before = accuracy(detect_all(old, tested, progress.part(0.9, 1)), tested, old.threshold)
    return {
        "pictures": len(examples),
        "trunks": trunks,
        "tested": len(tested),
        "before": asdict(before),
        "after": asdict(accuracy(found, tested, threshold)),
    }


def _adapt(
    examples: Sequence[Example], folds: np.ndarray, start: Path, output: Path, progress: Progress
) -> list[np.ndarray]:
    """Retrain the last layers on all examples. Returns the boxes of some that never saw them."""
    detector, network = open_trunk_detector(start), read_network(start).to(best_device())
    count = int(np.clip(12 * len(examples), 100, 2000))
    views = store_views(network, examples, count, progress.part(0, 0.4))
    steps, found = max(count // 3, 80), []
    for fold in range(FOLDS + 1):  # the last leaves nothing out
        step = progress.part(*(0.4 + 0.6 * np.array([fold, fold + 1]) / (FOLDS + 1)))
        adapted, rows = deepcopy(network), np.flatnonzero(folds[views.owner] != fold)
        fit_head(adapted.head, views, rows, HEAD_RATE, steps, step.part(0, 0.9))
        admit_trunks(adapted.head, views, rows)
        if adapted.selective:
            fit_relevance(adapted.relevance, views, rows, RELEVANCE_RATE, steps, step.part(0.9, 1))
        unseen = list(compress(examples, folds == fold))
        found += detect_all(replace(detector, forward=adapted.predict, stretch=STRETCH), unseen)
    write_network(output, adapted.cpu(), detector.threshold)
    return found
