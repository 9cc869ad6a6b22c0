"""Calling a function of core in another Python. `worker.py` is the other end."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..progress import Progress
from ..storage import scratch_folder
from . import diagnosis, exchange, processes

WORKER = Path(__file__).with_name("worker.py")


def call(
    python: Path,
    function: str,
    arguments: dict[str, Any],
    progress: Progress,
    variables: dict[str, str] | None = None,
) -> Any:
    """The result of a function with a name such as `survey.counting.count_trees`."""

    def on_line(line: str) -> None:
        kind, value = json.loads(line) if line.startswith('["') else ("info", line)
        if kind == "error":
            raise UserError(value)
        getattr(progress, kind)(value)

    environment = {**processes.clean_environment(), "QGIS_PID": str(os.getpid())}
    environment.update(variables or {})
    with scratch_folder(Path(tempfile.gettempdir()), "street-trees-", private=True) as shared:
        exchange.save(arguments, shared / "arguments.json")
        command = [str(part) for part in (python, "-P", "-X", "utf8", WORKER, function, shared)]
        with (shared / "log").open("wb") as log:
            code = processes.run(command, environment, on_line, lambda: progress(0), log)
        if code:
            raise UserError(
                diagnosis.of_crash(code, (shared / "log").read_text("utf-8", "replace"))
            )
        return exchange.load(shared / "result.json")
