"""Token selection: a small convolutional network picks the patches that the backbone looks at.

Its encoder is the first three stages of MobileNetV4-Conv-Small (Qin et al. 2024).
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import normalised
from .dense import PATCH

WIDTH = 96  # of the encoder's features
STRIDES = (8, 16)  # down and across: its pixels to a patch. Thin trunks take columns, not rows.
MIN_RELEVANCE = -4.0  # the logit below which a patch is not worth a look
FEWEST = 24  # patches, as the backbone needs some context


class InvertedBottleneck(nn.Module):
    """MobileNetV4's universal block, with depthwise kernels of the given sizes (0: none)."""

    def __init__(
        self, inputs: int, hidden: int, first: int, middle: int, stride: tuple[int, int] = (1, 1)
    ) -> None:
        super().__init__()
        self.dw_start = _convolution(inputs, inputs, first, groups=inputs)
        self.pw_exp = _convolution(inputs, hidden, 1)
        self.dw_mid = _convolution(hidden, hidden, middle, stride, groups=hidden)
        self.pw_proj = _convolution(hidden, WIDTH, 1)
        self.residual = inputs == WIDTH

    def forward(self, features: Tensor) -> Tensor:
        expanded = self.pw_exp(self.dw_start(features)).relu()
        projected = self.pw_proj(self.dw_mid(expanded).relu())
        return features + projected if self.residual else projected


class Encoder(nn.Module):
    """RGB bytes (n, height, width, 3) to features (n, WIDTH, rows, columns)."""

    def __init__(self) -> None:
        super().__init__()
        layers = (3, 32, 3, 2), (32, 32, 3, 2), (32, 32, 1, 1), (32, 96, 3, 2), (96, 64, 1, 1)
        self.stem = nn.ModuleList(_convolution(*layer) for layer in layers)
        self.blocks = nn.Sequential(
            InvertedBottleneck(64, 192, 5, 5, stride=(1, 2)),
            *(InvertedBottleneck(WIDTH, 192, 0, 3) for _ in range(4)),
            InvertedBottleneck(WIDTH, 384, 3, 0),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return self.blocks(self.early(pictures))

    def early(self, pictures: Tensor) -> Tensor:
        """The stem's features."""
        size = [side // PATCH * stride for side, stride in zip(pictures.shape[1:3], STRIDES)]
        features = functional.interpolate(normalised(pictures), size, mode="bilinear")
        for convolution in self.stem:
            features = convolution(features).relu()
        return features


class Relevance(nn.Module):
    """The encoder's features to a logit for each patch: whether it shows a trunk or borders one."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(WIDTH, 32, 1)
        self.context = nn.ModuleList(
            nn.Conv2d(32, 32, 3, padding=(reach, 1), dilation=(reach, 1)) for reach in (2, 1)
        )
        self.logit = nn.Conv2d(32, 1, 1)
        self.logit.bias.data[:] = -3

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.reduce(functional.dropout2d(features, 0.1, self.training))
        for convolution in self.context:
            hidden = hidden + convolution(hidden.relu())
        return self.logit(hidden.relu())[:, 0]


def most_relevant(relevance: Tensor, share: Tensor) -> Tensor:
    """The flat indices of one picture's patches that are worth a look, at most `share` of all."""
    logits = relevance.flatten(1).float()
    everything = torch.ones_like(logits).sum()
    count = torch.minimum((logits > MIN_RELEVANCE).sum(), share * everything)
    count = torch.minimum(count.clamp(min=FEWEST), everything)
    return logits.topk(count.long()).indices


def _convolution(
    inputs: int, outputs: int, kernel: int, stride: int | tuple[int, int] = 1, groups: int = 1
) -> nn.Module:
    if not kernel:
        return nn.Identity()
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups)
