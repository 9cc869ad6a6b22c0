"""Every tool on a small input, a usual one and ten times that: seconds and peak memory.

    scripts/benchmark width [start] [TOOL ...]

Each run has a process and an empty cache of its own. `start` times the loading of the plugin.
SIZE_COUNT=2 in the environment leaves out the largest inputs.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.qgis_process import QgisProcess

from .harness import print_table
from .workloads import SIZES, TOOLS, Workload

SIZE_COUNT = int(os.environ.get("SIZE_COUNT", 3))
IN_SESSION = """
import json, sys
from benchmarks.harness import seconds
from scripts.qgis_session import run, start
start()
inputs = json.load(sys.stdin)["inputs"]
print(seconds(lambda: run(sys.argv[1], **inputs)))
"""
# A small process stands between, because a child's peak memory starts at its parent's.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print()
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def measure(command: list[str], inputs: dict, qgis: QgisProcess) -> list[str]:
    """The words printed. The last two are the seconds, and the largest process's megabytes."""
    with tempfile.TemporaryDirectory() as cache:
        variables = {**os.environ, **qgis.environment, "STREET_TREES_CACHE": cache}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # QGIS caches a plugin's bytecode
        request = json.dumps({"inputs": inputs}, default=str)
        metered = [sys.executable, "-c", METER, *command]
        done = subprocess.run(metered, input=request, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout.split()


def start_up(folder: Path, qgis: QgisProcess, rounds: int = 15) -> None:
    """A native tool on a small input, turn about with and without the plugin."""
    inputs = {"INPUT": Workload(folder / "start", 0).trees, "OUTPUT": folder / "centroids.gpkg"}
    command = ["qgis_process", "run", "native:centroids", "-"]
    profiles = (QgisProcess(folder / "bare", None), qgis)
    times = [[float(measure(command, inputs, p)[-2]) for p in profiles] for _ in range(rounds)]
    bare, loaded = map(statistics.median, zip(*times))
    row = [bare, loaded, f"{loaded / bare - 1:.1%}"]
    print_table(["native:centroids (s)", "With the plugin enabled (s)", "Added"], [row])


def rows(folder: Path, qgis: QgisProcess, tools: list[str]) -> Iterator[list[object]]:
    workloads = [Workload(folder / str(size), size) for size in range(SIZE_COUNT)]
    for case in tools:
        (unit, make_inputs), tool = TOOLS[case], case.partition(":")[0]
        cells = []
        for workload in workloads:
            inputs = make_inputs(workload)
            inside = measure([sys.executable, "-c", IN_SESSION, tool], inputs, qgis)[-3]
            workload.remove_outputs()
            command = ["qgis_process", "run", f"streettrees:{tool}", "-"]
            *_, whole, peak = measure(command, inputs, qgis)
            workload.remove_outputs()
            cells.append(f"{float(inside):.2f} / {float(whole):.1f} / {peak}")
        yield [f"`{case}`", f"{', '.join(map(str, SIZES[unit]))} {unit}", *cells]


def main(arguments: list[str]) -> None:
    chosen = arguments or ["start", *TOOLS]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        qgis = QgisProcess(folder / "profile")
        if "start" in chosen:
            start_up(folder, qgis)
        print("\nSeconds through processing.run / through qgis_process / peak MB\n")
        tools = [tool for tool in chosen if tool != "start"]
        print_table(["Tool", "Sizes", "Small", "Usual", "Ten times"], rows(folder, qgis, tools))


if __name__ == "__main__":
    main(sys.argv[1:])
