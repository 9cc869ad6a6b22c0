"""The tests, static checks and benchmarks, with all that they need installed first.

scripts/test [core | qgis | oldest | windows] [PYTEST ARGUMENTS]
scripts/lint
scripts/benchmark NAME [ARGUMENTS]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from . import qgis_session
from .imports import ROOT

qgis_session.start()

from street_trees.processing_provider.runtime import client  # noqa: E402
from street_trees.processing_provider.runtime.installer import Environment, uv  # noqa: E402
from streettrees.ipc.processes import clean_environment  # noqa: E402
from streettrees.pretrained import hub  # noqa: E402
from streettrees.pretrained.model_folders import DEFAULT_ENCODER  # noqa: E402

from .other_pythons import DEV, LOG, test_oldest, test_windows  # noqa: E402

TOOLS = Environment(
    DEV / "tools", [ROOT / "core/requirements.txt", ROOT / "tests/requirements.txt"]
)
MODELS = [DEFAULT_ENCODER, "dinov2"]


def run_tool(*arguments: str | Path, folder: Path = ROOT) -> int:
    """Run a module in the environment that holds the runtime's packages and the checking tools."""
    if not TOOLS.is_ready():
        print(f"Installing the test tools into {TOOLS.folder}", flush=True)
        TOOLS.build(LOG)
    outside_qgis = {**clean_environment(), "PROJ_NETWORK": "OFF"}
    return subprocess.call([TOOLS.python, "-m", *arguments], cwd=folder, env=outside_qgis)


def test_in_qgis(arguments: list[str]) -> int:
    """pytest goes into a folder of its own, because QGIS's Python is not ours to change."""
    packages = DEV / f"pytest-{sys.implementation.cache_tag}"
    install = ["pip", "install", "--python", sys.executable, "--target", str(packages)]
    uv([*install, "pytest", "hypothesis"], LOG)
    path = os.pathsep.join([str(packages), os.environ["PYTHONPATH"]])
    command = [sys.executable, "-m", "pytest", "tests/qgis", *arguments]
    return subprocess.call(command, cwd=ROOT, env={**os.environ, "PYTHONPATH": path})


def set_up() -> None:
    """The runtime and the models that the tests use, unless they are there."""
    if not (client.python() and all(map(hub.is_present, MODELS))):
        qgis_session.run("setup", qgis_session.Console(), MODELS=MODELS)


def test_core(arguments: list[str]) -> int:
    return run_tool("pytest", "tests/core", *arguments)


def test(arguments: list[str]) -> bool:
    suites = {
        "core": test_core,
        "qgis": test_in_qgis,
        "oldest": test_oldest,
        "windows": test_windows,
    }
    chosen = [arguments.pop(0)] if arguments and arguments[0] in suites else ["core", "qgis"]
    if {"core", "qgis"} & set(chosen):
        set_up()
    failures = [suites[name](arguments) for name in chosen]
    return not any(failures)


def lint(_: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "street_trees").symlink_to(ROOT)  # whatever the clone is called
        mypy = ["mypy", f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={DEV / 'mypy'}"]
        codes = [
            run_tool("ruff", "check"),
            run_tool("ruff", "format", "--check"),
            run_tool(*mypy, "-p", "street_trees", folder=Path(folder)),
        ]
    return not any(codes)


def benchmark(arguments: list[str]) -> bool:
    name, *rest = arguments or ["width"]
    set_up()
    if "qgis_session" in (ROOT / "benchmarks" / f"{name}.py").read_text("utf-8"):
        return not subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *rest], cwd=ROOT)
    return not run_tool(f"benchmarks.{name}", *rest)


if __name__ == "__main__":
    command = {"test": test, "lint": lint, "benchmark": benchmark}[sys.argv[1]]
    sys.exit(not command(sys.argv[2:]))
