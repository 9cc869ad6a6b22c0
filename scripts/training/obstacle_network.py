"""The network that `survey.diameters.obstacles` runs: a head on DINOv2's first blocks, row by row.

The backbone stays as it was published. Its features carry over from painted things to real ones,
which those of a small network that is trained on the same samples do far less.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from streettrees.detection.backbone import WIDTH, Backbone
from streettrees.detection.dense import PATCH
from streettrees.detection.detector import BUILT_IN
from streettrees.detection.network import quickly
from streettrees.detection.onnx_export import exported, write_quantised
from streettrees.detection.training.fitting import minimise
from streettrees.detection.training.lighting import degraded
from streettrees.progress import SILENT
from streettrees.survey.diameters.edges import ROWS
from streettrees.survey.diameters.obstacles import SIDE

from .detector import CPU
from .edge_network import KINDS
from .edge_samples import UNKNOWN
from .obstacle_samples import ObstacleSamples

BLOCKS = 6  # all twelve did no better on real trunks
BATCH, RATE = 32, 2e-3
REPEATS = 4  # of each sample, on average
PATCHES, HEAD_WIDTH = SIDE // PATCH, 64


class Head(nn.Module):
    """The features (n, WIDTH, PATCHES, PATCHES) to the kinds' logits on each row."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = nn.Sequential(nn.Dropout2d(0.3), nn.Conv2d(WIDTH, HEAD_WIDTH, 1), nn.GELU())
        self.context = nn.Sequential(nn.Conv2d(HEAD_WIDTH, HEAD_WIDTH, 3, padding=1), nn.GELU())
        self.rows = nn.Sequential(
            nn.Conv1d(6 * HEAD_WIDTH, HEAD_WIDTH, 3, padding=1),
            nn.GELU(),
            nn.Conv1d(HEAD_WIDTH, KINDS, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.reduce(features)
        hidden = hidden + self.context(hidden)
        trunk = hidden[..., PATCHES // 2 - 1 : PATCHES // 2 + 1]
        rows = torch.cat([hidden.amax(3), hidden.mean(3), trunk.mean(3)], 1)
        logits = self.rows(torch.cat([rows, rows.mean(2, keepdim=True).expand_as(rows)], 1))
        return functional.interpolate(logits, ROWS, mode="linear")


class ObstacleNetwork(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        backbone.blocks = backbone.blocks[:BLOCKS]
        self.backbone, self.obstacles = backbone, Head()

    def features(self, crops: Tensor) -> Tensor:
        last = self.backbone(crops).features[..., -WIDTH:]
        return last.reshape(-1, PATCHES, PATCHES, WIDTH).permute(0, 3, 1, 2)

    def forward(self, crops: Tensor) -> Tensor:
        return self.obstacles(self.features(crops)).softmax(1)[:, 1:].transpose(0, 1)


def train(samples: ObstacleSamples, backbone: Backbone, count: int) -> ObstacleNetwork:
    torch.manual_seed(0)
    network = ObstacleNetwork(backbone)
    fit(network.obstacles, *seen_samples(network, samples, count))
    return network


def seen_samples(
    network: ObstacleNetwork, samples: ObstacleSamples, count: int
) -> tuple[Tensor, Tensor]:
    """The features of so many samples, half of them in worse light, and their rows' kinds."""
    rng, kinds = np.random.default_rng(0), torch.empty(count, ROWS, dtype=torch.long)
    features = torch.empty(count, PATCHES, PATCHES, WIDTH, dtype=torch.bfloat16).permute(0, 3, 1, 2)
    for rows in torch.arange(count).split(BATCH):
        drawn = zip(*(samples.draw(rng) for _ in rows))
        crops, kinds[rows] = (torch.from_numpy(np.stack(parts)) for parts in drawn)
        crops[::2] = degraded(crops[::2])
        with torch.no_grad(), quickly(CPU):
            features[rows] = network.features(crops).bfloat16()
    return features, kinds


def fit(head: Head, features: Tensor, kinds: Tensor) -> None:
    def loss() -> Tensor:
        rows = torch.randint(len(kinds), (BATCH,))
        logits = head(features[rows].float())
        return functional.cross_entropy(logits, kinds[rows], ignore_index=UNKNOWN)

    minimise(loss, head, RATE, REPEATS * len(kinds) // BATCH, SILENT)


def write(path: Path, network: ObstacleNetwork) -> None:
    """Without the weights that the built-in detector has too."""
    crops = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
    write_quantised(path, exported(network, {"crops": crops}, "rows"))
    model, lent = onnx.load(path), {own.name: own for own in onnx.load(BUILT_IN).graph.initializer}
    stored = model.graph.initializer
    for tensor in [tensor for tensor in stored if tensor == lent.get(tensor.name)]:
        stored.remove(tensor)
    onnx.save(model, path)
