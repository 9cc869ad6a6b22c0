"""The ready-made models in `models/`, as algorithms of our provider."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm

from . import manual
from .plugin_info import ROOT

TUTORIALS = {
    "areatotreemap": "open-imagery",
    "photostoclusters": "tutorial-diversity",
    "inventorytoplan": "tutorial-inventory",
}


class Model(QgsProcessingModelAlgorithm):
    """Its id comes from its file's name, where QGIS would take its title."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.fromFile(str(path))

    def name(self) -> str:
        return self.path.stem.replace("_", "")

    def helpUrl(self) -> str:
        return manual.page_url(TUTORIALS.get(self.name(), "tutorial-drive"))

    def createInstance(self) -> Model:
        return Model(self.path)


def models() -> list[Model]:
    return [Model(path) for path in sorted((ROOT / "models").glob("*.model3"))]
