"""The trunk network: DINOv2 on selected patches, under a small convolutional head."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..compute.device import quick_dtype
from .backbone import FEATURES, TAPS, Backbone, Patches
from .dense import COLUMNS
from .selector import Encoder, Relevance, most_relevant

WIDTH = 64
LAST_TAP = FEATURES // len(TAPS)
LEAST_LIKENESS, VETO = 0.6, 14  # below that likeness to a trunk, logits fall by so much for each 1


class Head(nn.Module):
    """Features to the grid (n, 5, rows, columns * COLUMNS) that `dense.decode` reads."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(FEATURES, width, 1)
        self.context = nn.ModuleList(
            nn.Conv2d(width, width, 3, padding=(reach, 1), dilation=(reach, 1))
            for reach in (1, 2, 4, 1)
        )
        self.vote = nn.Conv2d(width, 5 * COLUMNS, 1)
        self.vote.bias.data[:COLUMNS] = -4  # most cells are background
        # The detectors of version 0.2 veto patches by this measure: 0 for the average patch and 1
        # for the average trunk. On selected patches it cost faint trunks, so it now stays at 1.
        self.likeness = nn.Conv2d(LAST_TAP, 1, 1).requires_grad_(False)
        self.likeness.weight.data[:] = 0
        self.likeness.bias.data[:] = 1

    def forward(self, patches: Patches) -> Tensor:
        features, count, (rows, columns) = patches.features, patches.chosen.shape[0], patches.shape
        if self.training:  # hide channels and whole taps, so that it relies on no single cue
            taps = functional.dropout(features.new_ones(count, 1, len(TAPS)), 0.15)
            taps[..., -1] = 1  # shape alone must never do: only the last tells a tree from a post
            features = features * functional.dropout(taps.repeat_interleave(LAST_TAP, 2), 0.5)
        features = features[:, :, None].permute(0, 3, 1, 2)  # a picture one patch wide
        hidden = patches.scatter(self.reduce(features)[..., 0])
        for convolution in self.context:
            hidden = hidden + convolution(functional.gelu(hidden))
        grid = self.vote(functional.gelu(hidden))
        if not self.training:
            likeness = self.likeness(features[:, -LAST_TAP:])[..., 0]
            veto = patches.scatter(VETO * functional.relu(LEAST_LIKENESS - likeness))
            grid = torch.cat([grid[:, :COLUMNS] - veto, grid[:, COLUMNS:]], 1)
        grid = grid.reshape(count, 5, COLUMNS, rows, columns)
        return grid.permute(0, 1, 3, 4, 2).reshape(count, 5, rows, columns * COLUMNS)

    def extend_likeness(self, trunk: Tensor, anything: Tensor) -> None:
        """Change the measure no more than it takes to give 1 to the mean last tap of some trunks.

        That of `anything` in their pictures keeps its likeness.
        """
        weight, bias = self.likeness.weight.view(-1), self.likeness.bias
        trunk, anything = trunk.to(weight), anything.to(weight)
        step = trunk - anything
        change = step * (1 - weight @ trunk - bias).clamp(min=0) / (step @ step)
        weight += change
        bias -= change @ anything


class Network(nn.Module):
    """RGB bytes (1, height, width, 3) to the grid of dense predictions.

    Unless it is `selective`, as the files of the first format are not, it looks at every patch.
    """

    def __init__(self, selective: bool = True, width: int = WIDTH) -> None:
        super().__init__()
        self.backbone, self.head, self.selective = Backbone(), Head(width), selective
        if selective:
            self.encoder, self.relevance = Encoder(), Relevance()

    def forward(self, pictures: Tensor, share: Tensor) -> Tensor:
        """`share` is the most that it looks at of all patches."""
        if not self.selective:
            return self.head(self.backbone(pictures))
        chosen = most_relevant(self.relevance(self.encoder(pictures)), share)
        return self.head(self.backbone(pictures, chosen))

    @property
    def device(self) -> torch.device:
        return self.backbone.summary.device

    def predict(self, picture: np.ndarray, share: float) -> np.ndarray:
        """One forward pass on one picture."""
        inputs = (torch.tensor(value, device=self.device) for value in (picture[None], share))
        with torch.no_grad(), quickly(self.device):
            return self(*inputs)[0].float().cpu().numpy()


def quickly(device: torch.device) -> AbstractContextManager[object]:
    """Compute in bfloat16 where that is faster."""
    dtype = quick_dtype(device)
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)
