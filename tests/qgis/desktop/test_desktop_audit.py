"""From a drive and an old inventory to both exports, in the real desktop application."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from audit_street import own_home, rendered_street
from test_desktop import OFFLINE

from scripts import package


def real_street(data, folder):
    """A real avenue. Its made-up inventory lacks one tree, and has two in gaps of a row."""
    drive = data / "drives" / "kitti-0011"
    with (drive / "trees.csv").open(encoding="utf-8") as file:
        trees = [tree for tree in csv.DictReader(file) if tree["kind"] == "street"]
    places = [(float(tree["lon"]), float(tree["lat"])) for tree in trees]
    row = [place for place, tree in zip(places, trees) if tree["side"] == "left"]
    gaps = [((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in zip(row, row[1:3])]
    listed = [*places[:5], *places[6:], *gaps]
    lines = [f"T-{n},Platanus,40,{lon},{lat}\n" for n, (lon, lat) in enumerate(listed, 101)]
    (folder / "inventory.csv").write_text("asset_id,species,dbh_cm,lon,lat\n" + "".join(lines))
    return drive / "video.mp4", drive / "track.gpx", folder / "inventory.csv"


@pytest.fixture(scope="module", params=["rendered", "real"])
def seen(request, tmp_path_factory):
    if not (shutil.which("qgis") and shutil.which("xvfb-run")):
        pytest.skip("needs qgis and xvfb-run on the PATH")
    folder = tmp_path_factory.mktemp("audit")
    if request.param == "real":
        inputs, cache = real_street(request.getfixturevalue("data"), folder), folder / "cache"
    else:
        street = rendered_street()
        inputs = (street / name for name in ("drive.mp4", "drive.gpx", "inventory.csv"))
        cache = street / "cache"
    package.build(folder / "street_trees.zip")
    (folder / "offline.ini").write_text(OFFLINE)
    variables = {
        "TOUR_FOLDER": str(folder),
        "TOUR_INPUTS": json.dumps(list(map(str, inputs))),
        "STREET_TREES_CACHE": str(cache),
        **own_home(folder / "home"),
        "QT_QPA_PLATFORM": "xcb",
    }
    command = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", "qgis", "--nologo"]
    command += ["--noversioncheck", "--profiles-path", folder]
    command += ["--globalsettingsfile", folder / "offline.ini"]
    command += ["--code", Path(__file__).with_name("audit_tour.py")]
    subprocess.run(command, env={**os.environ, **variables}, cwd=folder, timeout=440, check=True)
    return json.loads((folder / "seen.json").read_text())


def test_no_step_raises(seen):
    assert seen["errors"] == []


def test_the_review_mends_a_double_a_miss_and_a_left_out_tree(seen):
    assert seen["double"] == [True, True]
    assert (seen["left_out"].startswith("Left out: "), seen["taken_in"]) == (True, 1)
    assert seen["added_off_m"] < 2
    assert seen["entered"] == ["Tilia cordata", 42, "fair"]
    assert (seen["reviewed"], seen["saved"]) == (True, ["ogr", "ogr"])


def test_the_audit_finds_what_was_felled_and_what_was_never_listed(seen):
    assert seen["audit"]["LOST"] in (1, 2)
    assert seen["audit"]["NEW"] >= 1
    assert seen["lost"] == [
        "Only the earlier survey has it.\nIts place was in plain view, and empty.",
        True,
    ]
    assert seen["lost_after_a_correction"] == seen["audit"]["LOST"] - 1


def test_the_crews_entries_reach_the_sheet_for_eco(seen):
    assert seen["stops"] >= seen["audit"]["LOST"] + seen["audit"]["NEW"]
    assert seen["form_has_picture"]
    assert seen["read_back"] == "Trees with entries from the field: 1."
    assert ["Quercus robur", 37] in seen["eco"]
