"""Train the built-in trunk detector: `python -m scripts.train_detector [PICTURES [OUTPUT]]`.

Run it with the vision runtime's Python. It downloads DINOv2-small if that is missing.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import DATA
from streettrees.detection.backbone import pretrained
from streettrees.detection.detector import BUILT_IN
from streettrees.detection.network import Network
from streettrees.detection.onnx_export import write_network
from streettrees.detection.training.examples import Example, read_examples
from streettrees.detection.training.fitting import Views, fit_head, store_views
from streettrees.embedding.downloads import download
from streettrees.progress import SILENT

VIEWS, STEPS, RATE = 7400, 2000, 1.5e-3
THRESHOLD = 0.6  # about the best for F1 in benchmarks.detector


def untrained() -> Network:
    torch.manual_seed(0)
    network = Network()
    network.backbone = pretrained(download("dinov2"))
    return network


def views_of(examples: Sequence[Example]) -> Views:
    return store_views(untrained(), examples, VIEWS, SILENT)


def train(views: Views, chosen: np.ndarray, output: Path) -> None:
    network = untrained()
    fit_head(network.head, views, chosen, STEPS, RATE, SILENT)
    write_network(output, network, THRESHOLD)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="?", default=DATA / "trunks")
    parser.add_argument("output", type=Path, nargs="?", default=BUILT_IN)
    arguments = parser.parse_args()
    labelled = list(read_examples(arguments.pictures).values())
    train(views_of(labelled), np.ones(len(labelled), bool), arguments.output)
