"""What the tests of both interpreters share."""

import shutil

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
