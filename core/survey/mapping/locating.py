"""From trunk boxes and trajectories to street trees, each counted once and placed on the map."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...compute.parallel import parallel_map
from ...progress import SILENT, Progress
from ...schema import STREET_DISTANCE_M
from ...telemetry.trajectory import Trajectory
from ..capture import CameraStream, Capture, each_stream
from .parameters import FITTED, Merging, Parameters
from .repeats.passes import match_passes, refuted
from .repeats.rigs import fuse_cameras
from .repeats.years import day_of, superseded
from .results import GONE, NOT_CONFIRMED, LeftOut, Trees
from .streams import StreamMap, map_stream
from .tree_filter import CANDIDATE, COUNTED

GPS_ERROR_M = 2.5  # of an ordinary receiver; a track does not reveal its own drift
BETWEEN_CAPTURES_M = 1000.0  # of made-up driving, so that another capture is another pass
PART_OF_A_TREE_M = 2.0  # a candidate so close to a counted tree is not listed as left out


def locate_trees(
    captures: Sequence[Capture],
    street_distance: float = STREET_DISTANCE_M,
    progress: Progress = SILENT,
    parameters: Parameters = FITTED,
    scheduler: str | None = None,
) -> Trees:
    """The trees within `street_distance` metres of the route, and what was left out."""
    work = partial(_map, street_m=street_distance, parameters=parameters)
    maps = list(
        parallel_map(
            work, [(c.trajectory, s) for c, s in each_stream(captures)], scheduler, progress
        )
    )
    found, candidate_of_box = _gathered(captures, maps, parameters.merging)
    paths = [own.camera for own in maps]

    counted = np.flatnonzero(found["verdict"] == COUNTED)
    first = match_passes(found[counted], parameters.merging)
    gone = superseded(found, counted, first, captures, paths, street_distance)
    doubted = refuted(found[counted], first, parameters.merging)
    found["verdict"][counted[doubted]] = NOT_CONFIRMED
    found["verdict"][counted[gone]] = GONE
    kept = ~doubted & ~gone
    trees = _combined(found, counted[kept], first[kept], candidate_of_box)
    return Trees(
        **trees,
        left_out=_left_out(found, candidate_of_box, trees["xy"], parameters.merging),
        cameras=paths,
        range_of_box=[own.range_of_box for own in maps],
        range_sigma_of_box=[own.range_sigma_of_box for own in maps],
    )


def _map(
    task: tuple[Trajectory, CameraStream],
    street_m: float,
    parameters: Parameters,
    progress: Progress = SILENT,
) -> StreamMap:
    return map_stream(*task, street_m, parameters, progress)


def _gathered(
    captures: Sequence[Capture], maps: Sequence[StreamMap], p: Merging
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The candidates of all captures in the order passed, and each stream's boxes' rows in them."""
    gathered, candidate_of_box = [np.zeros(0, CANDIDATE)], []
    remaining, rows, driven = iter(maps), 0, 0.0
    for capture in captures:
        own = [next(remaining) for _ in capture.streams]
        candidates, renumbered = fuse_cameras([stream.candidates for stream in own], p)
        for stream, row in zip(own, renumbered):
            candidate_of_box.append(np.r_[row + rows, -1][stream.candidate_of_box])
        candidates["passed"] += driven
        candidates["day"] = day_of(capture)
        gathered.append(candidates)
        rows += len(candidates)
        driven = candidates["passed"].max(initial=driven) + BETWEEN_CAPTURES_M
    return np.concatenate(gathered), candidate_of_box


def _left_out(
    found: np.ndarray, candidate_of_box: list[np.ndarray], trees: np.ndarray, p: Merging
) -> LeftOut:
    """The other candidates, each once, without those that are part of a counted tree."""
    to_a_tree, _ = KDTree(trees).query(np.c_[found["place"].real, found["place"].imag])
    rows = np.flatnonzero((found["verdict"] != COUNTED) & (to_a_tree > PART_OF_A_TREE_M))
    first = match_passes(found[rows], p)
    reason = found["verdict"][rows[np.unique(first)]]
    return LeftOut(**_combined(found, rows, first, candidate_of_box), reason=reason)


def _combined(
    found: np.ndarray, rows: np.ndarray, group: np.ndarray, candidate_of_box: list[np.ndarray]
) -> dict[str, Any]:
    """The fields of `Placed`: each group of rows at its weighted mean, on the side of its first."""
    _, firsts, tree = np.unique(group, return_index=True, return_inverse=True)
    tree_of_candidate = np.full(len(found) + 1, -1)  # the last is for the boxes without one
    tree_of_candidate[rows] = tree
    found = found[rows]
    weight = 1 / (found["error_m"] ** 2 + GPS_ERROR_M**2)
    total = np.bincount(tree, weight)
    east, north = (np.bincount(tree, weight * part(found["place"])) for part in (np.real, np.imag))
    confidence = np.zeros(len(firsts))
    np.maximum.at(confidence, tree, found["confidence"])
    return {
        "xy": np.c_[east / total, north / total],
        "side": np.where(found["left"][firsts], "left", "right").astype(object),
        "offset_m": found["offset_m"][firsts],
        "error_m": total**-0.5,
        "confidence": confidence,
        "tree_of_box": [tree_of_candidate[of_box] for of_box in candidate_of_box],
    }
