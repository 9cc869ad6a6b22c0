"""A made-up street: its centreline, and the trees and clutter along it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

STEP_M = 0.5
LEFT, RIGHT = 1, -1
FLAT = ("house", "car", "van")  # these lie along the street; the rest turn to face the camera


class Thing(NamedTuple):
    """Something that stands on the ground. Places are complex: metres east + 1j * metres north."""

    kind: str  # tree, park tree, pole, shrub, car, van, person or house
    place: complex
    along: complex  # the street's direction there
    side: int
    width: float  # of a tree, its trunk's
    height: float  # of a tree, to the fork


@dataclass(frozen=True)
class Street:
    centre: np.ndarray  # a place every STEP_M
    kerb: float  # metres from the centre
    things: list[Thing]
    hills: tuple[tuple[complex, float], ...] = ()  # waves: each one's wave vector and height

    def elevation(self, place: np.ndarray) -> np.ndarray:
        """Of the ground. The renderer leaves it out."""
        waves = (high * np.sin((place * wave).real) for wave, high in self.hills)
        return sum(waves, np.zeros(np.shape(place)))

    def felled(self, xy: np.ndarray) -> Street:
        """Without the trees at these rows of `trees()`."""
        gone = set((xy @ [1, 1j]).tolist())
        return replace(self, things=[thing for thing in self.things if thing.place not in gone])

    def trees(self, sides: tuple[int, ...] = (LEFT, RIGHT)) -> np.ndarray:
        """The x and y of the street trees: what a survey of these sides should find."""
        places = [t.place for t in self.things if t.kind == "tree" and t.side in sides]
        return np.column_stack([np.real(places), np.imag(places)])


def tangents(path: np.ndarray) -> np.ndarray:
    return np.exp(1j * np.angle(np.gradient(path)))


def make_street(
    rng: np.random.Generator, length: float, trees: dict[int, int], corners: int = 0
) -> Street:
    """A street with `trees[side]` street trees on each side."""
    street = Street(_centreline(rng, length, corners), rng.uniform(4, 6), [])
    for side, count in trees.items():
        _plant(rng, street, side, count)
        _furnish(rng, street, side)
    return street


def with_hills(rng: np.random.Generator, street: Street) -> Street:
    """Slopes of up to about 8%, along the street and across it."""
    waves = 2 * np.pi / rng.uniform(80, 400, 3) * np.exp(2j * np.pi * rng.random(3))
    return replace(street, hills=tuple(zip(waves, rng.uniform(0, 0.04, 3) / np.abs(waves))))


def plant_gardens(
    rng: np.random.Generator, street: Street, side: int, lane_m: float, street_m: float
) -> None:
    """Trees 12 to 18 m from a lane `lane_m` towards `side`. Within `street_m` they count."""
    length = (len(street.centre) - 1) * STEP_M
    for along in rng.uniform(10, length - 10, round(length / 120)):
        distance, trunk = rng.uniform(12, 18), (rng.uniform(0.25, 0.65), rng.uniform(1.8, 3.2))
        kind = "tree" if distance <= street_m else "park tree"
        if _place(street, kind, side, along, distance + lane_m - street.kerb, *trunk):
            tree = street.things[-1].place  # it stands in a gap between the houses
            street.things[:] = [
                t for t in street.things if t.kind != "house" or abs(t.place - tree) > 12
            ]


def _centreline(rng: np.random.Generator, length: float, corners: int) -> np.ndarray:
    count = round(length / STEP_M) + 1
    turn = gaussian_filter1d(rng.normal(0, 0.008, count), 80)
    way = rng.choice([LEFT, RIGHT])
    for corner in range(corners):  # left and right by turns, so that the street never meets itself
        start = int(count * (corner + rng.uniform(0.3, 0.7)) / corners)
        angle = np.radians(rng.uniform(60, 100))
        steps = round(angle * rng.uniform(9, 15) / STEP_M)
        turn[start : start + steps] += way * (-1) ** corner * angle / steps
    return np.cumsum(STEP_M * np.exp(1j * (rng.uniform(0, 2 * np.pi) + np.cumsum(turn))))


def _place(
    street: Street, kind: str, side: int, along: float, offset: float, width: float, height: float
) -> bool:
    """Add a thing `offset` metres beyond the kerb, unless a corner or a trunk is in the way."""
    step = int(along / STEP_M)
    direction = tangents(street.centre[step : step + 2])[0]
    place = street.centre[step] + 1j * direction * side * (street.kerb + offset)
    ends = place + direction * width / 2 * np.array([[-1], [1]])
    if np.abs(street.centre - ends).min() < street.kerb + offset - 0.7:
        return False
    if any(t.kind == "tree" and abs(t.place - place) < 2.5 for t in street.things) and offset > 0:
        return False
    street.things.append(Thing(kind, place, direction, side, width, height))
    return True


def _plant(rng: np.random.Generator, street: Street, side: int, count: int) -> None:
    """Rows at the kerb with gaps in them, and one tree in seven set back on the verge."""
    length = (len(street.centre) - 1) * STEP_M
    spacing = min(rng.uniform(6, 16), 0.75 * length / (count + 4))
    slots = np.arange(10, length - 10, spacing)
    favour = gaussian_filter1d(rng.normal(size=len(slots)), 3) + rng.normal(0, 0.15, len(slots))
    for slot in slots[np.argsort(favour)]:
        if count:
            offset = rng.uniform(3, 5) if rng.random() < 1 / 7 else rng.uniform(0.7, 1.4)
            along = slot + rng.uniform(-0.2, 0.2) * spacing
            trunk = rng.uniform(0.18, 0.65), rng.uniform(1.8, 3.2)
            count -= _place(street, "tree", side, along, offset, *trunk)


# For each kind: the mean spacing, and the ranges of its offset from the kerb, width and height.
CLUTTER = {
    "house": (17, (10, 12), (9, 14), (6, 10)),
    "park tree": (35, (16, 32), (0.3, 0.7), (2, 3.2)),
    "pole": (35, (0.3, 0.6), (0.1, 0.22), (3, 8)),
    "shrub": (22, (5.5, 9), (0.9, 2.2), (0.6, 1.3)),
    "car": (45, (-0.6, -0.5), (4, 4.6), (1.35, 1.5)),
    "van": (400, (-0.6, -0.5), (5, 5.6), (2, 2.4)),
    "person": (120, (1.5, 3), (0.45, 0.55), (1.6, 1.85)),
}


def _furnish(rng: np.random.Generator, street: Street, side: int) -> None:
    length = (len(street.centre) - 1) * STEP_M
    for kind, (spacing, *ranges) in CLUTTER.items():
        for slot in np.arange(rng.uniform(0, spacing), length, spacing):
            along = slot + rng.uniform(-1, 1) * spacing * (0.08 if kind == "house" else 0.4)
            if 0 < along < length - 1 and rng.random() < 0.8:
                _place(street, kind, side, along, *(rng.uniform(*span) for span in ranges))
