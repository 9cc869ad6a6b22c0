"""Film a made-up street: a painted ground and sky, and an upright picture for each thing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from streettrees.cameras.model import CameraModel
from streettrees.progress import SILENT, Progress

from . import saplings, sprites
from .backdrop import GROUND_SCALE, SIGHT_M, ground, sky
from .street import FLAT, Street
from .trip import Trip

FACE_FOCAL = 0.95  # a little wider than a quarter turn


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
    """An RGB picture for each pose of the trip: of a pinhole camera, a fisheye or a panorama."""
    scene, model = _Scene(rng, street), model._replace(size=size)
    camera = (_Stitched if model.panoramic or model.distortion else _Pinhole)(model)
    for place, heading in progress.each(list(zip(trip.place, trip.heading))):
        yield cv2.cvtColor(camera.picture(scene, place, heading), cv2.COLOR_RGBA2RGB)


class _Scene:
    """The pictures of the sky, of the ground and of each thing."""

    def __init__(self, rng: np.random.Generator, street: Street) -> None:
        self.things, self.sky = street.things, sky(rng)
        corner = complex(street.centre.real.min(), street.centre.imag.min()) - SIGHT_M * (1 + 1j)
        self.ground = ground(rng, street, corner)
        self.to_ground = np.array([[1, 0, corner.real], [0, 1, corner.imag], [0, 0, 0], [0, 0, 1]])
        grain = 200 + 13 * sprites.noise(rng, (512, 512), (2, 2), (5, 5), (24, 24))
        self.grain = grain.clip(0, 255).astype(np.uint8)
        self.places = np.array([thing.place for thing in street.things])
        self.seeds = rng.integers(2**32, size=len(self.places))
        self.pyramid = lru_cache(maxsize=150)(self._pyramid)

    def _pyramid(self, index: int) -> list[np.ndarray]:
        thing = self.things[index]
        draw = saplings.draw if thing.kind in saplings.SIZES else sprites.draw
        levels = [draw(np.random.default_rng(self.seeds[index]), thing)]
        for _ in range(3):
            levels.append(cv2.pyrDown(levels[-1]))
        return levels


class _Pinhole:
    def __init__(self, model: CameraModel) -> None:
        self.model, focal, (width, height) = model, model.focal_px, model.size
        intrinsics = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        self.lens = intrinsics @ camera_axes(model)
        pixels = np.meshgrid(range(width), range(height))
        self.azimuth, rise = (angle.astype(np.float32) for angle in model.directions(*pixels))
        self.sky_rows = (399 - 400 * rise).clip(0, 398)
        is_ground = rise < -model.height_m / SIGHT_M
        self.horizon = int(np.argmax(is_ground.any(axis=1)))
        self.is_ground = is_ground[self.horizon :].astype(np.uint8)

    def picture(self, scene: _Scene, place: complex, heading: float) -> np.ndarray:
        model, turn = self.model, cv2.Rodrigues(np.array([0, 0, -heading]))[0]
        view = self.lens @ turn @ np.c_[np.eye(3), [-place.real, -place.imag, -model.height_m]]
        picture = self._backdrop(scene, view, heading)
        sight = scene.places - place
        ahead = sight / np.exp(1j * (heading + model.yaw))
        in_view = np.abs(ahead.imag) < ahead.real / model.focal + 12
        near = np.flatnonzero(in_view & (np.abs(ahead) < SIGHT_M) & (ahead.real > -6))
        for index in near[np.argsort(-np.abs(ahead[near]))]:
            thing = scene.things[index]
            across = thing.along if thing.kind in FLAT else -1j * sight[index] / abs(sight[index])
            plane = [[across.real, 0, thing.place.real], [across.imag, 0, thing.place.imag]]
            magnified = model.focal_px / max(ahead[index].real, 1) / sprites.SCALE
            level = int(np.clip(0.4 - np.log2(magnified), 0, 3))
            to_picture = view @ [*plane, [0, 1, 0], [0, 0, 1]]
            _paste(picture, scene.pyramid(index)[level], sprites.SCALE / 2**level, to_picture)
        return picture

    def _backdrop(self, scene: _Scene, view: np.ndarray, heading: float) -> np.ndarray:
        turns = self.azimuth / np.float32(2 * np.pi) + np.float32(heading / (2 * np.pi))
        columns = (turns - np.floor(turns)) * (scene.sky.shape[1] - 1)
        picture = cv2.remap(scene.sky, columns, self.sky_rows, cv2.INTER_LINEAR)
        warp = np.array([[1, 0, 0], [0, 1, -self.horizon], [0, 0, 1]]) @ view @ scene.to_ground
        size = self.is_ground.shape[::-1]
        road = cv2.warpPerspective(scene.ground, warp / [GROUND_SCALE, GROUND_SCALE, 1], size)
        grain = cv2.warpPerspective(
            scene.grain, warp / [60, 60, 1], size, borderMode=cv2.BORDER_WRAP
        )
        road = cv2.multiply(road, cv2.merge([grain] * 4), scale=1 / 200)
        cv2.copyTo(road, self.is_ground, picture[self.horizon :])
        return picture


class _Stitched:
    """Any lens, from level pinhole faces a quarter turn apart. The zenith and nadir are smeared."""

    def __init__(self, model: CameraModel) -> None:
        side = round(2 * model.focal_px / FACE_FOCAL)
        level = CameraModel((side, side), FACE_FOCAL, height_m=model.height_m)
        azimuth, rise = model.directions(*np.meshgrid(*map(range, model.size)))
        quarter = np.rint((azimuth - model.yaw) / (np.pi / 2)) % 4
        quarters, face = np.unique(quarter, return_inverse=True)
        self.faces = [_Pinhole(level._replace(yaw=model.yaw + q * np.pi / 2)) for q in quarters]
        x, y = level.pixels(azimuth - model.yaw - quarter * np.pi / 2, rise.clip(-1.5, 1.5))
        self.maps = np.array([x + side * face.reshape(x.shape), y.clip(0, side - 1)], np.float32)

    def picture(self, scene: _Scene, place: complex, heading: float) -> np.ndarray:
        faces = np.hstack([face.picture(scene, place, heading) for face in self.faces])
        return cv2.remap(faces, self.maps[0], self.maps[1], cv2.INTER_LINEAR)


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
