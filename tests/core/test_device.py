import torch

from streettrees.compute.device import best_device, describe
from streettrees.progress import Progress


def test_a_card_that_cannot_compute_gives_way_to_the_cpu(monkeypatch):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernels)
    best_device.cache_clear()
    warnings = []
    assert describe(Progress(warn=warnings.append)).startswith("CPU")
    assert "cannot use the graphics card" in warnings[0]
    best_device.cache_clear()
