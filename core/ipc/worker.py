"""The vision runtime's entry point: `python -P worker.py FUNCTION FOLDER`.

Calls one function of core with the arguments in FOLDER and leaves its result there. Progress,
messages and errors go to standard output as JSON lines.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import threading
from functools import partial
from pathlib import Path


def import_core() -> None:
    """Import this copy of core as `streettrees`, the name under which Dask's workers know it."""
    spec = importlib.util.spec_from_file_location(
        "streettrees", Path(__file__).parents[1] / "__init__.py"
    )
    if spec:
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)


def end_with_parent() -> None:
    """Standard input closes when QGIS ends, however it ends."""
    if sys.platform == "win32":  # a pending read would block the loading of libraries
        import _winapi

        parent = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(os.environ["QGIS_PID"]))
        _winapi.WaitForSingleObject(parent, _winapi.INFINITE)
    else:
        os.read(0, 1)
    os._exit(1)


def main(function: str, folder: Path) -> None:
    from streettrees.errors import UserError
    from streettrees.ipc import diagnosis, exchange
    from streettrees.progress import Progress

    channel = os.dup(1)
    os.dup2(2, 1)  # whatever libraries print goes to the log

    def send(kind: str, value: object) -> None:
        os.write(channel, json.dumps([kind, value], default=float).encode() + b"\n")

    progress = Progress(partial(send, "report"), partial(send, "info"), partial(send, "warn"))
    try:
        arguments = exchange.load(folder / "arguments.json", mapped=True)
        result = exchange.resolve(function)(**arguments, progress=progress)
        exchange.save(result, folder / "result.json")
    except UserError as error:
        send("error", str(error))
    except OSError as error:
        send("error", f"{diagnosis.cause(str(error))} {error}".strip())
    except ModuleNotFoundError as error:
        send("error", f"{sys.executable} lacks “{error.name}”. Run the Set up tool to mend it.")


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    import_core()
    main(sys.argv[1], Path(sys.argv[2]))
