"""Each tree's best picture, with as much of its crown as the frame shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...compute.parallel import parallel_map
from ...media.equirectangular import view
from ...media.source import FrameSource, Origin, locate
from ...progress import SILENT, Progress
from ...storage import replacing
from ..capture import CameraStream
from ..mapping.results import Placed

TREE_HEIGHT, CROWN = 5.0, 1.6  # a tree's greatest height and least width, in trunk heights
SHAPE = 0.75  # a picture's width over its height
LONGEST_SIDE = 1280
WIDE_LENS = 45, 55, 40  # degrees to each side, up and down that a crop of a panorama may reach
NEARLY, USABLE = 0.75, 0.25  # shares of the best view's merit: for the photo, and for the others
OTHER_ANGLE = 0.3  # of a crop's width


@dataclass(frozen=True)
class TreePhoto:
    source: FrameSource  # a single part
    frame: int
    crop: tuple[int, int, int, int]
    all_round: bool = False  # the frame is a panorama, whose edges the crop may overhang

    @property
    def origin(self) -> Origin:
        return self.source.origin(self.frame)

    @property
    def file_name(self) -> str:
        """It says what the picture shows, so a later run never puts another under this name."""
        crop = "-".join(map(str, self.crop))
        return f"{self.source.fingerprint[:10]}-{self.source.key(self.frame)}-{crop}.jpg"


def choose_views(
    streams: Sequence[CameraStream], placed: Placed, most: int
) -> list[list[TreePhoto]]:
    """For each row, the view in which it is large, plain to see and least cut off; then others.

    Of nearly equal views the one that takes least decoding wins. The others take next to none.
    """
    offers: list[list[_Offer]] = [[] for _ in range(len(placed))]
    for number, (stream, rows) in enumerate(zip(streams, placed.tree_of_box)):
        seen, keys = stream.detections, stream.source.key_frames
        crops, merit = (frame_around if stream.all_round else frame_trees)(seen.box, seen.size)
        merit, frame = merit * seen.confidence**2, seen.number[seen.frame]
        key = keys[np.maximum(np.searchsorted(keys, frame, "right") - 1, 0)]
        for box in np.flatnonzero(rows >= 0):
            crop = tuple(crops[box].tolist())
            offer = _Offer(merit[box], number, int(frame[box]), int(key[box]), crop)
            offers[rows[box]].append(offer)

    def photo(offer: _Offer) -> TreePhoto:
        stream = streams[offer.stream]
        return TreePhoto(*locate(stream.source, offer.frame), offer.crop, stream.all_round)

    return [[photo(offer) for offer in _pick(own, most)] for own in offers]


class _Offer(NamedTuple):
    merit: float
    stream: int
    frame: int
    key: int  # the frame from which it is decoded
    crop: tuple[int, int, int, int]


def _pick(offers: list[_Offer], most: int) -> list[_Offer]:
    offers = sorted(offers, key=lambda offer: -offer.merit)
    good = [offer for offer in offers if offer.merit >= NEARLY * offers[0].merit]
    chosen = [min(good, key=lambda offer: offer.frame - offer.key)]
    best = chosen[0]
    for offer in offers:
        on_the_way = (offer.stream, offer.key) == (
            best.stream,
            best.key,
        ) and offer.frame < best.frame
        cheap = on_the_way or offer.frame == offer.key
        apart = all(_differ(offer, other) for other in chosen)
        if len(chosen) < most and cheap and apart and offer.merit >= USABLE * best.merit:
            chosen.append(offer)
    return chosen


def _differ(one: _Offer, other: _Offer) -> bool:
    """Whether the tree has moved across the picture, and so is seen from another angle."""
    (a0, _, a1, _), (b0, _, b1, _) = one.crop, other.crop
    moved = abs(a0 + a1 - b0 - b1) / 2 > OTHER_ANGLE * (a1 - a0)
    return one.stream != other.stream or (moved and one.frame != other.frame)


def frame_trees(trunks: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The crop that holds the whole tree above each trunk, and how good a view of it that is."""
    x0, y0, x1, y1 = trunks.T
    bottom = y1 + (y1 - y0) / 10
    top = bottom - TREE_HEIGHT * (y1 - y0)
    half = np.max([SHAPE * (bottom - np.maximum(top, 0)), CROWN * (y1 - y0), 3 * (x1 - x0)], 0) / 2
    ideal = np.column_stack([(x0 + x1) / 2 - half, top, (x0 + x1) / 2 + half, bottom])
    ideal = np.hstack([np.floor(ideal[:, :2]), np.floor(ideal[:, 2:]) + 1])
    crops = np.clip(ideal, 0, np.tile(size, 2))
    width, height = (crops[:, 2:] - crops[:, :2]).T
    shown_across, shown_up = width / (ideal[:, 2] - ideal[:, 0]), height / (bottom - top + 1)
    return crops.astype(int), height * shown_across**2 * np.sqrt(shown_up)


def frame_around(trunks: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """As `frame_trees`, in a panorama: each trunk as a wide lens that faces it would show it."""
    focal, horizon = size[0] / (2 * np.pi), size[1] / 2
    x0, y0, x1, y1 = trunks.T
    across, up, down = focal * np.tan(np.radians(WIDE_LENS))
    top, foot = (up + focal * np.tan((y - horizon) / focal) for y in (y0, y1))
    faced = np.column_stack([across - (x1 - x0) / 2, top, across + (x1 - x0) / 2, foot])
    crops, _ = frame_trees(faced, (round(2 * across), round(up + down)))
    rows = horizon + focal * np.arctan((crops[:, 1::2] - up) / focal)
    # The crop is seen by a lens that looks up at its middle, from where it is further away.
    slant = np.cos((rows.mean(axis=1) - horizon) / focal)
    half = focal * np.arctan(slant * (crops[:, 2] - crops[:, 0]) / 2 / focal)
    boxes = np.column_stack([(x0 + x1) / 2 - half, rows[:, 0], (x0 + x1) / 2 + half, rows[:, 1]])
    whole = np.minimum((crops[:, 3] - crops[:, 1]) / (TREE_HEIGHT * (foot - top)), 1)
    return np.round(boxes).astype(int), (rows[:, 1] - rows[:, 0]) * whole


def save_photos(
    views: Sequence[Sequence[TreePhoto]],
    folder: Path,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write the pictures that the folder lacks."""
    by_source = defaultdict(list)
    for photo in (photo for own in views for photo in own):
        by_source[id(photo.source)].append(photo)
    list(parallel_map(partial(_save, folder=folder), [*by_source.values()], scheduler, progress))


def _save(photos: Sequence[TreePhoto], folder: Path, progress: Progress = SILENT) -> None:
    missing = defaultdict(list)
    for photo in photos:
        if not (folder / photo.file_name).exists():
            missing[photo.frame].append(photo)
    source = photos[0].source
    for done, (index, whole) in enumerate(source.read(sorted(missing))):
        progress(done / len(missing))
        for photo in missing[index]:
            x0, y0, x1, y1 = photo.crop
            rgb = view(whole, photo.crop) if photo.all_round else whole[y0:y1, x0:x1]
            image = Image.fromarray(rgb)
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            with replacing(folder / photo.file_name) as draft:
                image.save(draft, quality=90)
