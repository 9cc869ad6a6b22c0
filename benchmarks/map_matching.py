"""Which streets a drive marks as surveyed, and where its trees go, when its GPS is off.

`scripts/benchmark map_matching [DRIVES]`. The streets and trees are real; the drives are made up.
The matching was set on Cambridge, on seeds below 1000.
"""

from __future__ import annotations

import sys
from dataclasses import replace

import numpy as np
from qgis.core import QgsVectorLayer

from scripts.qgis_session import run, start
from streettrees.geometry.linear_referencing import Lines
from streettrees.geometry.shapes import Shapes
from streettrees.streets.coverage import Surveyed
from streettrees.streets.density_index import StreetIndex, Streets, street_index

from .harness import DATA, print_table
from .town_drives import SKIES, STEP_M, Town, gps_error, lane_of, line_of

FIRST_SEED, LENGTH_M = 1000, 2000
CITIES = {
    "Cambridge": ("cambridge.csv", "cambridge-streets.geojson", "Street", 32619),
    "Helsinki": (*(f"helsinki.osm.pbf|layername={n}" for n in ("points", "lines")), "name", 32635),
}


def read(city: str) -> tuple[Streets, np.ndarray]:
    """The lines that `densityindex` takes for streets, and their trees."""
    trees, lines, name, crs = CITIES[city]
    files = {"INPUT": f"{DATA}/inventories/{trees}", "STREETS": f"{DATA}/inventories/{lines}"}
    made = run("densityindex", **files, OUTPUT="memory:", TREES="memory:", SEGMENT_LENGTH=0)

    def features(layer: QgsVectorLayer) -> list:
        options = {"TARGET_CRS": f"EPSG:{crs}", "OUTPUT": "memory:"}
        return list(run("native:reprojectlayer", INPUT=layer, **options)["OUTPUT"].getFeatures())

    def xy(feature: object) -> np.ndarray:
        return np.array([(point.x(), point.y()) for point in feature.geometry().vertices()])

    rows = [f for f in features(made["OUTPUT"]) if f["reason"] not in ("not a street", "repeat")]
    names = np.array([f[name] or "" for f in rows], object)
    counted = np.vstack([xy(f) for f in features(made["TREES"]) if f["category"]])
    return Streets(Shapes.of_parts(1, list(map(xy, rows))), names), counted


def around(streets: Streets, path: np.ndarray) -> Streets:
    """Those within 100 m, to save time."""
    lines = Lines(streets.lines)
    line, along = lines.stations(50)
    near = np.unique(line[line_of(path[::10]).locate(lines.at(line, along), 100).point])
    return replace(streets, lines=lines.take(near).shapes, names=streets.names[near])


def drive(streets: Streets, town: Town, seed: int, sky: str) -> tuple[StreetIndex, ...]:
    """The index of a forward camera's drive with a perfect GPS, and with one under this sky."""
    rng = np.random.default_rng(seed)
    centre = town.drive(rng, LENGTH_M)
    lane, error, streets = (
        lane_of(centre),
        gps_error(rng, len(centre), sky),
        around(streets, centre),
    )
    feet = town.seen(lane, "both")
    trees, driven = town.trees[feet.point], np.cumsum(abs(np.diff(lane, prepend=lane[0])))
    off = np.interp(feet.along, driven, error)

    def index(trees: np.ndarray, path: np.ndarray) -> StreetIndex:
        cuts = range(0, len(path) - 1, 250)
        segments = line_of(*(path[cut : cut + 251] for cut in cuts)).shapes
        route = Surveyed(segments, np.full(len(cuts), "both"))
        return street_index(trees, streets, route, from_drive=True)

    return index(trees, centre), index(trees + np.c_[off.real, off.imag], lane + error)


def tally(true: StreetIndex, found: StreetIndex) -> list[float]:
    """Metres driven, marked wrongly and missed; then trees, on another street, and left out."""

    def metres_beyond(one: StreetIndex, other: StreetIndex) -> float:
        own, theirs = (
            Lines(index.lines).take(np.flatnonzero(index.fields["sides"])) for index in (one, other)
        )
        places = own.at(*own.stations(STEP_M))
        return own.length.sum() * (1 - len(theirs.locate(places, 0.1).point) / max(len(places), 1))

    counted, kept = true.tree_line >= 0, found.tree_line >= 0
    # A neighbouring piece of the same street is no other street.
    right, given = (Lines(index.lines) for index in (true, found))
    ends = [
        lines.ends().reshape(-1, 2, 2)[index.tree_line] @ [1, 1j]
        for lines, index in ((right, true), (given, found))
    ]
    touching = (abs(ends[0][:, :, None] - ends[1][:, None]) < 1).any(axis=(1, 2))
    same = touching | (true.street[true.tree_line] == found.street[found.tree_line])
    return [
        true.fields["length_m"] @ (true.fields["sides"] > 0),
        metres_beyond(found, true),
        metres_beyond(true, found),
        counted.sum(),
        (counted & kept & ~same).sum(),
        (counted & ~kept).sum(),
    ]


def measure(streets: Streets, town: Town, sky: str, seeds: range) -> list[object]:
    tallies = [tally(*drive(streets, town, seed, sky)) for seed in seeds]
    driven, wrong, missed, trees, elsewhere, lost = np.sum(tallies, axis=0)
    shares = [wrong / driven, missed / driven, elsewhere / trees, lost / trees]
    return [sky, driven / 1000, *(f"{share:.1%}" for share in shares)]


HEADERS = ["Sky", "km", "Wrongly marked", "Missed", "Trees on another street", "Trees left out"]

if __name__ == "__main__":
    start()
    seeds = range(FIRST_SEED, FIRST_SEED + int(sys.argv[1] if sys.argv[1:] else 40))
    for city in CITIES:
        streets, trees = read(city)
        town = Town(streets.lines, trees)
        rows = ([city, *measure(streets, town, sky, seeds)] for sky in SKIES)
        print_table(["City", *HEADERS], rows)
