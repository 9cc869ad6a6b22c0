"""Where torch models run, and in which precision."""

from __future__ import annotations

import torch

from ..progress import SILENT, Progress


def best_device() -> torch.device:
    """An NVIDIA or Apple GPU if there is one, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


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
    name = torch.cuda.get_device_name() if device.type == "cuda" else device.type.upper()
    return f"{name}, {str(quick_dtype(device)).removeprefix('torch.')}"
