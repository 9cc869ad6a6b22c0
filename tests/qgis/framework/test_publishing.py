"""Outputs take nothing away and give nothing away."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from layers import legend, opened, saved, values
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from test_framework import LEGEND, Echo, echo, row

from street_trees.processing_provider import parameters as p
from street_trees.processing_provider.layers.appearance import load_saved
from street_trees.processing_provider.layers.destinations import Destination
from street_trees.processing_provider.layers.provenance import Provenance
from streettrees import storage

LOCKER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("BEGIN IMMEDIATE")
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def short_wait_for_locks(monkeypatch):
    monkeypatch.setenv("SQLITE_BUSY_TIMEOUT", "50")


@contextmanager
def locked(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", LOCKER, path], **pipes) as other_program:
        other_program.stdout.readline()
        yield


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("has_style", [True, False])
def test_an_output_leaves_its_namesakes_files_alone(run, tmp_path, has_style):
    town = opened(saved(row(), tmp_path / "town.shp"))
    town.dataProvider().createSpatialIndex()
    if has_style:
        town.saveNamedStyle(str(tmp_path / "town.qml"))
    before = contents(tmp_path)
    for _ in range(2):
        raster = run("kdr", INPUT=tmp_path / "town.shp", OUTPUT=tmp_path / "town.tif")["OUTPUT"]
        copy = opened(echo(town, OUTPUT=tmp_path / "town.geojson")["OUTPUT"])
    after = contents(tmp_path)
    assert {name: after[name] for name in before} == before
    assert ("town.qml" in after) == has_style
    assert (Provenance.of(opened(raster)).tool, Provenance.of(copy).tool) == ("kdr", "echo")
    load_saved(copy)
    assert legend(copy) == LEGEND


def test_a_style_with_no_layer_of_its_name_is_kept(tmp_path):
    (tmp_path / "out.qml").write_text("the house style")
    echo(row(), OUTPUT=tmp_path / "out.shp")
    assert (tmp_path / "out.qml").read_text() == "the house style"


def test_a_rerun_renews_its_own_style(tmp_path):
    echo(row(), OUTPUT=tmp_path / "out.shp")
    echo(row(), OUTPUT=tmp_path / "out.geojson")
    output = opened(echo(row(), RADIUS=7, OUTPUT=tmp_path / "out.shp")["OUTPUT"])
    assert (legend(output), Provenance.of(output).settings["RADIUS"]) == (LEGEND, "7")


def test_a_shapefiles_table_is_part_of_it(tmp_path):
    with pytest.raises(QgsProcessingException, match="also uses"):
        echo(saved(row(), tmp_path / "in.shp"), OUTPUT=tmp_path / "in.dbf")


@pytest.mark.parametrize("first", ["first.gpkg", "first.shp"])
@pytest.mark.parametrize("noticed_early", [True, False])
def test_a_locked_output_is_named_and_nothing_changes(tmp_path, monkeypatch, first, noticed_early):
    outputs = {"OUTPUT": tmp_path / first, "SECOND": tmp_path / "second.gpkg"}
    echo(row(2), **outputs)
    if not noticed_early:
        monkeypatch.setattr(Destination, "check_writable", lambda _: None)
    refusal = pytest.raises(QgsProcessingException, match=r"second\.gpkg is locked")
    with locked(outputs["SECOND"]), refusal:
        echo(row(3), **outputs)
    assert [values(path, "number") for path in outputs.values()] == [[0, 1]] * 2
    assert not list(tmp_path.glob(".*"))


def test_a_file_that_cannot_be_replaced_puts_the_others_back(tmp_path, monkeypatch):
    outputs = {"OUTPUT": tmp_path / "first.geojson", "SECOND": tmp_path / "second.shp"}
    echo(row(2), **outputs)
    before, replace = contents(tmp_path), Path.replace

    def as_on_windows(source, target):
        if source == tmp_path / "second.dbf":
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(QgsProcessingException, match=r"second\.dbf is locked"):
        echo(row(3), **outputs)
    assert contents(tmp_path) == before


def test_a_replaced_layer_keeps_its_spatial_index(tmp_path):
    for count in (2, 5):
        echo(row(count), OUTPUT=tmp_path / "out.gpkg")
    with closing(sqlite3.connect(tmp_path / "out.gpkg")) as package:
        assert package.execute("SELECT count(*) FROM rtree_out_geom").fetchone() == (5,)


@pytest.mark.parametrize("suffix", ["csv", "ods"])
def test_field_names_stay_text_in_a_spreadsheet(tmp_path, suffix):
    output = echo(row(1, **{"=cmd()": ["of:=1+1"]}), OUTPUT=tmp_path / f"out.{suffix}")["OUTPUT"]
    assert values(output, "'=cmd()") == ["'of:=1+1"]


def test_outputs_name_no_folder_and_no_scheduler(tmp_path):
    class Spread(Echo):
        def declare(self):
            return [*super().declare(), p.scheduler(), p.text("ENCODER", "Encoder")]

    source = saved(row(), tmp_path / "in.gpkg")
    outputs = {"OUTPUT": str(tmp_path / "o/a.gpkg"), "SECOND": str(tmp_path / "o/b.shp")}
    settings = {"SCHEDULER": "tcp://cluster.invalid:8786", "ENCODER": str(tmp_path / "model")}
    given = {"INPUT": source, **settings, **outputs}
    assert Spread().create().run(given, QgsProcessingContext(), QgsProcessingFeedback())[1]
    written = b"".join(contents(tmp_path / "o").values())
    assert b"ENCODER=model" in written
    assert b"cluster.invalid" not in written
    assert str(tmp_path).encode() not in written


def test_a_loaded_file_is_named_after_itself(tmp_path, run):
    context = QgsProcessingContext()
    output = QgsProcessingOutputLayerDefinition(str(tmp_path / "north.gpkg"), QgsProject.instance())
    Echo().create().run({"INPUT": row(), "OUTPUT": output}, context, QgsProcessingFeedback())
    assert [details.name for details in context.layersToLoadOnCompletion().values()] == ["north"]


def test_clearing_the_cache_spares_what_is_not_ours(run, tmp_path, monkeypatch):
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path))
    strangers = [tmp_path / "thesis.odt", tmp_path / "photos" / "wedding.jpg"]
    ours = storage.cache("photos") / "tree.jpg"
    for file in (*strangers, ours):
        file.parent.mkdir(exist_ok=True)
        file.touch()
    run("setup", ACTION="clear-cache")
    assert [file.exists() for file in (*strangers, ours)] == [True, True, False]
