"""Pair labels with their pictures."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath, PureWindowsPath

import numpy as np
from PIL import Image

from ...errors import UserError
from ...media.pictures import read_picture, upright_size
from ...photos.paths import list_pictures
from ...progress import SILENT, Progress
from ..boxes import areas
from .labels import Labels, read_labels

MAX_PICTURES = 2000  # all are held in memory
SHORT_SIDE = 540  # no detector looks closer


@dataclass(frozen=True)
class Example:
    """A picture, its trunks, and the regions in which a box is neither right nor wrong."""

    picture: Image.Image
    trunks: np.ndarray
    ignore: np.ndarray


def read_examples(
    folder: Path, labels: Path | None = None, progress: Progress = SILENT
) -> dict[Path, Example]:
    """The labelled pictures in `folder`, in order of name. By default the labels lie there too."""
    pictures = list_pictures(folder)
    paired = _pair(read_labels(labels or folder), pictures)
    if len(paired) > MAX_PICTURES:
        raise UserError(f"{len(paired)} pictures are labelled, and the limit is {MAX_PICTURES}.")
    if unlabelled := len(pictures) - len(paired):
        progress.warn(f"Pictures that the labels do not mention, and are left out: {unlabelled}.")
    trunk = trunk_classes(kind for entry in paired.values() for kind, _ in entry.boxes)
    return {path: _example(path, paired[path], trunk) for path in progress.each(sorted(paired))}


def trunk_classes(names: Iterable[str]) -> set[str]:
    """Those of a model's or a data set's classes that mean a trunk: the only one, or by name."""
    classes = {name for name in names if not _is_ignore(name)}
    for word in (r"trunks?", r"stems?", r"trees?"):
        if named := {name for name in classes if re.search(rf"(?i)(\b|_|tree){word}(\b|_)", name)}:
            return named
    if len(classes) > 1:
        listed = ", ".join(sorted(classes)[:10])
        raise UserError(f"None of the classes ({listed}) is named “trunk” or “tree”. Rename one.")
    return classes


def _is_ignore(name: str) -> bool:
    return name.strip().lower() == "ignore"


def _pair(entries: list[Labels], pictures: list[Path]) -> dict[Path, Labels]:
    """Give each entry the picture whose path ends most like its name."""
    namesakes = defaultdict(list)
    for picture in pictures:
        namesakes[picture.stem.lower()].append(picture)
    paired = {}
    for entry in entries:
        name = PureWindowsPath(entry.name)  # takes either kind of slash
        likeness = {
            picture: (
                sum(map(str.__eq__, _folders(picture), _folders(name))),
                picture.suffix.lower() == name.suffix.lower(),
            )
            for picture in namesakes[name.stem.lower()]
        }
        best = [picture for picture in likeness if likeness[picture] == max(likeness.values())]
        if len(best) != 1:
            raise UserError(
                f"The labels for “{name.name}” fit {len(best) or 'none'} of the pictures. "
                "Choose the folder that was labelled, and keep the pictures' names."
            )
        if best[0] in paired:
            raise UserError(f"{best[0].name} is labelled twice. Choose just one export as labels.")
        paired[best[0]] = entry
    return paired


def _folders(path: PurePath) -> list[str]:
    """Innermost first, without those by which YOLO keeps pictures and labels apart."""
    return [part for part in map(str.lower, path.parts[-2::-1]) if part not in ("images", "labels")]


def _example(path: Path, entry: Labels, trunk: set[str]) -> Example:
    width, height = upright_size(path)
    canvas = entry.size or (width, height)
    if canvas != (1, 1) and not np.isclose(canvas[0] / canvas[1], width / height, rtol=0.03):
        raise UserError(
            f"{path.name} is {width} × {height} pixels when upright, but was labelled at "
            f"{canvas[0]:g} × {canvas[1]:g}. Label the picture as it is now."
        )
    picture = read_picture(path, SHORT_SIDE)

    def boxes(wanted: Callable[[str], bool]) -> np.ndarray:
        chosen = [box for kind, box in entry.boxes if wanted(kind)]
        fractions = (np.reshape(chosen, (-1, 4)) / np.tile(canvas, 2)).clip(0, 1)
        return fractions[areas(fractions) > 0] * np.tile(picture.size, 2)

    return Example(picture, boxes(trunk.__contains__), boxes(_is_ignore))
