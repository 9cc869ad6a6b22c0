"""`fetchimagery` and its model, against a real Panoramax instance on loopback."""

import json
import shutil
import subprocess
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from layers import legend, opened, values

from scripts.imports import ROOT
from streettrees.ipc.processes import clean_environment
from streettrees.open_imagery import panoramax

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not any(map(shutil.which, ("micromamba", "mamba", "conda"))),
    reason="the server is installed from conda-forge, on Linux",
)


def ask(url, form=None):
    """GET, or with a form a multipart POST."""
    request = Request(url)
    if form is not None:
        parts = [
            f'--cut\r\nContent-Disposition: form-data; name="{name}"'.encode()
            + (b'; filename="a.jpg"' if name == "picture" else b"")
            + b"\r\n\r\n%s\r\n" % value
            for name, value in form.items()
        ]
        kind = {"Content-Type": "multipart/form-data; boundary=cut"}
        request = Request(url, b"".join([*parts, b"--cut--\r\n"]), kind)
    with build_opener(ProxyHandler({})).open(request) as answer:
        return json.load(answer)


@pytest.fixture(scope="module")
def instance(rendered):
    """The parameters that find the rendered street's photos, uploaded as one sequence."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    script = ROOT / "scripts/panoramax-server"
    with subprocess.Popen([script], env=clean_environment(), **pipes) as server:
        address = server.stdout.readline().strip()
        assert address
        collections = f"{address}/api/collections"
        sequence = f"{collections}/{ask(collections, {'title': b'street'})['id']}"
        for number, photo in enumerate(sorted(rendered.photos.iterdir()), 1):
            form = {"position": b"%d" % number, "isBlurred": b"true", "picture": photo.read_bytes()}
            ask(f"{sequence}/items", form)
        deadline = time.monotonic() + 180
        while {item["status"] for item in ask(f"{sequence}/geovisio_status")["items"]} != {"ready"}:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        lon, lat = rendered.trees[0]
        area = f"{lon - 0.002},{lon + 0.002},{lat - 0.002},{lat + 0.002} [EPSG:4326]"
        yield {"ADDRESS": address, "AREA": area}
        server.stdin.close()


def test_a_search_that_the_server_cuts_short_is_split(run, instance, rendered, monkeypatch):
    real = panoramax.Panoramax
    monkeypatch.setattr(panoramax, "Panoramax", lambda web: real(web, full_page=5))
    result = run("fetchimagery", **instance)
    assert result["FOUND_COUNT"] == len(list(rendered.photos.iterdir())) > 15
    assert values(result["COVERAGE"], "licence") == ["CC-BY-SA-4.0"]
    assert values(result["COVERAGE"], "date") == ["2024-06-01"]


def test_the_server_takes_our_dates(run, instance):
    assert run("fetchimagery", **instance, END_DATE="2024-05-31")["FOUND_COUNT"] == 0
    assert run("fetchimagery", **instance, START_DATE="2024-06-01")["FOUND_COUNT"] > 0


def test_area_to_tree_map(qgis_process, instance, rendered, tmp_path):
    layers = {name: tmp_path / f"{name}.gpkg" for name in ("coverage", "trees", "segments")}
    files = {"pictures": tmp_path / "pictures", "density": tmp_path / "density.tif"}
    qgis_process("areatotreemap", **instance, **layers, **files)
    trees = opened(layers["trees"])
    found = np.array([[*tree.geometry().asPoint()] for tree in trees.getFeatures()])
    metres = np.hypot(*((found[:, None] - rendered.trees) * (68_000, 111_000)).T)
    assert len(found) in (4, 5)
    assert metres.min(axis=0).max() < 3
    assert all("CC-BY-SA-4.0, via Panoramax" in credit for credit in values(trees, "credit"))
    assert legend(layers["segments"])[0].startswith("Very Low")
    assert opened(files["density"]).width() > 1
