"""One import name for core in tests, benchmarks and scripts: `streettrees`, as pip installs it."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]
PLUGIN, LIBRARY = "street_trees", "streettrees"


class CoreOfPlugin(MetaPathFinder, Loader):
    """Serves the plugin's own modules under the library's name, so that no class exists twice."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.partition(".")[0] == LIBRARY else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace(LIBRARY, f"{PLUGIN}.core", 1))


def use_checkout() -> None:
    """Make this checkout importable: core anywhere, and in QGIS's Python the plugin too."""
    if PLUGIN in sys.modules or LIBRARY in sys.modules:
        return
    if (qgis := importlib.util.find_spec("qgis")) and qgis.origin:  # not the folder tests/qgis
        _load_package(PLUGIN, ROOT)
        sys.meta_path.insert(0, CoreOfPlugin())
    else:
        _load_package(LIBRARY, ROOT / "core")


def _load_package(name: str, folder: Path) -> None:
    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    if spec and spec.loader:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
