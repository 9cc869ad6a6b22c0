import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from streettrees.embedding.geoclip import equal_earth, load_location_encoder
from streettrees.errors import UserError
from streettrees.pretrained import hub


class Fourier(nn.Module):
    def __init__(self, sigma):
        super().__init__()
        self.b = nn.Parameter(sigma * torch.randn(8, 2))

    def forward(self, points):
        phase = 2 * torch.pi * points @ self.b.T
        return torch.cat([phase.cos(), phase.sin()], 1)


def branch(sigma):
    layers = [layer for _ in range(3) for layer in (nn.Linear(16, 16), nn.ReLU())]
    capsule, head = nn.Sequential(Fourier(sigma), *layers), nn.Sequential(nn.Linear(16, 4))
    return nn.ModuleDict({"capsule": capsule, "head": head})


def test_the_projection_takes_longitude_first():
    assert equal_earth([[-73.99, 40.73]])[0] == pytest.approx([-0.36264331, 0.29090178], abs=1e-7)


def test_the_encoder_matches_torch_in_float64(tmp_path, monkeypatch):
    monkeypatch.setenv("STREET_TREES_HOME", str(tmp_path))
    with pytest.raises(UserError, match="MODELS=taxabind"):
        load_location_encoder()

    torch.manual_seed(0)
    network = nn.ModuleDict({f"LocEnc{i}": branch(16**i) for i in range(3)})
    hub.folder("taxabind").mkdir(parents=True)
    save_file(network.state_dict(), hub.folder("taxabind") / "model.safetensors")
    lonlat = np.array([[-71.1, 42.37], [-71.1, 42.37005], [151.2, -33.9]])
    points = torch.tensor(equal_earth(lonlat))
    expected = sum(part.head(part.capsule(points)) for part in network.double().values())
    assert load_location_encoder()(lonlat) == pytest.approx(expected.detach().numpy(), abs=1e-11)
