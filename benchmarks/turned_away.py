"""How well a side camera that is turned away is told from one that is not.

Each rendered drive is judged as it is, and with its camera facing the other side for a while.
`scripts/benchmark turned_away FIRST_SEED` draws other drives.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np

from simulation.render import film
from simulation.sample import save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.survey.sync.blind import turned_away
from streettrees.telemetry.trajectory import smooth_route, within

from .clock import stream_of
from .harness import print_table

DRIVES, FPS, SWING_S = 200, 6, 6


def outcome(seed: int, folder: Path) -> tuple[bool, bool]:
    """Whether the steady camera loses road, and whether the swing is found."""
    rng = np.random.default_rng(seed)
    lens, speed = Lens(rng.uniform(50, 90)), rng.uniform(8, 14)
    trees = {side: int(rng.integers(5, 22)) for side in (RIGHT, LEFT)}
    street = make_street(rng, 250, trees, corners=seed % 3)
    trip = make_trip(rng, street.centre, speed, {}, FPS)
    steady, opposite = (
        list(film(rng, street, trip, CameraModel.nominal(Camera(side, lens)), (320, 180)))
        for side in (("right", "left"), ("left", "right"))[seed % 2]
    )
    time, xy = gps_fixes(rng, trip, 1, 1.5, 0.3)
    route = smooth_route(time, xy)
    middle = rng.uniform(SWING_S / 2, trip.time[-1] - SWING_S / 2, 1)
    away = np.abs(trip.time - middle) < SWING_S / 2
    swung = [(opposite if is_away else steady)[frame] for frame, is_away in enumerate(away)]

    def spans(name: str, pictures: list[np.ndarray]) -> np.ndarray:
        video, _ = save_drive(folder / f"{name}-{seed}", pictures, FPS, time, xy)
        return turned_away(stream_of(video).motion, route)

    return len(spans("steady", steady)) > 0, within(middle, spans("swung", swung))[0]


def main(first_seed: str = "3000") -> None:
    seeds = range(int(first_seed), int(first_seed) + DRIVES)
    with tempfile.TemporaryDirectory() as folder:
        lost, found = np.sum([outcome(seed, Path(folder)) for seed in seeds], axis=0)
    header = ["Drives", "Steady, yet road is unsurveyed", f"A swing of {SWING_S} s is found"]
    print_table(header, [[DRIVES, int(lost), int(found)]])


if __name__ == "__main__":
    main(*sys.argv[1:])
