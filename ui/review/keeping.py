"""Temporary layers become files at their first correction, so that no review is lost on closing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
from ...core.change.statuses import AUDIT, UPDATED_INVENTORY
from ...core.frames.store import FOLDER, Frames
from ...core.storage import cache_root, home
from ...processing_provider.exports.files import save_layer
from ...processing_provider.inputs.frames import frames_in
from ...processing_provider.layers.crs import Ground
from ...processing_provider.layers.destinations import cannot_write
from ...processing_provider.layers.pictures import (
    REVIEWS,
    copy_into,
    linked_file,
    picture_folder,
    stays_behind,
    stored_path,
)
from ...processing_provider.layers.provenance import Provenance
from ...processing_provider.layers.table import path_of
from ...processing_provider.layers.write import Records
from ..layer_edits import field_index, is_kind, saving, unfiltered, value_of

Links = dict[tuple[int, str], str]  # by feature and field


def is_temporary(layer: QgsVectorLayer) -> bool:
    """In memory, or in the folder that Processing empties when QGIS closes."""
    file, scratch = path_of(layer), Path(QgsProcessingUtils.tempFolder())
    return layer.providerType() == "memory" or bool(file and scratch in file.parents)


def reviews_folder() -> Path:
    """Beside the project if that has been saved, else among the plugin's own files."""
    project = QgsProject.instance().absolutePath()
    return Path(project) / "street-trees-reviews" if project else home() / REVIEWS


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


def fetch_pictures(layer: QgsVectorLayer, frames: Frames | None) -> None:
    """A temporary layer that the user saved still has its pictures and frames in the cache."""
    if (file := path_of(layer)) is None:
        return

    def fetched(picture: Path) -> str | None:
        return stored_path(picture, file) if stays_behind(str(picture.parent), file) else None

    if frames is not None and stays_behind(str(frames.indices[0].parent), file):
        _keep_frames(frames, picture_folder(file) / FOLDER)
    with unfiltered(layer):
        _save_links(layer, _new_links(layer, fetched))


def frames_left_behind(tree_ids: Sequence[str], ground: Ground) -> Frames | None:
    """Those of a temporary count, whose pictures alone were copied beside a saved layer."""
    folders = [*sorted((home() / REVIEWS).glob("*/photos"), reverse=True), cache_root() / "photos"]
    return next(filter(None, (frames_in([folder], tree_ids, ground) for folder in folders)), None)


def last_folder() -> Path | None:
    """Of the latest review that was kept."""
    folders = {*reviews_folder().glob("2*"), *(home() / REVIEWS).glob("2*")}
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
    def kept(picture: Path) -> str:
        return stored_path(copy_into(path.parent / "photos", picture), path)

    links = _new_links(layer, kept)
    save_layer(_with_ids(layer, path.stem), path)
    metadata, selected = layer.metadata(), layer.selectedFeatureIds()
    layer.setDataSource(str(path), layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    layer.setMetadata(metadata)
    _save_links(layer, links)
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


def _new_links(layer: QgsVectorLayer, link_to: Callable[[Path], str | None]) -> Links:
    """Those that `link_to` changes. An updated inventory's own fields are not ours to change."""

    def renewed(link: str) -> str:
        picture = linked_file(link, layer)
        return (link_to(picture) if picture.is_file() else None) or link

    is_updated = is_kind(layer, UPDATED_INVENTORY)
    names = [AUDIT + schema.PHOTO] if is_updated else [schema.PHOTO, schema.VIEWS]
    return {
        (feature.id(), name): new
        for feature in layer.getFeatures()
        for name in names
        if isinstance(old := value_of(feature, name), str)
        and (new := "|".join(map(renewed, old.split("|")))) != old
    }


def _save_links(layer: QgsVectorLayer, links: Links) -> None:
    if links:
        with saving(layer):
            for (feature, name), link in links.items():
                layer.changeAttributeValue(feature, field_index(layer, name), link)


def _keep_frames(frames: Frames, folder: Path) -> None:
    for file in map(Path, {*frames.shots.picture, *frames.indices}):
        if not (folder / file.name).exists():
            copy_into(folder, file)


def _unused(path: Path) -> Path:
    while path.exists():
        path = path.with_name(f"{path.stem}+{path.suffix}")
    return path
