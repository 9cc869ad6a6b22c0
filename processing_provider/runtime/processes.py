"""Child processes that can be cancelled, in an environment free of QGIS's libraries."""

from __future__ import annotations

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "QT_", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_")


def clean_environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.upper().startswith(_QGIS_VARIABLES)}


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
    with subprocess.Popen(
        command, env=environment, stdin=pipe, stdout=pipe, stderr=errors, **apart
    ) as child:
        try:
            yield child
        finally:
            child.kill()
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)  # its own children too
