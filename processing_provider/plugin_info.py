"""The plugin's own files, version and translations."""

from __future__ import annotations

from configparser import ConfigParser
from functools import cache
from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtXml import QDomDocument

ROOT = Path(__file__).resolve().parents[1]


def tr(text: str) -> str:
    """The text in the user's language. The context is empty, as in catalogues from xgettext."""
    return QCoreApplication.translate("", text)


def icon(name: str = "plugin") -> QIcon:
    return QIcon(str(_resources()[name]))


@cache
def _resources() -> dict[str, Path]:
    """The files of `resources.qrc` by alias. QGIS 4 has no resource compiler, so we read it."""
    collection = QDomDocument()
    collection.setContent((ROOT / "resources.qrc").read_text("utf-8"))
    nodes = collection.elementsByTagName("file")
    files = (nodes.at(index).toElement() for index in range(nodes.count()))
    return {file.attribute("alias"): ROOT / file.text() for file in files}


@cache
def version() -> str:
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
