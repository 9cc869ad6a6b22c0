"""Python environments built with uv."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import storage
from ...core.errors import UserError
from ...core.progress import Progress
from ..plugin_info import tr
from . import processes
from .proxy import proxy_variables

UV = "uv==0.14.0"
PYTHONS = ">=3.11,<3.14"


@dataclass(frozen=True)
class Environment:
    folder: Path
    requirements: Sequence[Path]

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def _receipt(self) -> Path:
        """A copy of the requirements, written last, so that a half-finished build has none."""
        return self.folder / "installed.txt"

    def _wanted(self) -> bytes:
        return b"".join(path.read_bytes() for path in self.requirements)

    def is_ready(self) -> bool:
        """Whether it is whole and up to date."""
        whole = self.python.exists() and self._receipt.exists()
        return whole and self._receipt.read_bytes() == self._wanted()

    def forget(self) -> None:
        """Mark it as unusable, before it is changed."""
        self._receipt.unlink(missing_ok=True)

    def build(self, progress: Progress, base: Path | None = None, torch: str = "auto") -> None:
        """Make it anew, on the Python `base` or on one that uv finds or downloads.

        `torch` is one of uv's torch backends, or "standard" for the build on the default index.
        """
        self.forget()
        # Outside Linux the Python that uv would find is QGIS's, which runs only within QGIS.
        own = [] if base or sys.platform == "linux" else ["--managed-python"]
        venv = ["venv", "--clear", "--force", "--no-project", *own, "--python", base or PYTHONS]
        uv([*venv, self.folder], progress.part(0, 0.1))

        install: list[str | Path] = ["pip", "install", "--python", self.python]
        install += [part for path in self.requirements for part in ("-r", path)]
        backend = [] if torch == "standard" else ["--torch-backend", torch]
        try:
            uv([*install, *backend], progress.part(0.1, 1))
        except UserError:
            if torch != "auto":
                raise
            progress.warn(tr("PyTorch's own index did not work. Taking its standard build."))
            uv(install, progress.part(0.1, 1))
        self._receipt.write_bytes(self._wanted())


def workshop() -> Path:
    """The folder for uv, the Python that it downloads, and its cache."""
    return storage.home() / "runtime"


def uv(arguments: Sequence[str | Path], progress: Progress) -> None:
    variables = {
        "UV_CACHE_DIR": str(workshop() / "downloads"),
        "UV_PYTHON_INSTALL_DIR": str(workshop() / "python"),
        "UV_SYSTEM_CERTS": "1",  # a city's proxy may have a certificate of its own
        **processes.clean_environment(),
    }
    _run([_uv_program(progress), *arguments], variables, progress)


def _uv_program(progress: Progress) -> Path:
    """The pinned uv, fetched as a wheel by the pip of QGIS's Python; without pip, the user's uv."""
    folder = workshop() / UV.replace("==", "-")
    if not folder.exists():
        python = _python_of_qgis()
        if not python or not importlib.util.find_spec("pip"):
            if found := shutil.which("uv"):
                return Path(found)
            raise UserError(
                tr("QGIS's Python has no pip. Install pip (python3-pip) or uv, then try again.")
            )
        with storage.replacing(folder) as draft:
            options = ["--only-binary=:all:", "--target", str(draft), UV]
            _run([python, "-m", "pip", "install", *options], dict(os.environ), progress.part(0, 0))
    return next(path for path in folder.glob("*/uv*") if path.name in ("uv", "uv.exe"))


def _python_of_qgis() -> Path | None:
    """On Windows and macOS, `sys.executable` is QGIS itself."""
    prefix, beside = Path(sys.prefix), Path(sys.executable).parent
    places = [prefix / "python.exe", prefix / "bin/python3"]
    if sys.platform == "darwin":
        places = [beside / "python", beside / "bin/python3", *places]
    return next(filter(Path.is_file, places), None)


def _run(command: Sequence[str | Path], variables: dict[str, str], progress: Progress) -> None:
    last: deque[str] = deque(maxlen=8)
    lines = 0

    def on_line(line: str) -> None:
        nonlocal lines
        lines += 1
        last.append(line)
        progress.info(line)

    def advance() -> None:
        progress(lines / (lines + 40))  # uv gives no total, only a line for each large download

    if processes.run(command, {**variables, **proxy_variables()}, on_line, advance):
        raise UserError(
            tr(
                "The installation failed. Check the connection, the proxy in Settings ▸ Options ▸ "
                "Network and the free disk space, then try again.\n{log}"
            ).format(log="\n".join(last))
        )
