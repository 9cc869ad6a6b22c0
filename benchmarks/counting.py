"""Counting accuracy: `scripts/benchmark counting RUN`.

`real` and `photos` use real drives; `simulated`, `poor`, `rendered` and `panoramas` do not.
The method was tuned on seeds below 1000. These runs use others.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from simulation.drives import Faults, detect, scanned, with_stream
from simulation.render import film
from simulation.sample import GROUND, SIZE, save_drive
from simulation.scenarios import Scenario, make_scenario
from simulation.trip import Trip
from streettrees.counts.accuracy import Counts
from streettrees.geometry.linear_referencing import Lines
from streettrees.survey.capture import Capture
from streettrees.survey.counting import count_trees
from streettrees.survey.mapping.locating import locate_trees
from streettrees.survey.mapping.odometry.feature_tracks import FeatureTracks
from streettrees.survey.mapping.repeats.alignment import align_passes
from streettrees.survey.paper import count_in_band
from streettrees.survey.segments import cut_segments

from . import photo_counts, real_drives
from .harness import DATA, print_table

FIRST_SEED = 1000
SAME_TREE_M = 10.0
POSITION = ["Position error (m)", "GPS's own (m)", "Without the GPS's (m)"]
POOR = Faults(trunk=1.2, lookalike=-2.6, lasting=1.0, twins=0.1, phantoms=0.25, small=22)


class Conditions(NamedTuple):
    faults: Faults = Faults()
    spacing: float | None = None  # metres between photos; None for video
    plain: bool = False
    no_features: bool = False


class Errors(NamedTuple):
    """Metres, for each tree that was rightly counted."""

    position: np.ndarray
    gps: np.ndarray  # the GPS's own error there
    without_gps: np.ndarray  # what is left when that is taken away, as a vector


class Outcome(NamedTuple):
    facing: str
    passes: int
    true: int
    counted: int
    paper: int
    roadside_m: float
    errors: Errors


def position_errors(scenario: Scenario, xy: np.ndarray) -> Errors:
    """Counted trees are matched one to one with the true ones, allowing for the GPS's error."""
    true, found = scenario.street.trees(scenario.sides) @ [1, 1j], xy @ [1, 1j]
    drifts, looked = [], []
    for recording in scenario.recordings:
        trip, (time, fixes) = recording.trip, recording.fixes
        abreast = np.argmin(np.abs(true[:, None] - trip.place), axis=1)
        drifts.append(np.interp(trip.time[abreast], time, fixes @ [1, 1j]) - trip.place[abreast])
        left = ((true - trip.place[abreast]) / np.exp(1j * trip.heading[abreast])).imag > 0
        looked.append(np.where(left, "right", "left") != recording.facing)
    drift = np.average(drifts, axis=0, weights=np.add(looked, 1e-9))
    apart = np.abs((true + drift)[:, None] - found)
    tree, match = linear_sum_assignment(np.minimum(apart, SAME_TREE_M))
    right = apart[tree, match] < SAME_TREE_M
    tree, match = tree[right], match[right]
    return Errors(np.abs(true[tree] - found[match]), np.abs(drift[tree]), apart[tree, match])


def captures_of(scenario: Scenario, seed: int, conditions: Conditions) -> list[Capture]:
    rng, faults = np.random.default_rng(seed), conditions.faults
    captures = [
        scanned(rng, scenario.street, recording, faults, conditions.spacing)
        for recording in scenario.recordings
    ]
    if conditions.no_features:
        return [with_stream(capture, features=FeatureTracks()) for capture in captures]
    return captures


def simulate(seed: int, conditions: Conditions) -> Outcome:
    scenario, rng = make_scenario(seed, plain=conditions.plain), np.random.default_rng(seed)
    captures = captures_of(scenario, seed, conditions)
    _, trees = align_passes(captures, locate_trees(captures))
    whole = [detect(rng, scenario.street, r, conditions.faults) for r in scenario.recordings]
    segments = cut_segments(whole)
    return Outcome(
        facing=scenario.recordings[0].facing,
        passes=len(captures),
        true=len(scenario.street.trees(scenario.sides)),
        counted=len(trees),
        paper=len(count_in_band(whole)),
        roadside_m=Lines(segments.lines).length @ np.where(segments.seen == "both", 2, 1),
        errors=position_errors(scenario, trees.xy),
    )


def simulated(routes: int, conditions: Conditions) -> None:
    outcomes = [simulate(FIRST_SEED + route, conditions) for route in range(routes)]
    groups = {
        "all": outcomes,
        "side camera, one pass": [o for o in outcomes if o.facing != "forward" and o.passes == 1],
        "forward camera, one pass": [
            o for o in outcomes if o.facing == "forward" and o.passes == 1
        ],
        "driven twice": [o for o in outcomes if o.passes == 2],
    }

    def row(name: str, group: list[Outcome]) -> list[object]:
        _, _, true, counted, paper, roadside, errors = zip(*group)
        ours, band = (Counts(*map(np.array, (n, true, roadside))) for n in (counted, paper))
        accuracy = [
            f1(np.hstack(errors).shape[1], sum(true), sum(counted)),
            ours.mae,
            ours.errors.mean(),
            band.mae,
            f"{ours.tcdca:.1%}",
            f"{band.tcdca:.1%}",
        ]
        return [name, len(group), *accuracy, *np.median(np.hstack(errors), axis=1)]

    headers = ["Routes", "n", "F1", "MAE", "Mean error", "Paper's MAE", "TCDCA", "Paper's TCDCA"]
    print_table(headers + POSITION, (row(name, group) for name, group in groups.items() if group))


def f1(right: int, true: int, counted: int) -> float:
    return 2 * right / (true + counted)


def rendered(routes: int) -> Iterator[list[object]]:
    """Shorter streets, filmed at 15 frames a second and counted with default settings."""
    for seed in range(FIRST_SEED, FIRST_SEED + routes):
        scenario = make_scenario(seed, length=340)
        with tempfile.TemporaryDirectory() as folder:
            files = []
            for number, recording in enumerate(scenario.recordings):
                trip = Trip(*(values[::2] for values in vars(recording.trip).values()))
                rng = np.random.default_rng(seed)
                pictures = film(rng, scenario.street, trip, recording.model, SIZE)
                files.append(
                    save_drive(Path(folder, f"pass-{number}"), pictures, 15, *recording.fixes)
                )
            survey = count_trees(*zip(*files))
        errors = position_errors(scenario, np.column_stack(GROUND(*survey.lonlat.T)))
        true = len(scenario.street.trees(scenario.sides))
        counts = [len(files), true, len(survey.lonlat), len(errors.position)]
        yield [seed, recording.facing, *counts, *np.median(errors, axis=1)]


def clips() -> Iterator[list[object]]:
    for name, gps in ("gopro-max-walk.mp4", []), ("kitti-saplings.mp4", ["kitti-saplings.gpx"]):
        survey = count_trees(DATA / "drives" / name, [DATA / "drives" / file for file in gps])
        sides = list(survey.fields["side"])
        yield [name, sides.count("left"), sides.count("right"), survey.fields["offset_m"].tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    runs = ["simulated", "poor", "rendered", "panoramas", "real", "photos"]
    parser.add_argument("run", nargs="?", choices=runs, default="simulated")
    parser.add_argument("--routes", type=int, help="streets, or sets of photos of each real drive")
    parser.add_argument("--spacing", type=float, help="metres between simulated photos")
    parser.add_argument("--plain", action="store_true", help="streets as `make_scenario` says")
    parser.add_argument("--no-features", action="store_true", help="from the boxes and GPS alone")
    chosen = parser.parse_args()
    if chosen.run == "real":
        real_drives.main()
        print_table(["Clip", "Left", "Right", "Offsets (m)"], clips())
    elif chosen.run == "photos":
        photo_counts.real(chosen.routes or 1)
    elif chosen.run == "panoramas":
        photo_counts.panoramas(chosen.routes or 2, FIRST_SEED)
    elif chosen.run == "rendered":
        headers = ["Seed", "Camera", "Passes", "True", "Counted", "Matched", *POSITION]
        print_table(headers, rendered(chosen.routes or 3))
    else:
        faults = POOR if chosen.run == "poor" else Faults()
        conditions = Conditions(faults, chosen.spacing, chosen.plain, chosen.no_features)
        simulated(chosen.routes or 20, conditions)


if __name__ == "__main__":
    main()
