"""Seeded streets, each with its cameras, its trips and their GPS tracks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import LENSES
from streettrees.cameras.model import CameraModel
from streettrees.schema import STREET_DISTANCE_M

from .street import LEFT, RIGHT, Street, make_street, plant_gardens, with_hills
from .trip import LANE_M, Trip, gps_fixes, make_trip, multipath

SIZE = (448, 252)  # the picture in whose pixels boxes and sizes are given
SIDES = {"left": (LEFT,), "right": (RIGHT,), "forward": (LEFT, RIGHT)}


@dataclass(frozen=True)
class Recording:
    """The truth about one pass along a street, and its GPS track."""

    trip: Trip
    facing: str
    model: CameraModel
    fixes: tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Scenario:
    street: Street
    recordings: list[Recording]
    sides: tuple[int, ...]  # of the street, that the recordings see between them


def make_scenario(seed: int, length: float = 1000, plain: bool = False) -> Scenario:
    """5 to 120 trees a km, up to three corners and stops; one street in five is driven twice.

    A `plain` one has level ground, a preset lens, no multipath and no trees 12 to 18 m away.
    """
    rng = np.random.default_rng(seed)
    facing = str(rng.choice(["right", "left", "forward"], p=[0.5, 0.2, 0.3]))
    ways = [[1], [1, 1], [1, -1]][rng.choice(3, p=[0.8, 0.1, 0.1])]
    sides = tuple({side * way for side in SIDES[facing] for way in ways})
    count = round(int(rng.integers(5, 121)) * length / 1000)
    trees = dict.fromkeys((LEFT, RIGHT), count // 2)
    trees.update(zip(sides, rng.multinomial(count, rng.dirichlet([5] * len(sides)))))
    metres = length * rng.uniform(0.9, 1.1)
    street = make_street(rng, metres, trees, corners=int(rng.integers(1 + int(length // 333))))

    lens = LENSES[rng.choice(["gopro-wide", "gopro-linear", "phone", "phone-ultrawide"])]
    nominal = CameraModel.nominal(Camera(facing, lens), SIZE)
    yaw, pitch, roll = np.radians(rng.normal(0, [6, 4, 2]))
    model = nominal._replace(
        focal=nominal.focal * rng.normal(1, 0.04),
        yaw=nominal.yaw + yaw,
        pitch=pitch,
        roll=roll,
        height_m=rng.uniform(1.2, 2.1),
    )
    receiver = (10, 1.5, 0.05) if rng.random() < 0.4 else (1, 2.0, rng.uniform(0.2, 1))
    recordings = []
    for way in ways:
        stops = {
            rng.uniform(0.05, 0.85) * length: rng.uniform(3, 25) for _ in range(rng.integers(4))
        }
        trip = make_trip(rng, street.centre[::way], rng.uniform(15, 50) / 3.6, stops)
        time, xy = gps_fixes(rng, trip, *receiver)
        recordings.append(Recording(trip, facing, model, (time + rng.normal(0, 0.15), xy)))
    scenario = Scenario(street, recordings, sides)
    return scenario if plain else _complicated(rng, scenario, ways)


def _complicated(rng: np.random.Generator, scenario: Scenario, ways: list[int]) -> Scenario:
    street, first = with_hills(rng, scenario.street), scenario.recordings[0]
    for side in scenario.sides:  # from the nearest lane from which that side is filmed
        lane_m = max(-way * side * LANE_M for way in ways if side * way in SIDES[first.facing])
        plant_gardens(rng, street, side, lane_m, STREET_DISTANCE_M)
    field_of_view = rng.uniform(60, 125)
    distortion = np.clip((field_of_view - 90) / 25 + rng.normal(0, 0.3), 0, 1)
    model = first.model._replace(distortion=distortion)
    focal = brentq(lambda f: model._replace(focal=f).field_of_view - field_of_view, 0.4, 3)
    recordings = []
    for recording in scenario.recordings:
        time, xy = recording.fixes
        fixes = time, xy + multipath(rng, time)
        recordings.append(replace(recording, model=model._replace(focal=focal), fixes=fixes))
    return replace(scenario, street=street, recordings=recordings)
