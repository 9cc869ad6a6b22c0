"""Pythons like our users', from conda-forge, for `scripts/test oldest` and `windows`."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from street_trees.processing_provider.runtime.installer import uv
from streettrees.ipc.processes import clean_environment
from streettrees.progress import Progress

from .imports import ROOT

DEV = Path(os.environ["STREET_TREES_DEV"])
LOG = Progress(warn=print)
# With oracles of that age. Tests that need other packages skip.
OLDEST = ("numpy==1.20.3", "scipy==1.10.1", "shapely==2.0.7", "scikit-learn==1.3.2")
PYTEST = ("pytest", "hypothesis")
QGIS_SIDE_TESTS = (
    *("cameras", "change", "counts", "diversity", "geometry", "inventory", "kdr", "moran"),
    *("open_imagery", "photos", "planting", "report", "streets", "zones", "test_storage.py"),
)
WINDOWS_TESTS = ("ipc", "kdr", "test_storage.py", "survey/test_synthetic_drive.py")


def test_oldest(arguments: list[str]) -> int:
    """Core's QGIS side on Python 3.9 with numpy 1.20, as in the official QGIS 3.40 for macOS."""
    python = _from_conda("oldest", "python=3.9") / "bin/python"
    uv(["pip", "install", "--python", python, *OLDEST, *PYTEST], LOG)
    command = [str(python), "-m", "pytest", "-p", "tests.oldest.skipping", "tests/oldest"]
    return subprocess.call(
        [*command, *_tests(QGIS_SIDE_TESTS), *arguments], cwd=ROOT, env=clean_environment()
    )


def test_windows(arguments: list[str]) -> int:
    """The runtime's client, a count and the replacing of outputs, in Windows Python under Wine."""
    wine = shutil.which("wine") or sys.exit("Install Wine first: apt-get install wine wine64.")
    prefix = _from_conda(
        "windows", "--platform=win-64", "python=3.11"
    )  # 3.12 needs more than Wine 8 has
    target = ["--python-platform=x86_64-pc-windows-msvc", "--python-version=3.11"]
    where = ["--python", sys.executable, "--target", str(prefix / "Lib/site-packages")]
    uv(["pip", "install", *target, *where, "-r", ROOT / "core/requirements.txt", *PYTEST], LOG)
    variables = {
        "WINEPREFIX": str(DEV / "wine"),
        "WINEDEBUG": "-all",
        "KMP_AFFINITY": "disabled",  # Wine lacks a call that PyTorch's OpenMP makes for it
        "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
        "WINEPATH": f"Z:{prefix / 'Library/bin'}".replace("/", "\\"),
    }
    command = [wine, prefix / "python.exe", "-m", "pytest", *_tests(WINDOWS_TESTS), *arguments]
    # Through pipes, because Windows Python cannot open the standard files that Wine passes on.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    environment = {**clean_environment(), **variables}
    done = subprocess.run(command, input=b"", cwd=ROOT, env=environment, check=False, **pipes)  # type: ignore[call-overload]
    print(done.stdout.decode(errors="replace"))
    return done.returncode


def _tests(names: tuple[str, ...]) -> list[str]:
    return [f"tests/core/{name}" for name in names if (ROOT / "tests/core" / name).exists()]


def _from_conda(name: str, *packages: str) -> Path:
    prefix = DEV / name
    if not (prefix / "finished").exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        create = [conda or sys.exit("Install micromamba, mamba or conda first."), "create", "--yes"]
        shutil.rmtree(prefix, ignore_errors=True)
        source = ["--quiet", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "--prefix", str(prefix), *source, *packages], check=True)
        (prefix / "finished").touch()
    return prefix
