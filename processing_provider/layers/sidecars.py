"""The style and metadata files beside an output, which must never be another data set's."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsLayerMetadata
from qgis.PyQt.QtXml import QDomDocument

# The usual formats for which QGIS looks for `STEM.qml`.
_STYLED_BY_STEM = (
    *(".shp", ".geojson", ".json", ".csv", ".fgb", ".gml", ".kml", ".gpx", ".tab", ".parquet"),
    *(".dxf", ".tif", ".tiff", ".vrt", ".asc", ".jp2", ".img"),
)


def style_file(output: Path, others: Iterable[Path] = ()) -> Path:
    """`town.qml` for `town.tif`, unless that is or would be another's: then `town.tif.qml`.

    Ask before the output is in place. `others` are the layers that the same run writes.
    """
    usual, own = output.with_suffix(".qml"), own_style_file(output)
    described = _described_file(usual.with_suffix(".qmd"))
    if described == output.name:
        return usual
    namesakes = {output.with_suffix(suffix) for suffix in _STYLED_BY_STEM} - {output}
    is_shared = any(path.exists() or path in others for path in namesakes)
    is_orphan = not output.exists() and (usual.exists() or usual.with_suffix(".qmd").exists())
    is_claimed = bool(described) or (usual.exists() and output.with_suffix(".gpkg").exists())
    return own if is_shared or is_orphan or is_claimed or own.exists() else usual


def own_style_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.qml")


def _described_file(metadata_file: Path) -> str:
    """Our metadata has its layer's file name as its identifier."""
    if not metadata_file.is_file():
        return ""
    document, metadata = QDomDocument(), QgsLayerMetadata()
    document.setContent(metadata_file.read_bytes())
    metadata.readMetadataXml(document.documentElement())
    return metadata.identifier()
