"""Writing the files of an export."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsProject, QgsVectorFileWriter, QgsVectorLayer

from ...core.storage import check_not_in_use, drafts_beside
from ..layers.destinations import cannot_write, writing


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A hidden folder, whose files move into `folder` if the block ends without an error."""
    with drafts_beside(folder / "draft") as drafts:
        yield drafts
        moves = {
            draft: folder / draft.relative_to(drafts)
            for draft in sorted(filter(Path.is_file, drafts.rglob("*")))
        }
        for path in moves.values():
            check_not_in_use(path)  # before any is replaced
        for draft, path in moves.items():
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)


def save_layer(layer: QgsVectorLayer, path: Path, *layer_options: str) -> None:
    """In the format of the file's suffix. A GeoPackage that exists gains a layer."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.layerName, options.fileEncoding = layer.name(), "UTF-8"
    options.layerOptions = list(layer_options)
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
