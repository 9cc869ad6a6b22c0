"""How often `comparesurveys` cries wolf on simulated drives, and how much real change it finds.

`scripts/benchmark resurveys` draws the surveys' faults directly. With `--tracker`, the drives
go as detections through the tracker, which makes its own mistakes.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from simulation import drives
from simulation.street import RIGHT, STEP_M, Street, make_street
from simulation.trip import gps_fixes, make_trip, wander
from streettrees.cameras.lenses import LENSES
from streettrees.change.comparison import Survey, compare
from streettrees.geometry.linear_referencing import Lines
from streettrees.geometry.shapes import Shapes
from streettrees.geometry.spatial_index import nearest
from streettrees.streets.coverage import Surveyed
from streettrees.survey.mapping.locating import locate_trees
from streettrees.survey.segments import cut_segments

from .harness import print_table

Surveyor = Callable[[np.random.Generator, Street], Survey]
LENGTH_M, TREES, ROW = 3000, 180, 6
FIRST_SEED = 1000  # the method was set up on lower ones


def drawn(rng: np.random.Generator, street: Street, misses: float, drift_m: float = 3.0) -> Survey:
    """A right-facing drive that misses a share of the trees, and invents half as many."""
    path = np.column_stack([street.centre.real, street.centre.imag])
    road, trees = Lines(Shapes.of_parts(1, [path])), street.trees((RIGHT,))
    along = rng.uniform(0, road.length[0], rng.binomial(len(trees), misses / 2))
    beside = road.heading(np.zeros(len(along), int), along) * -1j * rng.uniform(4, 12, len(along))
    false = road.at(np.zeros(len(along), int), along) + np.column_stack([beside.real, beside.imag])
    xy = np.vstack([trees[rng.random(len(trees)) > misses], false])
    drift = drift_m * wander(rng, (len(path), 2), 100 / STEP_M)
    xy += drift[nearest(xy, path, 1)[0][:, 0]] + rng.normal(0, 0.6, xy.shape)
    route = Surveyed(Shapes.of_parts(1, [(path + drift)[::4]]), np.array(["right"]))
    return Survey(xy, np.full(len(xy), drift_m), np.ones(len(xy)), route)


def tracked(rng: np.random.Generator, street: Street) -> Survey:
    """A right-facing drive with a GPS fix every second, counted from imperfect boxes."""
    trip = make_trip(rng, street.centre, rng.uniform(20, 45) / 3.6, {})
    camera = drives.Camera("right", LENSES["gopro-wide"])
    fixes = gps_fixes(rng, trip, 1, 2.0, 0.5)
    recording = drives.Recording(trip, "right", drives.CameraModel.nominal(camera), fixes)
    drive = drives.with_stream(
        drives.detect(rng, street, recording, drives.Faults()), camera=camera
    )
    trees = locate_trees([drive])
    return Survey(trees.xy, trees.error_m, trees.confidence, cut_segments([drive]))


def trial(seed: int, survey: Surveyor, length: float = LENGTH_M) -> Counter[str]:
    """One street compared with itself, with a row felled and one planted, and with 4% felled."""
    rng = np.random.default_rng(seed)
    street = make_street(rng, length, {RIGHT: round(TREES * length / LENGTH_M)}, corners=2)
    trees = street.trees((RIGHT,))
    path = np.column_stack([street.centre.real, street.centre.imag])
    trees = trees[np.argsort(nearest(trees, path, 1)[0][:, 0])]
    half = len(trees) // 2
    felled, planted = (trees[first + rng.integers(half - ROW) :][:ROW] for first in (0, half))
    singles = rng.permutation(trees)[: round(0.04 * len(trees))]

    def without(gone: np.ndarray) -> Survey:
        places = set((gone @ [1, 1j]).tolist())
        things = [thing for thing in street.things if thing.place not in places]
        return survey(rng, replace(street, things=things))

    before = survey(rng, street)
    counts = Counter(compare(before, survey(rng, street)).status.tolist())
    rows = compare(without(planted), without(felled))
    for name, truth, status, found in [
        ("rows", felled, "lost", rows),
        ("rows", planted, "new", rows),
        ("singles", singles, "lost", compare(before, without(singles))),
    ]:
        counts[name] += len(truth)
        for key, wanted in (("found", [status]), ("flagged", [status, "uncertain"])):
            called = found.xy[np.isin(found.status, wanted)]
            counts[f"{name} {key}"] += _matched(truth, called)
    return counts


def _matched(truth: np.ndarray, called: np.ndarray) -> int:
    """True trees with a call of their own, as far off as a GPS may be."""
    apart = np.hypot(*(truth[:, None] - called).T)
    pairs = linear_sum_assignment(apart > 10)
    return int(np.count_nonzero(apart[pairs] <= 10))


def rates(name: str, survey: Surveyor, streets: int) -> list[object]:
    counts = sum((trial(FIRST_SEED + n, survey) for n in range(streets)), Counter())
    trees = streets * TREES
    shares = [(counts["lost"] + counts["new"]) / trees, counts["uncertain"] / trees]
    shares += [
        counts[f"{k} {v}"] / counts[k] for k in ("rows", "singles") for v in ("found", "flagged")
    ]
    return [name, streets, *(f"{share:.1%}" for share in shares)]


if __name__ == "__main__":
    cases = [
        (f"{misses:.0%} missed, {drift} m drift", partial(drawn, misses=misses, drift_m=drift), 30)
        for misses, drift in ((0, 3), (0.02, 3), (0.05, 3), (0.1, 3), (0.2, 3), (0.1, 5))
    ]
    headers = ["Surveys", "Streets", "Unchanged: lost or new", "uncertain"]
    headers += [
        f"{kind}: {what}" for kind in ("Rows", "Singles") for what in ("found", "or uncertain")
    ]
    chosen = [("Tracker", tracked, 8)] if "--tracker" in sys.argv else cases
    print_table(headers, (rates(*case) for case in chosen))
