"""The synthetic sample drive, for code in QGIS's Python: the vision runtime renders it."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from .imports import ROOT


def render_sample_drive(folder: Path) -> tuple[Path, Path, list[list[float]]]:
    """The video, its GPX, and the longitude and latitude of the trees that it passes."""
    from street_trees.processing_provider.runtime import client
    from streettrees.ipc import processes

    command = [str(client.python()), "-m", "simulation.sample", str(folder)]
    printed = subprocess.check_output(command, cwd=ROOT, env=processes.clean_environment())
    video, gpx, trees = json.loads(printed)
    return Path(video), Path(gpx), trees
