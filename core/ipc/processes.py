"""Child processes that can be cancelled, in an environment free of QGIS's libraries."""

from __future__ import annotations

import os
import queue
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "QT_", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")


def clean_environment() -> dict[str, str]:
    variables = with_system_certificates(os.environ)
    return {k: v for k, v in variables.items() if not k.upper().startswith(_QGIS_VARIABLES)}


def with_system_certificates(variables: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in variables.items() if not _is_bundle_of_qgis(k, v)}


def _is_bundle_of_qgis(name: str, value: str) -> bool:
    """QGIS's installers point these at their own certificates, which hides the system's store."""
    if name.upper() not in _CERTIFICATE_VARIABLES:
        return False
    program = [os.environ.get("OSGEO4W_ROOT"), *re.findall(r".*?\.app(?=/)", sys.executable)]
    return any(Path(root).resolve() in Path(value).resolve().parents for root in program if root)


def run(
    command: Sequence[str | Path],
    environment: dict[str, str],
    on_line: Callable[[str], None],
    while_waiting: Callable[[], None],
    errors: IO[bytes] | int = subprocess.STDOUT,
) -> int:
    """Run to the end and return the exit code. An exception from a callback ends the child."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen(stream: IO[bytes]) -> None:
        with suppress(ValueError):  # closed by a cancel
            for line in stream:
                lines.put(line)
        lines.put(b"")

    with _started(command, environment, errors) as child:
        threading.Thread(target=listen, args=[child.stdout], daemon=True).start()
        while True:
            while_waiting()
            with suppress(queue.Empty):
                if not (line := lines.get(timeout=0.1)):
                    break
                on_line(line.decode(errors="replace").rstrip())
        while child.poll() is None:
            while_waiting()
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.1)
        return child.returncode


@contextmanager
def _started(
    command: Sequence[str | Path], environment: dict[str, str], errors: IO[bytes] | int
) -> Iterator[subprocess.Popen[bytes]]:
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(
            command, env=environment, stdin=pipe, stdout=pipe, stderr=errors, **apart
        ) as child,
        _family(child.pid),
    ):
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def _family(pid: int) -> Iterator[None]:
    """When the block is left, end the child's own children: its process group, or Windows job."""
    if sys.platform == "win32":
        import _winapi
        from ctypes import WinDLL
        from ctypes.wintypes import HANDLE

        kernel = WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = HANDLE
        job = HANDLE(kernel.CreateJobObjectW(None, None))
        process = HANDLE(_winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid))
        kernel.AssignProcessToJobObject(job, process)
        try:
            yield
        finally:
            kernel.TerminateJobObject(job, 1)
            kernel.CloseHandle(process)
            kernel.CloseHandle(job)
    else:
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
