"""The plugin, installed from its zip into the real desktop application."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts import package
from scripts.imports import ROOT

OFFLINE = """
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[app]
news-feed\\items\\httpsfeedqgisorg\\disabled=true
[plugins]
automatically-check-for-updates=false
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    if not (shutil.which("qgis") and shutil.which("xvfb-run")):
        pytest.skip("needs qgis and xvfb-run on the PATH")
    folder = tmp_path_factory.mktemp("desktop")
    package.build(folder / "street_trees.zip")
    (folder / "offline.ini").write_text(OFFLINE)
    (folder / "cache").mkdir()
    variables = {"TOUR_FOLDER": str(folder), "STREET_TREES_CACHE": str(folder / "cache")}
    variables["QT_QPA_PLATFORM"] = "xcb"
    command = ["xvfb-run", "-a", "qgis", "--nologo", "--noversioncheck", "--profiles-path", folder]
    command += ["--globalsettingsfile", folder / "offline.ini"]
    command += ["--code", Path(__file__).with_name("desktop_tour.py")]
    subprocess.run(command, env={**os.environ, **variables}, cwd=folder, timeout=240, check=True)
    return json.loads((folder / "seen.json").read_text())


def test_no_step_raises(seen):
    assert seen["errors"] == []


def test_the_menu_has_every_tool_and_model(seen):
    files = [*ROOT.glob("algorithms/[a-z]*.py"), *ROOT.glob("models/*.model3")]
    assert len(seen["tools"]) == len(files) > 20
    assert seen["menu_entries"] == len(seen["tools"]) - 1  # Set up has an entry of its own


def test_the_sample_survey_arrives_named_and_styled(seen):
    assert len(seen["sample"]) == 8
    assert seen["sample"]["Tree density by street"] == "categorizedSymbol"
    assert seen["sample"]["Density rank"] == "singlebandpseudocolor"


def test_a_dialog_loads_a_styled_result(seen):
    z_score, loaded = seen["dialog"]
    assert z_score > 5
    assert list(loaded.values()) == ["RuleRenderer"]


def test_batch_rows_load_styled_results(seen):
    assert seen["batch"] == {"cells500": "RuleRenderer", "cells1000": "RuleRenderer"}


def test_a_shipped_model_opens_as_a_copy_that_is_tied_to_no_file(seen):
    assert seen["copy"] == ["Area to tree map (copy)", "", 3]


def test_the_options_page_acts_and_saves(seen):
    assert seen["options"] == [False, "colour-blind"]


def test_it_unloads_and_reloads_cleanly(seen):
    assert seen["left_behind"] == []
    assert seen["reloaded"] == [seen["tools"], 1]
