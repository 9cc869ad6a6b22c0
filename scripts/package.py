"""Builds the plugin's zip from the files that git tracks: `python3 -m scripts.package`."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from .imports import ROOT

LEFT_OUT = {
    "benchmarks",
    "scripts",
    "simulation",
    "tests",
    "pyproject.toml",
    ".ci",
    ".gitignore",
}
LIMIT_BYTES = 25_000_000  # the QGIS plugin repository's


def build(path: Path) -> Path:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name in filter(None, tracked.split("\0")):
            if name.split("/")[0] not in LEFT_OUT:
                archive.write(ROOT / name, f"street_trees/{name}")
    if path.stat().st_size > LIMIT_BYTES:
        sys.exit(f"{path} is over the plugin repository's limit of 25 MB.")
    return path


if __name__ == "__main__":
    print(build(ROOT / "dist" / "street_trees.zip"))
