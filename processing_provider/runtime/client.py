"""The client of the vision runtime: a separate Python that runs this plugin's copy of core."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core import storage
from ...core.errors import UserError
from ...core.ipc import client as ipc
from ...core.progress import SILENT, Progress
from .. import settings
from ..plugin_info import ROOT, tr
from .installer import Environment, workshop
from .proxy import proxy_variables

MISSING = tr(
    "This tool needs the vision runtime: click Plugins ▸ Street Trees ▸ Set up, "
    "or run streettrees:setup."
)


def own() -> Environment:
    """The runtime that the Set up tool builds."""
    return Environment(workshop() / "env", [ROOT / "core" / "requirements.txt"])


def device_note() -> Path:
    """Where the Set up tool notes the device that models run on: asking takes seconds."""
    return storage.home() / "device.txt"


def chosen_python() -> str:
    """The existing Python that the user named instead, or ""."""
    return os.environ.get("STREET_TREES_PYTHON") or settings.PYTHON.get()


def python() -> Path | None:
    if chosen := chosen_python():
        return Path(chosen)
    return own().python if own().is_ready() else None


@dataclass(frozen=True)
class RuntimeFunction:
    """Stands in for a function of core, such as `survey.counting.count_trees`."""

    name: str
    online: bool = False  # if so, it is given QGIS's proxy

    def __call__(self, *, progress: Progress = SILENT, **arguments: Any) -> Any:
        return call(self.name, arguments, progress, proxy_variables() if self.online else None)


def call(
    function: str,
    arguments: dict[str, Any],
    progress: Progress,
    variables: dict[str, str] | None = None,
) -> Any:
    """The result of a function of core."""
    interpreter = python()
    if interpreter is None:
        raise UserError(MISSING)
    if not interpreter.is_file():
        raise UserError(
            tr(
                "There is no Python at {path}. Correct it in Settings ▸ Options ▸ Street Trees, "
                "or in STREET_TREES_PYTHON."
            ).format(path=interpreter)
        )
    return ipc.call(interpreter, function, arguments, progress, variables)
