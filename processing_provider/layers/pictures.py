"""Pictures that a layer links to. They lie beside its file, so that the folder can be moved."""

from __future__ import annotations

import filecmp
import os
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from qgis.core import QgsProcessingUtils, QgsVectorLayer

from ...core.storage import cache, cache_root, home
from .destinations import cannot_write
from .table import path_of

REVIEWS = "reviews"  # the folder, among the plugin's files, of temporary layers that were reviewed
_UNSAFE = '%&"<>#?'  # in a URL within HTML; the percent sign must be replaced first


def picture_folder(layer_file: Path | None) -> Path:
    """Where a layer's pictures go by default. A layer without a file has them in the cache."""
    return layer_file.with_name(f"{layer_file.stem}-photos") if layer_file else cache("photos")


def stored_path(picture: Path | str, layer_file: Path | None) -> str:
    """The link from a layer to a picture: from the layer's folder, where there is a way.

    A picture among the plugin's own files is first copied beside the layer. It would not be moved
    with it, could be cleared away, and its link would name the user's home folder.
    """
    if layer_file:
        if stays_behind(os.path.dirname(picture), layer_file):  # noqa: PTH120  # it is quicker
            picture = copy_into(picture_folder(layer_file), Path(picture))
        with suppress(ValueError):  # another drive
            return Path(os.path.relpath(picture, layer_file.parent)).as_posix()
    return str(picture)


@lru_cache
def stays_behind(folder: str, layer_file: Path) -> bool:
    """Whether a folder lies in one of the plugin's or Processing's own, and the layer does not."""
    own = (cache_root(), home() / REVIEWS, Path(QgsProcessingUtils.tempFolder()))
    return any(Path(folder).is_relative_to(top) > layer_file.is_relative_to(top) for top in own)


def copy_into(folder: Path, file: Path) -> Path:
    """The copy, under another name if another file has its own. A missing file is its own copy."""
    if not file.is_file():
        return file
    copy = folder / file.name
    try:
        while copy.exists() and not filecmp.cmp(file, copy, shallow=False):
            copy = copy.with_stem(f"{copy.stem}+")
        if not copy.exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    except OSError as error:
        raise cannot_write(folder, error.strerror) from error
    return copy


def linked_file(stored: str, layer: QgsVectorLayer) -> Path:
    """The file that a `stored_path` of this layer names."""
    file = path_of(layer)
    return file.parent / stored if file else Path(stored)


def url_expression(column: str) -> str:
    """A QGIS expression for the URL of the `stored_path` in a quoted column, safe within HTML."""
    link = f"replace({column}, char(92), '/')"
    folder = "replace(file_path(layer_property(@layer, 'path')), char(92), '/')"
    path = f"if(regexp_match({link}, '^(/|[A-Za-z]:)'), {link}, concat({folder}, '/', {link}))"
    for character in _UNSAFE:
        path = f"replace({path}, '{character}', '%{ord(character):X}')"
    return f"'file:///' || regexp_replace({path}, '^/', '')"
