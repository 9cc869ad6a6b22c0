"""What this computer can run, known before anything is downloaded."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import UserError
from ...core.ipc import diagnosis, processes
from ..plugin_info import tr

OLDEST_DARWIN = 23  # macOS 14
OLDEST_CUDA_CAPABILITY = 7.5  # of PyTorch's CUDA 13 builds: the GTX 16 and RTX series onwards
NEEDED_GB = {"cpu": 3, "auto": 9, "standard": 9 if sys.platform == "linux" else 3}


@dataclass(frozen=True)
class System:
    name: str  # as `sys.platform`
    is_arm: bool  # the processor, also where QGIS itself is emulated
    kernel: int = 0  # on macOS, Darwin's major version
    cuda_capability: float = 0  # of the first NVIDIA card
    has_redistributable: bool = True
    has_compiler: bool = True

    @classmethod
    def here(cls) -> System:
        query = ("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
        if sys.platform == "darwin":  # under Rosetta, `platform.machine()` says x86_64
            is_arm = _ask("/usr/sbin/sysctl", "-n", "hw.optional.arm64") == 1
            return cls(sys.platform, is_arm, kernel=int(platform.release().split(".")[0]))
        if sys.platform == "win32":  # on ARM, QGIS and the runtime are both emulated
            library = Path(os.environ["SYSTEMROOT"]) / "System32" / "msvcp140.dll"
            return cls(sys.platform, False, 0, _ask(*query), has_redistributable=library.exists())
        is_arm, has_compiler = platform.machine() == "aarch64", bool(shutil.which("cc"))
        return cls(sys.platform, is_arm, 0, _ask(*query), has_compiler=has_compiler)

    def check(self) -> None:
        """Refuse what cannot work."""
        if self.name == "darwin" and (not self.is_arm or self.kernel < OLDEST_DARWIN):
            raise UserError(
                tr(
                    "The vision runtime needs a Mac with Apple silicon and macOS 14 or later: "
                    "PyTorch is not built for others. The tools that need no runtime still work."
                )
            )
        if not self.has_redistributable:
            raise UserError(diagnosis.NO_REDISTRIBUTABLE)
        if self.name == "linux" and self.is_arm and not self.has_compiler:
            raise UserError(
                tr("On ARM, hdbscan is built from source. Install a C compiler, then run Set up.")
            )

    def torch_build(self, wanted: str) -> str:
        """Settles "auto". uv's own choice goes by the driver alone, and by any Intel graphics."""
        if self.name == "darwin":
            return "standard"  # the only one
        if wanted == "auto" and self.cuda_capability < OLDEST_CUDA_CAPABILITY:
            return "cpu"
        return wanted

    def pip_options(self) -> list[str]:
        """For the uv wheel. An emulated QGIS would take Intel's, which installs Intel packages."""
        return ["--platform", "macosx_14_0_arm64"] if self.name == "darwin" else []


def check_room(folder: Path, torch_build: str) -> None:
    free_gb, needed_gb = shutil.disk_usage(folder).free / 1e9, NEEDED_GB[torch_build]
    if free_gb < needed_gb:
        raise UserError(
            tr(
                "The vision runtime needs about {needed} GB in {folder}, where {free:.1f} GB are "
                "free. Free some space, or name another folder in STREET_TREES_HOME."
            ).format(needed=needed_gb, folder=folder, free=free_gb)
        )


def _ask(*command: str) -> float:
    """The first number that a program prints; 0 if it is missing or prints none."""
    lines: list[str] = []
    with suppress(OSError, ValueError, IndexError):
        environment = processes.clean_environment()
        processes.run(command, environment, lines.append, lambda: None, subprocess.DEVNULL)
        return float(lines[0])
    return 0
