"""The rendered street of the audit's tutorial, filmed once for all the tests that use it."""

import atexit
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from scripts.imports import ROOT
from street_trees.processing_provider.runtime import client
from streettrees.ipc import processes


@cache
def rendered_street():
    """A folder with drive.mp4, drive.gpx and inventory.csv, and a `cache` for its detections."""
    folder = Path(tempfile.mkdtemp(prefix="audit-street-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    command = [str(client.python()), "-m", "benchmarks.audit", "sample", "--folder", str(folder)]
    subprocess.run(command, cwd=ROOT, env=processes.clean_environment(), check=True)
    return folder


def own_home(folder):
    """The variables that keep a test's reviews in `folder`, with the runtime still at hand."""
    return {"STREET_TREES_PYTHON": str(client.python()), "STREET_TREES_HOME": str(folder)}
