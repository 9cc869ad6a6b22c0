"""How small a trunk the built-in detector finds in rendered frames, beside the simulated one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.stats import norm

from simulation.drives import SIZE, Faults, fading, outlines, views_of
from simulation.render import film
from simulation.scenarios import make_scenario
from simulation.trip import Trip
from streettrees.detection.boxes import areas, ious
from streettrees.detection.detector import Detector, load_detector

from .harness import print_table

STREETS, FRAMES, ZOOM = 20, 12, 3
SIZES = (5, 7, 9, 11, 14, 22, 200)


def trunks_seen(detector: Detector, seed: int) -> Iterator[tuple[float, bool]]:
    """The size of each trunk in plain view on one street, and whether it was found."""
    scenario = make_scenario(seed, length=340, plain=True)
    first = scenario.recordings[0]
    recording = replace(first, model=first.model._replace(distortion=0))
    views = views_of(scenario.street, recording)
    _, y, sides = outlines(recording.model, views.edges, views.rises)
    boxes = np.c_[sides.min(axis=1), y.min(axis=1), sides.max(axis=1), y.max(axis=1)]
    trunk = np.array(["tree" in thing.kind for thing in scenario.street.things])[views.thing]
    plain = trunk & (views.visible > 0.9) & (boxes[:, 0] > 0) & (boxes[:, 2] < SIZE[0])

    frames = np.linspace(0, len(recording.trip.time) - 1, FRAMES).astype(int)
    trip = Trip(*(values[frames] for values in vars(recording.trip).values()))
    size = ZOOM * SIZE[0], ZOOM * SIZE[1]
    pictures = film(np.random.default_rng(seed), scenario.street, trip, recording.model, size)
    for frame, found in zip(frames, detector.detect(list(pictures))):
        true = boxes[plain & (views.frame == frame)]
        # A thin trunk's box is loose, and tracking needs no more than its bearing.
        yield from zip(np.sqrt(areas(true)), (ious(true, found / ZOOM) > 0.15).any(axis=1))


def main() -> None:
    detector, faults = load_detector(), Faults()
    size, found = np.transpose([t for seed in range(STREETS) for t in trunks_seen(detector, seed)])
    noise = np.linalg.norm([faults.lasting, faults.slow, faults.flicker])
    simulated = norm.cdf((faults.trunk - fading(size, faults)) / noise)
    bins = {f"{low} to {high}": (low <= size) & (size < high) for low, high in pairwise(SIZES)}
    print_table(
        [f"Pixels across, of {SIZE[0]}", "Trunks", "Found", "Found when simulated"],
        ([name, own.sum(), found[own].mean(), simulated[own].mean()] for name, own in bins.items()),
    )


if __name__ == "__main__":
    main()
