"""The network that `survey.diameters.edges` runs: a small U-Net with a soft-argmax on each row."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from streettrees.detection.onnx_export import round_to_half
from streettrees.detection.training.fitting import minimise
from streettrees.detection.training.lighting import degraded
from streettrees.progress import SILENT
from streettrees.survey.diameters.edges import SIDE

from .edge_samples import CLEAR, HIDDEN, UNKNOWN, EdgeSamples

BATCH, FRESH, RATE = 64, 8, 4e-3  # FRESH samples join the pool at each step
KINDS = 4


def _layer(
    inputs: int, outputs: int, stride: int | tuple[int, int] = 1, reach: int = 1
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, reach, reach, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class EdgeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 16, (2, 1)), _layer(16, 32, 2))
        self.middle = nn.Sequential(_layer(32, 32, 2), _layer(32, 32))
        self.coarse = nn.Sequential(_layer(32, 48, 2), _layer(48, 48), _layer(48, 32, reach=2))
        self.middle_up, self.fine_up = _layer(32, 32), _layer(32, 32)
        self.heat = nn.Conv2d(32, 4, 1)  # two edges, on each half of a cell
        self.rows = nn.Sequential(
            nn.Conv1d(4 * 32 + 2, 32, 1), nn.ReLU(), nn.Conv1d(32, 32, 3, padding=1), nn.ReLU()
        )
        self.answer = nn.Conv1d(32, 1 + KINDS, 1)

    def predict(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The edges' heat maps and places, the width's log sigma, and the kinds' logits."""
        # Square roots lift the shade, and each crop gets the same contrast.
        pixels = (crops.permute(0, 3, 1, 2).float() + 4).sqrt()
        pixels = pixels - pixels.mean((1, 2, 3), keepdim=True)
        fine = self.fine(pixels / (pixels.abs().mean((1, 2, 3), keepdim=True) + 0.3))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.middle_up(middle + functional.interpolate(coarse, scale_factor=2.0))
        fine = self.fine_up(fine + functional.interpolate(middle, scale_factor=2.0))
        heat = self.heat(fine).unflatten(1, (2, 2)).permute(0, 1, 3, 4, 2).flatten(3)
        odds, x = heat.softmax(3), (torch.arange(SIDE, device=heat.device) + 0.5) / SIDE
        edges = (odds * x).sum(3)
        spread = ((odds * (x - edges[..., None]).abs()).sum(3) + 1e-3).log().detach()
        at_cells = odds.detach().unflatten(3, (-1, 2)).sum(4)
        at_edges = (fine[:, None] * at_cells[:, :, None]).sum(4).flatten(1, 2)
        whole = coarse.amax((2, 3))[..., None].expand(-1, -1, fine.shape[2])
        answer = self.answer(self.rows(torch.cat([at_edges, fine.amax(3), whole, spread], 1)))
        return heat, edges, answer[:, 0] + spread.logsumexp(1), answer[:, 1:]

    def forward(self, crops: Tensor) -> Tensor:
        _, edges, log_sigma, kinds = self.predict(crops)
        parts = edges, log_sigma.exp()[:, None], kinds.softmax(1)[:, :HIDDEN]
        return torch.cat(parts, 1).transpose(0, 1)


def train(samples: EdgeSamples, steps: int) -> EdgeNetwork:
    torch.manual_seed(0)
    network, rng = EdgeNetwork(), np.random.default_rng(0)
    pool: list[tuple[np.ndarray, ...]] = []

    def loss() -> Tensor:
        pool.extend(samples(rng) for _ in range(FRESH))
        drawn = [pool[row] for row in rng.integers(len(pool), size=BATCH)]
        crops, edges, kind = (torch.from_numpy(np.stack(parts)) for parts in zip(*drawn))
        return _loss(*network.predict(degraded(crops)), edges, kind)

    minimise(loss, network, RATE, steps, SILENT)
    return network


def _loss(
    heat: Tensor, edges: Tensor, log_sigma: Tensor, kinds: Tensor, true: Tensor, kind: Tensor
) -> Tensor:
    """On clear rows: the heat maps' cross-entropy, L1 on the edges, and a Laplace likelihood."""
    x = torch.arange(SIDE, device=heat.device) + 0.5
    wanted = (1 - (x - SIDE * true[..., None]).abs()).clamp(min=0)
    entropy = -(wanted * heat.log_softmax(3)).sum(3).mean(1)
    width, misses = true[:, 1] - true[:, 0], edges - true
    miss = (misses[:, 1] - misses[:, 0]).abs()
    likelihood = np.sqrt(2) * miss.detach() / log_sigma.exp() + log_sigma
    rows = 0.3 * entropy + 3 * (miss + misses.abs().mean(1)) / (width + 0.05) + 0.3 * likelihood
    clear = kind == CLEAR
    return (rows * clear).sum() / clear.sum() + functional.cross_entropy(
        kinds, kind, ignore_index=UNKNOWN
    )


def write(path: Path, network: EdgeNetwork) -> None:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8),),
            path,
            input_names=["crops"],
            output_names=["rows"],
            dynamic_axes={"crops": {0: "count"}, "rows": {1: "count"}},
            opset_version=20,
            dynamo=False,
        )
    onnx.save(round_to_half(onnx.load(path)), path)
