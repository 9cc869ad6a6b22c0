"""`fetchimagery` against mocks on loopback. No test is aimed at a public service."""

import pytest
from catalogues import AREA, place, serving, stac_item
from layers import CancelAt, legend, make_layer, values
from qgis.core import (
    QgsApplication,
    QgsAuthMethodConfig,
    QgsExifTools,
    QgsNetworkAccessManager,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtNetwork import QNetworkProxy

from streettrees.open_imagery import mapillary, web

TOKEN = "MLY|1234|not0a0real0one"  # pragma: allowlist secret


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(web, "WAITS_S", (0, 0))


@pytest.fixture
def server():
    """A street of 200 m: whole in flat photos of 2021, and its first half in panoramas of 2024."""
    with serving() as server:
        for name, count, day, angle in [
            ("old", 50, "2021-06-01", None),
            ("new", 25, "2024-06-01", 360),
        ]:
            server.records += [
                stac_item(
                    name, n, place(4 * n), day, f"{server.address}/{name}/{n}.jpg", angle, zone
                )
                for n, zone in zip(range(count), ["Z", ".5+00:00"] * count)
            ]
        yield server


def fetch(run, server, *feedback, **more):
    return run("fetchimagery", *feedback, **{"AREA": AREA, "ADDRESS": server.address, **more})


def downloads(server):
    return [path for path, _ in server.requests if ".jpg" in path]


def street(*metres):
    points = ", ".join("{} {}".format(*place(east)) for east in metres)
    return make_layer([f"LineString({points})"], "EPSG:4326")


def test_coverage_is_shown_and_nothing_is_downloaded(run, server):
    result = fetch(run, server, STREETS=street(0, 280))
    lines = result["COVERAGE"]
    assert values(lines, "date") == ["2024-06-01", "2021-06-01"]
    assert values(lines, "camera") == ["panorama", "flat"]
    assert values(lines, "credit") == ["=Zoë, etalab-2.0, via Panoramax (ign)"] * 2
    assert values(lines, "needed")[0] == 25
    assert 25 <= values(lines, "needed")[1] <= 31
    assert (result["FOUND_COUNT"], result["PICTURE_COUNT"]) == (75, sum(values(lines, "needed")))
    assert result["COVERED_SHARE"] == pytest.approx(0.72, abs=0.04)
    assert 25 * 3.3 < result["DOWNLOAD_MB"] < 100
    assert legend(lines)[0] == "Panoramas to fetch"
    assert downloads(server) == []


def test_dates_hold_although_the_catalogue_ignores_them(run, server):
    result = fetch(run, server, START_DATE="2021-06-01", END_DATE="2021-06-01")
    assert values(result["COVERAGE"], "sequence") == ["old"]


def test_a_polygon_is_kept_within(run, server):
    corners = [place(-10, -20), place(200, -20), place(-10, 20), place(-10, -20)]
    triangle = "Polygon(({}))".format(", ".join(f"{x} {y}" for x, y in corners))
    assert fetch(run, server, AREA=make_layer([triangle], "EPSG:4326"))["FOUND_COUNT"] == 2 * 24


def test_a_stopped_download_resumes_into_geotagged_files(run, server, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        fetch(run, server, CancelAt(50), FOLDER=tmp_path)
    assert 10 < len(list(tmp_path.rglob("*.jpg"))) < 40
    result = fetch(run, server, FOLDER=tmp_path)
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert len(files) == len(downloads(server)) == result["PICTURE_COUNT"]
    assert all(path.endswith("?hd") == ("new" in path) for path in downloads(server))
    position, _ = QgsExifTools.getGeoTag(str(files[1]))
    assert [position.x(), position.y()] == pytest.approx(place(4), abs=1e-7)
    assert QgsExifTools.readTag(str(files[1]), "Xmp.GPano.ProjectionType") == "equirectangular"


def test_bad_answers_are_retried_or_counted_and_stay_in_the_folder(run, server, tmp_path):
    new = server.records[50:]
    for record in new:
        record["collection"] = "../../elsewhere"
    new[0]["id"] = "../../../x"
    new[1]["assets"]["hd"]["href"] = (tmp_path / "secret.jpg").as_uri()
    del new[2]["properties"]["datetime"]
    server.troubles = {
        "/api/search": [(503, {}, b"")],
        "/new/3.jpg": [(429, {"Retry-After": "0"}, b""), (200, {"Content-Length": 9999}, b"cut")],
        "/new/4.jpg": [(404, {}, b"")],
        "/new/5.jpg": [(200, {}, b"<html>")],
        "/new/6.jpg": [(302, {"Location": "/moved.jpg"}, b"")],
    }
    folder = tmp_path / "a" / "b" / "c"
    result = fetch(run, server, FOLDER=folder, START_DATE="2024-01-01")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert (len(files), result["FAILED_COUNT"]) == (25 - 1 - 3, 3)
    assert {path.parent.parent for path in files} == {folder}


def test_an_area_without_imagery_is_said_to_have_none(run, server, tmp_path):
    server.records = []
    assert fetch(run, server, STREETS=street(0, 100))["COVERED_SHARE"] == 0
    with pytest.raises(QgsProcessingException, match="no usable imagery"):
        fetch(run, server, FOLDER=tmp_path)


def test_requests_go_through_the_proxy_set_in_qgis(run, server):
    manager = QgsNetworkAccessManager.instance()
    proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", server.server_port)
    manager.setFallbackProxyAndExcludes(proxy, [], [])
    try:
        with serving() as empty:
            assert fetch(run, empty)["FOUND_COUNT"] == 75
    finally:
        manager.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
    assert (empty.requests, server.requests[0][0].startswith(empty.address)) == ([], True)


@pytest.fixture
def stored_token():
    store, configuration = QgsApplication.authManager(), QgsAuthMethodConfig("Basic")
    assert store.setMasterPassword("for the tests", True)
    configuration.setName("Mapillary")
    configuration.setConfigMap({"username": "me", "password": TOKEN})
    return store.storeAuthenticationConfig(configuration)[1].id()


def test_the_token_reaches_mapillary_and_nothing_else(run, stored_token, monkeypatch, tmp_path):
    with serving() as api, serving() as pictures:
        monkeypatch.setattr(mapillary, "API", api.address)
        api.records = [
            {"id": str(n), "sequence": "s", "captured_at": 1.7e12 + 1000 * n}
            | {"geometry": {"coordinates": place(4 * n)}, "creator": {"username": "zoe"}}
            | {"thumb_2048_url": f"{pictures.address}/{n}.jpg"}
            for n in range(10)
        ]
        api.troubles = {"/images": [(302, {"Location": f"{pictures.address}/login"}, b"")]}
        pictures.troubles = {"/login": [(503, {}, b"")]}
        feedback = QgsProcessingFeedback()
        given = {"SOURCE": "mapillary", "AUTHENTICATION": stored_token, "AREA": AREA}
        run("fetchimagery", feedback, **given, FOLDER=tmp_path, COVERAGE=tmp_path / "lines.gpkg")
    assert {header for _, header in api.requests} == {f"OAuth {TOKEN}"}
    assert [header for _, header in pictures.requests] == [None] * 11
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"zoe, CC-BY-SA-4.0, via Mapillary" in written
    assert "MLY" not in f"{written}{feedback.textLog()}{[path for path, _ in api.requests]}"


def test_mapillary_takes_no_other_address_and_no_typed_token(
    run, server, stored_token, monkeypatch
):
    monkeypatch.setattr(mapillary, "API", server.address)
    with pytest.raises(QgsProcessingException, match="Leave it empty for Mapillary"):
        fetch(run, server, SOURCE="mapillary", AUTHENTICATION=stored_token)
    with pytest.raises(QgsProcessingException, match="Store it in an authentication") as refusal:
        run("fetchimagery", AREA=AREA, SOURCE="mapillary", AUTHENTICATION=TOKEN)
    assert (TOKEN in str(refusal.value), server.requests) == (False, [])


def test_through_qgis_process(qgis_process, server, tmp_path):
    given = {"AREA": AREA, "ADDRESS": server.address, "START_DATE": "2024-01-01"}
    assert qgis_process("fetchimagery", **given, FOLDER=tmp_path / "f")["PICTURE_COUNT"] == 25
    assert len(list(tmp_path.rglob("*.jpg"))) == 25
