"""Where an output goes, and whether it may go there."""

from __future__ import annotations

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core import schema
from ...core.errors import UserError
from ...core.storage import check_not_in_use, in_use
from ..plugin_info import tr
from .table import find_field, path_of

_PROVIDER_PREFIX = re.compile(r"\w{3,}:")  # `memory:` or `postgres:`, but not a drive letter


@dataclass
class Destination:
    path: Path
    layer: str | None = None  # in a GeoPackage, whose other layers are left alone

    @classmethod
    def of_sink(cls, text: str) -> Destination | None:
        """The file that a vector output names; None for memory and database layers."""
        layer = None
        if text.startswith("ogr:"):
            uri = QgsDataSourceUri(text.removeprefix("ogr:"))
            text, layer = uri.database() or text.removeprefix("ogr:"), uri.table()
        elif _PROVIDER_PREFIX.match(text):
            return None
        elif "|layername=" in text:
            text, layer = text.split("|layername=")
        path = Path(text).absolute()
        if not QgsVectorFileWriter.driverForExtension(path.suffix):
            path = path.with_name(f"{path.name}.gpkg")
        if path.suffix.lower() == ".gpkg":
            return cls(path, layer or path.stem)
        return None if layer else cls(path)

    @classmethod
    def of_layer(cls, layer: QgsMapLayer) -> Destination | None:
        """Where an input layer is stored."""
        path = path_of(layer)
        if path is None or path.suffix.lower() != ".gpkg" or layer.providerType() != "ogr":
            return cls(path) if path else None
        uri = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
        return cls(path, uri.get("layerName") or cls(path).layers()[uri.get("layerId") or 0])

    def overlaps(self, other: Destination) -> bool:
        mine, theirs = _main_file(self.path), _main_file(other.path)
        same_file = mine.resolve() == theirs.resolve() or (
            mine.exists() and theirs.exists() and mine.samefile(theirs)
        )
        apart = self.layer and other.layer and self.layer.lower() != other.layer.lower()
        return same_file and not apart

    def layers(self) -> list[str]:
        """The vector layers in the file, without QGIS's table of styles."""
        found = (
            QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(self.path))
        )
        return [layer.name() for layer in found if layer.name() != "layer_styles"]

    def uri(self) -> str:
        is_alone = self.layer is None or self.layers() == [self.layer]
        return str(self.path) if is_alone else f"{self.path}|layername={self.layer}"

    def open(self, is_raster: bool = False) -> QgsMapLayer:
        """The layer stored here, without its style. It is invalid if there is none."""
        kind = QgsRasterLayer if is_raster else QgsVectorLayer
        options = kind.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        uri = f"{self.path}|layername={self.layer}" if self.layer else str(self.path)
        return kind(uri, self.path.stem, "gdal" if is_raster else "ogr", options)

    def check_writable(self) -> None:
        if self.path.is_dir():
            raise UserError(tr("{path} is a folder. Name a file.").format(path=self.path))
        if self.path.exists() and not self.path.stat().st_mode & stat.S_IWUSR:
            raise UserError(
                tr("{path} is read-only. Choose another output.").format(path=self.path)
            )
        if self.is_in_existing_geopackage():
            with writing(self.path):
                if package := gdal.OpenEx(str(self.path), gdal.OF_VECTOR | gdal.OF_UPDATE):
                    package.ExecuteSQL("BEGIN EXCLUSIVE")
                    package.ExecuteSQL("END")
        else:
            check_not_in_use(self.path)

    def is_in_existing_geopackage(self) -> bool:
        return bool(self.layer and self.path.exists() and self.path.stat().st_size)

    def check_unreviewed(self) -> None:
        """Refuse to replace a layer that holds an analyst's corrections."""
        if not self.path.exists():
            return
        earlier = self.open()
        review = earlier.isValid() and find_field(earlier.fields(), schema.REVIEW)
        verdicts = earlier.uniqueValues(earlier.fields().indexOf(review)) if review else set()
        if set(schema.VERDICTS) & set(map(str, verdicts)):
            raise UserError(
                tr(
                    "{path} holds corrections from a review, which this run would overwrite. "
                    "Choose another output."
                ).format(path=self.path)
            )


def _main_file(path: Path) -> Path:
    """A shapefile's table is the same data set as its shapes."""
    return path.with_suffix(".shp") if path.suffix.lower() in (".dbf", ".shp") else path


@contextmanager
def gdal_failures() -> Iterator[list[str]]:
    """Collect GDAL's failures in place of printing or raising them."""
    failures: list[str] = []

    def listen(level: int, _: int, message: str) -> None:
        # A GeoPackage that QGIS closes fails to read, whenever Python happens to collect its layer.
        is_stray = "SELECT" in message and "unable to open database file" in message
        if level >= gdal.CE_Failure and not is_stray:
            failures.append(message)

    gdal.PushErrorHandler(listen)
    try:
        yield failures
    except RuntimeError as error:  # if another plugin has turned GDAL's exceptions on
        failures.append(str(error))  # its traceback would keep the dataset open
    finally:
        gdal.PopErrorHandler()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Raise for any failure in GDAL. QGIS's writer overlooks some, such as a disk filling up."""
    with gdal_failures() as failures:
        yield
    if failures:
        raise cannot_write(path, failures[0])


def cannot_write(path: object, cause: object) -> UserError:
    if "is locked" in str(cause):  # SQLite's words
        return in_use(path)
    return UserError(
        tr(
            "Could not write {path}: {cause}. Check that the disk has room and that you may "
            "write there."
        ).format(path=path, cause=str(cause).strip().rstrip("."))
    )
