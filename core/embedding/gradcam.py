"""Grad-CAM: which parts of a photo make its vector what it is."""

from __future__ import annotations

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize

from .encoders import Encoder

# What open_clip, timm and transformers call the norm before a block's attention. After the last
# attention the patches no longer reach the vector, so their gradient is zero.
ATTENTION_NORMS = ("ln_1", "norm1", "layer_norm1", "layernorm_before")


def grad_cam(encoder: Encoder, views: torch.Tensor) -> np.ndarray:
    """A map from 0 to 1 over the patches of the views, which lie one above the other.

    An embedding has no class to explain. The score is how far the vector turns away from that of
    a blank picture: what the two share says nothing about the photo, and would light up the sky.
    """
    outputs: list[torch.Tensor] = []

    def keep(_layer: object, _input: object, output: torch.Tensor) -> None:
        outputs.append(output.requires_grad_())

    with _last_layer(encoder.network).register_forward_hook(keep):
        vectors = normalize(encoder.forward(torch.cat([views, torch.zeros_like(views[:1])])))
    score = -(vectors[:-1] @ vectors[-1].detach()).sum()
    (gradient,) = torch.autograd.grad(score, outputs[-1])
    weights = _as_grid(gradient).mean((2, 3), keepdim=True)
    heat = (weights * _as_grid(outputs[-1].detach())).sum(1)[:-1].relu().flatten(0, 1)
    return (heat / heat.max()).nan_to_num().cpu().numpy()


def as_picture(encoder: Encoder, views: torch.Tensor) -> Image.Image:
    """What the encoder sees: the views, one above the other."""
    colours = np.vstack(views.permute(0, 2, 3, 1).numpy()) * encoder.std + encoder.mean
    return Image.fromarray(np.uint8(255 * colours.clip(0, 1)))


def _last_layer(network: torch.nn.Module) -> torch.nn.Module:
    """The last layer whose patches still matter, in a transformer or a convolutional network."""
    layers = dict(network.named_modules())
    norms = [layer for name, layer in layers.items() if name.split(".")[-1] in ATTENTION_NORMS]
    return (norms or [layer for layer in layers.values() if isinstance(layer, torch.nn.Conv2d)])[-1]


def _as_grid(features: torch.Tensor) -> torch.Tensor:
    """Features as (view, channel, row, column), without a transformer's leading class tokens."""
    if features.ndim == 4:
        return features
    side = int(features.shape[1] ** 0.5)
    return features[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
