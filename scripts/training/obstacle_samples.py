"""Windows round trunks that are bare, or in painted ivy, shoots, guards, stakes and more stems.

Bare trunks get the same things behind them, so that only what is in the way tells the kinds apart.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from simulation.sprites import noise
from streettrees.detection.boxes import intersections
from streettrees.detection.training.examples import Example
from streettrees.survey.diameters.edges import NARROWEST_PX, ROWS, cut, window
from streettrees.survey.diameters.obstacles import SIDE

from .edge_samples import (
    CANVAS,
    CLEAR,
    FORKED,
    HIDDEN,
    ROW_Y,
    STAKED,
    UNKNOWN,
    EdgeSamples,
    Scene,
    add_post,
    add_stakes,
    add_stems,
    as_detected,
    as_filmed,
    real_scene,
)
from .foliage import PATCH, draw_leaves, draw_twigs, foliage_in, mass
from .outlines import Outline
from .painting import PAINTS, Rng, bark_of, lit, plain, post, stem

COVERED = HIDDEN + 1  # while a scene is painted; it then takes the place of HIDDEN
USUAL_TRUNK_CM = 230
REAL = 0.5  # the share of trunks that are not painted
LAYER = 192  # pixels down a layer of foliage, whose pixels are square
WOOD, SLEEVES = (150, 130, 105), [(170, 190, 150), (175, 150, 105), (70, 110, 70), *PAINTS]


class ObstacleSamples(EdgeSamples):
    """Draws a window and the kind of each row."""

    def __init__(
        self, examples: Sequence[Example], outlines: Sequence[Mapping[int, Outline]]
    ) -> None:
        super().__init__(examples, outlines)
        self.foliage = foliage_in(examples)
        # Real neighbours in a window would teach that only painted stems are in the way.
        self.alone = [
            (picture, box, own.get(number))
            for picture, example, own in zip(self.pictures, examples, outlines)
            for number, box in enumerate(example.trunks)
            if box[2] - box[0] >= NARROWEST_PX and _stands_alone(example, box)
        ]
        self.outlined = [(picture, box, own) for picture, box, own in self.alone if own is not None]
        sides = [(outline[2] - outline[1]) / np.ptp(outline[0]) for *_, outline in self.outlined]
        self.widths_cm = USUAL_TRUNK_CM * np.median(sides, axis=1)
        self.sharpness = np.minimum([np.ptp(outline[0]) for *_, outline in self.outlined], SIDE)

    def draw(self, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        if rng.random() < 0.05:
            return self._untouched(rng)
        kinds = self._bare, self._in_leaves, self._many_stemmed, self._staked, self._guarded
        scene = kinds[rng.choice(len(kinds), p=[0.34, 0.23, 0.17, 0.17, 0.09])](rng)
        if rng.random() < 0.25:  # the crown's lowest leaves, or weeds
            low = rng.uniform(0.65, 0.9)
            self._coat(scene, (-0.1, 1 - low) if rng.random() < 0.5 else (low, 1), 3, rng)
        if rng.random() < 0.12:
            add_post(scene, rng)
        if rng.random() < 0.15:
            self._occlude(scene, rng)
        kind = np.select(
            [scene.kind == HIDDEN, scene.kind == COVERED], [UNKNOWN, HIDDEN], scene.kind
        )
        slender = np.median(np.diff(scene.edges, axis=0)) < CANVAS / 8
        # Paint that is sharper than its picture would give itself away.
        widths_px = [min(px, scene.finest_px) for px in ((4, 18) if slender else (8, 70))]
        crop = as_filmed(scene, rng, SIDE, widths_px)
        return crop[:, :: rng.choice([-1, 1])], kind

    def _untouched(self, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """A real trunk, with or without an outline. Its top and foot may be hidden."""
        picture, box, _ = self.alone[rng.integers(len(self.alone))]
        kind = np.where(np.abs(np.arange(ROWS) - 7.5) < 4, CLEAR, UNKNOWN)
        return cut(picture, window(as_detected(box, rng)), SIDE), kind

    def _scene(self, rng: Rng, slack: float, widths: Sequence[float] = (3, 90)) -> Scene:
        """A trunk that may be mossy, whitewashed or rough, and stand before leaves or bars."""
        if real := rng.random() < REAL:  # as often for each kind, or paint would give kinds away
            wanted_cm = np.exp(rng.uniform(*np.log(widths)))
            odds = self.sharpness * (self.widths_cm > 0.6 * wanted_cm)
            number = rng.choice(len(odds), p=odds / odds.sum())
            share = min(wanted_cm / self.widths_cm[number], 1)
            scene = real_scene(*_thinned(*self.outlined[number], share), rng, slack)
        else:
            scene = self._painted(rng, slack, widths)
        before, trunk = scene.canvas.copy(), np.zeros((CANVAS, CANVAS, 1), np.float32)
        y, left, right = scene.on_canvas(scene.trunk)
        rows = np.arange(CANVAS) + 0.5
        left, right = (np.interp(rows, y, side)[:, None] for side in (left, right))
        trunk[..., 0] = (np.minimum(rows + 0.5, right) - np.maximum(rows - 0.5, left)).clip(0, 1)
        trunk[rows > y[-1]] = 0
        kind, choice = scene.kind.copy(), rng.random() * (1 + real)
        if choice < 0.25:
            self._coat(scene, (rng.uniform(-0.2, 0.6), rng.uniform(0.6, 0.95)), 30, rng)
        elif choice < 0.37:
            _add_fence(scene, rng)
        scene.kind = np.where(kind == FORKED, UNKNOWN, kind) if choice < 0.25 else kind
        if (choice := rng.random()) < 0.15:
            moss = (noise(rng, (CANVAS, CANVAS), (40, 12)) + rng.uniform(0, 1.5)).clip(0, 1)
            before = before * (1 + moss[..., None] * rng.uniform((-0.25, 0, -0.45), (0, 0.25, 0)))
        elif choice < 0.2:
            before = np.where(rows[:, None, None] > rng.uniform(40, 90), 110 + 0.6 * before, before)
        elif choice < 0.55:  # fibres, furrows, lichen or flecks of sun, as fine as leaves
            grain = np.exp(rng.uniform(np.log((1.5, 1)), np.log((30, 5))))
            marks = rng.uniform(0.05, 0.45) * noise(rng, before.shape, grain)
            before = before * np.exp(marks)[..., None]
        scene.canvas[:] = (scene.canvas + trunk * (1.0 * before - scene.canvas)).clip(0, 255)
        return scene

    def _bare(self, rng: Rng) -> Scene:
        return self._scene(rng, rng.choice([1, 1, rng.uniform(1, 2)]))

    def _in_leaves(self, rng: Rng) -> Scene:
        scene = self._scene(rng, rng.uniform(1, 1.6), (4, 90))
        top = rng.choice([-0.2, rng.uniform(0, 0.6)])
        foot = rng.choice([0.95, 0.95, top + rng.uniform(0.4, 0.7)])
        self._coat(scene, (top, foot), rng.choice([0.3, 0.6, 1.5, 3]), rng)
        return scene

    def _many_stemmed(self, rng: Rng) -> Scene:
        scene = self._scene(rng, rng.uniform(1, 3), (5, 60))
        if rng.random() < 0.4:
            add_stems(scene, self._bark(rng), rng)
        else:
            _add_twin(scene, rng)
        return scene

    def _staked(self, rng: Rng) -> Scene:
        choice = rng.random()
        if choice < 0.13:
            return self._stake_alone(rng)
        scene = self._scene(rng, rng.uniform(1, 2.5), (2.5, 12) if choice < 0.6 else (4, 18))
        if choice < 0.6:
            own = bark_of(scene.canvas, scene.on_canvas(scene.trunk))
            _add_cane(scene, self._wood(rng) if rng.random() < 0.5 else lit(own, rng), rng)
        elif choice < 0.73:
            _add_props(scene, self._wood(rng), rng)
        else:
            add_stakes(scene, self._bark(rng), rng)
        return scene

    def _stake_alone(self, rng: Rng) -> Scene:
        """The box is on a stake, with the sapling and perhaps another stake to one side."""
        width, height, apart = rng.uniform((4, 140, 8), (10, 230, 35))
        stake = post((0, 0), height, width, rng.normal(0, 0.03))
        box = np.array([stake[1].min(), -height * rng.uniform(0.9, 1.3), stake[2].max(), 0])
        scene = Scene(self._background(rng), window(as_detected(box, rng, 1.3)), stake)
        sapling = stem((apart, 0), 400, rng.uniform(2.5, 7), rng.normal(0, 0.03), rng)
        scene.paint(lit(self._bark(rng), rng), sapling)
        wood = self._wood(rng)
        for x in [0, 2 * apart][: rng.integers(1, 3)]:
            scene.paint(wood, np.add(stake, [[0], [x], [x]]))
        scene.paint(wood * rng.random(), post((apart / 2, -0.85 * height), 4, apart, 0))
        scene.kind[scene.kind == CLEAR] = STAKED
        return scene

    def _guarded(self, rng: Rng) -> Scene:
        caged = rng.random() < 0.6
        scene = self._scene(rng, rng.uniform(1, 5 if caged else 2), (3, 22))
        y, left, right = scene.trunk
        length, width = scene.corners[3] - scene.corners[1], np.median(right - left)
        height, middle = length * rng.uniform(0.3, 0.8), np.mean(scene.trunk[1:, 8:])
        if caged:
            across = width + length * rng.uniform(0.06, 0.25)
            _add_cage(scene, (middle, y[-1]), height, across, rng)
        else:  # a tube, a reed mat or boards
            lean = (np.mean(scene.trunk[1:, 0]) - np.mean(scene.trunk[1:, -1])) / np.ptp(y)
            foot = np.mean(scene.trunk[1:, -1]), y[-1]
            sleeve = plain(rng.choice(SLEEVES) * rng.uniform(0.6, 1.2), rng)
            sleeve = sleeve * rng.normal(1, rng.uniform(0, 0.25), (24, 1))
            across = 1.3 * width + length * rng.uniform(0.012, 0.04)
            scene.paint(lit(sleeve, rng), post(foot, height, across, lean))
        top = CANVAS * (y[-1] - height - scene.corners[1]) / length
        scene.kind[(scene.kind == CLEAR) & (top - 10 < ROW_Y)] = UNKNOWN
        scene.kind[(top < ROW_Y) & (scene.on_canvas(scene.trunk)[0, -1] > ROW_Y)] = STAKED
        return scene

    def _background(self, rng: Rng) -> np.ndarray:
        """Some is a lawn or a crown, so that green alone says nothing."""
        if rng.random() > 0.2:
            return super()._background(rng)
        patch = self.foliage[rng.integers(len(self.foliage))]
        coarse = cv2.resize(patch, rng.integers(4, PATCH, 2), interpolation=cv2.INTER_AREA)
        green = cv2.resize(coarse, (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC)
        return cv2.convertScaleAbs(green, alpha=rng.uniform(0.6, 1.2), beta=rng.uniform(0, 60))

    def _bark(self, rng: Rng) -> np.ndarray:
        """Some is as pale as a sapling's, of which the pictures have few."""
        bark = super()._bark(rng)
        pale = np.multiply(WOOD, rng.uniform(0.7, 1.4)) / (bark.mean((0, 1)) + 1)
        return bark * pale if rng.random() < 0.2 else bark

    def _wood(self, rng: Rng) -> np.ndarray:
        wood = plain(np.multiply(WOOD, rng.uniform(0.3, 1.4)), rng)
        return lit(wood if rng.random() < 0.6 else self._bark(rng), rng)

    def _coat(self, scene: Scene, span: Sequence[float], thickness: float, rng: Rng) -> None:
        """Foliage between two shares of the window's height, up to `thickness` trunks deep."""
        x0, y0, x1, y1 = scene.corners
        shape = LAYER, int(np.clip(LAYER * (x1 - x0) / (y1 - y0), 48, 2 * LAYER))
        y, x = np.arange(LAYER)[:, None] + 0.5, np.arange(shape[1]) + 0.5
        edges = scene.edges * shape[1] / CANVAS
        left, right = (np.interp(y, ROW_Y * LAYER / CANVAS, edge) for edge in edges)
        width, leaf_px = np.median(right - left), np.exp(rng.uniform(np.log(2), np.log(15)))
        reach = max(width, 10) * thickness * rng.uniform(0.1, 1)
        bulges = reach * (1 + 0.5 * noise(rng, (LAYER, 2), (rng.uniform(15, 60), 1)))
        left, right = left - bulges[:, :1], right + bulges[:, 1:]
        top, foot = np.multiply(span, LAYER)
        patch = self.foliage[rng.integers(len(self.foliage))]
        if rng.random() < 0.6:  # in the same light as the trunk, where it may be all but black
            bark = bark_of(scene.canvas, scene.on_canvas(scene.trunk))
            patch = patch * (bark.mean() + 1) / (patch.mean() + 1) * rng.uniform(0.6, 1.2)
            patch = patch + rng.uniform(0, 0.7) * (patch.mean(2, keepdims=True) - patch)
        if rng.random() < 0.12:  # withered
            patch = patch * (1.15, 0.9, 0.9)
        patch, style = patch.clip(0, 255).astype(np.uint8), rng.random()

        layer = np.zeros((*shape, 4), np.uint8)
        if style < 0.55 or thickness > 3:
            depth = np.minimum(np.minimum(x - left, right - x), np.minimum(y - top, foot - y) / 2)
            layer = mass(patch, depth, leaf_px, rng)
        area = (foot - top) * min(np.mean(right - left), shape[1])
        rows = rng.uniform(top, foot, int(min(area / leaf_px**2 * rng.uniform(0.6, 2), 700)) + 1)
        left, right = (side[rows.astype(int).clip(0, LAYER - 1), 0] for side in (left, right))
        places = left + (right - left) * rng.random(len(rows)) + 1j * rows
        if style > 0.8 and thickness <= 3:  # shoots, which in winter are bare
            feet = ((left + right) / 2 + 1j * rows)[: rng.integers(60, 200)]
            spread = (width + reach) * rng.normal(0, 0.7, len(feet))
            tips = feet + spread - 1j * rng.uniform(5, 35, len(feet))
            draw_twigs(layer, self._bark(rng).mean((0, 1)).clip(0, 255), feet, tips)
            places = places[: rng.choice([0, len(places) // 2])]
        if style > 0.35:
            draw_leaves(layer, patch, places, leaf_px, rng)

        layer = cv2.resize(layer, (CANVAS, CANVAS), interpolation=cv2.INTER_AREA)
        layer = cv2.GaussianBlur(layer, (0, 0), rng.uniform(0.2, 1))  # or sharpness would tell
        scene.canvas[:] = (scene.canvas * (1 - layer[..., 3:] / 255) + layer[..., :3]).clip(0, 255)
        inside = np.minimum(ROW_Y / CANVAS - span[0], span[1] - ROW_Y / CANVAS)
        scene.kind[inside > -0.08] = UNKNOWN
        scene.kind[inside > 0.04] = COVERED


def _stands_alone(example: Example, box: np.ndarray) -> bool:
    x0, y0, x1, y1 = window(box)
    middle = np.array([[x0, (2 * y0 + y1) / 3, x1, (y0 + 2 * y1) / 3]])
    in_wood = (
        box[3] - box[1] > 8 * (box[2] - box[0]) and intersections(middle, example.ignore).any()
    )
    return np.count_nonzero(intersections(middle, example.trunks)) == 1 and not in_wood


def _thinned(
    picture: np.ndarray, box: np.ndarray, outline: Outline, share: float
) -> tuple[np.ndarray, np.ndarray, Outline]:
    """The trunk at a share of its width, with what is beside it moved in to close the gap."""
    height, width = picture.shape[:2]
    y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    left, right = (np.interp(y, outline[0], side).astype(np.float32) for side in outline[1:])
    half = float(share) * (right - left) / 2
    source = x + (x + 0.5 - (left + right) / 2).clip(-half, half) * float(1 / share - 1)
    thin = cv2.remap(picture, source, y + 0 * x, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    axis, middle = outline[1:].mean(axis=0), (box[0] + box[2]) / 2
    sides = axis + share * (outline[1:] - axis)
    reach = max(share * (box[2] - box[0]), np.ptp(sides)) / 2
    box = np.array([middle - reach, box[1], middle + reach, box[3]])
    return thin, box, np.vstack([outline[0], sides])


def _add_twin(scene: Scene, rng: Rng) -> None:
    """A second stem that barely parts from the first, or leans away from it."""
    y, left, right = scene.trunk
    width, up = np.median(right - left), np.linspace(1, 0, len(y))
    bark = bark_of(scene.canvas, scene.on_canvas(scene.trunk)) * rng.lognormal(0, 0.2)
    top = np.minimum(y, np.linspace(scene.corners[1], y[-1], len(y)))
    spread = rng.choice([width * rng.uniform(0.4, 1.5), np.ptp(top) * rng.uniform(0.1, 0.5)])
    apart = width * rng.uniform(0.3, 0.9) + spread * up ** rng.uniform(0.6, 1.5)
    apart += width * 0.2 * np.sin(up * rng.uniform(3, 12))
    middle = np.interp(top, y, left + right) / 2 + rng.choice([-1, 1]) * apart
    half = width * rng.uniform(0.3, 0.55)
    rounded = np.sqrt(1 - np.linspace(-0.9, 0.9, bark.shape[1]) ** 2)[:, None]
    scene.paint(lit(bark * rounded, rng), np.array([top, middle - half, middle + half]))
    scene.kind[scene.kind == CLEAR] = FORKED


def _add_cane(scene: Scene, wood: np.ndarray, rng: Rng) -> None:
    """One stake, to which the stem is tied."""
    y, left, right = scene.trunk
    width, height = np.median(right - left), y[-1] - scene.corners[1]
    girth = width * rng.uniform(0.5, 1.3)
    height *= rng.uniform(0.7, 1.2)
    foot, top = np.interp([y[-1], y[-1] - height], y, left + right) / 2
    apart = rng.choice([-1, 1]) * (width + girth) / 2 * rng.lognormal((0.5, 0.3), 0.5)
    if rng.random() < 0.2:  # it crosses the stem
        apart[1] *= -1
    cane = (foot + apart[0], y[-1]), height, girth, (top + apart[1] - foot - apart[0]) / height
    scene.paint(wood, post(*cane) if rng.random() < 0.5 else stem(*cane, rng))
    scene.kind[scene.kind == CLEAR] = STAKED


def _add_props(scene: Scene, wood: np.ndarray, rng: Rng) -> None:
    """Poles that lean against the stem."""
    y, left, right = scene.trunk
    length = y[-1] - scene.corners[1]
    height, girth, reach = length * rng.uniform((0.5, 0.012, 0.08), (0.95, 0.035, 0.4))
    top, count = np.interp(y[-1] - 0.85 * height, y, left + right) / 2, rng.integers(2, 5)
    for x in reach * np.cos(2 * np.pi * (rng.random() + np.arange(count) / count)):
        scene.paint(wood, post((top + x, y[-1]), height, girth, -x / (0.85 * height)))
    scene.kind[scene.kind == CLEAR] = STAKED


def _add_cage(scene: Scene, foot: Sequence[float], height: float, across: float, rng: Rng) -> None:
    """Bars or mesh round the stem."""
    iron = plain(rng.choice(PAINTS[1:]) * rng.uniform(0.5, 1.2), rng)
    mesh, flare = rng.random() < 0.25, rng.normal(0, 0.15)
    bars, hoops = rng.integers((16, 10), (28, 24)) if mesh else rng.integers((7, 2), (16, 5))
    girth = across * (rng.uniform(0.01, 0.02) if mesh else rng.uniform(0.025, 0.07))
    for x in across / 2 * np.cos(2 * np.pi * (rng.random() + np.arange(bars) / bars)):
        scene.paint(iron, post((foot[0] + x, foot[1]), height, girth, flare * x / height))
    for up in np.linspace(rng.uniform(0.85, 0.98), rng.uniform(0.05, 0.4), hoops):
        hoop = post((foot[0], foot[1] - up * height), 2 * girth, across * (1 + flare * up), 0)
        scene.paint(iron, hoop)


def _add_fence(scene: Scene, rng: Rng) -> None:
    """Railings across the whole window, which are no guard."""
    x0, y0, x1, y1 = scene.corners
    iron = plain(rng.choice(PAINTS) * rng.uniform(0.5, 1.2), rng)
    foot, height, step = (y1 - y0) * rng.uniform((0.55, 0.25, 0.03), (0.9, 0.6, 0.09))
    girth = step * rng.uniform(0.12, 0.5)
    for x in np.arange(x0 - step * rng.random(), x1 + step, step):
        scene.paint(iron, post((x, y0 + foot), height, girth, 0))
    for up in 0.1, 0.9:
        scene.paint(iron, post(((x0 + x1) / 2, y0 + foot - up * height), girth, x1 - x0, 0))
