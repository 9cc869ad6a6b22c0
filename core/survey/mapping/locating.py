"""From trunk boxes and trajectories to street trees, each counted once and placed on the map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...errors import UserError
from ...progress import SILENT, Progress
from ...schema import STREET_DISTANCE_M
from ...telemetry.trajectory import Trajectory
from ..capture import Capture, each_stream
from .parameters import FITTED, Merging, Parameters
from .passes import match_passes, refuted
from .results import NOT_CONFIRMED, LeftOut, Trees
from .streams import map_stream
from .tree_filter import CANDIDATE, COUNTED

WIDEST_STEP_M = 3.2
GPS_ERROR_M = 2.5  # of an ordinary receiver; a track does not reveal its own drift
BETWEEN_CAPTURES_M = 1000.0  # of made-up driving, so that another capture is another pass
PART_OF_A_TREE_M = 2.0  # a candidate so close to a counted tree is not listed as left out


def locate_trees(
    captures: Sequence[Capture],
    street_distance: float = STREET_DISTANCE_M,
    progress: Progress = SILENT,
    parameters: Parameters = FITTED,
) -> Trees:
    """The trees within `street_distance` metres of the route, and what was left out."""
    streams, maps = each_stream(captures), []
    found, candidate_of_box = np.zeros(0, CANDIDATE), []
    for number, (capture, stream) in enumerate(streams):
        check_spacing(capture.trajectory, stream.detections.time)
        part = progress.part(number / len(streams), (number + 1) / len(streams))
        maps.append(map_stream(capture.trajectory, stream, street_distance, parameters, part))
        candidates, of_box = maps[-1].candidates, maps[-1].candidate_of_box
        candidates["passed"] += found["passed"].max(initial=0) + BETWEEN_CAPTURES_M
        candidate_of_box.append(np.where(of_box < 0, -1, of_box + len(found)))
        found = np.concatenate([found, candidates])

    counted = np.flatnonzero(found["verdict"] == COUNTED)
    first = match_passes(found[counted], parameters.merging)
    doubted = refuted(found[counted], first, parameters.merging)
    found["verdict"][counted[doubted]] = NOT_CONFIRMED
    trees = _combined(found, counted[~doubted], first[~doubted], candidate_of_box)
    return Trees(
        **trees,
        left_out=_left_out(found, candidate_of_box, trees["xy"], parameters.merging),
        cameras=[own.camera for own in maps],
        range_of_box=[own.range_of_box for own in maps],
        range_sigma_of_box=[own.range_sigma_of_box for own in maps],
    )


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


def check_spacing(route: Trajectory, times: np.ndarray) -> None:
    """Refuse frames too far apart to track, rather than call their street treeless."""
    steps = np.diff(route.distance_at(times))
    wide = steps[steps > WIDEST_STEP_M]
    if len(wide) > 2 and wide.sum() > steps.sum() / 2:
        raise UserError(
            f"The frames are {np.median(wide):.1f} m apart, too far to follow a trunk (the limit "
            f"is {WIDEST_STEP_M:g} m). Record ordinary video instead of a time-lapse, or drive "
            "more slowly."
        )
