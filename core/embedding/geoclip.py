"""TaxaBind's location encoder: GeoCLIP's architecture, computed in numpy.

It runs in float64, because in float32 the cosine distance between trees 5 to 10 m apart is off by
up to a quarter.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from ..pretrained import hub

EQUAL_EARTH = Polynomial([0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796])
SCALE = 66.50336 / 180
BRANCHES = ("LocEnc0", "LocEnc1", "LocEnc2")


def equal_earth(lonlat: np.ndarray) -> np.ndarray:
    """The Equal Earth projection of the unit sphere, scaled to about -1 to 1.

    >>> equal_earth(np.array([[-73.99, 40.73]])).round(6).tolist()
    [[-0.362643, 0.290902]]
    """
    lon, lat = np.radians(np.asarray(lonlat, float)).T
    theta = np.arcsin(np.sqrt(3) / 2 * np.sin(lat))
    x = 2 / np.sqrt(3) * lon * np.cos(theta) / EQUAL_EARTH.deriv()(theta)
    return SCALE * np.column_stack([x, EQUAL_EARTH(theta)])


@dataclass(frozen=True)
class LocationEncoder:
    """Call it with (n, 2) longitudes and latitudes for (n, 512) vectors."""

    weights: dict[str, np.ndarray]

    def __call__(self, lonlat: np.ndarray) -> np.ndarray:
        projected = equal_earth(lonlat)
        return np.sum([self._branch(name, projected) for name in BRANCHES], axis=0)

    def _branch(self, name: str, projected: np.ndarray) -> np.ndarray:
        phase = 2 * np.pi * projected @ self.weights[f"{name}.capsule.0.b"].T
        features = np.hstack([np.cos(phase), np.sin(phase)])
        for layer in (1, 3, 5):
            features = np.maximum(self._linear(f"{name}.capsule.{layer}", features), 0)
        return self._linear(f"{name}.head.0", features)

    def _linear(self, name: str, features: np.ndarray) -> np.ndarray:
        return features @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]


def load_location_encoder() -> LocationEncoder:
    """TaxaBind's encoder. Runs in the vision runtime."""
    from safetensors.numpy import load_file

    weights = load_file(hub.require("taxabind") / "model.safetensors")
    return LocationEncoder({name: values.astype(float) for name, values in weights.items()})
