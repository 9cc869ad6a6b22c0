"""Photometric augmentation: a batch of pictures as worse cameras would take them in worse light."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

GAMMA = 2.2  # of ordinary pictures


def degraded(pictures: Tensor) -> Tensor:
    """RGB bytes (n, height, width, 3), each shaded, exposed, recoloured and blurred at random."""
    pixels = pictures.permute(0, 3, 1, 2) / 255
    light = pixels**GAMMA * _shade(pixels) * _draw(pixels, -0.9, 0.7).exp()
    light = light * _draw(pixels, -0.2, 0.2, channels=3).exp()
    # Some cameras lift their shadows; machine-vision ones crush them and burn out the sky.
    harsh = _chance(pixels, 0.3)
    power = torch.where(harsh, _draw(pixels, 0.2, 0.8), _draw(pixels, -0.35, 0.3)).exp()
    gain = torch.where(harsh, _draw(pixels, 1, 2.2), 1)
    pixels = gain * light ** (power / GAMMA)
    # No camera leaves a whole picture black. Padding, which is, does not count.
    mean = pixels.sum((1, 2, 3), True) / pixels.gt(0).sum((1, 2, 3), True).clamp(min=1)
    pixels = (pixels * (_draw(pixels, 0.14, 0.3) / (mean + 1e-6)).clamp(min=1)).clamp(0, 1)

    grey = pixels.mean(1, keepdim=True)
    colourful = ~_chance(pixels, 0.2)
    pixels = torch.lerp(grey, pixels, _draw(pixels, 0.5, 1.5) * colourful)
    veil = _draw(pixels, 0, 0.25) * _chance(pixels, 0.3)  # haze, or a dirty windscreen
    pixels = _blurred(pixels * (1 - veil) + veil * _draw(pixels, 0.2, 0.8))
    pixels = pixels + torch.randn_like(grey) * _draw(pixels, 0, 0.13) ** 2
    return (255 * pixels).round().clamp(0, 255).byte().permute(0, 2, 3, 1)


def _shade(pixels: Tensor) -> Tensor:
    """The share of light left by the bluish shadows of buildings, and by dappling crowns."""
    cover = _noise(pixels, 3, 4) + _draw(pixels, 0, 0.8) ** 2 * _noise(pixels, 20, 24)
    cover = torch.sigmoid((cover + _draw(pixels, -0.5, 1)) * _draw(pixels, 2, 12))
    depth = _draw(pixels, 0.5, 3.2) * _chance(pixels, 0.45)
    tint = 1 + _draw(pixels, 0, 0.15) * pixels.new_tensor([1, 0, -1]).view(3, 1, 1)
    return torch.exp(-cover * depth * tint)


def _blurred(pixels: Tensor) -> Tensor:
    """Some are smeared sideways, as the vehicle moves, and some are soft."""
    for kernel, odds in ((1, 3), 0.2), ((1, 5), 0.1), ((3, 3), 0.15):
        padding = kernel[0] // 2, kernel[1] // 2
        mean = functional.avg_pool2d(pixels, kernel, 1, padding, count_include_pad=False)
        pixels = torch.where(_chance(pixels, odds), mean, pixels)
    return pixels


def _noise(pixels: Tensor, rows: int, columns: int) -> Tensor:
    coarse = torch.randn(len(pixels), 1, rows, columns, device=pixels.device)
    return functional.interpolate(coarse, pixels.shape[2:], mode="bilinear")


def _draw(pixels: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return pixels.new_empty(len(pixels), channels, 1, 1).uniform_(low, high)


def _chance(pixels: Tensor, odds: float) -> Tensor:
    return _draw(pixels, 0, 1) < odds
