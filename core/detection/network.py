"""The trunk network: DINOv2 features under a small convolutional head."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..compute.device import quick_dtype
from .backbone import FEATURES, TAPS, Backbone
from .dense import COLUMNS

WIDTH = 128
LAST_TAP = FEATURES // len(TAPS)
LEAST_LIKENESS, VETO = 0.6, 14  # below that likeness to a trunk, logits fall by so much for each 1


class Head(nn.Module):
    """Features to the grid (n, 5, rows, columns * COLUMNS) that `dense.decode` reads."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(FEATURES, WIDTH, 1)
        self.context = nn.ModuleList(
            nn.Conv2d(WIDTH, WIDTH, 3, padding=(reach, 1), dilation=(reach, 1))
            for reach in (1, 2, 4, 1)
        )
        self.vote = nn.Conv2d(WIDTH, 5 * COLUMNS, 1)
        self.vote.bias.data[:COLUMNS] = -4  # most cells are background
        # Measured, not trained: 0 for the average patch and 1 for the average trunk. It catches
        # kinds of post that training never showed, on which the trained layers can say anything.
        self.likeness = nn.Conv2d(LAST_TAP, 1, 1).requires_grad_(False)
        self.likeness.weight.data[:] = 0
        self.likeness.bias.data[:] = 1

    def forward(self, features: Tensor) -> Tensor:
        count, rows, columns, _ = features.shape
        if self.training:  # hide channels and whole taps, so that it relies on no single cue
            taps = functional.dropout(features.new_ones(count, 1, 1, len(TAPS)), 0.15)
            taps[..., -1] = 1  # shape alone must never do: only the last tells a tree from a post
            features = features * functional.dropout(taps.repeat_interleave(LAST_TAP, 3), 0.5)
        features = features.permute(0, 3, 1, 2)
        hidden = self.reduce(features)
        for convolution in self.context:
            hidden = hidden + convolution(functional.gelu(hidden))
        grid = self.vote(functional.gelu(hidden))
        if not self.training:
            veto = VETO * functional.relu(LEAST_LIKENESS - self.likeness(features[:, -LAST_TAP:]))
            grid = torch.cat([grid[:, :COLUMNS] - veto, grid[:, COLUMNS:]], 1)
        grid = grid.reshape(count, 5, COLUMNS, rows, columns)
        return grid.permute(0, 1, 3, 4, 2).reshape(count, 5, rows, columns * COLUMNS)


class Network(nn.Module):
    """RGB bytes (n, height, width, 3) to the grid of dense predictions."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.head = Backbone(), Head()

    def forward(self, pictures: Tensor) -> Tensor:
        return self.head(self.backbone(pictures))

    @property
    def device(self) -> torch.device:
        return self.backbone.summary.device

    def predict(self, picture: np.ndarray) -> np.ndarray:
        """One forward pass on one picture."""
        with torch.no_grad(), quickly(self.device):
            return self(torch.tensor(picture, device=self.device)[None])[0].float().cpu().numpy()


def quickly(device: torch.device) -> AbstractContextManager[object]:
    """Compute in bfloat16 where that is faster."""
    dtype = quick_dtype(device)
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)
