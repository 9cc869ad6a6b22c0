"""Film a made-up street: a painted ground and sky, and an upright picture for each thing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from streettrees.cameras.model import CameraModel
from streettrees.progress import SILENT, Progress

from . import sprites
from .sprites import noise
from .street import Street, tangents
from .trip import Trip

GROUND_SCALE = 12  # pixels a metre
SIGHT_M = 70.0
FLAT = ("house", "car", "van")  # these lie along the street; the rest turn to face the camera


def camera_axes(model: CameraModel) -> np.ndarray:
    """Rows: the picture's right, down and depth, in the vehicle's ahead, left and up."""
    roll, pitch, yaw = (
        cv2.Rodrigues(turn)[0] for turn in np.diag([model.roll, -model.pitch, model.yaw])
    )
    return (yaw @ pitch @ roll @ [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]).T


def film(
    rng: np.random.Generator,
    street: Street,
    trip: Trip,
    model: CameraModel,
    size: tuple[int, int],
    progress: Progress = SILENT,
) -> Iterator[np.ndarray]:
    """An RGB picture for each pose of the trip, through a lens that keeps lines straight."""
    width, height = size
    focal = model.focal * max(size) / 2
    lens = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]) @ camera_axes(model)
    backdrop = _Backdrop(rng, street, model, size)
    places = np.array([thing.place for thing in street.things])
    seeds = rng.integers(2**32, size=len(places))

    @lru_cache(maxsize=100)
    def pyramid(index: int) -> list[np.ndarray]:
        levels = [sprites.draw(np.random.default_rng(seeds[index]), street.things[index])]
        for _ in range(3):
            levels.append(cv2.pyrDown(levels[-1]))
        return levels

    for place, heading in progress.each(list(zip(trip.place, trip.heading))):
        turn = cv2.Rodrigues(np.array([0, 0, -heading]))[0]
        view = lens @ turn @ np.c_[np.eye(3), [-place.real, -place.imag, -model.height_m]]
        picture = backdrop.seen(view, heading)
        look = np.exp(1j * (heading + model.yaw))
        ahead = (places - place) / look
        in_view = np.abs(ahead.imag) < ahead.real / model.focal + 12
        near = np.flatnonzero(in_view & (np.abs(ahead) < SIGHT_M) & (ahead.real > -6))
        for index in near[np.argsort(-np.abs(ahead[near]))]:
            thing = street.things[index]
            across = thing.along if thing.kind in FLAT else -1j * look
            plane = [[across.real, 0, thing.place.real], [across.imag, 0, thing.place.imag]]
            magnified = focal / max(ahead[index].real, 1) / sprites.SCALE
            level = int(np.clip(0.4 - np.log2(magnified), 0, 3))
            to_picture = view @ [*plane, [0, 1, 0], [0, 0, 1]]
            _paste(picture, pyramid(index)[level], sprites.SCALE / 2**level, to_picture)
        yield cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)


def _paste(picture: np.ndarray, sprite: np.ndarray, scale: float, to_picture: np.ndarray) -> None:
    """Lay a sprite of `scale` pixels a metre over the picture."""
    rows, columns = sprite.shape[:2]
    warp = to_picture @ np.array([[1, 0, -columns / 2], [0, -1, rows], [0, 0, scale]]) / scale
    outline = warp @ [
        np.tile(np.linspace(0, columns, 17), 2),
        np.repeat([0, rows], 17),
        np.ones(34),
    ]
    outline = outline[:, outline[2] > 0.3]  # what is behind the camera is not drawn
    if not outline.size:
        return
    pixels = np.clip(outline[:2] / outline[2], 0, [[picture.shape[1]], [picture.shape[0]]])
    (x0, y0), (x1, y1) = pixels.min(axis=1).astype(int), pixels.max(axis=1).astype(int)
    if x1 > x0 and y1 > y0:
        shifted = np.array([[1, 0, -x0], [0, 1, -y0], [0, 0, 1]]) @ warp
        patch = cv2.warpPerspective(sprite, shifted, (x1 - x0, y1 - y0))
        behind = picture[y0:y1, x0:x1]
        clear = cv2.merge([~cv2.extractChannel(patch, 3)] * 4)
        cv2.add(cv2.multiply(behind, clear, scale=1 / 255), patch, dst=behind)


class _Backdrop:
    """The sky with a far line of woods, and the ground with its road and shadows."""

    def __init__(
        self, rng: np.random.Generator, street: Street, model: CameraModel, size: tuple[int, int]
    ) -> None:
        x, y = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
        self.azimuth, rise = (
            angle.astype(np.float32) for angle in model._replace(size=size).directions(x, y)
        )
        self.sky, self.sky_rows = _sky(rng), (399 - 400 * rise).clip(0, 398)
        is_ground = rise < -model.height_m / SIGHT_M
        self.horizon = int(np.argmax(is_ground.any(axis=1)))
        self.is_ground = is_ground[self.horizon :].astype(np.uint8)
        corner = complex(street.centre.real.min(), street.centre.imag.min()) - SIGHT_M * (1 + 1j)
        self.ground = _ground(rng, street, corner)
        self.to_ground = np.array([[1, 0, corner.real], [0, 1, corner.imag], [0, 0, 0], [0, 0, 1]])
        grain = 200 + 13 * noise(rng, (512, 512), (2, 2), (5, 5), (24, 24))
        self.grain = grain.clip(0, 255).astype(np.uint8)

    def seen(self, view: np.ndarray, heading: float) -> np.ndarray:
        turns = self.azimuth / np.float32(2 * np.pi) + np.float32(heading / (2 * np.pi))
        columns = (turns - np.floor(turns)) * (self.sky.shape[1] - 1)
        picture = cv2.remap(self.sky, columns, self.sky_rows, cv2.INTER_LINEAR)
        warp = np.array([[1, 0, 0], [0, 1, -self.horizon], [0, 0, 1]]) @ view @ self.to_ground
        size = self.is_ground.shape[::-1]
        ground = cv2.warpPerspective(self.ground, warp / [GROUND_SCALE, GROUND_SCALE, 1], size)
        grain = cv2.warpPerspective(
            self.grain, warp / [60, 60, 1], size, borderMode=cv2.BORDER_WRAP
        )
        ground = cv2.multiply(ground, cv2.merge([grain] * 4), scale=1 / 200)
        cv2.copyTo(ground, self.is_ground, picture[self.horizon :])
        return picture


def _sky(rng: np.random.Generator) -> np.ndarray:
    """All round the horizon, up to 45 degrees."""
    shape = (400, 1250)
    rise = np.linspace(1, 0, shape[0])[:, None]
    white = (0.75 - rise + 0.3 * noise(rng, shape, (60, 260), (50, 150), (16, 50))).clip(0, 1)
    sky = np.array([104, 152, 218]) + white[..., None] * [128, 84, 24]
    leaves = noise(rng, shape, (3, 3), (12, 16))
    woods = rise + 0.006 * leaves < 0.08 + 0.02 * noise(rng, (1, shape[1]), (1, 40), (1, 200))
    sky[woods] = np.outer(1 + 0.14 * leaves[woods], [74, 98, 72])
    sky = np.hstack([sky, sky[:, ::-1]])  # so that its ends meet
    return cv2.cvtColor(sky.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)


def _ground(rng: np.random.Generator, street: Street, corner: complex) -> np.ndarray:
    """A map whose first pixel lies at `corner`."""

    def pixels(places: np.ndarray) -> np.ndarray:
        scaled = (places - corner) * GROUND_SCALE
        return np.c_[scaled.real, scaled.imag].astype(np.int32)

    columns, rows = pixels(street.centre).max(axis=0) + int(SIGHT_M * GROUND_SCALE)
    grass = 1 + 0.1 * noise(rng, (rows // 8, columns // 8), (1, 1), (8, 8))
    ground = cv2.resize((grass[..., None] * [104, 128, 62, 0]).astype(np.uint8), (columns, rows))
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
        cv2.fillPoly(ground, [outline], colour, cv2.LINE_AA)
    dashes = [pixels(street.centre[start : start + 6]) for start in range(0, len(left), 18)]
    cv2.polylines(ground, dashes, False, (220, 220, 214), 2)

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
    return cv2.subtract(ground, (48, 50, 34, 0), dst=ground, mask=shadow)
