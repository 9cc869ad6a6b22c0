"""DINOv2-small, spelled out so that it needs only torch and exports to a plain ONNX graph."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from .dense import PATCH

WIDTH, HEADS, GRID = 384, 6, 37
TAPS = (3, 6, 9, 12)  # early blocks know where edges are, late ones what a tree is
FEATURES = WIDTH * len(TAPS)
IMAGENET = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # the mean and spread that DINOv2 expects


class Patches(NamedTuple):
    """The features (n, k, FEATURES) of k patches of each of n pictures."""

    features: Tensor
    chosen: Tensor  # (n, k): which they are, counted row by row
    shape: tuple[int, int]  # the rows and columns of all patches

    def scatter(self, values: Tensor) -> Tensor:
        """Values (n, channels, k) in their places (n, channels, rows, columns), and 0 elsewhere."""
        (count, channels, _), (rows, columns) = values.shape, self.shape
        places = self.chosen[:, None].expand(-1, channels, -1)
        maps = values.new_zeros(count, channels, rows * columns).scatter(2, places, values)
        return maps.reshape(count, channels, rows, columns)

    def gather(self, maps: Tensor) -> Tensor:
        """Of maps (n, rows, columns), the values (n, k) at these patches."""
        return maps.flatten(1).gather(1, self.chosen)


class Block(nn.Module):
    """One transformer block."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.query, self.key, self.value, self.dense = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.scale1, self.scale2 = (nn.Parameter(torch.ones(WIDTH)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        normal = self.norm1(tokens)
        attended = self.attend(self.query(normal), self.key(normal), self.value(normal))
        tokens = tokens + self.scale1 * self.dense(attended)
        return tokens + self.scale2 * self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))

    @staticmethod
    def attend(*parts: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return _FusedAttention.apply(*parts)
        return _attention(*parts)


def _attention(*parts: Tensor) -> Tensor:
    query, key, value = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
    return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


class _FusedAttention(torch.autograd.Function):
    """Exports as ONNX Runtime's own operator, which never stores the whole attention matrix."""

    @staticmethod
    def forward(_: object, *parts: Tensor) -> Tensor:
        return _attention(*parts)

    @staticmethod
    def symbolic(graph: torch.Graph, *parts: torch.Value) -> torch.Value:
        fused = graph.op("com.microsoft::MultiHeadAttention", *parts, num_heads_i=HEADS)
        return fused.setType(parts[0].type())


class Backbone(nn.Module):
    """RGB bytes (n, height, width, 3) to the features of their patches."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.positions = nn.Parameter(torch.zeros(1, WIDTH, GRID, GRID))
        self.blocks = nn.ModuleList(Block() for _ in range(TAPS[-1]))

    def forward(self, pictures: Tensor, chosen: Tensor | None = None) -> Patches:
        """If some are `chosen`, it sees nothing of the others."""
        count, rows, columns = pictures.shape[0], *(side // PATCH for side in pictures.shape[1:3])
        if chosen is None:
            chosen = torch.arange(rows * columns, device=pictures.device).expand(count, -1)
        batch = torch.arange(count, device=pictures.device)[:, None]
        places = (chosen + batch * rows * columns).flatten()  # among the patches of all pictures
        patches = pictures.reshape(count * rows, PATCH, columns, PATCH * 3).transpose(1, 2)
        column = patches.flatten(0, 1)[places].reshape(count, -1, PATCH, 3)  # one under another
        tokens = self.projection(normalised(column)).flatten(2).transpose(1, 2)
        tokens = tokens + self._positions(rows, columns).flatten(1).T[chosen]
        tokens = torch.cat([self.summary.expand(count, 1, WIDTH), tokens], 1)
        tapped = []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth in TAPS:
                tapped.append(functional.layer_norm(tokens[:, 1:], [WIDTH]))
        return Patches(torch.cat(tapped, 2), chosen, (rows, columns))

    def _positions(self, rows: int, columns: int) -> Tensor:
        """A crop in training takes its place in a larger frame."""
        if not self.training:
            return functional.interpolate(self.positions, (rows, columns), mode="bilinear")[0]
        top, bottom, left, right = (int(torch.randint(most, ())) for most in (4, 4, 17, 17))
        size = top + rows + bottom, left + columns + right
        frame = functional.interpolate(self.positions, size, mode="bilinear")[0]
        return frame[:, top : top + rows, left : left + columns]


def normalised(pictures: Tensor) -> Tensor:
    """RGB bytes (n, height, width, 3) as networks trained on ImageNet take them."""
    mean, spread = torch.tensor(IMAGENET).to(pictures.device, non_blocking=True)[..., None, None]
    return (pictures.permute(0, 3, 1, 2).float() - mean) / spread


def pretrained(folder: Path) -> Backbone:
    """The backbone with the weights in a download of facebook/dinov2-small."""
    published = load_file(folder / "model.safetensors")
    positions = published["embeddings.position_embeddings"]
    weights = {
        "summary": published["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:].mT.unflatten(2, (GRID, GRID)),
    }
    for name, tensor in published.items():
        parts = name.replace("layer_scale", "scale").removesuffix(".lambda1").split(".")
        if "projection" in parts:
            weights[".".join(parts[-2:])] = tensor
        elif parts[0] == "encoder":  # encoder.layer.NUMBER, then groups that we do without
            weights[".".join(["blocks", parts[2], *parts[3:][-2:]])] = tensor
    backbone = Backbone()
    backbone.load_state_dict(weights)
    return backbone.eval()
