"""Whether a tree that was passed twice counts once, and two neighbours twice, when the GPS is off.

`scripts/benchmark passes [DRIVES]`. The streets and trees are Cambridge's; the drives, and the
trunks that each misses, invents and misplaces, are made up. The matching was set on the western
half of the city, and this is the eastern.
"""

from __future__ import annotations

import csv
import json
import sys
from collections.abc import Callable

import numpy as np
from pyproj import Proj

from streettrees.geometry.shapes import Shapes
from streettrees.survey.mapping.parameters import FITTED
from streettrees.survey.mapping.repeats.passes import match_passes
from streettrees.survey.mapping.tree_filter import CANDIDATE

from .harness import DATA, print_table
from .town_drives import SKIES, STEP_M, Town, gps_error, lane_of, line_of

FIRST_SEED, LENGTH_M, MIDDLE = 1000, 1200, -71.115
MISSED, INVENTED = 0.1, 0.03
Pass = tuple[Town, np.ndarray, str]  # the trees, the centre line and the sides filmed


def cambridge(east: bool) -> Town:
    project, folder = Proj("EPSG:32619"), DATA / "inventories"
    with (folder / "cambridge.csv").open(encoding="utf-8") as table:
        lonlat = np.array([(row["lon"], row["lat"]) for row in csv.DictReader(table)], float)
    features = json.loads((folder / "cambridge-streets.geojson").read_text("utf-8"))["features"]
    lines = [f["geometry"] for f in features if f["geometry"]["type"] == "LineString"]
    lines = [np.array(line["coordinates"]) for line in lines]
    half = [np.c_[project(*line.T)] for line in lines if (line[0, 0] > MIDDLE) == east]
    return Town(Shapes.of_parts(1, half), np.unique(np.c_[project(*lonlat.T)], axis=0))


def straightened(town: Town, rng: np.random.Generator, sides: str = "both") -> np.ndarray:
    """The trees of a drive, as if it had run east from the origin."""
    feet = town.seen(town.drive(rng, LENGTH_M), sides)
    return np.c_[feet.along, np.where(feet.left, 1, -1) * feet.distance]


def twice(way: int, sides: str) -> Callable[[Town, np.random.Generator], list[Pass]]:
    def passes(town: Town, rng: np.random.Generator) -> list[Pass]:
        centre = town.drive(rng, LENGTH_M)
        return [(town, centre, sides), (town, centre[::way], sides)]

    return passes


def criss_cross(town: Town, rng: np.random.Generator) -> list[Pass]:
    """Four drives that meet here and there."""
    drives = [town.drive(rng, LENGTH_M)]
    while len(drives) < 4:
        drives.append(town.drive(rng, LENGTH_M, start=rng.choice(drives[0])))
    return [(town, centre, "both") for centre in drives]


def side_by_side(town: Town, rng: np.random.Generator) -> list[Pass]:
    """Two real streets 16 to 28 m apart, with houses between them."""
    east, apart = np.arange(0, LENGTH_M, STEP_M) + 0j, rng.uniform(16, 28)
    one, other = straightened(town, rng), np.add(straightened(town, rng), [0, apart])
    trees, hidden = np.vstack([one, other]), np.arange(len(one) + len(other))[:, None] < len(one)
    return [
        (Town(line_of(east).shapes, np.where(own, trees, np.nan)), east + 1j * y, "both")
        for own, y in ((hidden, 0), (~hidden, apart))
    ]


def divided(town: Town, rng: np.random.Generator) -> list[Pass]:
    """Carriageways 12 to 22 m apart, with real rows at their kerbs and on the median."""
    east, apart = np.arange(0, LENGTH_M, STEP_M) + 0j, rng.uniform(12, 22)
    kerb, median, far = (straightened(town, rng, side) for side in ("right", "left", "left"))
    median[:, 1] = rng.normal(apart / 2, 0.5, len(median))
    road = Town(line_of(east).shapes, np.vstack([kerb, median, np.add(far, [0, apart])]))
    return [(road, east, "both"), (road, east[::-1] + 1j * apart, "both")]


CASES = {
    "Twice, to the side": twice(1, "right"),
    "There and back, forward": twice(-1, "both"),
    "Four drives that meet": criss_cross,
    "There and back, to the side": twice(-1, "right"),
    "Parallel streets": side_by_side,
    "Two carriageways": divided,
}


def sightings(rng: np.random.Generator, passes: list[Pass], sky: str) -> tuple[np.ndarray, ...]:
    """The candidates in the order passed, and which tree each is; -1 for none."""
    candidates, trees = [], []
    for number, (town, centre, sides) in enumerate(passes):
        lane = lane_of(centre)
        feet = town.seen(lane, sides)
        feet = feet.take(rng.random(len(feet.point)) > MISSED)
        found, false = np.zeros(len(feet.point), CANDIDATE), rng.random(len(feet.point)) < INVENTED
        found["outward"], found["left"] = feet.heading * np.where(feet.left, 1j, -1j), feet.left
        found["passed"], found["offset_m"] = feet.along + 2 * LENGTH_M * number, feet.distance
        found["error_m"] = 0.4 + 0.06 * feet.distance
        blur = rng.standard_t(5, (len(found), 2)) @ [0.7, 0.7j] * found["error_m"]
        lens = rng.normal(0, 0.05) * feet.distance * found["outward"]
        gps = np.interp(feet.along / STEP_M, range(len(lane)), gps_error(rng, len(lane), sky))
        found["place"] = town.trees[feet.point] @ [1, 1j] + blur + lens + gps
        found["place"] += false * feet.heading * rng.uniform(-20, 20, len(found))
        candidates.append(found)
        trees.append(np.where(false, -1, feet.point))
    return np.concatenate(candidates), np.concatenate(trees)


def tally(tree: np.ndarray, first: np.ndarray) -> list[int]:
    """The trees seen, those counted again, those lost in another, and the count's error."""
    real = tree >= 0
    trees, counted = len(set(tree[real])), len(set(first[real]))
    pieces = len(set(zip(tree[real], first[real])))
    return [trees, pieces - trees, pieces - counted, abs(counted - trees)]


def measure(town: Town, case: str, sky: str, seeds: range) -> list[object]:
    tallies = []
    for rng in map(np.random.default_rng, seeds):
        found, tree = sightings(rng, CASES[case](town, rng), sky)
        tallies.append(tally(tree, match_passes(found, FITTED.merging)))
    trees, *errors = np.sum(tallies, axis=0)
    return [case, sky, trees, *(f"{error / trees:.1%}" for error in errors)]


if __name__ == "__main__":
    seeds = range(FIRST_SEED, FIRST_SEED + int(sys.argv[1] if sys.argv[1:] else 30))
    town = cambridge(east=True)
    rows = (measure(town, case, sky, seeds) for case in CASES for sky in SKIES)
    print_table(["Drives", "Sky", "Trees", "Doubled", "Merged", "Count's error"], rows)
