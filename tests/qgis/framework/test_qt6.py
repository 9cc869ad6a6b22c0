"""The source must also run on QGIS 4, which has Qt6."""

import ast
import enum
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
FOLDERS = ("algorithms", "processing_provider", "ui", "scripts")
SOURCES = [
    ROOT / "plugin.py",
    *(p for name in FOLDERS for p in sorted((ROOT / name).rglob("*.py"))),
]
GONE = re.compile(
    r"\bPyQt[56]\b|\.exec_\(|\.print_\(|\bQRegExp\b|\bQDesktopWidget\b|\bQVariant\.\w"
)


def unscoped_enums(source):
    """Members written as `Class.Member`, where Qt6 has only `Class.Enum.Member`."""
    nodes = list(ast.walk(ast.parse(source)))
    classes = {
        name.asname or name.name: getattr(importlib.import_module(node.module), name.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.")
        for name in node.names
    }
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in classes:
            member = getattr(classes[node.value.id], node.attr)
            if isinstance(member, enum.Enum) or type(type(member)).__name__ == "enumtype":
                yield ast.unparse(node)


def test_the_check_finds_unscoped_enums():
    source = """
from qgis.core import QgsWkbTypes
from qgis.PyQt.QtCore import Qt
Qt.AlignLeft, Qt.AlignmentFlag.AlignLeft, QgsWkbTypes.Point, QgsWkbTypes.isMultiType
"""
    assert list(unscoped_enums(source)) == ["Qt.AlignLeft", "QgsWkbTypes.Point"]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_nothing_that_qt6_lacks(path):
    source = path.read_text(encoding="utf-8")
    assert [*GONE.findall(source), *unscoped_enums(source)] == []
