"""Find the files of photos: in a folder, or from a layer's photo field. Standard library only."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from ..errors import UserError
from ..progress import SILENT, Progress

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".tif", ".tiff", ".bmp"}
PATH_FIELD = "photo_path"  # of a tree layer: the way to the file, where its own field has less
PHOTO_FIELDS = (PATH_FIELD, "photo", "picture", "image", "path", "file", "filename")


def list_pictures(folder: Path) -> list[Path]:
    """The pictures in a folder and its subfolders, sorted, without hidden ones."""
    if not folder.is_dir():
        raise UserError(f"The folder {folder} does not exist. Choose a folder of pictures.")
    pictures = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    if not pictures:
        raise UserError(
            f"{folder} holds no JPEG, PNG, WebP or HEIC picture. Choose another folder."
        )
    return pictures


def resolve_photos(
    texts: Sequence[str], folders: Sequence[Path], progress: Progress = SILENT
) -> list[str]:
    """The file for each text; a missing one as the path where it should be, and a blank as "".

    A relative path starts in one of `folders`. A full path from another computer, or from before a
    move, is found by its end in one of them, unless that would give two paths the same file.
    """
    written = {text: _plain(text) for text in dict.fromkeys(texts)}
    listing = cache(_listing)
    found = {
        path: _find(path, folders, listing) for path in progress.each(set(written.values()) - {""})
    }
    claims = Counter({path.lower(): file for path, file in found.items()}.values())
    files = {"": ""}
    for path, file in found.items():
        if _is_full(path):
            files[path] = str(file if file and claims[file] == 1 else path)
        else:
            files[path] = str(file or Path(*folders[:1], path))
    return [files[written[text]] for text in texts]


def _plain(text: str) -> str:
    text = text.strip().strip('"')  # Windows's "Copy as path" adds quotes
    if text.lower().startswith("file:"):
        text = re.sub(r"(?i)^file:(///(?=[a-z]:)|//(?=/))?", "", unquote(text))
    return text.replace("\\", "/")


def _is_full(path: str) -> bool:
    return bool(PureWindowsPath(path).anchor)


def _find(
    path: str, folders: Sequence[Path], listing: Callable[[Path], dict[str, str]]
) -> Path | None:
    parts = PureWindowsPath(path).parts
    endings = [parts]
    if _is_full(path):
        if _exists(Path(path).parent):
            return Path(path)
        endings = [parts[start:] for start in range(1, len(parts))]
    for ending in endings:
        for file in folders:
            for part in ending:  # paths typed on Windows need not have the right letter case
                file /= part if _exists(file / part) else listing(file).get(part.lower(), part)
            if _exists(file):
                return file
    return None


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  # Path.exists raises on names that are too long


def _listing(folder: Path) -> dict[str, str]:
    """The names in a folder, by their lower case."""
    return {path.name.lower(): path.name for path in folder.glob("*")} if _exists(folder) else {}
