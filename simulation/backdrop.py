"""The painted sky, with a far line of woods, and the ground with its road and shadows."""

from __future__ import annotations

import cv2
import numpy as np

from .sprites import noise
from .street import FLAT, Street, tangents

GROUND_SCALE = 12  # pixels a metre
SIGHT_M = 70.0


def sky(rng: np.random.Generator) -> np.ndarray:
    """All round the horizon, up to 45 degrees."""
    shape = (400, 1250)
    rise = np.linspace(1, 0, shape[0])[:, None]
    white = (0.75 - rise + 0.3 * noise(rng, shape, (60, 260), (50, 150), (16, 50))).clip(0, 1)
    colours = np.array([104, 152, 218]) + white[..., None] * [128, 84, 24]
    leaves = noise(rng, shape, (3, 3), (12, 16))
    woods = rise + 0.006 * leaves < 0.08 + 0.02 * noise(rng, (1, shape[1]), (1, 40), (1, 200))
    colours[woods] = np.outer(1 + 0.14 * leaves[woods], [74, 98, 72])
    colours = np.hstack([colours, colours[:, ::-1]])  # so that its ends meet
    return cv2.cvtColor(colours.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)


def ground(rng: np.random.Generator, street: Street, corner: complex) -> np.ndarray:
    """A map whose first pixel lies at `corner`."""

    def pixels(places: np.ndarray) -> np.ndarray:
        scaled = (places - corner) * GROUND_SCALE
        return np.c_[scaled.real, scaled.imag].astype(np.int32)

    columns, rows = pixels(street.centre).max(axis=0) + int(SIGHT_M * GROUND_SCALE)
    grass = 1 + 0.1 * noise(rng, (rows // 8, columns // 8), (1, 1), (8, 8))
    plan = cv2.resize((grass[..., None] * [104, 128, 62, 0]).astype(np.uint8), (columns, rows))
    left = 1j * tangents(street.centre)
    bands = (
        (4.2, (176, 172, 164)),
        (2.2, (108, 126, 66)),
        (0.2, (186, 184, 178)),
        (0, (96, 96, 100)),
    )
    for beyond, colour in bands:
        edge = left * (street.kerb + beyond)
        outline = pixels(np.r_[street.centre + edge, (street.centre - edge)[::-1]])
        cv2.fillPoly(plan, [outline], colour, cv2.LINE_AA)
    dashes = [pixels(street.centre[start : start + 6]) for start in range(0, len(left), 18)]
    cv2.polylines(plan, dashes, False, (220, 220, 214), 2)

    shadow = np.zeros((rows, columns), np.uint8)
    sun = 0.5 * np.exp(1j * rng.uniform(0, 2 * np.pi))  # the shadow of a point 1 m up
    for thing in street.things:
        if thing.kind not in FLAT:
            tip = thing.place + sun * thing.height
            cv2.line(
                shadow,
                *pixels(np.array([thing.place, tip])),
                1,
                int(thing.width * GROUND_SCALE) + 1,
            )
        if "tree" in thing.kind:
            for spot in pixels(
                tip + 2 * sun + rng.normal(0, 0.6 + thing.width, (400, 2)) @ [1, 1j]
            ):
                cv2.circle(shadow, spot, 2, 1, -1)
    return cv2.subtract(plan, (48, 50, 34, 0), dst=plan, mask=shadow)
