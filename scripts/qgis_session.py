"""A headless QGIS with Processing and this plugin, for the demo, tests and benchmarks."""

from __future__ import annotations

import atexit
import importlib.util
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsCoordinateTransform, QgsProcessingFeedback

from .imports import use_checkout


class Console(QgsProcessingFeedback):
    """Feedback that prints a tool's messages."""

    def pushInfo(self, info: str) -> None:
        if not info.startswith("Results: {"):  # `processing.run` echoes what it returns
            print(info, flush=True)

    def pushWarning(self, warning: str) -> None:
        print(warning, flush=True)


@cache
def start() -> tuple[QgsApplication, Any]:
    """Start QGIS in an empty profile, and load the plugin as `street_trees`."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = profile = tempfile.mkdtemp(prefix="qgis-profile-")
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    application = QgsApplication([], True)
    application.initQgis()
    atexit.register(QgsCoordinateTransform.invalidateCache)  # or it outlives PROJ, and crashes
    sys.path.append(str(Path(QgsApplication.pkgDataPath()) / "python" / "plugins"))
    importlib.import_module("processing.core.Processing").Processing.initialize()

    use_checkout()
    plugin = sys.modules["street_trees"].classFactory(None)
    plugin.initProcessing()
    return application, plugin


def run(tool: str, feedback: Any = None, **parameters: Any) -> dict[str, Any]:
    """`processing.run` for one of our tools, or for any other given with its provider's prefix."""
    start()
    name = tool if ":" in tool else f"streettrees:{tool}"
    parameters = {key: _plain(value) for key, value in parameters.items()}
    return importlib.import_module("processing").run(name, parameters, feedback=feedback)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value
