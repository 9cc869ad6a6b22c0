"""Counting accuracy: `scripts/benchmark counting [simulated|poor|rendered|real]`.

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

from simulation.drives import Faults, Scenario, detect, make_scenario, with_stream
from simulation.render import film
from simulation.sample import GROUND, SIZE, save_drive
from simulation.trip import Trip
from streettrees.counts.accuracy import Counts
from streettrees.geometry.linear_referencing import Lines
from streettrees.survey.capture import Capture
from streettrees.survey.counting import count_trees
from streettrees.survey.frame_choice import choose_frames
from streettrees.survey.mapping.locating import locate_trees
from streettrees.survey.paper import count_in_band
from streettrees.survey.segments import cut_segments

from . import real_drives
from .harness import DATA, print_table

FIRST_SEED = 1000
SAME_TREE_M = 10.0
POSITION = ["Position error (m)", "GPS's own (m)", "Without the GPS's (m)"]
POOR = Faults(trunk=1.2, lookalike=-2.6, lasting=1.0, twins=0.1, phantoms=0.25, small=22)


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
    drift = np.average(drifts, axis=0, weights=looked)
    apart = np.abs((true + drift)[:, None] - found)
    tree, match = linear_sum_assignment(np.minimum(apart, SAME_TREE_M))
    right = apart[tree, match] < SAME_TREE_M
    tree, match = tree[right], match[right]
    return Errors(np.abs(true[tree] - found[match]), np.abs(drift[tree]), apart[tree, match])


def thinned(drive: Capture, spacing: float | None = None) -> Capture:
    """The frames that the counting tool would show the detector, or one every `spacing` metres."""
    seen, route = drive.streams[0].detections, drive.trajectory
    if spacing:
        frames = np.unique(route.distance_at(seen.time) // spacing, return_index=True)[1]
    else:
        frames = choose_frames(seen.time, route)
    return with_stream(drive, detections=seen.of_frames(frames))


def captures_of(
    scenario: Scenario, seed: int, faults: Faults, spacing: float | None = None
) -> list[Capture]:
    rng = np.random.default_rng(seed)
    return [thinned(detect(rng, scenario.street, r, faults), spacing) for r in scenario.recordings]


def simulate(seed: int, faults: Faults) -> Outcome:
    scenario, rng = make_scenario(seed), np.random.default_rng(seed)
    drives = [detect(rng, scenario.street, recording, faults) for recording in scenario.recordings]
    trees = locate_trees([thinned(drive) for drive in drives])
    segments = cut_segments(drives)
    return Outcome(
        facing=scenario.recordings[0].facing,
        passes=len(drives),
        true=len(scenario.street.trees(scenario.sides)),
        counted=len(trees),
        paper=len(count_in_band(drives)),
        roadside_m=Lines(segments.lines).length @ np.where(segments.seen == "both", 2, 1),
        errors=position_errors(scenario, trees.xy),
    )


def simulated(routes: int, faults: Faults) -> None:
    outcomes = [simulate(FIRST_SEED + route, faults) for route in range(routes)]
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
            ours.mae,
            ours.errors.mean(),
            band.mae,
            f"{ours.tcdca:.1%}",
            f"{band.tcdca:.1%}",
        ]
        return [name, len(group), *accuracy, *np.median(np.hstack(errors), axis=1)]

    headers = ["Routes", "n", "MAE", "Mean error", "Paper's MAE", "TCDCA", "Paper's TCDCA"]
    print_table(headers + POSITION, (row(name, group) for name, group in groups.items() if group))


def rendered(routes: int) -> Iterator[list[object]]:
    """Shorter streets, filmed at 15 frames a second and counted with default settings."""
    for seed in range(FIRST_SEED, FIRST_SEED + routes):
        scenario = make_scenario(seed, length=340)
        with tempfile.TemporaryDirectory() as folder:
            files = []
            for number, recording in enumerate(scenario.recordings):
                trip = Trip(*(values[::2] for values in vars(recording.trip).values()))
                model = recording.model._replace(distortion=0)
                pictures = film(np.random.default_rng(seed), scenario.street, trip, model, SIZE)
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
    runs = ["simulated", "poor", "rendered", "real"]
    parser.add_argument("run", nargs="?", choices=runs, default="simulated")
    parser.add_argument("--routes", type=int, help="by default 200, or 14 when rendered")
    run, routes = vars(parser.parse_args()).values()
    if run == "real":
        real_drives.main()
        print_table(["Clip", "Left", "Right", "Offsets (m)"], clips())
    elif run == "rendered":
        headers = ["Seed", "Camera", "Passes", "True", "Counted", "Matched", *POSITION]
        print_table(headers, rendered(routes or 14))
    else:
        simulated(routes or 200, POOR if run == "poor" else Faults())


if __name__ == "__main__":
    main()
