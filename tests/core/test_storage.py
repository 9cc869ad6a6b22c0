"""Replacing files safely. These need no QGIS, and run under Windows Python too."""

import os
import stat
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees import storage
from streettrees.errors import UserError

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
NAMES = st.sets(st.sampled_from(["a.shp", "a.dbf", "a.prj", "a.qix", "b.shp"]))


def fill(folder, names, text):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_text(text)


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@given(NAMES, NAMES, st.booleans())
def test_files_are_replaced_all_or_not_at_all(tmp_path_factory, earlier, drafted, fails):
    out, drafts = tmp_path_factory.mktemp("out"), tmp_path_factory.mktemp("drafts")
    fill(out, earlier, "old")
    fill(drafts, {"a.shp", *drafted}, "new")
    expected = contents(out)
    if not fails:
        expected.pop("a.qix", None)
        expected |= contents(drafts)
    try:
        with storage.files_replaced(drafts / "a.shp", out / "a.shp", [out / "a.qix"]):
            if fails:
                raise InterruptedError
    except InterruptedError:
        pass
    assert contents(out) == expected


def test_a_folder_that_cannot_be_filled_whole_stays_as_it_was(tmp_path):
    fill(tmp_path, ["a.csv", "photos"], "old")  # a file is in the way of the last draft's folder

    def export():
        with storage.filling(tmp_path) as drafts:
            fill(drafts, ["a.csv", "b.csv"], "new")
            fill(drafts / "photos", ["1.jpg"], "new")

    with pytest.raises(FileExistsError):
        export()
    assert contents(tmp_path) == {"a.csv": "old", "photos": "old"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has other permissions")
def test_a_draft_is_as_open_to_colleagues_as_any_folder(tmp_path):
    (tmp_path / "plain").mkdir()
    with storage.drafts_beside(tmp_path / "out.gpkg") as drafts:
        assert stat.S_IMODE(drafts.stat().st_mode) == stat.S_IMODE((tmp_path / "plain").stat()[0])


def test_an_unwritable_folder_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError

    monkeypatch.setattr(os, "mkdir", refuse)
    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(PermissionError), storage.replacing(tmp_path / "out.tif"):
        pass
    assert len(tries) == 1


@on_windows
def test_an_open_file_is_named_before_the_work(tmp_path):
    fill(tmp_path, ["a.csv"], "old")
    storage.check_not_in_use(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(), pytest.raises(UserError, match=r"a\.csv is locked"):
        storage.check_not_in_use(tmp_path / "a.csv")


@on_windows
def test_a_file_opened_during_the_work_leaves_all_as_it_was(tmp_path):
    out, drafts = tmp_path / "out", tmp_path / "drafts"
    fill(out, ["a.dbf", "a.shp"], "old")
    fill(drafts, ["a.dbf", "a.shp"], "new")
    with (
        (out / "a.shp").open(),
        pytest.raises(UserError, match=r"a\.shp is locked"),
        storage.files_replaced(drafts / "a.shp", out / "a.shp"),
    ):
        pass
    assert contents(out) == {"a.dbf": "old", "a.shp": "old"}


def test_a_log_that_a_scanner_holds_open_fails_no_run(tmp_path):
    with storage.scratch_folder(tmp_path, "run-") as folder:
        (folder / "result").touch()
        scanner = Path(folder / "log").open("w")  # noqa: SIM115
    scanner.close()
    assert not (folder / "result").exists()
