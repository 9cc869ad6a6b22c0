"""Finished drafts take their places together: if one cannot, all stays as it was."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from osgeo import gdal

from ...core.storage import drafts_beside
from .destinations import Destination, gdal_failures, in_use, writing

_DERIVED = (".aux.xml", ".ovr")  # what other programs keep about a file, after its name
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


def publish(drafts: Sequence[tuple[Path, Destination]]) -> None:
    """Each draft lies in a folder of its own, with the files that belong beside it."""
    layers: dict[Path, list[Path]] = {}
    with ExitStack() as changes:
        for draft, destination in drafts:
            if destination.is_in_existing_geopackage():
                layers.setdefault(destination.path, []).append(draft)
            else:
                changes.enter_context(_files_replaced(draft, destination.path))
        # Last in, and so first out: a failure to commit still puts the other files back.
        for package, sources in layers.items():
            changes.enter_context(_layers_replaced(sources, package))


@contextmanager
def _files_replaced(draft: Path, path: Path) -> Iterator[None]:
    """The earlier files wait aside until the block has ended without an error."""
    new = sorted(draft.parent.iterdir(), key=lambda file: file == draft)
    earlier = [path.with_name(file.name) for file in new]
    earlier += [path.with_name(path.name + suffix) for suffix in _DERIVED]
    if path.suffix.lower() == ".shp":
        earlier += map(path.with_suffix, _SHAPEFILE_INDEXES)
    with drafts_beside(path) as aside, ExitStack() as undo:
        moves = [(file, aside / file.name) for file in dict.fromkeys(earlier) if file.is_file()]
        for source, target in [*moves, *((file, path.with_name(file.name)) for file in new)]:
            try:
                source.replace(target)
            except PermissionError:
                raise in_use(path.with_name(source.name)) from None
            undo.callback(target.replace, source)
        yield
        undo.pop_all()


@contextmanager
def _layers_replaced(drafts: Sequence[Path], path: Path) -> Iterator[None]:
    """In one transaction, which is committed if the block ends without an error."""
    options = ["-overwrite", "-preserve_fid", "-gt", "0"]  # no transactions of its own
    with writing(path):
        package = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
    try:
        with writing(path):
            package.StartTransaction()
            for draft in drafts:
                gdal.VectorTranslate(package, str(draft), options=options)
        yield
        with writing(path):
            package.CommitTransaction()
    finally:
        with gdal_failures():
            package.RollbackTransaction()  # nothing is left of a committed one
            del package  # closes the file
