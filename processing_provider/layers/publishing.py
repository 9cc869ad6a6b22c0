"""Finished drafts take their places together: if one cannot, all stays as it was."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from osgeo import gdal

from ...core.storage import files_replaced
from .destinations import Destination, gdal_failures, writing


def publish(drafts: Sequence[tuple[Path, Destination]]) -> None:
    """Each draft lies in a folder of its own, with the files that belong beside it."""
    layers: dict[Path, list[Path]] = {}
    with ExitStack() as changes:
        for draft, destination in drafts:
            if destination.is_in_existing_geopackage():
                layers.setdefault(destination.path, []).append(draft)
            else:
                stale = _derived_files(destination.path)
                changes.enter_context(files_replaced(draft, destination.path, stale))
        # Last in, and so first out: a failure to commit still puts the other files back.
        for package, sources in layers.items():
            changes.enter_context(_layers_replaced(sources, package))


def _derived_files(path: Path) -> list[Path]:
    """What other programs keep about a file, and would be stale."""
    indexes = (".qix", ".sbn", ".sbx") if path.suffix.lower() == ".shp" else ()
    overviews = (path.with_name(path.name + suffix) for suffix in (".aux.xml", ".ovr"))
    return [*map(path.with_suffix, indexes), *overviews]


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
