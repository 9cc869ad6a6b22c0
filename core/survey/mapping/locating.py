"""From trunk boxes and a route to street trees, each counted once and placed on the map."""

from __future__ import annotations

import numpy as np

from ...errors import UserError
from ...progress import SILENT, Progress
from ...schema import STREET_DISTANCE_M
from ...telemetry.trajectory import Trajectory
from ..records import Drive, Trees
from .calibration import calibrate
from .camera import Mount
from .passes import join_fragments, match_passes, refuted
from .tracker import follow
from .tree_filter import CANDIDATE, judge
from .triangulation import Poses, Rays, triangulate

WIDEST_STEP_M = 3.2
GPS_ERROR_M = 2.5  # of an ordinary receiver; a track does not reveal its own drift


def locate_trees(
    drives: list[Drive], street_distance: float = STREET_DISTANCE_M, progress: Progress = SILENT
) -> Trees:
    """The trees within `street_distance` metres of the route."""
    found, tree_of_box = np.zeros(0, CANDIDATE), []
    for number, drive in enumerate(drives):
        part = progress.part(number / len(drives), (number + 1) / len(drives))
        trees, of_box = _locate(drive, street_distance, part)
        trees["passed"] += found["passed"].max(initial=0) + 1000  # another drive is another pass
        tree_of_box.append(np.where(of_box < 0, -1, of_box + len(found)))
        found = np.concatenate([found, trees])

    first = match_passes(found["place"], found["outward"], found["passed"])
    kept = np.flatnonzero(~refuted(found, first))
    tree = np.full(len(found) + 1, -1)  # the last is for the boxes without a tree
    tree[kept] = np.unique(first[kept], return_inverse=True)[1]
    return _combined(found[kept], tree[kept], [tree[of_box] for of_box in tree_of_box])


def _combined(found: np.ndarray, tree: np.ndarray, tree_of_box: list[np.ndarray]) -> Trees:
    """Each tree at the weighted mean of its passes, and on the side of the first."""
    first = found[np.unique(tree, return_index=True)[1]]
    weight = 1 / (found["error_m"] ** 2 + GPS_ERROR_M**2)
    pull = weight * found["place"]
    total, east, north = (np.bincount(tree, values) for values in (weight, pull.real, pull.imag))
    confidence = np.zeros(len(first))
    np.maximum.at(confidence, tree, found["confidence"])
    return Trees(
        xy=np.c_[east / total, north / total],
        side=np.where(first["left"], "left", "right").astype(object),
        offset_m=first["offset_m"],
        error_m=total**-0.5,
        confidence=confidence,
        tree_of_box=tree_of_box,
    )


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


def _locate(
    drive: Drive, street_distance: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """One drive's trees in the order passed, and the tree of each box."""
    check_spacing(drive.route, drive.detections.time)
    tree_of_box = np.full(len(drive.detections.box), -1)
    located = np.isfinite(drive.route.xy_at(drive.detections.time)[:, 0])
    boxes, seen = (
        located[drive.detections.frame],
        drive.detections.of_frames(np.flatnonzero(located)),
    )
    if not boxes.any() or len(seen.time) < 2:
        return np.zeros(0, CANDIDATE), tree_of_box

    poses, mount = Poses.along(drive.route, seen.time), Mount.nominal(drive.camera)
    track = follow(Rays.through(seen, poses, mount), poses, progress.part(0, 0.4))
    mount = calibrate(seen, poses, drive.camera, track)
    rays = Rays.through(seen, poses, mount)
    track = follow(rays, poses, progress.part(0.5, 0.9))
    for _ in range(2):  # joined tracks are better placed, and may then prove to be one
        track = join_fragments(rays, track, triangulate(rays, track), poses.distance)

    candidates = judge(seen, poses, mount, rays, track, street_distance)
    trees = np.flatnonzero(candidates["tree"])
    trees = trees[np.argsort(candidates["passed"][trees], kind="stable")]
    number = np.full(len(candidates), -1)
    number[trees] = np.arange(len(trees))
    tree_of_box[boxes] = number[track]
    return candidates[trees], tree_of_box
