"""qgis_process with this plugin in a profile of its own, for the demo, tests and benchmarks."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .imports import ROOT


class ToolFailed(Exception):
    """The message is what qgis_process printed."""


class QgisProcess:
    def __init__(self, profile: Path, plugin: Path | None = ROOT) -> None:
        """Make a profile with `plugin` enabled in it."""
        self.environment = {"QGIS_CUSTOM_CONFIG_PATH": str(profile), "QT_QPA_PLATFORM": "offscreen"}
        if plugin:
            link = profile / "profiles" / "default" / "python" / "plugins" / plugin.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(plugin, target_is_directory=True)
            self.command("plugins", "enable", link.name)

    def command(self, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["qgis_process", *arguments],
            input=stdin,
            env={**os.environ, **self.environment},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if done.returncode:
            raise ToolFailed(f"{done.stderr}{done.stdout[-2000:]}")
        return done.stdout

    def run(self, tool: str, **inputs: Any) -> dict[str, Any]:
        """The results of one of our tools, or of any other given with its provider's prefix."""
        request = json.dumps({"inputs": inputs}, default=str)
        name = tool if ":" in tool else f"streettrees:{tool}"
        return json.loads(self.command("run", name, "-", stdin=request))["results"]
