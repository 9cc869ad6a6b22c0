"""Each counted tree's diameter at breast height (DBH), from all the frames that show its trunk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...cameras.model import CameraPath
from ..capture import Capture, all_streams
from ..detections import Detections
from ..mapping.results import Trees
from .edges import Edges
from .views import Views, measure_views

# Why a tree has no diameter
HIDDEN, UNCERTAIN = "hidden", "too uncertain"
STAKED, MANY_STEMMED, COVERED = "staked", "many-stemmed", "covered"


@dataclass(frozen=True)
class ErrorModel:
    """Standard errors that no number of frames removes, and what is too much."""

    shape: float = 0.04  # of the diameter: trunks are not round, and we see one side. Assumed.
    scale: float = (
        0.04  # of the diameter: the length of the GPS track that gave the range. Assumed.
    )
    shared: float = 0.5  # of the best view's edge variance, as all views see the same shadows
    outlier: float = 2.5  # sigmas from the median beyond which a view is left out
    worst_m: float = 0.04  # a diameter is of no use if its error is over both this
    worst_share: float = 0.25  # and this share of it,
    widest_m: float = 0.2  # or over this, which spans several size classes


ERRORS = ErrorModel()
GROUND_M = (-1.0, 0.3)  # how far a trunk's foot may lie above the road; a higher one is hidden
ONE_SIGMA = 0.683  # of a normal distribution
DOUBT = 0.35  # the probability of stakes, stems or leaves from which a trunk is not measured
PLAIN_FORK, FORK_VIEWS = 0.7, 3  # so many such views show stems that are in line in all others


class Diameters(NamedTuple):
    dbh_cm: np.ndarray  # NaN if unknown
    error_cm: np.ndarray  # one standard error
    reason: np.ndarray  # why it is unknown, or None


def measure_diameters(captures: Sequence[Capture], trees: Trees) -> Diameters:
    """From the edges that were traced during the scan. No picture is read."""
    owners, views = [np.zeros(0, int)], [Views(*np.zeros((len(Views._fields), 0)))]
    streams = all_streams(captures), trees.cameras, trees.tree_of_box
    for stream, camera, tree, range_m, sigma_m in zip(
        *streams, trees.range_of_box, trees.range_sigma_of_box
    ):
        seen = stream.detections
        if seen.edges is None:
            continue
        boxes = np.flatnonzero((tree >= 0) & np.isfinite(range_m + seen.edges[:, 0, 0]))
        model = camera.model_at(seen.frame[boxes, None])
        height_m = _camera_heights(seen, camera, boxes, tree[boxes], range_m[boxes])
        edges = Edges.of(seen.edges[boxes])
        views.append(measure_views(edges, model, range_m[boxes], sigma_m[boxes], height_m))
        owners.append(tree[boxes])
    every = np.hstack(views)
    found = [
        combine_views(Views(*every[:, rows])) for rows in _rows_of(np.hstack(owners), len(trees))
    ]
    diameter, error, reason = np.array(found, object).reshape(-1, 3).T
    return Diameters(100 * diameter.astype(float), 100 * error.astype(float), reason)


def combine_views(views: Views, errors: ErrorModel = ERRORS) -> tuple[float, float, str | None]:
    """One trunk's diameter and its standard error in metres, or NaN and the reason.

    The views are weighted by inverse variance, without those far from the weighted median.
    """
    if not len(views.range_m):
        return np.nan, np.nan, UNCERTAIN
    if reason := _obstacle(views):
        return np.nan, np.nan, reason
    clear = Views(*np.array(views)[:, np.isfinite(views.diameter_m)])
    if not len(clear.range_m):
        return np.nan, np.nan, HIDDEN

    # Relative errors, or a view that traced a twig in front of the trunk would seem the finest.
    sigma = np.hypot(
        clear.edge_sigma_m / clear.diameter_m, np.hypot(clear.range_sigma, errors.shape)
    )
    median = _quantile(clear.diameter_m, 0.5, sigma**-2)
    off = np.abs(clear.diameter_m - median)
    weight = np.where(off < errors.outlier * sigma * median, sigma**-2, 0)
    diameter = np.average(clear.diameter_m, weights=weight)

    edge_variances = clear.edge_sigma_m[weight > 0] ** 2
    edges = errors.shared * edge_variances.min() + (1 - errors.shared) / (1 / edge_variances).sum()
    scatter = _quantile(off, ONE_SIGMA, sigma**-2) ** 2
    geometry = np.average([clear.range_sigma, clear.lens_sigma], axis=1, weights=weight)
    relative = np.linalg.norm([*geometry, errors.shape, errors.scale])
    error = np.sqrt(max(edges, errors.shared * scatter) + (relative * diameter) ** 2)
    if not error <= np.clip(errors.worst_share * diameter, errors.worst_m, errors.widest_m):
        return np.nan, np.nan, UNCERTAIN
    return float(diameter), float(error), None


def _obstacle(views: Views) -> str | None:
    """What keeps a trunk in plain view from being measured, if anything."""
    if np.count_nonzero(views.forked > PLAIN_FORK) >= FORK_VIEWS:
        return MANY_STEMMED
    near = views.range_m**-2
    staked, forked = np.average([views.staked, views.forked], axis=1, weights=near)
    covered = _covered(views, near)
    if not staked + forked + covered > DOUBT:
        return None
    if covered > staked + forked:  # these two look alike, and so share their probability
        return COVERED
    return STAKED if staked >= forked else MANY_STEMMED


def _covered(views: Views, weights: np.ndarray) -> float:
    """No more than in the views that would be measured: a bush in the others does no harm."""
    searched = np.isfinite(views.covered)
    groups = searched, searched & np.isfinite(views.diameter_m)
    means = [np.average(views.covered[own], weights=weights[own]) for own in groups if own.any()]
    return float(min(means, default=0))


def _quantile(values: np.ndarray, share: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def _camera_heights(
    seen: Detections, camera: CameraPath, boxes: np.ndarray, tree: np.ndarray, range_m: np.ndarray
) -> np.ndarray:
    """For each box, the camera's height above its tree's foot, which may be on a bank."""
    x0, _, x1, y1 = seen.box[boxes].T
    _, rise = camera.model_at(seen.frame[boxes]).directions((x0 + x1) / 2, y1)
    foot_m = camera.model.height_m + rise * range_m
    foot_m = np.where(y1 < 0.98 * seen.size[1], foot_m, np.minimum(foot_m, 0))  # else cut off
    _, tree = np.unique(tree, return_inverse=True)
    # Cars and hedges only ever raise a box's foot.
    ground_m = [
        np.percentile(foot_m[rows], 30) for rows in _rows_of(tree, tree.max(initial=-1) + 1)
    ]
    return camera.model.height_m - np.clip(ground_m, *GROUND_M)[tree]


def _rows_of(tree: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows of each of `count` trees."""
    ends = np.cumsum(np.bincount(tree, minlength=count))
    return np.split(np.argsort(tree, kind="stable"), ends)[:-1]
