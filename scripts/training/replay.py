"""Feed a graphics card that learns faster than the processor makes samples."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

Sample = Callable[[np.random.Generator], tuple[np.ndarray, ...]]


class _Samples(Dataset):
    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    def __getitem__(self, seed: int) -> tuple[np.ndarray, ...]:
        return self.sample(np.random.default_rng(seed))


def batches(
    sample: Sample, steps: int, size: int, reuse: int, workers: int, device: torch.device
) -> Iterator[list[Tensor]]:
    """Random batches from a buffer of recent samples, each of which serves about `reuse` times."""
    cv2.setNumThreads(0)
    fresh, slots = size // reuse, min(steps, 600)
    loader = DataLoader(_Samples(sample), fresh, sampler=range(steps * fresh), num_workers=workers)
    buffers: list[Tensor] = []
    for step, parts in enumerate(loader):
        buffers = buffers or [p.new_empty(slots, *p.shape, device=device) for p in parts]
        for buffer, part in zip(buffers, parts):
            buffer[step % slots] = part
        rows = torch.randint(min(step + 1, slots) * fresh, (size,), device=device)
        yield [buffer.flatten(0, 1)[rows] for buffer in buffers]
