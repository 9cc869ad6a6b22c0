"""Pictures that show what an encoder looks at, and what each pseudo-taxon holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ..digests import folder_digest
from ..media.pictures import read_picture, sift
from ..pretrained.model_folders import DEFAULT_ENCODER, encoder_folder
from ..progress import SILENT, Progress
from ..storage import replacing

COLUMNS, ROWS = 6, 3
TILE, GAP, HEADING = 200, 6, 44  # pixels
MAX_SHEETS = 200


def explain(
    photos: Sequence[str],
    taxa: Sequence[str],
    encoder: str,
    count: int,
    folder: Path,
    progress: Progress = SILENT,
) -> tuple[dict[str, Path], dict[str, Path], dict[str, str]]:
    """The overlay of each of `count` photos, the sheet of each taxon, and the skipped photos."""
    overlays, skipped = (
        write_overlays(photos, encoder, count, folder, progress.part(0, 0.7)) if count else ({}, {})
    )
    sheets, failed = write_contact_sheets(photos, taxa, folder, progress.part(0.7, 1))
    return overlays, sheets, skipped | failed


def write_overlays(
    photos: Sequence[str], encoder: str, count: int, folder: Path, progress: Progress = SILENT
) -> tuple[dict[str, Path], dict[str, str]]:
    """Overlays of `count` photos from all over the list, and why some were skipped."""
    read, heat_of = _explainer(encoder)
    views, skipped = sift(read, _evenly(list(dict.fromkeys(photos)), count))
    written = {}
    for number, photo in enumerate(progress.each(views), 1):
        written[photo] = folder / _file_name("gradcam", number, Path(photo).stem)
        _save(_overlay(*heat_of(views[photo])), written[photo])
    return written, skipped


def _explainer(encoder: str) -> tuple[Callable, Callable[[Any], tuple[Image.Image, np.ndarray]]]:
    """How to read a photo, and from that to what the encoder sees and a map of where it looks."""
    source = encoder_folder(encoder)
    if encoder == DEFAULT_ENCODER:
        from .tree_encoder import TreeEncoder, read_crop

        pooling = TreeEncoder(source, folder_digest(source))
        return read_crop, lambda crop: (crop, pooling.weights(crop))
    import torch  # only now, so that a missing model is reported at once

    from .encoders import load_encoder
    from .gradcam import as_picture, grad_cam

    model = load_encoder(source, torch.float32)
    return model.read, lambda views: (as_picture(model, views), np.sqrt(grad_cam(model, views)))


def _overlay(seen: Image.Image, heat: np.ndarray) -> Image.Image:
    """The picture, and beside it the same in grey, glowing where `heat` nears 1."""
    levels = Image.fromarray(np.uint8(255 * heat)).resize(seen.size, Image.Resampling.BICUBIC)
    glow = ImageOps.colorize(levels, black="navy", mid="red", white="yellow")
    marked = Image.blend(seen.convert("L").convert("RGB"), glow, 0.55)
    return Image.fromarray(np.hstack([np.asarray(seen), np.asarray(marked)]))


def write_contact_sheets(
    photos: Sequence[str], taxa: Sequence[str | None], folder: Path, progress: Progress = SILENT
) -> tuple[dict[str, Path], dict[str, str]]:
    """A sheet of photos for each taxon, commonest first, and why some photos were skipped."""
    members = defaultdict(list)
    for photo, taxon in zip(photos, taxa):
        if taxon:
            members[taxon].append(photo)
    ranked = sorted(members, key=lambda taxon: (-len(members[taxon]), taxon))
    if len(ranked) > MAX_SHEETS:
        progress.warn(f"Only the {MAX_SHEETS} commonest of {len(ranked):,} taxa get a sheet.")

    written = {}
    skipped: dict[str, str] = {}
    for rank, taxon in enumerate(progress.each(ranked[:MAX_SHEETS]), 1):
        chosen = _evenly(members[taxon], COLUMNS * ROWS)
        pictures, failed = sift(partial(read_picture, short_side=TILE), chosen)
        skipped |= failed
        if pictures:
            title = f"{taxon}: {len(pictures)} photos of {len(members[taxon]):,} trees"
            written[taxon] = folder / _file_name("taxon", rank, taxon)
            _save(_sheet(title, list(pictures.values())), written[taxon])
    return written, skipped


def _sheet(title: str, pictures: list[Image.Image]) -> Image.Image:
    step = TILE + GAP
    rows = -(-len(pictures) // COLUMNS)
    sheet = Image.new("RGB", (GAP + COLUMNS * step, HEADING + rows * step), "white")
    ImageDraw.Draw(sheet).text((GAP, GAP), title[:200], fill="black", font_size=24)
    for place, picture in enumerate(pictures):
        row, column = divmod(place, COLUMNS)
        tile = ImageOps.pad(picture, (TILE, TILE), color="whitesmoke")
        sheet.paste(tile, (GAP + column * step, HEADING + row * step))
    return sheet


def _evenly(photos: list[str], count: int) -> list[str]:
    places = np.linspace(0, len(photos) - 1, min(count, len(photos))).round().astype(int)
    return [photos[place] for place in places]


def _file_name(kind: str, number: int, label: str) -> str:
    """A name that is safe on every system, whatever the label.

    >>> _file_name("taxon", 3, "../Acer 'x'")
    'taxon-003-Acer-x.jpg'
    """
    return "-".join([kind, f"{number:03}", *re.findall(r"\w+", label[:50])]) + ".jpg"


def _save(picture: Image.Image, path: Path) -> None:
    with replacing(path) as draft:
        picture.save(draft, quality=90)
