"""What single frames say of a trunk's diameter at breast height."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...cameras.model import CameraModel
from .edges import Edges

BREAST_HEIGHT_M = 1.3
BAND_M = 0.2  # the sigma of a row's weight by its distance from breast height
REACH_M = 0.4  # the farthest from breast height that a clear row will still do
CLEAR = 0.5  # the probability from which a row's edges are believed


class Views(NamedTuple):
    """A value for each box. Diameters are NaN where no row near breast height is clear."""

    diameter_m: np.ndarray
    edge_sigma_m: np.ndarray
    range_sigma: np.ndarray  # relative, as is the next
    lens_sigma: np.ndarray
    staked: np.ndarray  # probabilities, at breast height
    forked: np.ndarray
    covered: np.ndarray  # NaN if the box was not searched for obstacles
    range_m: np.ndarray


def measure_views(
    edges: Edges,
    model: CameraModel,
    range_m: np.ndarray,
    range_sigma_m: np.ndarray,
    camera_height_m: np.ndarray,
) -> Views:
    """Take each trunk for a cylinder, `range_m` away and `camera_height_m` below the camera.

    The model's angles may have a row for each box.
    """
    width, height = model.size
    left, rise = model.directions(edges.left * width, edges.y * height)
    right, _ = model.directions(edges.right * width, edges.y * height)
    beside, _ = model.directions((edges.left + edges.sigma) * width, edges.y * height)
    reach = range_m[:, None]
    above_ground = camera_height_m[:, None] + rise * reach
    diameter = 2 * reach * np.sin((left - right) / 2)  # sight lines are tangents, not a diameter
    sigma = reach * np.abs(left - beside)

    off = above_ground - BREAST_HEIGHT_M
    nearby = _nearby(off) + 1e-12
    weight, believed = row_weights(edges, off), _believed(edges)
    lean = _slope(above_ground, reach * (left + right) / 2, np.where(np.abs(off) < 1, believed, 0))
    # The GPS fixes lengths along the road, and a wrong focal length scales those across it. A
    # trunk's width lies along the road when it is abreast, and across the road when it is ahead.
    across_road = np.cos(row_means((left + right) / 2, nearby)) ** 2
    return Views(
        diameter_m=row_means(diameter, weight) / np.hypot(1, lean),
        edge_sigma_m=row_means(sigma, weight),
        range_sigma=range_sigma_m / range_m,
        lens_sigma=model.focal_sigma * across_road,
        staked=row_means(edges.staked, nearby),
        forked=row_means(edges.forked, nearby),
        covered=row_means(edges.covered, nearby),
        range_m=range_m,
    )


def row_weights(edges: Edges, off_m: np.ndarray) -> np.ndarray:
    """For measuring at a height that each row is `off_m` above; 0 for a row that is of no use."""
    return np.where(np.abs(off_m) <= REACH_M, _nearby(off_m) * _believed(edges), 0)


def _nearby(off_m: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * (off_m / BAND_M) ** 2)


def _believed(edges: Edges) -> np.ndarray:
    return np.where(edges.clear >= CLEAR, edges.clear / edges.sigma**2, 0)


def row_means(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Along each row; NaN without weight."""
    with np.errstate(invalid="ignore"):
        return (values * weight).sum(axis=1) / weight.sum(axis=1)


def _slope(x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Of each row's weighted least-squares line, or about 0 where its x span under 10 cm."""
    x, y = x - row_means(x, weight)[:, None], y - row_means(y, weight)[:, None]
    return row_means(x * y, weight) / (row_means(x**2, weight) + 0.03**2)
