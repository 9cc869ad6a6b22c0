"""Where torch models run, and in which precision."""

from __future__ import annotations

from functools import cache

import torch

from ..progress import SILENT, Progress


@cache
def best_device() -> torch.device:
    """An NVIDIA or Apple GPU if there is one that works, else the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return torch.device(next((gpu for gpu in present if present[gpu] and _computes(gpu)), "cpu"))


def _computes(device: str) -> bool:
    """Being available says only that a card exists: this PyTorch may have no kernels for it."""
    try:
        ones = torch.ones(1, 1, 8, 8, device=device)
        return torch.nn.functional.conv2d(ones @ ones, ones).item() == 8**3
    except (RuntimeError, AssertionError):
        return False


def quick_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it; elsewhere it is emulated, and slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def describe(progress: Progress = SILENT) -> str:
    """The device and precision in words, such as "CPU, bfloat16"."""
    device = best_device()
    if device.type == "cpu" and torch.cuda.is_available():
        progress.warn("This PyTorch cannot use the graphics card, so models run on the CPU.")
    name = torch.cuda.get_device_name() if device.type == "cuda" else device.type.upper()
    return f"{name}, {str(quick_dtype(device)).removeprefix('torch.')}"
