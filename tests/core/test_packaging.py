"""What users install: the zip, a clone, and core on its own."""

import json
import os
import subprocess
import sys
from zipfile import ZipFile

import pytest

from scripts import package
from scripts.imports import ROOT
from scripts.qgis_process import QgisProcess

COUNT = """
import sys
from pathlib import Path
from streettrees.survey import counting
assert counting.__file__.startswith(sys.argv[2]) and "qgis" not in sys.modules
print(len(counting.count_trees(videos=[Path(sys.argv[1])], gps=sys.argv[3])))
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def unzipped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    ZipFile(package.build(folder / "plugin.zip")).extractall(folder / "plugins")
    (plugin,) = (folder / "plugins").iterdir()
    return plugin


@pytest.fixture(scope="module")
def cloned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone") / "street-trees"
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    return folder


def test_the_zip_holds_the_plugin_alone(unzipped):
    names = {path.name for path in unzipped.iterdir()}
    assert {"LICENSE", "metadata.txt", "__init__.py", "models", "docs"} <= names
    assert not names & {"tests", "benchmarks", "scripts", "simulation"}


def test_the_zip_passes_the_plugin_repositorys_scans(unzipped):
    python("-m", "bandit", "--quiet", "--recursive", unzipped)
    found = python("-m", "detect_secrets", "scan", "--all-files", cwd=unzipped)
    assert json.loads(found)["results"] == {}


@pytest.mark.usefixtures("qgis_process")
@pytest.mark.parametrize("installed", ["unzipped", "cloned"])
def test_the_main_job_runs_outside_the_checkout(
    installed, request, rendered, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    process = QgisProcess(tmp_path / "profile", request.getfixturevalue(installed))
    counted = process.run("counttrees", VIDEOS=rendered.video, GPS=rendered.gpx, TREES="t.gpkg")
    assert counted["TREE_COUNT"] == len(rendered.trees)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_core_installs_with_pip_and_counts_without_qgis(source, cloned, rendered, tmp_path):
    what = f"git+{cloned.as_uri()}"
    if source == "wheel":
        python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, cloned)
        (what,) = tmp_path.glob("*.whl")
    site = str(tmp_path / "site")
    python("-m", "pip", "install", "--no-deps", "--target", site, what)
    arguments = ["-c", COUNT, rendered.video, site, rendered.gpx]
    assert int(python(*arguments, cwd=tmp_path, env={**os.environ, "PYTHONPATH": site})) == 5
