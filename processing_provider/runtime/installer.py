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
from ...core.ipc import diagnosis, processes
from ...core.progress import Progress
from ..plugin_info import tr
from .proxy import proxy_variables
from .system import System, check_room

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

    def has_torch(self, build: str) -> bool:
        """Whether it was built with this choice of PyTorch. Any will do for "auto"."""
        note = self.folder / "torch.txt"
        return build == "auto" or (note.exists() and note.read_text("utf-8") == build)

    def forget(self) -> None:
        """Mark it as unusable, before it is changed."""
        self._receipt.unlink(missing_ok=True)

    def build(self, progress: Progress, base: Path | None = None, torch: str = "auto") -> None:
        """Make it anew, on the Python `base` or on one that uv finds or downloads.

        `torch` is "auto", "cpu", or "standard" for the build on the default index.
        """
        system = System.here()
        system.check()
        build = system.torch_build(torch)
        if not self.folder.exists():  # else most of it is there, or among uv's downloads
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            check_room(self.folder.parent, build)
        self.forget()
        self._make_empty(base, progress.part(0, 0.1))

        install: list[str | Path] = ["pip", "install", "--python", self.python]
        install += [part for path in self.requirements for part in ("-r", path)]
        backend = [] if build == "standard" else ["--torch-backend", build]
        try:
            uv([*install, *backend], progress.part(0.1, 1))
        except UserError:
            if torch != "auto" or not backend:
                raise
            progress.warn(tr("PyTorch's own index did not work. Taking its standard build."))
            uv(install, progress.part(0.1, 1))
        (self.folder / "torch.txt").write_text(torch, encoding="utf-8")
        self._receipt.write_bytes(self._wanted())

    def _make_empty(self, base: Path | None, progress: Progress) -> None:
        venv: list[str | Path] = ["venv", "--clear", "--force", "--no-project", self.folder]
        # Outside Linux the Python that uv would find is QGIS's, which runs only within QGIS.
        own = [] if base or sys.platform == "linux" else ["--managed-python"]
        try:
            uv([*venv, *own, "--python", base or PYTHONS], progress)
        except UserError:
            # OneDrive's driver can block a link that uv makes once its Python is unpacked.
            unpacked = sorted(workshop().glob("python/cpython-*.*.*/python.exe"))
            if base or not unpacked:
                raise
            uv([*venv, "--python", unpacked[-1]], progress, UV_PYTHON_INSTALL_DIR=str(self.folder))


def workshop() -> Path:
    """The folder for uv, the Python that it downloads, and its cache."""
    return storage.home() / "runtime"


def uv(arguments: Sequence[str | Path], progress: Progress, **overrides: str) -> None:
    variables = {
        "UV_CACHE_DIR": str(workshop() / "downloads"),
        "UV_PYTHON_INSTALL_DIR": str(workshop() / "python"),
        "UV_SYSTEM_CERTS": "1",  # a city's proxy may have a certificate of its own
        **processes.clean_environment(),
        **overrides,
    }
    _run([_uv_program(progress), *arguments], variables, progress)


def _uv_program(progress: Progress) -> Path:
    """The pinned uv, fetched as a wheel by the pip of QGIS's Python; failing that, the user's."""
    folder = workshop() / UV.replace("==", "-")
    if not folder.exists():
        try:
            _fetch_uv(folder, progress)
        except UserError:
            if found := shutil.which("uv"):  # as where pip cannot use a SOCKS proxy
                return Path(found)
            raise
    return next(path for path in folder.glob("*/uv*") if path.name in ("uv", "uv.exe"))


def _fetch_uv(folder: Path, progress: Progress) -> None:
    python = _python_of_qgis()
    if not python or not importlib.util.find_spec("pip"):
        raise UserError(
            tr("QGIS's Python has no pip. Install pip (python3-pip) or uv, then try again.")
        )
    # QGIS's Python needs QGIS's variables, but not its certificates.
    variables = processes.with_system_certificates(os.environ)
    with storage.replacing(folder) as draft:
        options = ["--only-binary=:all:", *System.here().pip_options(), "--target", str(draft), UV]
        _run([python, "-m", "pip", "install", *options], variables, progress.part(0, 0))


def _python_of_qgis() -> Path | None:
    """On Windows and macOS, `sys.executable` is QGIS itself."""
    prefix, beside = Path(sys.prefix), Path(sys.executable).parent
    places = [prefix / "python.exe", prefix / "bin/python3"]
    if sys.platform == "darwin":
        places = [beside / "python", beside / "bin/python3", *places]
    return next(filter(Path.is_file, places), None)


def _run(command: Sequence[str | Path], variables: dict[str, str], progress: Progress) -> None:
    last: deque[str] = deque(maxlen=12)
    lines = 0

    def on_line(line: str) -> None:
        nonlocal lines
        lines += 1
        last.append(line)
        progress.info(line)

    def advance() -> None:
        progress(lines / (lines + 40))  # uv gives no total, only a line for each large download

    if processes.run(command, {**variables, **proxy_variables()}, on_line, advance):
        log = "\n".join(last)
        raise UserError(f"{tr('The installation failed.')} {diagnosis.cause(log)}\n{log}")
