"""Temporary layers become files at their first correction, so that no review is lost on closing."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from qgis.core import (
    QgsDataProvider,
    QgsField,
    QgsFields,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...core import schema
from ...core.change.statuses import AUDIT
from ...core.frames.store import FOLDER, Frames
from ...core.storage import home
from ...processing_provider.exports.files import save_layer
from ...processing_provider.layers.destinations import cannot_write
from ...processing_provider.layers.pictures import linked_file
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.table import path_of
from ...processing_provider.layers.write import Records
from ..layer_edits import field_index, saving, unfiltered, value_of

LINKS = (schema.PHOTO, schema.VIEWS, f"{AUDIT}{schema.PHOTO}")


def is_temporary(layer: QgsVectorLayer) -> bool:
    """In memory, or in the folder that Processing empties when QGIS closes."""
    file, scratch = path_of(layer), Path(QgsProcessingUtils.tempFolder())
    return layer.providerType() == "memory" or bool(file and scratch in file.parents)


def reviews_folder() -> Path:
    """Beside the project if that has been saved, else among the plugin's own files."""
    project = QgsProject.instance().absolutePath()
    return Path(project) / "street-trees-reviews" if project else home() / "reviews"


def keep(layers: Sequence[QgsVectorLayer], frames: Frames | None, folder: Path | None) -> Path:
    """Save the layers and their pictures in `folder`, or a new one, and read them from there."""
    folder = folder or _unused(reviews_folder() / datetime.now().strftime("%Y-%m-%d-%H%M%S"))
    try:
        (folder / "photos").mkdir(parents=True, exist_ok=True)
        if frames is not None:
            _keep_frames(frames, folder / "photos" / FOLDER)
        for layer in layers:
            made = Provenance.of(layer)
            name = made.output.lower() if made else "layer"
            with unfiltered(layer):
                _keep_layer(layer, _unused(folder / f"{name}.gpkg"))
    except OSError as error:
        raise cannot_write(folder, error.strerror) from error
    return folder


def last_folder() -> Path | None:
    """Of the latest review that was kept."""
    folders = {*reviews_folder().glob("2*"), *(home() / "reviews").glob("2*")}
    return max(folders, key=lambda folder: folder.name, default=None)


def last_kept() -> list[QgsVectorLayer]:
    """Its layers, points first."""
    latest = last_folder()
    files = (
        sorted(latest.glob("*.gpkg"), key=lambda file: "segments" in file.name) if latest else []
    )
    layers = [QgsVectorLayer(str(file), file.stem, "ogr") for file in files]
    for layer in layers:
        layer.setName(layer.metadata().title() or layer.name())
    return [layer for layer in layers if layer.isValid()]


def _keep_layer(layer: QgsVectorLayer, path: Path) -> None:
    links = _kept_pictures(layer, path)
    save_layer(_with_ids(layer, path.stem), path)
    metadata, selected = layer.metadata(), layer.selectedFeatureIds()
    layer.setDataSource(str(path), layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    layer.setMetadata(metadata)
    with saving(layer):
        for (feature, name), link in links.items():
            layer.changeAttributeValue(feature, field_index(layer, name), link)
    layer.saveDefaultMetadata()
    save_style = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)
    save_style("Street Trees", layer.name(), True, "")
    layer.selectByIds(selected)


def _with_ids(layer: QgsVectorLayer, name: str) -> QgsVectorLayer:
    """A copy whose key is the feature id, by which the selection and the undo history go."""
    fields, has_key = QgsFields(), field_index(layer, "fid") >= 0
    for field in [
        *([] if has_key else [QgsField("fid", QMetaType.Type.LongLong)]),
        *layer.fields(),
    ]:
        fields.append(field)
    rows = (
        (feature.geometry(), [*([] if has_key else [feature.id()]), *feature.attributes()])
        for feature in layer.getFeatures()
    )
    return Records(fields, layer.wkbType(), layer.crs(), layer.featureCount(), rows).in_memory(name)


def _kept_pictures(layer: QgsVectorLayer, path: Path) -> dict[tuple[int, str], str]:
    """Copy a layer's pictures out of the cache. Returns each feature's new link."""

    def kept(link: str) -> str:
        picture = linked_file(link, layer)
        if not picture.is_file():
            return link
        _copy(picture, path.parent / "photos" / picture.name)
        return f"photos/{picture.name}"

    return {
        (feature.id(), name): "|".join(map(kept, links.split("|")))
        for feature in layer.getFeatures()
        for name in LINKS
        if isinstance(links := value_of(feature, name), str)
    }


def _keep_frames(frames: Frames, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for file in map(Path, {*frames.shots.picture, *frames.indices}):
        if file.is_file():
            _copy(file, folder / file.name)


def _copy(file: Path, copy: Path) -> None:
    if not copy.exists():
        shutil.copyfile(file, copy)


def _unused(path: Path) -> Path:
    while path.exists():
        path = path.with_name(f"{path.stem}+{path.suffix}")
    return path
