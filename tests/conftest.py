"""What the tests of both interpreters share."""

import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings

from scripts.imports import ROOT, use_checkout
from scripts.qgis_process import QgisProcess

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


use_checkout()


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def qgis_process(tmp_path_factory):
    """Runs a tool through the real qgis_process in a fresh profile, and returns its results."""
    if not shutil.which("qgis_process"):
        pytest.skip("needs qgis_process on the PATH")
    return QgisProcess(tmp_path_factory.mktemp("profile")).run


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """70 m past five trees on the right: `video`, `gpx`, `photos`, and the `trees`' degrees."""
    from streettrees.ipc.processes import clean_environment

    python, folder = sys.executable, tmp_path_factory.mktemp("rendered")
    if "qgis" in sys.modules:
        from street_trees.processing_provider.runtime import client

        python = client.python()
    command = [python, "-m", "tests.rendered", folder]
    subprocess.run(command, cwd=ROOT, env=clean_environment(), check=True)
    return SimpleNamespace(
        video=folder / "drive.mp4",
        gpx=folder / "drive.gpx",
        photos=folder / "photos",
        trees=json.loads((folder / "trees.json").read_text()),
    )
