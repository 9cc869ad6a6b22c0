"""Pictures that a layer links to. They lie beside its file, so that the folder can be moved."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsVectorLayer

from ...core.storage import cache
from .table import path_of

_UNSAFE = '%&"<>#?'  # in a URL within HTML; the percent sign must be replaced first


def picture_folder(layer_file: Path | None) -> Path:
    """Where a layer's pictures go by default. A layer without a file has them in the cache."""
    return layer_file.with_name(f"{layer_file.stem}-photos") if layer_file else cache("photos")


def stored_path(picture: Path | str, layer_file: Path | None) -> str:
    """The link from a layer to a picture: from the layer's folder, where there is a way."""
    if layer_file:
        with suppress(ValueError):  # another drive
            return Path(os.path.relpath(picture, layer_file.parent)).as_posix()
    return str(picture)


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
