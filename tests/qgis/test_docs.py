"""The documentation's examples run, and what is generated is current."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import processing
import pytest
from layers import legend, values
from qgis.core import QgsProject

from scripts import tool_reference
from scripts.imports import ROOT
from scripts.qgis_process import QgisProcess
from street_trees.processing_provider.layers.sample import town_layers

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page):
    """As in QGIS's Python console, with the sample survey loaded."""
    QgsProject.instance().addMapLayers(town_layers())
    names = {"processing": processing}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    return names


def test_the_readmes_console_examples(run, rendered, tmp_path, monkeypatch):
    shutil.copytree(rendered.photos, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    assert run_examples("README.md")["counted"]["TREE_COUNT"] == len(rendered.trees)
    (index,) = QgsProject.instance().mapLayersByName("Tree density by street")
    assert legend(index)[0].startswith("Very Low")


def test_the_inventory_tutorial(run, capsys):
    plan = run_examples("docs/tutorial-inventory.md")["plan"]
    assert sum(filter(None, values(plan, "plant"))) == 200
    assert "Our street trees" in Path(capsys.readouterr().out.strip()).read_text("utf-8")


def test_the_tool_reference_is_current():
    assert tool_reference.PAGE.read_text("utf-8") == tool_reference.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_demo_maps_a_users_video(rendered, tmp_path):
    files = [rendered.video, rendered.gpx]
    subprocess.run(
        [sys.executable, "-m", "scripts.demo", *files, "--output", tmp_path], check=True, cwd=ROOT
    )
    project = QgsProject()
    assert project.read(str(tmp_path / "maps.qgz"))
    assert [layer.isValid() for layer in project.mapLayers().values()] == [True] * 3
    assert (tmp_path / "maps.png").stat().st_size > 20_000


@pytest.mark.skipif(not shutil.which("lrelease"), reason="needs Qt's lrelease")
def test_a_translation_is_used(tmp_path):
    plugin = tmp_path / "street_trees"
    shutil.copytree(ROOT, plugin, ignore=shutil.ignore_patterns(".*", "*.onnx", "tests"))
    (plugin / "i18n").mkdir(exist_ok=True)
    catalogue = plugin / "i18n" / "street_trees_de.po"
    catalogue.write_text('msgid "Planting priority"\nmsgstr "Pflanzvorrang"\n')
    subprocess.run(["lrelease", catalogue], check=True)
    process = QgisProcess(tmp_path / "profile", plugin)
    process.environment.update(LANGUAGE="de", LC_ALL="de_DE.UTF-8")
    assert "Pflanzvorrang" in process.command("list")
