"""Trunk diameters: on the real drives, on photos of taped trunks, and on rendered drives.

`scripts/benchmark diameters [real] [cropped] [taped] [rendered] [narrow]`. Made videos are kept
in the cache.
"""

from __future__ import annotations

import csv
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

from simulation.render import film
from simulation.sample import GROUND, save_drive
from simulation.sprites import diameter_m
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.counts.result import Survey
from streettrees.detection.detector import load_detector
from streettrees.storage import cache
from streettrees.survey.counting import count_trees
from streettrees.survey.diameters.dbh import combine_views
from streettrees.survey.diameters.edges import Edges, trace_edges
from streettrees.survey.diameters.views import BREAST_HEIGHT_M, measure_views

from .harness import DATA, print_table
from .real_drives import NAMES, SAME_TREE_M, RealDrive

LABEL_SIGMA = 0.1  # relative: of the real drives' diameters, and of the taped trunks' distances
RENDERED, NARROW = range(2000, 2016), range(3000, 3016)  # seeds; the method was tuned on others
CROPS = 70, 60, 50  # degrees
FACINGS = "forward", "right", "forward", "rear"


class Measured(NamedTuple):
    true_cm: float
    dbh_cm: float
    error_cm: float


def paired(
    survey: Survey, found: np.ndarray, true: np.ndarray
) -> Iterator[tuple[int, float, float]]:
    """Each true tree that was counted, with its diameter and error. Places are rows of x and y."""
    apart = np.linalg.norm(found[:, None] - true, axis=2).clip(max=SAME_TREE_M)
    for row, tree in zip(*linear_sum_assignment(apart)):
        if apart[row, tree] < SAME_TREE_M:
            yield tree, survey.fields["dbh_cm"][row], survey.fields["dbh_error_cm"][row]


def real(degrees: float | None = None) -> Iterator[Measured]:
    """As they were filmed, or cropped to a narrower lens."""
    for drive in map(RealDrive.named, NAMES):
        trees = [tree for tree in drive.trees if tree["kind"] == "street"]
        if not any(tree["dbh_cm"] for tree in trees):
            continue
        video = drive.cropped(degrees) if degrees else drive.folder / "video.mp4"
        survey = count_trees(video, drive.folder / "track.gpx")
        lonlat = np.array([[tree["lon"], tree["lat"]] for tree in trees], float)
        found, true = (np.column_stack(drive.ground(*own.T)) for own in (survey.lonlat, lonlat))
        for tree, dbh_cm, error_cm in paired(survey, found, true):
            if trees[tree]["dbh_cm"]:
                yield Measured(float(trees[tree]["dbh_cm"]), dbh_cm, error_cm)


def cropped() -> Iterator[Measured]:
    for degrees in CROPS:
        yield from real(degrees)


def taped() -> Iterator[Measured]:
    """One close photo of each, at a known distance. Some end below 1.3 m: their top will do."""
    folder, detector = DATA / "measured-trunks", load_detector(thorough=True)
    with (folder / "trunks.csv").open(encoding="utf-8") as file:
        trunks = list(csv.DictReader(file))
    for trunk in trunks:
        picture = np.asarray(Image.open(folder / trunk["photo"]).convert("RGB"))
        height, width = picture.shape[:2]
        focal_px, to_bark = float(trunk["focal_px"]), float(trunk["distance_m"])
        (boxes,) = detector.detect([picture])
        if not len(boxes):
            yield Measured(float(trunk["dbh_cm"]), np.nan, np.nan)
            continue
        x0, _, x1, foot, _ = box = boxes[np.argmax(boxes[:, 2] - boxes[:, 0])]
        range_m = np.array([to_bark / (1 - (x1 - x0) / 2 / focal_px)])
        breast = max(foot - BREAST_HEIGHT_M * focal_px / range_m[0], 0.1 * height)
        views = measure_views(
            Edges.of(trace_edges(picture, box[None])),
            CameraModel((width, height), 2 * focal_px / width),
            range_m,
            LABEL_SIGMA * range_m,
            BREAST_HEIGHT_M + (breast - height / 2) / focal_px * range_m,
        )
        diameter, error, _ = combine_views(views)
        yield Measured(float(trunk["dbh_cm"]), 100 * diameter, 100 * error)


def rendered() -> Iterator[Measured]:
    for seed in RENDERED:
        rng = np.random.default_rng(seed)
        degrees, height_m = rng.uniform((60, 1.2), (120, 2.1))
        camera = Camera(FACINGS[seed % 4], Lens(degrees, fisheye=degrees > 108))
        yield from straight_drive(
            seed, rng, CameraModel.nominal(camera)._replace(height_m=height_m)
        )


def narrow() -> Iterator[Measured]:
    """Phones that look along the road, a little askew, from a handlebar's height to a van's."""
    for seed in NARROW:
        rng = np.random.default_rng(seed)
        camera = Camera("forward" if seed % 4 else "rear", Lens(rng.uniform(50, 70)))
        yield from straight_drive(seed, rng, mounted(rng, camera))


def mounted(rng: np.random.Generator, camera: Camera) -> CameraModel:
    model, (yaw, pitch, roll) = CameraModel.nominal(camera), np.radians(rng.normal(0, [4, 3, 1]))
    height_m = np.exp(rng.uniform(np.log(1), np.log(2.5)))
    return model._replace(yaw=model.yaw + yaw, pitch=pitch, roll=roll, height_m=height_m)


def straight_drive(seed: int, rng: np.random.Generator, model: CameraModel) -> Iterator[Measured]:
    """The count is told neither the lens nor the camera's height."""
    stem = cache("benchmarks") / f"diameters-{seed}"
    street = make_street(rng, 130, {RIGHT: 10, LEFT: 7})
    video, gpx = stem.with_suffix(".mp4"), stem.with_suffix(".gpx")
    if not gpx.exists():
        trip = make_trip(rng, street.centre, 9, stops={}, fps=6)
        pictures = film(rng, street, trip, model, (1280, 720))
        save_drive(stem, pictures, 6, *gps_fixes(rng, trip, 1, 1.5, 0.3))
    survey = count_trees(video, gpx, camera=model.facing, time_offset_s=0)
    planted = [thing for thing in street.things if thing.kind == "tree"]
    found = np.column_stack(GROUND(*survey.lonlat.T))
    for tree, dbh_cm, error_cm in paired(survey, found, street.trees()):
        yield Measured(100 * diameter_m(planted[tree]), dbh_cm, error_cm)


def scores(trees: list[Measured], truth_sigma: float) -> list[object]:
    """Whether an error holds the truth allows for the truth's own, if it has one."""
    true, dbh, error = np.transpose([tree for tree in trees if np.isfinite(tree.dbh_cm)])
    miss = dbh - true
    within = [np.mean(np.abs(miss) <= k * np.hypot(error, truth_sigma * true)) for k in (1, 2)]
    rmse, bias = np.sqrt(np.mean(miss**2)), miss.mean()
    return [f"{len(dbh)} of {len(trees)}", rmse, bias, np.sqrt(np.mean(error**2)), *within]


def main() -> None:
    cases = {"real": (real, LABEL_SIGMA), "cropped": (cropped, LABEL_SIGMA), "taped": (taped, 0)}
    cases |= {"rendered": (rendered, 0), "narrow": (narrow, 0)}
    names = sys.argv[1:] or list(cases)
    chosen = {name: case for name, case in cases.items() if name in names}
    headers = ["Measured", "RMSE (cm)", "Bias (cm)", "Claimed (cm)", "Within 1 error", "Within 2"]
    print_table(
        ["Trunks", *headers],
        ([name, *scores(list(trees()), sigma)] for name, (trees, sigma) in chosen.items()),
    )


if __name__ == "__main__":
    main()
