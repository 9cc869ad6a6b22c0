"""Trunk diameters: on the real drives, on photos of taped trunks, and on rendered drives.

`python -m benchmarks.diameters [real] [taped] [rendered] [unmeasurable]`. The last counts how often
stakes, stems and ivy get a diameter. Rendered drives are kept in the cache.
"""

from __future__ import annotations

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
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
from streettrees.detection.training.examples import read_examples
from streettrees.storage import cache
from streettrees.survey.counting import count_trees
from streettrees.survey.diameters.dbh import combine_views
from streettrees.survey.diameters.edges import Edges, trace_edges
from streettrees.survey.diameters.views import BREAST_HEIGHT_M, measure_views

from .harness import DATA, print_table
from .real_drives import NAMES, SAME_TREE_M, RealDrive

LABEL_SIGMA = 0.1  # relative: of the real drives' diameters, and of the taped trunks' distances
TAPED_SOURCE = "dekut"  # of the taped trunks, and of some of the detector's pictures
USUAL_TRUNK_M, FAR_FOCAL = 2.3, 100.0  # with so long a lens, every part of a picture has one scale
RENDERED = range(2000, 2016)  # seeds; the method was tuned on others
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


def real() -> Iterator[Measured]:
    for drive in map(RealDrive.named, NAMES):
        trees = [tree for tree in drive.trees if tree["kind"] == "street"]
        if not any(tree["dbh_cm"] for tree in trees):
            continue
        survey = count_trees(drive.folder / "video.mp4", drive.folder / "track.gpx")
        lonlat = np.array([[tree["lon"], tree["lat"]] for tree in trees], float)
        found, true = (np.column_stack(drive.ground(*own.T)) for own in (survey.lonlat, lonlat))
        for tree, dbh_cm, error_cm in paired(survey, found, true):
            if trees[tree]["dbh_cm"]:
                yield Measured(float(trees[tree]["dbh_cm"]), dbh_cm, error_cm)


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


def unmeasurable_trunks() -> dict[tuple[str, int], str]:
    """The trunks in the detector's pictures that deserve no diameter, and why. Model-labelled."""
    with Path(__file__).with_name("unmeasurable.csv").open(encoding="utf-8") as file:
        return {(row["picture"], int(row["trunk"])): row["reason"] for row in csv.DictReader(file)}


def tests_edges(picture: Path) -> bool:
    """Whether it is one of DeKUT's, which the edges never saw, or has an unmeasurable trunk."""
    unmeasurable = {name for name, _ in unmeasurable_trunks()}
    return picture.name.startswith(TAPED_SOURCE) or picture.name in unmeasurable


def single_views() -> Iterator[tuple[str, bool]]:
    """For trunks in the detector's pictures: what each is, and whether it is measured.

    The pictures give no range, so that each box is taken to be as high as most.
    """
    unmeasurable = unmeasurable_trunks()
    for path, example in read_examples(DATA / "trunks").items():
        if not tests_edges(path):
            continue
        picture = np.asarray(example.picture)
        model = CameraModel(example.picture.size, FAR_FOCAL)
        for number, box in enumerate(example.trunks):
            range_m = USUAL_TRUNK_M * model.focal_px / (box[3:] - box[1])
            below_m = (box[3] - len(picture) / 2) / model.focal_px * range_m
            if np.isfinite(traced := trace_edges(picture, box[None])).all():
                views = measure_views(Edges.of(traced), model, range_m, 0 * range_m, below_m)
                yield unmeasurable.get((path.name, number), "plain"), not combine_views(views)[2]


def rendered() -> Iterator[Measured]:
    """Straight drives. The count is told neither the lens nor the camera's height."""
    for seed in RENDERED:
        rng, stem = np.random.default_rng(seed), cache("benchmarks") / f"diameters-{seed}"
        facing, (degrees, height_m) = FACINGS[seed % 4], rng.uniform((60, 1.2), (120, 2.1))
        lens = Lens(degrees, fisheye=degrees > 108)
        street = make_street(rng, 130, {RIGHT: 10, LEFT: 7})
        if not stem.with_suffix(".gpx").exists():
            trip = make_trip(rng, street.centre, 9, stops={}, fps=6)
            model = CameraModel.nominal(Camera(facing, lens))._replace(height_m=height_m)
            pictures = film(rng, street, trip, model, (1280, 720))
            save_drive(stem, pictures, 6, *gps_fixes(rng, trip, 1, 1.5, 0.3))
        video, gpx = stem.with_suffix(".mp4"), stem.with_suffix(".gpx")
        survey = count_trees(video, gpx, camera=facing, time_offset_s=0)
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
    cases = {"real": (real, LABEL_SIGMA), "taped": (taped, 0), "rendered": (rendered, 0)}
    names = sys.argv[1:] or [*cases, "unmeasurable"]
    chosen = {name: case for name, case in cases.items() if name in names}
    headers = ["Measured", "RMSE (cm)", "Bias (cm)", "Claimed (cm)", "Within 1 error", "Within 2"]
    print_table(
        ["Trunks", *headers],
        ([name, *scores(list(trees()), sigma)] for name, (trees, sigma) in chosen.items()),
    )
    if "unmeasurable" in names:
        seen = Counter(single_views())
        rows = (
            [kind, seen[kind, True], seen[kind, False]] for kind in sorted({k for k, _ in seen})
        )
        print_table(["Trunks in one picture", "Measured", "NULL"], rows)


if __name__ == "__main__":
    main()
