"""Windows round trunks whose edges are known: real ones that SAM outlined, and painted ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from streettrees.detection.boxes import hull, intersections
from streettrees.detection.training.examples import Example
from streettrees.survey.diameters.edges import OUTSIDE, ROWS, SIDE, cut, window

from .outlines import Outline
from .painting import PAINTS, Rng, bark_of, box_of, lit, paint, plain, post, stem

CLEAR, STAKED, FORKED, HIDDEN, UNKNOWN = 0, 1, 2, 3, -1  # what a row shows
CANVAS = 2 * SIDE
ROW_Y = (np.arange(ROWS) + 0.5) * CANVAS / ROWS
NARROWEST_PX = 8  # of a real trunk whose outline is good enough


class Scene:
    """A window on a canvas. Things are placed in the units of its `corners`."""

    def __init__(self, canvas: np.ndarray, corners: np.ndarray, trunk: Outline) -> None:
        self.canvas, self.corners, self.trunk = canvas, corners, trunk
        self.finest_px = np.inf  # across the trunk, in the picture that it comes from
        y, *sides = self.on_canvas(trunk)
        self.edges = np.array([np.interp(ROW_Y, y, side) for side in sides])
        beyond = np.maximum(y[0] - ROW_Y, ROW_Y - y[-1]) / np.ptp(y)
        self.kind = np.select([beyond <= 0, beyond < 0.12], [CLEAR, UNKNOWN], HIDDEN)

    def on_canvas(self, outline: Outline) -> Outline:
        x0, y0, x1, y1 = self.corners
        return (outline - [[y0], [x0], [x0]]) * CANVAS / [[y1 - y0], [x1 - x0], [x1 - x0]]

    def paint(self, surface: np.ndarray, outline: Outline) -> np.ndarray:
        return paint(self.canvas, surface, self.on_canvas(outline))

    def hide(self, cover: np.ndarray) -> None:
        """Mark the rows on which something covers an edge."""
        columns = self.edges.clip(0, CANVAS - 1).astype(int)
        self.kind[(cover[ROW_Y.astype(int), columns] > 0.5).any(axis=0)] = HIDDEN

    def shear(self, slant: float) -> None:
        """Lean the finished canvas about its middle row, as the side of a wide lens does."""
        matrix = np.array([[1, slant, -slant * (CANVAS - 1) / 2], [0, 1, 0]])
        self.canvas = cv2.warpAffine(
            self.canvas, matrix, (CANVAS, CANVAS), borderMode=cv2.BORDER_REFLECT
        )
        self.edges = self.edges + slant * (ROW_Y - CANVAS / 2)


class EdgeSamples:
    """Draws a window, its edges as fractions of its width, and the kind of each row."""

    def __init__(
        self, examples: Sequence[Example], outlines: Sequence[Mapping[int, Outline]]
    ) -> None:
        self.examples = examples
        self.pictures = [np.asarray(example.picture) for example in examples]
        self.real = [
            (picture, example.trunks[number], outline)
            for picture, example, own in zip(self.pictures, examples, outlines)
            for number, outline in own.items()
            if np.median(outline[2] - outline[1]) >= NARROWEST_PX
        ]
        self.barks = [bark_of(picture, outline) for picture, _, outline in self.real]

    def __call__(self, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if rng.random() < 0.4:
            scene = real_scene(*self.real[rng.integers(len(self.real))], rng)
        else:
            scene = self._painted(rng)
        if rng.random() < 0.3:
            add_mottling(scene, rng)
        if rng.random() < 0.13:
            add_stems(scene, self._bark(rng), rng)
        elif rng.random() < 0.35:
            add_stakes(scene, self._bark(rng), rng)
        if rng.random() < 0.2:
            add_post(scene, rng)
        if rng.random() < 0.35:
            self._occlude(scene, rng)
        if rng.random() < 0.3:
            scene.shear(rng.normal(0, 0.15))
        canvas, edges = as_filmed(scene, rng), scene.edges / CANVAS
        kind = np.where((edges[0] > 0.01) & (edges[1] < 0.99), scene.kind, UNKNOWN)
        if rng.random() < 0.5:
            canvas, edges = canvas[:, ::-1].copy(), 1 - edges[::-1]
        return canvas, edges.astype(np.float32), kind

    def _painted(self, rng: Rng, slack: float = 1, widths: Sequence[float] = (7, 90)) -> Scene:
        """In centimetres, on the proportions of street trees."""
        width, length = np.exp(rng.uniform(*np.log(widths))), rng.uniform(130, 380)
        fork = rng.uniform(0.02, 0.8) if rng.random() < 0.12 else rng.uniform(0.9, 1.4)
        lean = rng.normal(0, 0.06)
        trunk = stem((0, 0), length * fork, width, lean, rng)
        flare = width * rng.uniform(0, 0.25) * np.exp(trunk[0] / rng.uniform(10, 35))
        trunk[1:] += flare * [[-1], [1]]
        limbs, box = [], box_of(trunk)
        for side in [-1, 1, 0][: rng.integers(2, 4)]:
            foot = trunk[1:, 0].mean() + side * width / 5, trunk[0, 0] + width / 3
            slant, girth = lean + side * rng.uniform(0.08, 0.4), width * rng.uniform(0.55, 0.8)
            limbs.append(stem(foot, length * max(1.3 - fork, 0.3), girth, slant, rng))
            shown = limbs[-1][:, limbs[-1][0] > -length]
            box = hull(box, box_of(shown)) if shown.size else box
        box[1] = -length
        corners = window(as_detected(box, rng, slack))
        scene, bark = Scene(self._background(rng), corners, trunk), lit(self._bark(rng), rng)
        if rng.random() < 0.2:  # another tree, further off
            x = rng.choice([-1, 1]) * (width * rng.uniform(0.5, 1.5) + rng.uniform(0, 30))
            far = stem((x, -length * rng.uniform(0.15, 0.4)), length, width / 2, 0, rng)
            scene.paint(lit(self._bark(rng), rng), far)
        for outline in *limbs, trunk:
            scene.paint(bark, outline)
        above_fork = scene.on_canvas(trunk)[0, 0] > ROW_Y
        scene.kind[above_fork & (scene.kind == HIDDEN)] = FORKED
        return scene

    def _bark(self, rng: Rng) -> np.ndarray:
        bark = self.barks[rng.integers(len(self.barks))] * rng.uniform(0.6, 1.4)
        if rng.random() < 0.3:  # flecks of sun, or a plane tree's patches
            flecks = cv2.resize(rng.normal(size=rng.integers((4, 2), (24, 7))), bark.shape[1::-1])
            bark = bark * (1 + rng.uniform(-0.5, 1.5) * (3 * flecks - 1).clip(0, 1))[..., None]
        return bark

    def _background(self, rng: Rng) -> np.ndarray:
        """Part of a picture near its horizon, mostly without trunks."""
        for _ in range(5):
            index = int(rng.integers(len(self.examples)))
            picture = self.pictures[index]
            size = np.array([rng.uniform(0.3, 1), 1]) * len(picture) * rng.uniform(0.12, 0.6)
            size = np.minimum(size, picture.shape[1::-1])
            corner = (picture.shape[1::-1] - size) * rng.uniform((0, 0.3), (1, 0.9))
            corners = np.r_[corner, corner + size].astype(int)
            if not intersections(corners[None], self.examples[index].trunks).any():
                break
        return cut(picture, corners, CANVAS)

    def _occlude(self, scene: Scene, rng: Rng) -> None:
        """A car or hedge from below, leaves from anywhere, or the picture's border."""
        y, x = np.indices((CANVAS, CANVAS)) / CANVAS
        rough = cv2.resize(rng.normal(size=(14, 14)), (CANVAS, CANVAS)) * rng.uniform(0, 0.3) ** 2
        other, choice = self._background(rng), rng.random()
        if choice < 0.45:
            cover = y + rng.normal(0, 0.15) * (x - 0.5) + rough > rng.uniform(0.4, 0.9)
        elif choice < 0.8:
            middle, reach = rng.uniform(0.1, 0.9, 2), rng.uniform(0.08, 0.35, 2)
            cover = np.hypot((x - middle[0]) / reach[0], (y - middle[1]) / reach[1]) + 6 * rough < 1
        else:
            cover, other[:] = rng.choice([x, 1 - x, y, 1 - y]) < rng.uniform(0.05, 0.4), OUTSIDE
        scene.canvas[cover] = other[cover]
        scene.hide(cover)


def real_scene(
    picture: np.ndarray, box: np.ndarray, outline: Outline, rng: Rng, slack: float = 1
) -> Scene:
    corners = window(as_detected(box, rng, slack))
    scene = Scene(cut(picture, corners, CANVAS), corners, outline)
    scene.kind[(scene.kind == HIDDEN) & (ROW_Y < CANVAS / 2)] = UNKNOWN  # it may go on
    scene.finest_px = np.median(outline[2] - outline[1])
    return scene


def as_detected(box: np.ndarray, rng: Rng, slack: float = 1) -> np.ndarray:
    """The detector's boxes are loose, and `slack` times as wide if they take in something else."""
    x0, y0, x1, y1 = box
    width, height = x1 - x0, y1 - y0
    middle, half = (
        (x0 + x1) / 2 + rng.normal(0, 0.13) * width,
        slack * width / 2 * rng.lognormal(0.05, 0.22),
    )
    top, foot = y0 + height * rng.uniform(-0.2, 0.25), y1 + height * rng.uniform(-0.2, 0.08)
    return np.array([middle - half, top, middle + half, foot])


def add_mottling(scene: Scene, rng: Rng) -> None:
    """Furrows, lichen and leaves' shadows, whose edges are not the trunk's."""
    trunk = scene.on_canvas(scene.trunk)
    cover = paint(scene.canvas.copy(), np.zeros((1, 1, 3)), trunk)
    across = np.median(trunk[2] - trunk[1]) * rng.uniform(0.08, 0.6)
    cells = np.ceil(CANVAS / max(across, 1) / np.array([rng.uniform(1, 6), 1])).astype(int) + 1
    patches = cv2.resize(rng.normal(size=cells), (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC)
    light = np.exp(rng.uniform(0.15, 0.6) * np.tanh(rng.uniform(0.7, 3) * patches) * cover)
    scene.canvas[:] = (scene.canvas * light[..., None]).clip(0, 255)


def add_stems(scene: Scene, bark: np.ndarray, rng: Rng) -> None:
    """More stems from the trunk's base, which its box leaves out."""
    y, left, right = scene.trunk
    length, width = y[-1] - scene.corners[1], np.median(right - left)
    own = bark_of(scene.canvas, scene.on_canvas(scene.trunk))
    bark = own if rng.random() < 0.7 else bark * (own.mean() + 1) / (bark.mean() + 1)
    for side in rng.permutation([-1, 1])[: rng.integers(1, 3)]:
        foot = (left[-1] + right[-1] + side * width * rng.uniform(0.2, 1.8)) / 2, y[-1]
        limb = stem(foot, length, width * rng.uniform(0.5, 1.1), 0, rng)
        limb[1:] += np.interp(limb[0], y, left + right) / 2 - (left[-1] + right[-1]) / 2
        spread = np.linspace(1, 0, limb.shape[1]) ** rng.uniform(0.5, 1.2)
        limb[1:] += side * width * rng.uniform(0.7, 3) * spread
        scene.paint(lit(bark * rng.lognormal(0, 0.25), rng), limb)
    scene.kind[scene.kind == CLEAR] = FORKED


def add_stakes(scene: Scene, bark: np.ndarray, rng: Rng) -> None:
    y, left, right = scene.trunk
    length, width = scene.corners[3] - scene.corners[1], np.median(right - left)
    if width > length / 11:  # too old for stakes
        return
    wood = plain(np.multiply((150, 130, 105), rng.uniform(0.4, 1.4)), rng)
    count, radius = rng.integers(2, 5), width + length * rng.uniform(0.04, 0.14)
    height, inward = length * rng.uniform(0.5, 0.85), rng.uniform(0, 0.5)
    surface, tops = lit(wood if rng.random() < 0.7 else bark, rng), []
    middle, girth = (left[-1] + right[-1]) / 2, length * rng.uniform(0.018, 0.04)
    for across in radius * np.cos(2 * np.pi * (rng.random() + np.arange(count) / count)):
        foot = middle + across, y[-1] + length * rng.uniform(0, 0.08)
        scene.paint(surface, post(foot, height, girth, -inward * across / height))
        tops.append(middle + (1 - inward) * across)
    if rng.random() < 0.7:
        rail = np.mean([min(tops), max(tops)]), y[-1] - 0.9 * height
        scene.paint(surface, post(rail, girth, np.ptp(tops) + girth, 0))
    scene.kind[scene.kind == CLEAR] = STAKED


def add_post(scene: Scene, rng: Rng) -> None:
    """A sign's pole or a bollard, which is no stake."""
    x0, y0, x1, y1 = scene.corners
    height = (y1 - y0) * rng.choice([rng.uniform(0.2, 0.4), 1.2, 1.2])
    outline = post((rng.uniform(x0, x1), y1), height, (y1 - y0) * rng.uniform(0.015, 0.05), 0)
    surface = lit(plain(rng.choice(PAINTS) * rng.uniform(0.6, 1.2), rng), rng)
    scene.hide(scene.paint(surface, outline))


def as_filmed(
    scene: Scene, rng: Rng, side: int = SIDE, widths_px: Sequence[float] = (4, 50)
) -> np.ndarray:
    """With the trunk a few pixels wide, sharpened or soft, and compressed."""
    x0, y0, x1, y1 = scene.corners
    trunk_px = np.exp(rng.uniform(*np.log(widths_px)))
    zoom = trunk_px / np.median(scene.trunk[2] - scene.trunk[1])
    size = np.clip(np.multiply((x1 - x0, y1 - y0), zoom), 14, CANVAS).astype(int)
    small = cv2.resize(scene.canvas, size, interpolation=cv2.INTER_AREA)
    sharpening = rng.uniform(-1, 0.7)
    small = cv2.addWeighted(small, 1 + sharpening, cv2.blur(small, (3, 3)), -sharpening, 0)
    jpeg = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 98))))[1]
    return cut(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.r_[0, 0, size], side)
