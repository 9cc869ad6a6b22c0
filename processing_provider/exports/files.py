"""Writing the files of an export."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject, QgsVectorFileWriter, QgsVectorLayer

from ..layers.destinations import cannot_write, writing
from ..layers.write import file_options


def save_layer(layer: QgsVectorLayer, path: Path, *layer_options: str) -> None:
    """In the format of the file's suffix. A GeoPackage that exists gains a layer."""
    options = file_options(path, layer.name(), layer.fields(), *layer_options)
    if path.exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    with writing(path):
        failed, cause, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
            layer, str(path), QgsProject.instance().transformContext(), options
        )
    if failed != QgsVectorFileWriter.WriterError.NoError:
        raise cannot_write(path, cause)
